/* X25519 through EVP: RFC 7748's vectors, and stock's answers to everything else. */
#include <openssl/core_names.h>

#include "kernels/common.h"
#include "tests/support/key_notes.h"

enum { BYTES = 32 };

static struct pair *pair;

/* RFC 7748, section 6.1. */
static const char alice[] = "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a";
static const char bob_public[] = "de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f";

static void from_hex(uint8_t bytes[BYTES], const char *hex) {
    assert_true(OPENSSL_hexstr2buf_ex(bytes, BYTES, NULL, hex, '\0'));
}

static EVP_PKEY *key_from_hex(OSSL_LIB_CTX *libctx, const char *hex, bool private) {
    uint8_t bytes[BYTES];
    from_hex(bytes, hex);
    return (private ? EVP_PKEY_new_raw_private_key_ex : EVP_PKEY_new_raw_public_key_ex)(libctx, "X25519", NULL, bytes,
                                                                                        BYTES);
}

static void multiply(OSSL_LIB_CTX *libctx, uint8_t out[BYTES], const uint8_t scalar[BYTES], const uint8_t u[BYTES]) {
    EVP_PKEY *key = EVP_PKEY_new_raw_private_key_ex(libctx, "X25519", NULL, scalar, BYTES);
    EVP_PKEY *peer = EVP_PKEY_new_raw_public_key_ex(libctx, "X25519", NULL, u, BYTES);
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    size_t length = BYTES;
    assert_true(EVP_PKEY_derive_init(ctx) > 0 && EVP_PKEY_derive_set_peer(ctx, peer) > 0 &&
                EVP_PKEY_derive(ctx, out, &length) > 0);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(key);
    EVP_PKEY_free(peer);
}

static void rfc_7748_on_every_backend(void **state) {
    (void)state;
    enum { ITERATIONS = 1000 };
    static const char *const vectors[][3] = {
        {"a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4",
         "e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c",
         "c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552"},
        {"4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d",
         "e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493",
         "95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957"},
        {alice, bob_public, "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742"}};
    for (struct pair *each = NULL; (each = pair_next_backend(each));) {
        uint8_t scalar[BYTES] = {9}, u[BYTES] = {9}, out[BYTES], expected[BYTES];
        for (int i = 0; i < ITERATIONS; i++) {
            multiply(each->montlane, out, scalar, u);
            memcpy(u, scalar, BYTES);
            memcpy(scalar, out, BYTES);
        }
        from_hex(expected, "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51");
        assert_memory_equal(out, expected, BYTES);
        for (size_t i = 0; i < ML_COUNT(vectors); i++) {
            from_hex(scalar, vectors[i][0]);
            from_hex(u, vectors[i][1]);
            from_hex(expected, vectors[i][2]);
            multiply(each->montlane, out, scalar, u);
            assert_memory_equal(out, expected, BYTES);
        }
        assert_work(each, "x25519", ITERATIONS + ML_COUNT(vectors), 0);
    }
}

static void every_backend_generates_sound_fresh_keys(void **state) {
    (void)state;
    enum { KEYS = 20 };
    for (struct pair *each = NULL; (each = pair_next_backend(each));) {
        uint8_t scalar[BYTES], previous[BYTES] = {0}, public_key[BYTES], expected[BYTES];
        for (int i = 0; i < KEYS; i++) {
            EVP_PKEY *key = EVP_PKEY_Q_keygen(each->montlane, NULL, "X25519");
            assert_true(EVP_PKEY_get_raw_private_key(key, scalar, &(size_t){BYTES}) &&
                        EVP_PKEY_get_raw_public_key(key, public_key, &(size_t){BYTES}));
            assert_true(scalar[0] % 8 == 0 && scalar[BYTES - 1] >> 6 == 1);
            assert_memory_not_equal(scalar, previous, BYTES);
            memcpy(previous, scalar, BYTES);
            multiply(each->stock, expected, scalar, (uint8_t[BYTES]){9});
            assert_memory_equal(public_key, expected, BYTES);
            EVP_PKEY_free(key);
        }
        assert_work(each, "x25519", KEYS, 0);
    }
}

static void play_births(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    (void)argument;
    EVP_PKEY *key = key_from_hex(libctx, alice, true), *peer = key_from_hex(libctx, bob_public, false);
    EVP_PKEY *born[] = {EVP_PKEY_dup(key), reread_key(libctx, key), key};
    note_key(transcript, libctx, peer);
    for (size_t i = 0; i < ML_COUNT(born); i++) {
        note_key(transcript, libctx, born[i]);
        note_exchange(transcript, libctx, born[i], peer, NULL);
        EVP_PKEY_free(born[i]);
    }
    EVP_PKEY_free(peer);
}

static void keys_of_every_birth_are_served(void **state) {
    (void)state;
    assert_same(pair, play_births, NULL);
    assert_work(pair, "x25519", 3, 0);
}

/* The peer arrives as in TLS: empty parameters, then the key share. */
static void play_share(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *hex) {
    uint8_t share[BYTES];
    from_hex(share, hex);
    EVP_PKEY *key = key_from_hex(libctx, alice, true), *peer = NULL;
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(libctx, "X25519", NULL);
    assert_int_equal(EVP_PKEY_paramgen_init(ctx), 1);
    NOTE(transcript, EVP_PKEY_CTX_set_group_name(ctx, "x448"));
    assert_true(EVP_PKEY_CTX_set_group_name(ctx, "x25519") > 0 && EVP_PKEY_paramgen(ctx, &peer) > 0);
    NOTE(transcript, EVP_PKEY_set1_encoded_public_key(peer, share, BYTES - 1));
    note_exchange(transcript, libctx, key, peer, NULL);
    NOTE(transcript, EVP_PKEY_set1_encoded_public_key(peer, share, BYTES));
    note_exchange(transcript, libctx, key, peer, NULL);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(key);
    EVP_PKEY_free(peer);
}

