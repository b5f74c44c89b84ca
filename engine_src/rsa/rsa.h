/* Raw RSA. Padding is the caller's job. */
#ifndef ENGINE_RSA_RSA_H
#define ENGINE_RSA_RSA_H

#include <openssl/bn.h>

#include "engine_src/core/engine.h"

enum { ML_RSA_SHORTEST = 512, ML_RSA_LONGEST = 16384, ML_RSA_LONGEST_EXPONENT = 64 };

/* A public key leaves all but n and e NULL. */
struct ml_rsa_numbers {
    const BIGNUM *n, *e, *p, *q, *dp, *dq, *q_inverse;
};

/* Whether the numbers have a shape that the engine serves. These look at lengths and parity only, and are cheap. */
bool ml_rsa_serves_public(const struct ml_rsa_numbers *numbers);
bool ml_rsa_serves_private(const struct ml_rsa_numbers *numbers);

/* A copy of the numbers, private if ml_rsa_serves_private(). It builds its tables on first use, with no lock, and any
 * number of threads and engines may share it. NULL if the public half is not served, or memory ran out. */
struct ml_rsa_key *ml_rsa_key_new(const struct ml_rsa_numbers *numbers);
void ml_rsa_key_free(struct ml_rsa_key *key);

/* ML_OP_RSA_PRIVATE, which is blinded and checked, or ML_OP_RSA_PUBLIC. `head.bits` is the length of n.
 * `in` and `out` are big-endian, as long as n, and may be the same. `out` is written only for ML_OK.
 * An input of n or more is ML_BAD_INPUT. An inconsistent key gives ML_FAULT. */
struct ml_rsa_request {
    struct ml_request head;
    struct ml_rsa_key *key;
    const uint8_t *in;
    uint8_t *out;
};

#endif
