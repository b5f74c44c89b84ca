#include "tests/support/evp.h"

#include <openssl/param_build.h>
#include <string.h>

#include "tests/support/assertions.h"

EVP_PKEY *evp_key_from_builder(OSSL_LIB_CTX *libctx, const char *type, OSSL_PARAM_BLD *builder) {
    OSSL_PARAM *params = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(libctx, type, NULL);
    EVP_PKEY *key = NULL;
    assert_true(EVP_PKEY_fromdata_init(ctx) == 1 && EVP_PKEY_fromdata(ctx, &key, EVP_PKEY_KEYPAIR, params) == 1);
    EVP_PKEY_CTX_free(ctx);
    OSSL_PARAM_free(params);
    OSSL_PARAM_BLD_free(builder);
    return key;
}

EVP_PKEY *evp_generate(OSSL_LIB_CTX *libctx, const char *type, const char *group) {
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(libctx, type, NULL);
    EVP_PKEY *made = NULL;
    assert_true(EVP_PKEY_keygen_init(ctx) == 1 && (!group || EVP_PKEY_CTX_set_group_name(ctx, group) == 1) &&
                EVP_PKEY_generate(ctx, &made) == 1);
    EVP_PKEY_CTX_free(ctx);
    return made;
}

int evp_sign(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const char *message, struct evp_bytes *signature) {
    EVP_MD_CTX *ctx = EVP_MD_CTX_new();
    signature->length = sizeof signature->bytes;
    int result = EVP_DigestSignInit_ex(ctx, NULL, "SHA256", libctx, NULL, key, NULL);
    if (result == 1)
        result = EVP_DigestSign(ctx, signature->bytes, &signature->length, (const uint8_t *)message, strlen(message));
    if (result != 1) signature->length = 0;
    EVP_MD_CTX_free(ctx);
    return result;
}

int evp_verify(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const char *message, const struct evp_bytes *signature) {
    EVP_MD_CTX *ctx = EVP_MD_CTX_new();
    int result = EVP_DigestVerifyInit_ex(ctx, NULL, "SHA256", libctx, NULL, key, NULL);
    if (result == 1)
        result = EVP_DigestVerify(ctx, signature->bytes, signature->length, (const uint8_t *)message, strlen(message));
    EVP_MD_CTX_free(ctx);
    return result;
}
