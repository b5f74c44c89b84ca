/* The dispatcher: a pure function from an operation, its length and the batch size to a route. */
#ifndef ENGINE_DISPATCH_DISPATCH_H
#define ENGINE_DISPATCH_DISPATCH_H

#include "engine_src/core/request.h"
#include "kernels/backend.h"

enum ml_mode { ML_MODE_SINGLE, ML_MODE_BATCH, ML_MODE_THREADS, ML_MODE_MULTIPARTITE, ML_MODE_GPU, ML_MODES };
enum ml_split { ML_SPLIT_AUTO, ML_SPLIT_PRIMES, ML_SPLIT_MULTIPARTITE };
enum ml_gpu_use { ML_GPU_AUTO, ML_GPU_OFF, ML_GPU_ALWAYS };

struct ml_tuning; /* engine_src/dispatch/rules.h */

/* What the user chose. All zeros is the provider's default. */
struct ml_policy {
    const struct ml_backend *backend; /* NULL for the best; a named one serves even where OpenSSL is faster */
    bool never_delegate;              /* the library has nothing to delegate to */
    unsigned threads;                 /* the most for one call; 0 for auto */
    enum ml_split split;
    enum ml_gpu_use gpu;
    unsigned gpu_device;            /* counts from 1; 0 for the first suitable one */
    bool gpu_portable;              /* never use tensor cores */
    const struct ml_tuning *tuning; /* NULL for the built-in thresholds */
};

struct ml_route {
    const struct ml_backend *backend; /* NULL to delegate. On the GPU route it does the CPU's share. */
    enum ml_mode mode;
    unsigned threads; /* for ML_MODE_THREADS and ML_MODE_MULTIPARTITE */
    size_t take;      /* how many of the requests go this way; ask again for the rest */
};

/* The route for the next of `count` alike requests. `barred_modes` has bit 1 << mode set for each mode that the
 * caller cannot use; barring ML_MODE_SINGLE as well leaves only delegation. */
struct ml_route ml_dispatch(const struct ml_policy *policy, enum ml_op op, unsigned bits, size_t count,
                            unsigned barred_modes);

/* All that a route depends on besides its arguments. The two questions are asked only when the answer matters. */
struct ml_machine {
    const struct ml_backend *backend; /* the one that the policy names, or else the best; NULL if that has failed */
    unsigned (*cores)(void);          /* may make system calls, which a sandbox may forbid */
    bool (*has_gpu)(const struct ml_policy *policy, enum ml_op op, unsigned bits); /* false once known to be not */
};

struct ml_machine ml_this_machine(const struct ml_policy *policy);

/* ml_dispatch() for any machine. It reads nothing but its arguments and the rules. */
struct ml_route ml_dispatch_on(const struct ml_machine *machine, const struct ml_policy *policy, enum ml_op op,
                               unsigned bits, size_t count, unsigned barred_modes);

#endif
