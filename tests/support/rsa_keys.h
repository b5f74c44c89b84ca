/* RSA keys of any length, made from seeded or published primes. */
#ifndef TESTS_SUPPORT_RSA_KEYS_H
#define TESTS_SUPPORT_RSA_KEYS_H

#include "engine_src/rsa/rsa.h"

struct seeded_rsa {
    BIGNUM *n, *e, *d, *p, *q, *dp, *dq, *q_inverse;
};

/* n has p_bits + q_bits bits. */
struct seeded_rsa seeded_rsa_new(unsigned p_bits, unsigned q_bits, ml_word e);

/* The key with these primes, which it takes, and a copy of e. */
struct seeded_rsa rsa_from_primes(BIGNUM *p, BIGNUM *q, const BIGNUM *e);

/* An even-length key made at no cost from published safe primes: 4096, 6144, 8192, 12288 or 16384 bits. */
struct seeded_rsa rsa_from_rfc_primes(unsigned bits);

/* An RSA-2048 key that lasts as long as the process. */
const struct seeded_rsa *rsa_2048(void);

void seeded_rsa_free(struct seeded_rsa *rsa);

static inline struct ml_rsa_numbers seeded_rsa_numbers(const struct seeded_rsa *rsa) {
    return (struct ml_rsa_numbers){rsa->n, rsa->e, rsa->p, rsa->q, rsa->dp, rsa->dq, rsa->q_inverse};
}

#endif
