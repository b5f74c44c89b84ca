/* Every padding reaches the engine, and good and bad inputs get stock OpenSSL's bytes and errors. */
#include <openssl/core_names.h>
#include <openssl/prov_ssl.h>

#include "tests/support/evp_rsa.h"

enum { BYTES = 256, PREMASTER_BYTES = 48 };

static EVP_PKEY *stock_key; /* in the default context, which has no Montlane */

static struct evp_bytes filled(size_t length, uint8_t byte) {
    struct evp_bytes value = {.length = length};
    memset(value.bytes, byte, length);
    return value;
}

static struct evp_bytes by_stock(enum evp_operation operation, int padding, struct evp_bytes in) {
    struct evp_bytes out;
    assert_int_equal(evp_rsa_apply(NULL, stock_key, operation, padding, &in, &out), 1);
    return out;
}

struct step {
    enum evp_operation operation;
    int padding;
    struct evp_bytes in;
};

static void play_step(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    const struct step *step = argument;
    EVP_PKEY *key = evp_rsa_new(libctx, "RSA", rsa_2048());
    struct evp_bytes out;
    NOTE(transcript, evp_rsa_apply(libctx, key, step->operation, step->padding, &step->in, &out));
    if (step->operation == EVP_ENCRYPT && out.length) out = by_stock(EVP_DECRYPT, step->padding, out);
    note_bytes(transcript, "output", out.bytes, out.length);
    EVP_PKEY_free(key);
}

#define assert_step(pair, operation, padding, in, served, delegated)                                                   \
    do {                                                                                                               \
        assert_same(pair, play_step, &(struct step){operation, padding, in});                                          \
        assert_work(pair, (operation) == EVP_SIGN || (operation) == EVP_DECRYPT ? "rsa_private" : "rsa_public",        \
                    served, delegated);                                                                                \
    } while (0)

/* Eight messages take X9.31 through both of its signs. */
static void signatures_match(void **state) {
    for (uint8_t byte = 1; byte <= 8; byte++) {
        assert_step(*state, EVP_SIGN, RSA_PKCS1_PADDING, filled(byte * 30U, byte), 1, 0);
        assert_step(*state, EVP_SIGN, RSA_X931_PADDING, filled(32, byte), 1, 0);
        assert_step(*state, EVP_SIGN, RSA_NO_PADDING, filled(BYTES, byte - 1), 1, 0);
        const int paddings[] = {RSA_PKCS1_PADDING, RSA_X931_PADDING, RSA_NO_PADDING};
        for (size_t i = 0; i < ML_COUNT(paddings); i++) {
            struct evp_bytes message = filled(paddings[i] == RSA_NO_PADDING ? BYTES : 32, byte);
            struct evp_bytes signature = by_stock(EVP_SIGN, paddings[i], message);
            assert_step(*state, EVP_RECOVER, paddings[i], signature, 1, 0);
            signature.bytes[100] ^= 1;
            assert_step(*state, EVP_RECOVER, paddings[i], signature, 1, 0);
        }
    }
}

/* A ciphertext with bad padding gets an error before OpenSSL 3.2, and then a message derived from the key. */
static void ciphertexts_match(void **state) {
    const int paddings[] = {RSA_PKCS1_PADDING, RSA_PKCS1_OAEP_PADDING, RSA_NO_PADDING};
    for (size_t i = 0; i < ML_COUNT(paddings); i++) {
        for (uint8_t size = 0; size <= 200; size += 100) {
            struct evp_bytes message = filled(paddings[i] == RSA_NO_PADDING ? BYTES : size, size / 2);
            struct evp_bytes ciphertext = by_stock(EVP_ENCRYPT, paddings[i], message);
            assert_step(*state, EVP_ENCRYPT, paddings[i], message, 1, 0);
            assert_step(*state, EVP_DECRYPT, paddings[i], ciphertext, 1, 0);
            ciphertext.bytes[100] ^= 1;
            assert_step(*state, EVP_DECRYPT, paddings[i], ciphertext, 1, 0);
        }
    }
}

static void inputs_out_of_range_get_stock_errors(void **state) {
    struct evp_bytes n = {.length = BYTES}, below_n;
    BN_bn2binpad(rsa_2048()->n, n.bytes, BYTES);
    below_n = n;
    below_n.bytes[BYTES - 1]--;
    for (enum evp_operation operation = EVP_SIGN; operation <= EVP_DECRYPT; operation++) {
        assert_step(*state, operation, RSA_NO_PADDING, below_n, 1, 0);
        assert_step(*state, operation, RSA_NO_PADDING, n, 0, 1);
        assert_step(*state, operation, RSA_NO_PADDING, filled(BYTES, 0xff), 0, 1);
    }
    assert_step(*state, EVP_RECOVER, RSA_PKCS1_PADDING, n, 0, 1);
    assert_step(*state, EVP_RECOVER, RSA_X931_PADDING, filled(BYTES, 0), 1, 0);
    /* OpenSSL refuses this one before it asks for an exponentiation. */
    assert_step(*state, EVP_DECRYPT, RSA_PKCS1_PADDING, n, 0, 0);
}

