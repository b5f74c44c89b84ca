/* ECDH through EVP gives stock's secrets and errors. */
#include "tests/provider/ec/support.h"

static struct pair *pair;

static const int edges[] = {1, 2, -2, -1, 0};

static void play_edges(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    EVP_PKEY *peer = key_pair(libctx, curve, 0);
    for (size_t i = 0; i < ML_COUNT(edges); i++) {
        EVP_PKEY *key = key_pair(libctx, curve, edges[i]);
        note_exchange(transcript, libctx, key, peer, NULL);
        EVP_PKEY_free(key);
    }
    EVP_PKEY_free(peer);
}

static void edge_scalars_on_every_backend(void **state) {
    (void)state;
    for (struct pair *each = NULL; (each = pair_next_backend(each));)
        for (size_t i = 0; i < SERVED_CURVES; i++) {
            assert_same(each, play_edges, served_curves[i]);
            assert_work(each, "ecdh", ML_COUNT(edges), 0);
        }
}

enum { OPTIONS = 4 };

static void play_options(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    const OSSL_PARAM options[OPTIONS][5] = {
        {OSSL_PARAM_int(OSSL_EXCHANGE_PARAM_EC_ECDH_COFACTOR_MODE, &(int){0})},
        {OSSL_PARAM_int(OSSL_EXCHANGE_PARAM_EC_ECDH_COFACTOR_MODE, &(int){1})},
        {OSSL_PARAM_utf8_string(OSSL_EXCHANGE_PARAM_KDF_TYPE, OSSL_KDF_NAME_X963KDF, strlen(OSSL_KDF_NAME_X963KDF)),
         OSSL_PARAM_utf8_string(OSSL_EXCHANGE_PARAM_KDF_DIGEST, "SHA256", 6),
         OSSL_PARAM_size_t(OSSL_EXCHANGE_PARAM_KDF_OUTLEN, &(size_t){100}),
         OSSL_PARAM_octet_string(OSSL_EXCHANGE_PARAM_KDF_UKM, "shared", 6)},
        {OSSL_PARAM_END},
    };
    EC_GROUP *group = group_named(curve);
    BIGNUM *scalar = scalar_of(group, 9);
    struct bytes compressed = public_point(group, scalar, POINT_CONVERSION_COMPRESSED);
    EVP_PKEY *key = key_pair(libctx, curve, 0), *peer = import_key(libctx, by_name(curve), NULL, &compressed);
    for (size_t i = 0; i < OPTIONS; i++) note_exchange(transcript, libctx, key, peer, options[i]);
    EVP_PKEY_free(key);
    EVP_PKEY_free(peer);
    BN_free(scalar);
    EC_GROUP_free(group);
}

static void cofactor_mode_the_kdf_and_a_compressed_peer(void **state) {
    (void)state;
    for (size_t i = 0; i < SERVED_CURVES; i++) {
        assert_same(pair, play_options, served_curves[i]);
        assert_work(pair, "ecdh", OPTIONS, 0);
    }
    for (size_t i = 0; i < OTHER_CURVES; i++) {
        assert_same(pair, play_options, other_curves[i]);
        assert_work(pair, "ecdh", 0, OPTIONS);
    }
}

static void play_as_default(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    OSSL_LIB_CTX *before = OSSL_LIB_CTX_set0_default(libctx);
    EVP_PKEY *key = key_pair(libctx, curve, 0), *copy = EVP_PKEY_dup(key);
    NOTE(transcript, EVP_PKEY_eq(key, copy));
    play_options(libctx, transcript, curve);
    EVP_PKEY_free(key);
    EVP_PKEY_free(copy);
    assert_ptr_equal(OSSL_LIB_CTX_set0_default(before), libctx);
}

static void keys_can_be_copied_under_another_default_context(void **state) {
    (void)state;
    assert_same(pair, play_as_default, "secp112r2");
    assert_work(pair, "ecdh", 0, OPTIONS);
}

static void play_strangers(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    EC_GROUP *group = group_named(curve);
    struct bytes point = public_point(group, BN_value_one(), POINT_CONVERSION_UNCOMPRESSED);
    EVP_PKEY *key = key_pair(libctx, curve, 0);
    EVP_PKEY *peers[] = {key_pair(libctx, "P-384", 3), key_pair(libctx, "secp256k1", 3),
                         import_key(libctx, by_values(curve, 2), NULL, &point),
                         import_key(libctx, by_name(curve), NULL, NULL)};
    for (size_t i = 0; i < ML_COUNT(peers); i++) {
        note_exchange(transcript, libctx, key, peers[i], NULL);
        EVP_PKEY_free(peers[i]);
    }
    EVP_PKEY_free(key);
    EC_GROUP_free(group);
}

static void a_peer_of_another_group_is_refused(void **state) {
    (void)state;
    assert_same(pair, play_strangers, "P-256");
    assert_work(pair, "ecdh", 0, 0);
}

static void note_unchecked(struct transcript *transcript, OSSL_LIB_CTX *libctx, EVP_PKEY *key, EVP_PKEY *peer,
                           size_t room) {
    struct bytes secret = {.length = room};
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    assert_true(EVP_PKEY_derive_init(ctx) > 0 && EVP_PKEY_derive_set_peer_ex(ctx, peer, 0) > 0);
    if (NOTE(transcript, EVP_PKEY_derive(ctx, secret.data, &secret.length)) > 0)
        note_bytes(transcript, "secret", secret.data, secret.length);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(key);
}

static void play_unchecked(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    EC_GROUP *group = group_named(curve);
    struct bytes point = public_point(group, BN_value_one(), POINT_CONVERSION_UNCOMPRESSED);
    EVP_PKEY *peer = key_pair(libctx, curve, 7),
             *infinity = import_key(libctx, by_name(curve), NULL, &(struct bytes){{0}, 1});
    note_unchecked(transcript, libctx, key_pair(libctx, curve, 0), peer, 10);
    note_unchecked(transcript, libctx, key_pair(libctx, curve, 0), infinity, ROOM);
    note_unchecked(transcript, libctx, import_key(libctx, by_name(curve), NULL, &point), peer, ROOM);

    /* Private keys of 0, n, n + 1 and one too long for the curve. */
    const BIGNUM *order = EC_GROUP_get0_order(group);
    BIGNUM *scalars[] = {BN_new(), BN_dup(order), BN_dup(order), BN_new()};
    assert_true(BN_add_word(scalars[2], 1) && BN_lshift(scalars[3], scalars[2], 9));
    for (size_t i = 0; i < ML_COUNT(scalars); i++) {
        note_unchecked(transcript, libctx, import_key(libctx, by_name(curve), scalars[i], &point), peer, ROOM);
        BN_free(scalars[i]);
    }
    EVP_PKEY_free(peer);
    EVP_PKEY_free(infinity);
    EC_GROUP_free(group);
}

static void a_short_buffer_is_served_and_bad_keys_go_to_stock(void **state) {
    (void)state;
    for (size_t i = 0; i < SERVED_CURVES; i++) {
        assert_same(pair, play_unchecked, served_curves[i]);
        assert_work(pair, "ecdh", 1, 6);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edge_scalars_on_every_backend),
        cmocka_unit_test(cofactor_mode_the_kdf_and_a_compressed_peer),
        cmocka_unit_test(keys_can_be_copied_under_another_default_context),
        cmocka_unit_test(a_peer_of_another_group_is_refused),
        cmocka_unit_test(a_short_buffer_is_served_and_bad_keys_go_to_stock),
    };
    pair = pair_with_best_backend("");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pair_free(pair);
    return failures;
}
