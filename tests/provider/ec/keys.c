/* EC keys, however they are born, look as stock's do and reach the engine. */
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include "tests/provider/ec/support.h"

static struct pair *pair;

static void note_and_use(struct transcript *transcript, OSSL_LIB_CTX *libctx, EVP_PKEY *key) {
    note_key(transcript, libctx, key);
    if (key) note_signing(transcript, libctx, key, &some_digest);
    EVP_PKEY_free(key);
}

static EVP_PKEY *through_pkcs12(OSSL_LIB_CTX *libctx, EVP_PKEY *key) {
    PKCS12 *store = PKCS12_create_ex("secret", NULL, key, NULL, NULL, 0, 0, 1, 1, 0, libctx, NULL);
    EVP_PKEY *read = NULL;
    assert_true(PKCS12_parse(store, "secret", &read, NULL, NULL));
    PKCS12_free(store);
    return read;
}

static EVP_PKEY *through_sec1(OSSL_LIB_CTX *libctx, const EVP_PKEY *key) {
    uint8_t der[512], *end = der;
    const uint8_t *start = der;
    long length = i2d_PrivateKey(key, &end);
    return d2i_PrivateKey_ex(EVP_PKEY_EC, NULL, &start, length, libctx, NULL);
}

static EVP_PKEY *through_legacy_key(EVP_PKEY *key) {
    EVP_PKEY *legacy = EVP_PKEY_new();
    assert_true(EVP_PKEY_assign_EC_KEY(legacy, EVP_PKEY_get1_EC_KEY(key)));
    return legacy;
}

enum { BIRTHS = 6 };

static void play_births(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    EVP_PKEY *key = key_pair(libctx, curve, 0);
    EVP_PKEY *born[BIRTHS] = {EVP_PKEY_dup(key),           reread_key(libctx, key), through_sec1(libctx, key),
                              through_pkcs12(libctx, key), through_legacy_key(key), key};
    note_key(transcript, libctx, born[0]);
    for (size_t i = 0; i < BIRTHS; i++) {
        assert_int_equal(EVP_PKEY_eq(born[i], key), 1);
        note_signing(transcript, libctx, born[i], &some_digest);
        note_exchange(transcript, libctx, born[i], born[i], NULL);
        EVP_PKEY_free(born[i]);
    }
}

static void assert_uses(uint64_t served, uint64_t delegated) {
    assert_work(pair, "ecdsa_sign", served, delegated);
    assert_work(pair, "ecdsa_verify", served, delegated);
}

static void keys_of_every_birth_are_served(void **state) {
    (void)state;
    for (size_t i = 0; i < SERVED_CURVES; i++) {
        assert_same(pair, play_births, served_curves[i]);
        assert_uses(BIRTHS, 0);
        assert_work(pair, "ecdh", BIRTHS, 0);
    }
}

static void other_curves_are_delegated(void **state) {
    (void)state;
    for (size_t i = 0; i < OTHER_CURVES; i++) {
        assert_same(pair, play_births, other_curves[i]);
        assert_uses(0, BIRTHS);
        assert_delegated(pair, "ecdh", "key", BIRTHS);
    }
}

static void play_explicit(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    int multiple = *(const int *)argument;
    EC_GROUP *group = group_named("P-256");
    BIGNUM *scalar = scalar_of(group, 77), *product = scalar_of(group, 77 * multiple);
    struct bytes point = public_point(group, product, POINT_CONVERSION_UNCOMPRESSED);
    EVP_PKEY *key = import_key(libctx, by_values("P-256", multiple), scalar, &point);
    note_and_use(transcript, libctx, reread_key(libctx, key));
    note_and_use(transcript, libctx, key);
    BN_free(scalar);
    BN_free(product);
    EC_GROUP_free(group);
}

static void explicit_parameters_are_served_only_if_every_value_matches(void **state) {
    (void)state;
    assert_same(pair, play_explicit, &(int){1});
    assert_uses(2, 0);
    if (OPENSSL_version_major() > 3) return; /* it has only the named curves */
    assert_same(pair, play_explicit, &(int){2});
    assert_uses(0, 2);
}

