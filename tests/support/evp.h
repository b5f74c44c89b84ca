/* Keys and signatures of any type, through EVP. */
#ifndef TESTS_SUPPORT_EVP_H
#define TESTS_SUPPORT_EVP_H

#include <openssl/evp.h>
#include <stdint.h>

enum { EVP_RSA_MOST_BYTES = 2048 + 8 };

/* A key of any type. It frees the builder. */
EVP_PKEY *evp_key_from_builder(OSSL_LIB_CTX *libctx, const char *type, OSSL_PARAM_BLD *builder);

/* A fresh key. `group` may be NULL. */
EVP_PKEY *evp_generate(OSSL_LIB_CTX *libctx, const char *type, const char *group);

struct evp_bytes {
    size_t length;
    uint8_t bytes[EVP_RSA_MOST_BYTES];
};

/* Signs or verifies `message` with SHA-256 and the key's default padding. */
int evp_sign(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const char *message, struct evp_bytes *signature);
int evp_verify(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const char *message, const struct evp_bytes *signature);

#endif
