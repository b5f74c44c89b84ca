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

/* The key's number of that name. */
BIGNUM *trial_number(const EVP_PKEY *key, const char *name);

#endif
