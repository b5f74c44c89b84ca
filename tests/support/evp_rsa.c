#include "tests/support/evp_rsa.h"

#include <openssl/core_names.h>
#include <openssl/param_build.h>

EVP_PKEY *evp_rsa_new(OSSL_LIB_CTX *libctx, const char *type, const struct seeded_rsa *numbers) {
    static const char *const names[] = {OSSL_PKEY_PARAM_RSA_N,         OSSL_PKEY_PARAM_RSA_E,
                                        OSSL_PKEY_PARAM_RSA_D,         OSSL_PKEY_PARAM_RSA_FACTOR1,
                                        OSSL_PKEY_PARAM_RSA_FACTOR2,   OSSL_PKEY_PARAM_RSA_EXPONENT1,
                                        OSSL_PKEY_PARAM_RSA_EXPONENT2, OSSL_PKEY_PARAM_RSA_COEFFICIENT1};
    const BIGNUM *values[] = {numbers->n, numbers->e,  numbers->d,  numbers->p,
                              numbers->q, numbers->dp, numbers->dq, numbers->q_inverse};
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    for (size_t i = 0; i < ML_COUNT(names); i++)
        assert_true(!values[i] || OSSL_PARAM_BLD_push_BN(builder, names[i], values[i]));
    return evp_key_from_builder(libctx, type, builder);
}

int evp_rsa_apply(OSSL_LIB_CTX *libctx, EVP_PKEY *key, enum evp_operation operation, int padding,
                  const struct evp_bytes *in, struct evp_bytes *out) {
    static const struct {
        __typeof__(&EVP_PKEY_sign_init) init;
        __typeof__(&EVP_PKEY_sign) run;
    } calls[] = {[EVP_SIGN] = {EVP_PKEY_sign_init, EVP_PKEY_sign},
                 [EVP_RECOVER] = {EVP_PKEY_verify_recover_init, EVP_PKEY_verify_recover},
                 [EVP_ENCRYPT] = {EVP_PKEY_encrypt_init, EVP_PKEY_encrypt},
                 [EVP_DECRYPT] = {EVP_PKEY_decrypt_init, EVP_PKEY_decrypt}};
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    size_t length = sizeof out->bytes;
    int result = calls[operation].init(ctx);
    if (result == 1 && padding == RSA_X931_PADDING && operation <= EVP_RECOVER)
        result = EVP_PKEY_CTX_set_signature_md(ctx, EVP_sha256());
    if (result == 1) result = EVP_PKEY_CTX_set_rsa_padding(ctx, padding);
    if (result == 1) result = calls[operation].run(ctx, out->bytes, &length, in->bytes, in->length);
    out->length = result == 1 ? length : 0;
    EVP_PKEY_CTX_free(ctx);
    return result;
}

void note_rsa_operations(OSSL_LIB_CTX *libctx, struct transcript *transcript, EVP_PKEY *key) {
    struct evp_bytes value = {(size_t)EVP_PKEY_get_size(key), {0}}, out;
    NOTE(transcript, evp_sign(libctx, key, "a message", &out));
    note_bytes(transcript, "signature", out.bytes, out.length);
    NOTE(transcript, evp_verify(libctx, key, "a message", &out));
    memset(value.bytes + 1, 0xa5, value.length - 1);
    NOTE(transcript, evp_rsa_apply(libctx, key, EVP_ENCRYPT, RSA_NO_PADDING, &value, &out));
    note_bytes(transcript, "ciphertext", out.bytes, out.length);
    NOTE(transcript, evp_rsa_apply(libctx, key, EVP_DECRYPT, RSA_NO_PADDING, &value, &out));
    note_bytes(transcript, "plaintext", out.bytes, out.length);
}

void play_rsa_operations(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    EVP_PKEY *key = evp_rsa_new(libctx, "RSA", argument);
    note_rsa_operations(libctx, transcript, key);
    EVP_PKEY_free(key);
}