struct import {
    const char *curve, *option, *text; /* an option without a text is the integer `number` */
    int number;
    point_conversion_form_t form;
    bool refused;
};

static void play_import(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    const struct import *import = argument;
    EC_GROUP *group = group_named("P-256");
    BIGNUM *scalar = scalar_of(group, 0);
    struct bytes point = public_point(group, scalar, import->form ? import->form : POINT_CONVERSION_UNCOMPRESSED);
    OSSL_PARAM_BLD *builder = by_name(import->curve ? import->curve : "P-256");
    if (import->option)
        assert_true(import->text ? OSSL_PARAM_BLD_push_utf8_string(builder, import->option, import->text, 0)
                                 : OSSL_PARAM_BLD_push_int(builder, import->option, import->number));
    note_and_use(transcript, libctx, import_key(libctx, builder, scalar, &point));
    BN_free(scalar);
    EC_GROUP_free(group);
}

static void import_options_act_as_in_stock(void **state) {
    (void)state;
    static const struct import imports[] = {
        {.curve = "prime256v1"},
        {.curve = "PRIME256V1"},
        {.curve = "P-384", .refused = true},
        {.curve = "P-257", .refused = true},
        {.form = POINT_CONVERSION_COMPRESSED},
        {.form = POINT_CONVERSION_HYBRID},
        {.option = OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, .text = "compressed"},
        {.option = OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, .text = "hybrid"},
        {.option = OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, .text = "folded", .refused = true},
        {.option = OSSL_PKEY_PARAM_EC_ENCODING, .text = "explicit"},
        {.option = OSSL_PKEY_PARAM_EC_ENCODING, .text = "implicit", .refused = true},
        {.option = OSSL_PKEY_PARAM_EC_GROUP_CHECK_TYPE, .text = "named-nist"},
        {.option = OSSL_PKEY_PARAM_EC_GROUP_CHECK_TYPE, .text = "lax", .refused = true},
        {.option = OSSL_PKEY_PARAM_EC_INCLUDE_PUBLIC, .number = 0},
        {.option = OSSL_PKEY_PARAM_USE_COFACTOR_ECDH, .number = 1},
        {.option = OSSL_PKEY_PARAM_USE_COFACTOR_ECDH, .number = 2, .refused = true},
        {.option = OSSL_PKEY_PARAM_EC_DECODED_FROM_EXPLICIT_PARAMS, .number = 0},
        {.option = OSSL_PKEY_PARAM_EC_DECODED_FROM_EXPLICIT_PARAMS, .number = 1},
        {.option = OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, .text = "ignored by import"},
    };
    for (size_t i = 0; i < ML_COUNT(imports); i++) {
        assert_same(pair, play_import, &imports[i]);
        assert_uses(!imports[i].refused, 0);
    }
}

/* Each comes in by import, and then as a TLS key share, which leaves the bad point in the key. */
static void play_bad_points(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    EC_GROUP *group = group_named(curve);
    struct bytes good = public_point(group, BN_value_one(), POINT_CONVERSION_UNCOMPRESSED);
    struct bytes bad[] = {good, good, good, good, {{0}, 1}, {{4}, good.length}, {{0}, 0}};
    bad[0].data[good.length - 1] ^= 1;
    bad[1].length--;
    bad[2].data[0] = 5;
    memset(bad[3].data + 1, 0xff, good.length / 2);
    EVP_PKEY *ours = key_pair(libctx, curve, 5);
    for (size_t i = 0; i < ML_COUNT(bad); i++) {
        EVP_PKEY *imported = import_key(libctx, by_name(curve), NULL, &bad[i]), *share = EVP_PKEY_new();
        if (NOTE(transcript, imported != NULL)) note_exchange(transcript, libctx, ours, imported, NULL);
        assert_int_equal(EVP_PKEY_copy_parameters(share, ours), 1);
        NOTE(transcript, EVP_PKEY_set1_encoded_public_key(share, bad[i].data, bad[i].length));
        note_exchange(transcript, libctx, ours, share, NULL);
        EVP_PKEY_free(imported);
        EVP_PKEY_free(share);
    }
    EVP_PKEY_free(ours);
    EC_GROUP_free(group);
}

