/* The inside of an RSA key. */
#ifndef ENGINE_RSA_KEY_H
#define ENGINE_RSA_KEY_H

#include "engine_src/power/power.h"
#include "engine_src/rsa/rsa.h"

struct ml_rsa_key {
    struct ml_moduli n;
    ml_word e, e_minus_1;
    unsigned e_bits;

    /* p and q; no parts in a public key. Each private number has `prime_words` words. */
    struct ml_moduli primes;
    unsigned prime_bits, prime_words;
    const ml_word *d_minus_1[2]; /* dp - 1 and dq - 1 */
    const ml_word *q_inverse;

    ml_word words[];
};

/* The power that raises `base` to e, modulo n. */
struct ml_power ml_rsa_public_power(struct ml_rsa_key *key, ml_word *result, const ml_word *base);

/* Reads a request's input into words. Returns false unless it is below n, and the key is as long as stated. */
bool ml_rsa_read_input(const struct ml_rsa_request *request, ml_word *input);

#endif
