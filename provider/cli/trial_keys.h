/* Keys that are quick to come by at any length, and fit only for timing. These calls end the program on failure. */
#ifndef PROVIDER_CLI_TRIAL_KEYS_H
#define PROVIDER_CLI_TRIAL_KEYS_H

#include <openssl/evp.h>
#include <stdbool.h>

void trial_needs(bool succeeded);

/* A key that lasts as long as the program, for the end of one of RSA's bands. */
EVP_PKEY *trial_rsa_key(unsigned bits);

/* A new key with e = 65537. It frees the primes. */
EVP_PKEY *trial_rsa_key_from(BIGNUM *p, BIGNUM *q);

/* A new key of 4096, 6144, 8192, 12288 or 16384 bits, from published primes: finding them would take minutes. */
EVP_PKEY *trial_published_rsa_key(unsigned bits);

/* The engine's copy of a private RSA key. */
struct ml_rsa_key *trial_engine_key(const EVP_PKEY *key);

/* The key's number of that name. */
BIGNUM *trial_number(const EVP_PKEY *key, const char *name);

#endif