static void only_an_all_zero_secret_is_refused(void **state) {
    (void)state;
    static const struct {
        const char *u;
        bool small_order;
    } shares[] = {
        {"0000000000000000000000000000000000000000000000000000000000000000", true},
        {"0100000000000000000000000000000000000000000000000000000000000000", true},
        {"ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f", true},  /* p - 1 */
        {"edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f", true},  /* p */
        {"eeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff", true},  /* p + 1, and the ignored bit */
        {"e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800", true},  /* of order 8 */
        {"0200000000000000000000000000000000000000000000000000000000000000", false}, /* on the twist */
        {"ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff", false},
    };
    for (struct pair *each = NULL; (each = pair_next_backend(each));)
        for (size_t i = 0; i < ML_COUNT(shares); i++) {
            assert_same(each, play_share, shares[i].u);
            assert_work(each, "x25519", !shares[i].small_order, shares[i].small_order);
        }
}

static void play_contexts(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    (void)argument;
    uint8_t secret[2 * BYTES];
    size_t length = sizeof secret;
    EVP_PKEY *key = key_from_hex(libctx, alice, true), *peer = key_from_hex(libctx, bob_public, false);
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL),
                 *public_only = EVP_PKEY_CTX_new_from_pkey(libctx, peer, NULL);
    assert_true(EVP_PKEY_derive_init(public_only) > 0 && EVP_PKEY_derive_set_peer(public_only, key) > 0 &&
                EVP_PKEY_derive_init(ctx) > 0);
    NOTE(transcript, EVP_PKEY_derive(public_only, secret, &length));
    NOTE(transcript, EVP_PKEY_derive(ctx, secret, &length));
    NOTE(transcript, EVP_PKEY_derive_set_peer(ctx, peer));
    NOTE(transcript, EVP_PKEY_derive(ctx, secret, &(size_t){BYTES - 1}));
    NOTE(transcript, EVP_PKEY_CTX_get_params(ctx, (OSSL_PARAM[]){OSSL_PARAM_END}));
    EVP_PKEY_CTX *copy = EVP_PKEY_CTX_dup(ctx);
    EVP_PKEY_CTX_free(public_only);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(key);
    EVP_PKEY_free(peer);
    NOTE(transcript, EVP_PKEY_derive(copy, secret, &length));
    note_bytes(transcript, "secret", secret, length);
    EVP_PKEY_CTX_free(copy);
}

static void misused_contexts_get_stock_errors_and_a_copy_works(void **state) {
    (void)state;
    assert_same(pair, play_contexts, NULL);
    assert_work(pair, "x25519", 1, 3);
}

static void play_seeded(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    (void)argument;
    EVP_PKEY *key = key_from_seed(libctx, "X25519", "x25519");
    note_key(transcript, libctx, key);
    note_encapsulation(transcript, libctx, key);
    EVP_PKEY_free(key);
}

static void a_key_from_a_seed_is_delegated(void **state) {
    (void)state;
    if (OpenSSL_version_num() < 0x30200000) skip();
    assert_same(pair, play_seeded, NULL);
    assert_delegated(pair, "x25519", "feature", 1);
}

static void play_hybrid(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *name) {
    EVP_PKEY *key = EVP_PKEY_Q_keygen(libctx, NULL, name);
    note_encapsulation(transcript, libctx, key);
    EVP_PKEY_free(key);
}

/* Each side generates a key and derives once. */
static void the_hybrids_with_ml_kem_work_and_are_served(void **state) {
    (void)state;
    if (OpenSSL_version_num() < 0x30500000) skip();
    assert_same(pair, play_hybrid, "X25519MLKEM768");
    assert_work(pair, "x25519", 4, 0);
    assert_same(pair, play_hybrid, "SecP256r1MLKEM768");
    assert_work(pair, "ec_keygen", 2, 0);
    assert_work(pair, "ecdh", 2, 0);
}

static void generated_keys_stay_in_the_secure_heap(void **state) {
    (void)state;
    assert_true(CRYPTO_secure_malloc_init(1 << 16, 16));
    static const char *const types[] = {"X25519", "EC"};
    for (size_t i = 0; i < ML_COUNT(types); i++) {
        EVP_PKEY *key = EVP_PKEY_Q_keygen(pair->montlane, NULL, types[i], "P-256");
        size_t with_key = CRYPTO_secure_used();
        EVP_PKEY_free(key);
        assert_true(with_key >= CRYPTO_secure_used() + BYTES);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rfc_7748_on_every_backend),
        cmocka_unit_test(every_backend_generates_sound_fresh_keys),
        cmocka_unit_test(keys_of_every_birth_are_served),
        cmocka_unit_test(only_an_all_zero_secret_is_refused),
        cmocka_unit_test(misused_contexts_get_stock_errors_and_a_copy_works),
        cmocka_unit_test(a_key_from_a_seed_is_delegated),
        cmocka_unit_test(the_hybrids_with_ml_kem_work_and_are_served),
        cmocka_unit_test(generated_keys_stay_in_the_secure_heap),
    };
    pair = pair_with_best_backend("");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pair_free(pair);
    return failures;
}
