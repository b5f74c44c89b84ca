/* OpenSSL's curves, as the reference for the engine's, and requests that hold their own buffers. */
#ifndef TESTS_ENGINE_EC_REFERENCE_H
#define TESTS_ENGINE_EC_REFERENCE_H

#include <openssl/ec.h>

#include "engine_src/ec/curve.h"
#include "engine_src/ec/ec.h"
#include "engine_src/ec/sign.h"
#include "tests/support/assertions.h"
#include "tests/support/backends.h"
#include "tests/support/nist_file.h"
#include "tests/support/numbers.h"

enum { NIST_CURVES = ML_CURVE25519 };

struct reference {
    const struct ml_curve *curve;
    unsigned bits;
    EC_GROUP *group;
    const BIGNUM *n, *p;
    BN_CTX *context;
};

const struct reference *reference_of(enum ml_curve_id id);

/* Numbers and points from these functions live until the next release_references(), a CMocka teardown. */
BIGNUM *new_number(long value);
BIGNUM *seeded_scalar(const struct reference *reference);
/* base + offset modulo n. */
BIGNUM *scalar_near(const struct reference *reference, const BIGNUM *base, long offset);
/* scalar * base, or times the generator for a NULL base. */
EC_POINT *multiple_of(const struct reference *reference, const BIGNUM *scalar, const EC_POINT *base);
/* The first point whose x is at least this. */
EC_POINT *point_from(const struct reference *reference, const BIGNUM *x);
/* Zero at infinity. */
BIGNUM *coordinate(const struct reference *reference, const EC_POINT *point, bool y);
int release_references(void **state);

typedef uint8_t ec_bytes[ML_EC_MOST_BYTES];
void put_number(const struct reference *reference, ec_bytes bytes, const BIGNUM *value);
void put_point(const struct reference *reference, ec_bytes x, ec_bytes y, const EC_POINT *point);
BIGNUM *get_number(const struct reference *reference, const ec_bytes bytes);

/* Any of the four operations. Its outputs start as UNWRITTEN. */
enum { UNWRITTEN = 0xa5, MOST_DIGEST = 100 };
struct call {
    union {
        struct ml_request head;
        struct ml_ecdsa_sign_request sign;
        struct ml_ecdsa_verify_request verify;
        struct ml_ecdh_request ecdh;
        struct ml_ec_keygen_request keygen;
    };
    ec_bytes key, x, y, r, s, secret;
    uint8_t digest[MOST_DIGEST];
};
void call_init(struct call *call, enum ml_op op, unsigned bits, size_t digest_bytes);

/* Runs one request, which only this backend may serve. */
enum ml_status run_on(const struct ml_backend *backend, struct ml_request *request);

/* The steps that sign one request with the file's latest k for its nonce. */
struct ml_ec_steps steps_with_nonces_from(const struct nist_file *file);

#endif