static void bad_points_are_refused_before_any_exchange(void **state) {
    (void)state;
    for (size_t i = 0; i < SERVED_CURVES; i++) {
        assert_same(pair, play_bad_points, served_curves[i]);
        assert_work(pair, "ecdh", 0, 0);
    }
}

static void play_halves(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    EC_GROUP *group = group_named(curve);
    BIGNUM *scalar = scalar_of(group, 0);
    struct bytes point = public_point(group, scalar, POINT_CONVERSION_UNCOMPRESSED), signature;
    struct bytes strangers = public_point(group, BN_value_one(), POINT_CONVERSION_UNCOMPRESSED);
    EVP_PKEY *keys[] = {
        import_key(libctx, by_name(curve), scalar, NULL), import_key(libctx, by_name(curve), NULL, &point),
        import_key(libctx, by_name(curve), NULL, NULL), import_key(libctx, by_name(curve), scalar, &strangers)};
    struct bytes any = encode_signature(scalar, scalar);
    for (size_t i = 0; i < ML_COUNT(keys); i++) {
        note_key(transcript, libctx, keys[i]);
        NOTE(transcript, sign_digest(libctx, keys[i], &some_digest, &signature));
        NOTE(transcript, verify_digest(libctx, keys[i], &some_digest, &any));
        EVP_PKEY_free(keys[i]);
    }
    BN_free(scalar);
    EC_GROUP_free(group);
}

static void keys_that_lack_a_half_get_stock_errors(void **state) {
    (void)state;
    assert_same(pair, play_halves, "P-256");
    assert_uses(2, 2);
}

static int sign_with_token(int type, const unsigned char *digest, int digest_bytes, unsigned char *signature,
                           unsigned *length, const BIGNUM *nonce_inverse, const BIGNUM *r, EC_KEY *key) {
    (void)type, (void)digest, (void)digest_bytes, (void)nonce_inverse, (void)r, (void)key;
    *length = (unsigned)sprintf((char *)signature, "token");
    return 1;
}

static void play_own_method(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *method) {
    EVP_PKEY *pair_of_ours = key_pair(libctx, "P-256", 0), *key = EVP_PKEY_new();
    EC_KEY *token = EVP_PKEY_get1_EC_KEY(pair_of_ours);
    assert_true(EC_KEY_set_method(token, method) && EVP_PKEY_assign_EC_KEY(key, token));
    struct bytes signature;
    assert_int_equal(sign_digest(libctx, key, &some_digest, &signature), 1);
    note_bytes(transcript, "signature", signature.data, signature.length);
    EVP_PKEY_free(key);
    EVP_PKEY_free(pair_of_ours);
}

static void a_key_with_the_applications_method_keeps_it(void **state) {
    (void)state;
    EC_KEY_METHOD *method = EC_KEY_METHOD_new(EC_KEY_OpenSSL());
    EC_KEY_METHOD_set_sign(method, sign_with_token, NULL, NULL);
    assert_same(pair, play_own_method, method);
    assert_uses(0, 0);
    EC_KEY_METHOD_free(method);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_of_every_birth_are_served),
        cmocka_unit_test(other_curves_are_delegated),
        cmocka_unit_test(explicit_parameters_are_served_only_if_every_value_matches),
        cmocka_unit_test(import_options_act_as_in_stock),
        cmocka_unit_test(bad_points_are_refused_before_any_exchange),
        cmocka_unit_test(keys_that_lack_a_half_get_stock_errors),
        cmocka_unit_test(a_key_with_the_applications_method_keeps_it),
    };
    pair = pair_with_best_backend("");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pair_free(pair);
    return failures;
}
