#include "tests/support/evp_rsa.h"

#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <stdio.h>

struct seeded_rsa rsa_from_primes(BIGNUM *p, BIGNUM *q, const BIGNUM *e) {
    struct seeded_rsa rsa = {BN_new(), BN_dup(e), BN_new(), p, q, BN_new(), BN_new(), BN_new()};
    BN_CTX *ctx = BN_CTX_new();
    BIGNUM *p_less = BN_new(), *q_less = BN_new(), *phi = BN_new();
    assert_true(BN_mul(rsa.n, p, q, ctx) && BN_sub(p_less, p, BN_value_one()) && BN_sub(q_less, q, BN_value_one()) &&
                BN_mul(phi, p_less, q_less, ctx) && BN_mod_inverse(rsa.d, e, phi, ctx) &&
                BN_mod(rsa.dp, rsa.d, p_less, ctx) && BN_mod(rsa.dq, rsa.d, q_less, ctx) &&
                BN_mod_inverse(rsa.q_inverse, q, p, ctx));
    BN_free(p_less);
    BN_free(q_less);
    BN_free(phi);
    BN_CTX_free(ctx);
    return rsa;
}

static BIGNUM *prime_of_group(const char *prefix, unsigned bits) {
    char name[32];
    (void)snprintf(name, sizeof name, "%s%u", prefix, bits);
    OSSL_PARAM group[] = {OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, name, 0), OSSL_PARAM_END};
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(NULL, "DH", NULL);
    EVP_PKEY *parameters = NULL;
    BIGNUM *prime = NULL;
    assert_true(EVP_PKEY_fromdata_init(ctx) && EVP_PKEY_fromdata(ctx, &parameters, EVP_PKEY_KEY_PARAMETERS, group) &&
                EVP_PKEY_get_bn_param(parameters, OSSL_PKEY_PARAM_FFC_P, &prime));
    EVP_PKEY_free(parameters);
    EVP_PKEY_CTX_free(ctx);
    return prime;
}

struct seeded_rsa rsa_from_rfc_primes(unsigned bits) {
    return rsa_from_primes(prime_of_group("ffdhe", bits / 2), prime_of_group("modp_", bits / 2), rsa_2048()->e);
}

const struct seeded_rsa *rsa_2048(void) {
    static struct seeded_rsa rsa;
    if (!rsa.n) rsa = seeded_rsa_new(1024, 1024, RSA_F4);
    return &rsa;
}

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
