/* RSA through EVP, for the provider's tests. Keys travel between library contexts as their numbers. */
#ifndef TESTS_SUPPORT_EVP_RSA_H
#define TESTS_SUPPORT_EVP_RSA_H

#include <openssl/rsa.h>

#include "tests/support/differential.h"
#include "tests/support/evp.h"
#include "tests/support/rsa_keys.h"

/* `type` is "RSA" or "RSA-PSS". Numbers that are NULL are left out. */
EVP_PKEY *evp_rsa_new(OSSL_LIB_CTX *libctx, const char *type, const struct seeded_rsa *numbers);

enum evp_operation { EVP_SIGN, EVP_RECOVER, EVP_ENCRYPT, EVP_DECRYPT };

/* One operation with no digest, except that X9.31 needs one: SHA-256. Returns what OpenSSL returned; `out` is left
 * empty on failure. */
int evp_rsa_apply(OSSL_LIB_CTX *libctx, EVP_PKEY *key, enum evp_operation operation, int padding,
                  const struct evp_bytes *in, struct evp_bytes *out);

/* Notes a signature, its verification, an unpadded encryption and a decryption: two private operations and two
 * public ones. */
void note_rsa_operations(OSSL_LIB_CTX *libctx, struct transcript *transcript, EVP_PKEY *key);

/* A differential_play of those, whose argument is a struct seeded_rsa. */
differential_play play_rsa_operations;

#endif