static void inputs_of_the_wrong_length_get_stock_errors(void **state) {
    const int paddings[] = {RSA_PKCS1_PADDING, RSA_NO_PADDING};
    for (size_t i = 0; i < ML_COUNT(paddings); i++) {
        assert_step(*state, EVP_SIGN, paddings[i], filled(BYTES - 10, 1), 0, 0);
        assert_step(*state, EVP_SIGN, paddings[i], filled(BYTES + 1, 1), 0, 0);
        assert_step(*state, EVP_ENCRYPT, paddings[i], filled(BYTES - 10, 1), 0, 0);
        assert_step(*state, EVP_DECRYPT, paddings[i], filled(BYTES - 10, 1), 1, 0);
        assert_step(*state, EVP_DECRYPT, paddings[i], filled(BYTES + 1, 0), 0, 1);
        assert_step(*state, EVP_DECRYPT, paddings[i], filled(0, 0), 0, 1);
        assert_step(*state, EVP_RECOVER, paddings[i], filled(BYTES - 10, 1), 1, 0);
        assert_step(*state, EVP_RECOVER, paddings[i], filled(BYTES + 1, 0), 0, 1);
        assert_step(*state, EVP_RECOVER, paddings[i], filled(0, 0), 0, 1);
    }
    assert_step(*state, EVP_SIGN, RSA_X931_PADDING, filled(BYTES, 1), 0, 0);
}

static void paddings_of_another_operation_get_stock_errors(void **state) {
    assert_step(*state, EVP_ENCRYPT, RSA_X931_PADDING, filled(32, 1), 0, 1);
    assert_step(*state, EVP_DECRYPT, RSA_X931_PADDING, filled(BYTES, 1), 1, 0);
    assert_step(*state, EVP_SIGN, RSA_PKCS1_OAEP_PADDING, filled(32, 1), 0, 0);
}

struct scheme {
    const char *padding, *digest, *salt;
    bool deterministic;
};

static EVP_MD_CTX *start_scheme(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const struct scheme *scheme, bool sign) {
    OSSL_PARAM params[] = {OSSL_PARAM_construct_utf8_string(OSSL_SIGNATURE_PARAM_PAD_MODE, (char *)scheme->padding, 0),
                           OSSL_PARAM_END, OSSL_PARAM_END};
    if (scheme->salt)
        params[1] = OSSL_PARAM_construct_utf8_string(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, (char *)scheme->salt, 0);
    EVP_MD_CTX *ctx = EVP_MD_CTX_new();
    assert_true(
        (sign ? EVP_DigestSignInit_ex : EVP_DigestVerifyInit_ex)(ctx, NULL, scheme->digest, libctx, NULL, key, NULL));
    assert_true(EVP_PKEY_CTX_set_params(EVP_MD_CTX_get_pkey_ctx(ctx), params));
    return ctx;
}

static int verify_scheme(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const struct scheme *scheme, const uint8_t *signature) {
    EVP_MD_CTX *ctx = start_scheme(libctx, key, scheme, false);
    int result = EVP_DigestVerify(ctx, signature, BYTES, (const uint8_t *)"abc", 3);
    EVP_MD_CTX_free(ctx);
    return result;
}

static void play_scheme(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    const struct scheme *scheme = argument;
    EVP_PKEY *key = evp_rsa_new(libctx, "RSA", rsa_2048());
    uint8_t signature[BYTES];
    size_t length = sizeof signature;
    EVP_MD_CTX *ctx = start_scheme(libctx, key, scheme, true);
    assert_int_equal(EVP_DigestSign(ctx, signature, &length, (const uint8_t *)"abc", 3), 1);
    if (scheme->deterministic) note_bytes(transcript, "signature", signature, length);
    assert_int_equal(verify_scheme(NULL, stock_key, scheme, signature), 1);
    assert_int_equal(verify_scheme(libctx, key, scheme, signature), 1);
    memset(signature, 7, sizeof signature);
    NOTE(transcript, verify_scheme(libctx, key, scheme, signature));
    EVP_MD_CTX_free(ctx);
    EVP_PKEY_free(key);
}

static void digest_schemes_match(void **state) {
    static const struct scheme schemes[] = {{"pkcs1", "SHA512", NULL, true},    {"pkcs1", "SHA3-256", NULL, true},
                                            {"x931", "SHA256", NULL, true},     {"pss", "SHA256", "0", true},
                                            {"pss", "SHA384", "digest", false}, {"pss", "SHA256", "max", false}};
    for (size_t i = 0; i < ML_COUNT(schemes); i++) {
        assert_same(*state, play_scheme, &schemes[i]);
        assert_work(*state, "rsa_private", 1, 0);
        assert_work(*state, "rsa_public", 2, 0);
    }
}

