/* Hosts with several library contexts, property queries of their own, or RSA methods of their own. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/encoder.h>
#include <openssl/err.h>

#include "provider/params.h"
#include "tests/support/evp_rsa.h"

#define MODULE BUILD_DIR "/montlane.so"

static void each_context_has_its_own_settings_and_counters(void **state) {
    struct pair *best = *state;
    for (int round = 0; round < 3; round++) {
        struct pair *portable = pair_new("backend = portable"), *off = pair_new("enabled = off");
        counts_reset(best->counts);
        assert_same(portable, play_rsa_operations, rsa_2048());
        assert_work(best, "rsa_private", 0, 0);
        assert_same(off, play_rsa_operations, rsa_2048());
        assert_same(best, play_rsa_operations, rsa_2048());
        assert_work(best, "rsa_private", 2, 0);
        assert_work(portable, "rsa_private", 2, 0);
        pair_free(portable);
        pair_free(off);
    }
}

static const char *signer_for(OSSL_LIB_CTX *libctx, const char *query) {
    EVP_SIGNATURE *signature = EVP_SIGNATURE_fetch(libctx, "RSA", query);
    const char *name = signature ? OSSL_PROVIDER_get0_name(EVP_SIGNATURE_get0_provider(signature)) : "none";
    EVP_SIGNATURE_free(signature);
    return name;
}

static void a_host_s_own_query_keeps_the_preference(void **state) {
    struct pair *pair = *state;
    assert_string_equal(signer_for(pair->montlane, "provider!=fips"), "montlane");
    assert_string_equal(signer_for(pair->montlane, "provider=default"), "default");
    EVP_PKEY *key = evp_rsa_new(pair->montlane, "RSA", rsa_2048());
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(pair->montlane, key, "provider!=fips");
    struct evp_bytes digest = {.length = 32}, signature = {.length = sizeof signature.bytes};
    counts_reset(pair->counts);
    assert_true(EVP_PKEY_sign_init(ctx) == 1 &&
                EVP_PKEY_sign(ctx, signature.bytes, &signature.length, digest.bytes, digest.length) == 1);
    assert_work(pair, "rsa_private", 1, 0);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(key);
}

static void count_claim_to_fips(OSSL_ENCODER *encoder, void *counts) {
    if (strcmp(OSSL_PROVIDER_get0_name(OSSL_ENCODER_get0_provider(encoder)), "montlane") != 0) return;
    ((int *)counts)[strstr(OSSL_ENCODER_get0_properties(encoder), "fips") != NULL]++;
}

static void a_fips_policy_never_chooses_us(void **state) {
    (void)state;
    struct pair *pair = pair_new("");
    int encoders[2] = {0, 0};
    OSSL_ENCODER_do_all_provided(pair->montlane, count_claim_to_fips, encoders);
    assert_true(encoders[0] > 0);
    assert_int_equal(encoders[1], 0);
    assert_true(EVP_default_properties_enable_fips(pair->montlane, 1));
    assert_string_equal(signer_for(pair->montlane, NULL), "none");
    assert_non_null(strstr(pair_param(pair, ML_PARAM_ASIDE), "FIPS"));
    ERR_clear_error();
    pair_free(pair);
}

static int token_uses;
static RSA *token;

static int sign_on_token(int length, const unsigned char *from, unsigned char *to, RSA *rsa, int padding) {
    (void)rsa;
    token_uses++;
    return RSA_meth_get_priv_enc(RSA_PKCS1_OpenSSL())(length, from, to, token, padding);
}

static RSA_METHOD *open_token(void) {
    EVP_PKEY *key = evp_rsa_new(NULL, "RSA", rsa_2048());
    token = EVP_PKEY_get1_RSA(key);
    token_uses = 0;
    EVP_PKEY_free(key);
    RSA_METHOD *method = RSA_meth_dup(RSA_PKCS1_OpenSSL());
    RSA_meth_set_priv_enc(method, sign_on_token);
    return method;
}

static void play_token_key(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *method) {
    RSA *rsa = RSA_new();
    EVP_PKEY *key = EVP_PKEY_new();
    struct evp_bytes signature;
    assert_true(RSA_set_method(rsa, method) && RSA_set0_key(rsa, BN_dup(rsa_2048()->n), BN_dup(rsa_2048()->e), NULL) &&
                EVP_PKEY_assign_RSA(key, rsa));
    assert_int_equal(evp_sign(libctx, key, "a message", &signature), 1);
    note_bytes(transcript, "signature", signature.bytes, signature.length);
    EVP_PKEY_free(key);
}

static void a_key_with_the_host_s_own_method_still_signs(void **state) {
    RSA_METHOD *method = open_token();
    assert_same(*state, play_token_key, method);
    assert_int_equal(token_uses, 2);
    assert_work(*state, "rsa_private", 0, 0);
    RSA_meth_free(method);
    RSA_free(token);
}

static void the_host_s_default_method_is_kept(void **state) {
    RSA_METHOD *method = open_token();
    RSA_set_default_method(method);
    assert_same(*state, play_rsa_operations, rsa_2048());
    RSA_set_default_method(RSA_PKCS1_OpenSSL());
    assert_int_equal(token_uses, 2);
    assert_work(*state, "rsa_private", 0, 0);
    RSA_meth_free(method);
    RSA_free(token);
}

static void assert_signs_as_stock(OSSL_LIB_CTX *libctx, EVP_PKEY *key) {
    EVP_PKEY *stock_key = evp_rsa_new(NULL, "RSA", rsa_2048());
    struct evp_bytes signature;
    assert_int_equal(evp_sign(libctx, key, "a message", &signature), 1);
    assert_int_equal(evp_verify(NULL, stock_key, "a message", &signature), 1);
    EVP_PKEY_free(stock_key);
}

static void it_loads_before_the_default_provider_and_unloads_under_a_key(void **state) {
    (void)state;
    OSSL_LIB_CTX *libctx = OSSL_LIB_CTX_new();
    OSSL_PROVIDER *ours = OSSL_PROVIDER_load(libctx, MODULE), *stock = OSSL_PROVIDER_load(libctx, "default");
    assert_true(ours && stock && EVP_set_default_properties(libctx, "?" ML_PROPERTY));
    EVP_PKEY *key = evp_rsa_new(libctx, "RSA", rsa_2048());
    assert_ptr_equal(EVP_PKEY_get0_provider(key), ours);
    assert_signs_as_stock(libctx, key);
    assert_true(OSSL_PROVIDER_unload(ours));
    assert_signs_as_stock(libctx, key);
    EVP_PKEY_free(key);
    OSSL_PROVIDER_unload(stock);
    OSSL_LIB_CTX_free(libctx);
}

static void a_second_copy_in_one_context_stands_aside(void **state) {
    (void)state;
    struct pair *pair = pair_with_best_backend("");
    OSSL_PROVIDER *again = OSSL_PROVIDER_load(pair->montlane, MODULE);
    char *aside = NULL;
    OSSL_PARAM params[] = {OSSL_PARAM_utf8_ptr(ML_PARAM_ASIDE, &aside, 0), OSSL_PARAM_END};
    assert_true(OSSL_PROVIDER_get_params(again, params));
    assert_non_null(strstr(aside, "already loaded"));
    assert_same(pair, play_rsa_operations, rsa_2048());
    assert_work(pair, "rsa_private", 2, 0);
    OSSL_PROVIDER_unload(again);
    pair_free(pair);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_context_has_its_own_settings_and_counters),
        cmocka_unit_test(a_host_s_own_query_keeps_the_preference),
        cmocka_unit_test(a_fips_policy_never_chooses_us),
        cmocka_unit_test(a_key_with_the_host_s_own_method_still_signs),
        cmocka_unit_test(the_host_s_default_method_is_kept),
        cmocka_unit_test(it_loads_before_the_default_provider_and_unloads_under_a_key),
        cmocka_unit_test(a_second_copy_in_one_context_stands_aside),
    };
    return cmocka_run_group_tests(tests, pair_set_up, pair_tear_down);
}
