/* Signing and verifying one message with a new context, as most programs do. */
#ifndef BENCH_SUITE_MESSAGE_H
#define BENCH_SUITE_MESSAGE_H

#include <openssl/evp.h>

#include "bench/support/race.h"

struct signature {
    unsigned char bytes[512]; /* RSA-4096 */
    size_t length;
};

static const unsigned char message[] = "a message";

static inline void sign_message(OSSL_LIB_CTX *libctx, EVP_PKEY *key, struct signature *signature) {
    EVP_MD_CTX *ctx = EVP_MD_CTX_new();
    signature->length = sizeof signature->bytes;
    require(EVP_DigestSignInit_ex(ctx, NULL, "SHA256", libctx, NULL, key, NULL) == 1 &&
                EVP_DigestSign(ctx, signature->bytes, &signature->length, message, sizeof message) == 1,
            "signing");
    EVP_MD_CTX_free(ctx);
}

static inline void verify_message(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const struct signature *signature) {
    EVP_MD_CTX *ctx = EVP_MD_CTX_new();
    require(EVP_DigestVerifyInit_ex(ctx, NULL, "SHA256", libctx, NULL, key, NULL) == 1 &&
                EVP_DigestVerify(ctx, signature->bytes, signature->length, message, sizeof message) == 1,
            "verifying");
    EVP_MD_CTX_free(ctx);
}

#endif