/* A premaster secret with the wrong version turns into random bytes, with no error. */
static void play_premaster(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    (void)argument;
    struct evp_bytes premaster = filled(PREMASTER_BYTES, 3);
    struct evp_bytes ciphertext = by_stock(EVP_ENCRYPT, RSA_PKCS1_PADDING, premaster);
    EVP_PKEY *key = evp_rsa_new(libctx, "RSA", rsa_2048());
    for (unsigned version = TLS1_1_VERSION; version <= TLS1_2_VERSION; version++) {
        OSSL_PARAM params[] = {OSSL_PARAM_uint(OSSL_ASYM_CIPHER_PARAM_TLS_CLIENT_VERSION, &version), OSSL_PARAM_END};
        EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
        uint8_t secret[PREMASTER_BYTES];
        size_t length = sizeof secret;
        assert_true(EVP_PKEY_decrypt_init_ex(ctx, params) &&
                    EVP_PKEY_CTX_set_rsa_padding(ctx, RSA_PKCS1_WITH_TLS_PADDING));
        NOTE(transcript, EVP_PKEY_decrypt(ctx, secret, &length, ciphertext.bytes, ciphertext.length));
        assert_int_equal(memcmp(secret, premaster.bytes, sizeof secret) == 0, version == TLS1_2_VERSION);
        EVP_PKEY_CTX_free(ctx);
    }
    EVP_PKEY_free(key);
}

static void tls_premaster_secrets_match(void **state) {
    assert_same(*state, play_premaster, NULL);
    assert_work(*state, "rsa_private", 2, 0);
}

static void key_encapsulation_reaches_the_engine(void **state) {
    struct pair *pair = *state;
    EVP_PKEY *key = evp_rsa_new(pair->montlane, "RSA", rsa_2048());
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(pair->montlane, key, NULL);
    struct evp_bytes wrapped = filled(BYTES, 0), secret = wrapped, unwrapped = wrapped;
    counts_reset(pair->counts);
    assert_true(EVP_PKEY_encapsulate_init(ctx, NULL) == 1 && EVP_PKEY_CTX_set_kem_op(ctx, "RSASVE") == 1 &&
                EVP_PKEY_encapsulate(ctx, wrapped.bytes, &wrapped.length, secret.bytes, &secret.length) == 1);
    assert_true(EVP_PKEY_decapsulate_init(ctx, NULL) == 1 && EVP_PKEY_CTX_set_kem_op(ctx, "RSASVE") == 1 &&
                EVP_PKEY_decapsulate(ctx, unwrapped.bytes, &unwrapped.length, wrapped.bytes, wrapped.length) == 1);
    assert_memory_equal(unwrapped.bytes, secret.bytes, BYTES);
    unwrapped = by_stock(EVP_DECRYPT, RSA_NO_PADDING, wrapped);
    assert_memory_equal(unwrapped.bytes, secret.bytes, BYTES);
    assert_work(pair, "rsa_private", 1, 0);
    assert_work(pair, "rsa_public", 1, 0);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(key);
}

#if OPENSSL_VERSION_PREREQ(3, 4)
static void play_composite_name(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    EVP_PKEY *key = evp_rsa_new(libctx, "RSA", rsa_2048());
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    EVP_SIGNATURE *algorithm = EVP_SIGNATURE_fetch(libctx, argument, NULL);
    struct evp_bytes signature = filled(BYTES, 0);
    NOTE(transcript, EVP_PKEY_sign_message_init(ctx, algorithm, NULL));
    NOTE(transcript, EVP_PKEY_sign(ctx, signature.bytes, &signature.length, (const uint8_t *)"abc", 3));
    note_bytes(transcript, "signature", signature.bytes, signature.length);
    EVP_SIGNATURE_free(algorithm);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(key);
}

static void composite_names_reach_the_engine(void **state) {
    assert_same(*state, play_composite_name, "RSA-SHA256");
    assert_work(*state, "rsa_private", 1, 0);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signatures_match),
        cmocka_unit_test(ciphertexts_match),
        cmocka_unit_test(inputs_out_of_range_get_stock_errors),
        cmocka_unit_test(inputs_of_the_wrong_length_get_stock_errors),
        cmocka_unit_test(paddings_of_another_operation_get_stock_errors),
        cmocka_unit_test(digest_schemes_match),
        cmocka_unit_test(tls_premaster_secrets_match),
        cmocka_unit_test(key_encapsulation_reaches_the_engine),
#if OPENSSL_VERSION_PREREQ(3, 4)
        cmocka_unit_test(composite_names_reach_the_engine),
#endif
    };
    stock_key = evp_rsa_new(NULL, "RSA", rsa_2048());
    int failures = cmocka_run_group_tests(tests, pair_set_up, pair_tear_down);
    EVP_PKEY_free(stock_key);
    return failures;
}
