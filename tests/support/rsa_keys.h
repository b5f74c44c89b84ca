/* RSA keys of any length, made from seeded primes. */
#ifndef TESTS_SUPPORT_RSA_KEYS_H
#define TESTS_SUPPORT_RSA_KEYS_H

#include "engine_src/rsa/rsa.h"

struct seeded_rsa {
    BIGNUM *n, *e, *d, *p, *q, *dp, *dq, *q_inverse;
};

/* n has p_bits + q_bits bits. */
struct seeded_rsa seeded_rsa_new(unsigned p_bits, unsigned q_bits, ml_word e);
void seeded_rsa_free(struct seeded_rsa *rsa);

static inline struct ml_rsa_numbers seeded_rsa_numbers(const struct seeded_rsa *rsa) {
    return (struct ml_rsa_numbers){rsa->n, rsa->e, rsa->p, rsa->q, rsa->dp, rsa->dq, rsa->q_inverse};
}

#endif
