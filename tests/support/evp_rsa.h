/* RSA through EVP, for the provider's tests. Keys travel between library contexts as their numbers. */
#ifndef TESTS_SUPPORT_EVP_RSA_H
#define TESTS_SUPPORT_EVP_RSA_H

#include <openssl/evp.h>
#include <openssl/rsa.h>

#include "tests/support/differential.h"
#include "tests/support/rsa_keys.h"

enum { EVP_RSA_MOST_BYTES = 2048 + 8 };

/* The key with these primes, which it takes, and a copy of e. */
struct seeded_rsa rsa_from_primes(BIGNUM *p, BIGNUM *q, const BIGNUM *e);

/* An even-length key made at no cost from published safe primes: 4096, 6144, 8192, 12288 or 16384 bits. */
struct seeded_rsa rsa_from_rfc_primes(unsigned bits);

/* An RSA-2048 key that lasts as long as the process. */
const struct seeded_rsa *rsa_2048(void);

/* A key of any type. It frees the builder. */
EVP_PKEY *evp_key_from_builder(OSSL_LIB_CTX *libctx, const char *type, OSSL_PARAM_BLD *builder);

/* `type` is "RSA" or "RSA-PSS". Numbers that are NULL are left out. */
EVP_PKEY *evp_rsa_new(OSSL_LIB_CTX *libctx, const char *type, const struct seeded_rsa *numbers);

struct evp_bytes {
    size_t length;
    uint8_t bytes[EVP_RSA_MOST_BYTES];
};

/* Signs or verifies `message` with SHA-256 and the key's default padding. They work for EC keys too. */
int evp_sign(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const char *message, struct evp_bytes *signature);
int evp_verify(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const char *message, const struct evp_bytes *signature);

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
