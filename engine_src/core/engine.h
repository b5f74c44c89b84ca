/* The engine's front door: ml_run() takes any mix of requests and sends each by the best route. */
#ifndef ENGINE_CORE_ENGINE_H
#define ENGINE_CORE_ENGINE_H

#include <openssl/types.h>

#include "engine_src/core/request.h"
#include "engine_src/dispatch/dispatch.h"
#include "engine_src/stats/stats.h"

/* A plain value that owns nothing: copy and change it freely. Any number of threads may share one. */
struct ml_engine {
    OSSL_LIB_CTX *libctx;   /* the source of random numbers and hashes; NULL for the default */
    struct ml_stats *stats; /* NULL to count nothing */
    struct ml_policy policy;
};

/* Runs the requests, sets each one's status, and counts those that the engine served. It may reorder the array.
 * One request never affects another. It does not pause ASYNC jobs, and fits their 32 KiB stacks.
 * Its memory is bounded whatever the count, and wiped before it returns. */
void ml_run(const struct ml_engine *engine, struct ml_request *requests[], size_t count);

static inline enum ml_status ml_run_one(const struct ml_engine *engine, struct ml_request *request) {
    ml_run(engine, &request, 1);
    return request->status;
}

/* One operation. ml_run() gives it 1 to route->take requests of one op and one length, with the floating-point mode
 * set, and wipes the stack after it. It sets every status and returns true, or returns false with none set if the
 * route cannot be taken after all (a failed self-test, no threads, no device); ml_run() then tries the next best. */
typedef bool ml_operation(const struct ml_engine *engine, const struct ml_route *route,
                          struct ml_request *const requests[], size_t count);

/* Ends an operation: gives `status` to the requests still pending, and returns true. ML_DELEGATE declines the route
 * instead: it makes them all pending again, and returns false. */
bool ml_settle(struct ml_request *const requests[], size_t count, enum ml_status status);

/* The operations. Only ml_run() calls them. */
ml_operation ml_rsa_private, ml_rsa_public, ml_ecdsa_sign, ml_ecdsa_verify, ml_ecdh, ml_ec_keygen, ml_x25519,
    ml_x25519_keygen, ml_modexp, ml_modmul;

#endif
