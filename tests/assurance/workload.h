/* Every engine operation that handles a secret, with the results wiped. */
#ifndef TESTS_ASSURANCE_WORKLOAD_H
#define TESTS_ASSURANCE_WORKLOAD_H

#include "tests/assurance/secrets.h"

enum { WORKLOAD_MOST_REQUESTS = 8 };

/* Each runs `count` requests at once, and asserts that they succeed. */

/* Imports the key, decrypts a public input, encrypts the secret result again, and frees the key. */
void work_rsa(const struct ml_engine *engine, const struct secrets *secrets, size_t count);
/* Key generation, signing and derivation, or their X25519 forms. The key has 66 bytes; a curve reads what it needs. */
void work_curve(const struct ml_engine *engine, unsigned bits, const uint8_t *private_key, size_t count);
/* A power and a product in which the modulus, the base and the exponent are all secret. */
void work_modular(const struct ml_engine *engine, const ml_word *modulus, unsigned bits, const ml_word *exponent,
                  size_t count);

/* The lengths of the curves, X25519 included, ending with 0. */
extern const unsigned workload_curves[];

#endif
