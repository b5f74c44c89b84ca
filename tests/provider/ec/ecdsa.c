/* ECDSA through EVP gives stock's answers, on edge cases and on bad input. */
#include <openssl/err.h>
#include <pthread.h>

#include "tests/provider/ec/support.h"

static struct pair *pair;

enum { EDGES = 5 + 7 };

static void play_edges(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    static const int scalars[] = {1, 2, -2, -1, 0};
    EVP_PKEY *key = NULL;
    for (size_t i = 0; i < ML_COUNT(scalars); i++) {
        EVP_PKEY_free(key);
        key = key_pair(libctx, curve, scalars[i]);
        note_signing(transcript, libctx, key, &some_digest);
    }
    /* Zero; empty; then all ones, and so above n, around the order's length. */
    size_t bytes = ML_CEIL_DIV((size_t)EVP_PKEY_get_bits(key), 8), lengths[] = {1, bytes - 1, bytes, bytes + 1, ROOM};
    struct bytes digest = {.length = bytes};
    note_signing(transcript, libctx, key, &digest);
    note_signing(transcript, libctx, key, &(struct bytes){.length = 0});
    memset(digest.data, 0xff, ROOM);
    for (size_t i = 0; i < ML_COUNT(lengths); i++) {
        digest.length = lengths[i];
        note_signing(transcript, libctx, key, &digest);
    }
    EVP_PKEY_free(key);
}

static void edge_keys_and_digests_on_every_backend(void **state) {
    (void)state;
    for (struct pair *each = NULL; (each = pair_next_backend(each));)
        for (size_t i = 0; i < SERVED_CURVES; i++) {
            assert_same(each, play_edges, served_curves[i]);
            assert_work(each, "ecdsa_sign", EDGES, 0);
            assert_work(each, "ecdsa_verify", EDGES, 0);
        }
}

/* Enough that r and s each come with and without a leading zero byte, and with their top bit set. */
static void signatures_are_fresh_and_in_der(void **state) {
    (void)state;
    static const struct {
        const char *curve;
        int count;
    } runs[] = {{"P-192", 2000}, {"P-521", 50}};
    for (size_t i = 0; i < ML_COUNT(runs); i++) {
        EVP_PKEY *key = key_pair(pair->montlane, runs[i].curve, 0);
        struct bytes signature, previous = {0};
        counts_reset(pair->counts);
        for (int n = 0; n < runs[i].count; n++, previous = signature) {
            assert_int_equal(sign_digest(pair->montlane, key, &some_digest, &signature), 1);
            assert_memory_not_equal(signature.data, previous.data, signature.length);
            const uint8_t *start = signature.data;
            ECDSA_SIG *parsed = d2i_ECDSA_SIG(NULL, &start, (long)signature.length);
            assert_non_null(parsed);
            struct bytes again = encode_signature(ECDSA_SIG_get0_r(parsed), ECDSA_SIG_get0_s(parsed));
            assert_int_equal(again.length, signature.length);
            assert_memory_equal(again.data, signature.data, again.length);
            ECDSA_SIG_free(parsed);
        }
        assert_work(pair, "ecdsa_sign", runs[i].count, 0);
        EVP_PKEY_free(key);
    }
}

/* A valid signature of some_digest by the key 1, with the nonce 1: r = Gx, and s = digest + r. */
static struct bytes known_signature(const EC_GROUP *group) {
    BN_CTX *ctx = BN_CTX_new();
    BIGNUM *r = BN_new(), *s = BN_bin2bn(some_digest.data, (int)ML_MIN(32, EC_GROUP_order_bits(group) / 8), NULL);
    assert_true(EC_POINT_get_affine_coordinates(group, EC_GROUP_get0_generator(group), r, NULL, ctx) &&
                BN_mod_add(s, s, r, EC_GROUP_get0_order(group), ctx));
    struct bytes signature = encode_signature(r, s);
    BN_free(r);
    BN_free(s);
    BN_CTX_free(ctx);
    return signature;
}

/* Inserts a zero byte, and lengthens the enclosing elements whose length bytes are at `outer` and `inner`. */
static struct bytes padded(struct bytes der, size_t at, size_t outer, size_t inner) {
    memmove(der.data + at + 1, der.data + at, der.length++ - at);
    der.data[at] = 0;
    if (outer) der.data[outer]++;
    if (inner) der.data[inner]++;
    return der;
}

static size_t loose_signatures; /* in the last play */

static void play_loose_der(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    EC_GROUP *group = group_named(curve);
    EVP_PKEY *key = key_pair(libctx, curve, 1);
    const struct bytes good = known_signature(group);
    assert_int_equal(verify_digest(libctx, key, &some_digest, &good), 1);

    size_t outer = good.data[1] == 0x81 ? 2 : 1, r_at = outer + 1, s_at = r_at + 2 + good.data[r_at + 1];
    struct bytes loose[] = {padded(good, 1, 0, 0),
                            padded(good, good.length, 0, 0),
                            padded(good, good.length, outer, 0),
                            padded(good, r_at + 2, outer, r_at + 1),
                            padded(good, s_at + 2, outer, s_at + 1),
                            {{0x30, 6, 2, 1, 0x81, 2, 1, 1}, 8},
                            {{0x30, 5, 2, 0, 2, 1, 1}, 7}};
    loose[0].data[1] = (uint8_t)(0x80 + outer); /* a longer form of the length */
    if (outer == 2) loose[0].data[2] = 0;
    for (size_t i = 0; i < ML_COUNT(loose); i++) NOTE(transcript, verify_digest(libctx, key, &some_digest, &loose[i]));
    for (struct bytes cut = good; cut.length--;) NOTE(transcript, verify_digest(libctx, key, &some_digest, &cut));
    const size_t heads[] = {0, 1, outer, r_at, r_at + 1, s_at, s_at + 1};
    for (size_t i = 0; i < ML_COUNT(heads) * 8; i++) {
        struct bytes flipped = good;
        flipped.data[heads[i / 8]] ^= 1 << i % 8;
        NOTE(transcript, verify_digest(libctx, key, &some_digest, &flipped));
    }
    loose_signatures = ML_COUNT(loose) + good.length + ML_COUNT(heads) * 8;
    EVP_PKEY_free(key);
    EC_GROUP_free(group);
}

static void loose_der_gets_stock_errors(void **state) {
    (void)state;
    for (size_t i = 0; i < SERVED_CURVES; i++) {
        assert_same(pair, play_loose_der, served_curves[i]);
        assert_work(pair, "ecdsa_verify", 1, loose_signatures);
    }
}

static void play_ranges(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    EC_GROUP *group = group_named(curve);
    EVP_PKEY *key = key_pair(libctx, curve, 1);
    const BIGNUM *order = EC_GROUP_get0_order(group);
    BIGNUM *values[] = {scalar_of(group, 1), scalar_of(group, -1), BN_new(), BN_dup(order), BN_new()};
    assert_true(BN_lshift(values[4], order, 8));
    for (size_t i = 0; i < ML_COUNT(values); i++)
        for (size_t j = 0; j < ML_COUNT(values); j++) {
            struct bytes signature = encode_signature(values[i], values[j]);
            NOTE(transcript, verify_digest(libctx, key, &some_digest, &signature));
        }
    /* The digest 1, r = n - 1 and the key 1 make the sum of the two products the point at infinity. */
    struct bytes signature = encode_signature(values[1], values[0]);
    NOTE(transcript, verify_digest(libctx, key, &(struct bytes){{1}, 1}, &signature));
    for (size_t i = 0; i < ML_COUNT(values); i++) BN_free(values[i]);
    EVP_PKEY_free(key);
    EC_GROUP_free(group);
}

static void values_out_of_range_get_stock_errors(void **state) {
    (void)state;
    for (size_t i = 0; i < SERVED_CURVES; i++) {
        assert_same(pair, play_ranges, served_curves[i]);
        assert_work(pair, "ecdsa_verify", 2 * 2, 5 * 5 - 2 * 2 + 1);
    }
}

/* With the digest 0 and s = r, verification computes the public key itself: so take one whose x is n + r. */
static void play_x_above_order(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    EC_GROUP *group = group_named(curve);
    EC_POINT *point = EC_POINT_new(group);
    BIGNUM *x = BN_dup(EC_GROUP_get0_order(group)), *r = BN_new();
    ERR_set_mark();
    do assert_true(BN_add_word(x, 1) && BN_add_word(r, 1));
    while (!EC_POINT_set_compressed_coordinates(group, point, x, 0, NULL));
    ERR_pop_to_mark();
    struct bytes encoded, signature = encode_signature(r, r);
    encoded.length = EC_POINT_point2oct(group, point, POINT_CONVERSION_COMPRESSED, encoded.data, ROOM, NULL);
    EVP_PKEY *key = import_key(libctx, by_name(curve), NULL, &encoded);
    assert_int_equal(NOTE(transcript, verify_digest(libctx, key, &(struct bytes){.length = 20}, &signature)), 1);
    EVP_PKEY_free(key);
    BN_free(x);
    BN_free(r);
    EC_POINT_free(point);
    EC_GROUP_free(group);
}

static void an_x_above_the_order_verifies(void **state) {
    (void)state;
    for (size_t i = 0; i < SERVED_CURVES; i++) {
        assert_same(pair, play_x_above_order, served_curves[i]);
        assert_work(pair, "ecdsa_verify", 1, 0);
    }
}

enum { MANY = 300 }; /* verifications, by which a key has earned its table */

static void *verify_many(void *key) {
    EC_GROUP *group = group_named("P-256");
    struct bytes signature = known_signature(group);
    EC_GROUP_free(group);
    for (int i = 0; i < MANY; i++)
        if (verify_digest(pair->montlane, key, &some_digest, &signature) != 1) return NULL;
    return key;
}

static void threads_share_a_key_and_its_table_dies_with_its_point(void **state) {
    (void)state;
    EVP_PKEY *key = key_pair(pair->montlane, "P-256", 1), *other = key_pair(pair->montlane, "P-256", 2);
    pthread_t threads[3];
    counts_reset(pair->counts);
    for (size_t i = 0; i < ML_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, verify_many, key), 0);
    for (size_t i = 0; i < ML_COUNT(threads); i++) {
        void *result = NULL;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_non_null(result);
    }
    EVP_PKEY *copy = EVP_PKEY_dup(key);
    uint8_t *point = NULL;
    size_t length = EVP_PKEY_get1_encoded_public_key(other, &point);
    assert_int_equal(EVP_PKEY_set1_encoded_public_key(key, point, length), 1);
    assert_null(verify_many(key));
    struct bytes signature;
    assert_int_equal(sign_digest(pair->montlane, other, &some_digest, &signature), 1);
    assert_int_equal(verify_digest(pair->montlane, key, &some_digest, &signature), 1);
    EVP_PKEY_free(key);
    assert_non_null(verify_many(copy));
    assert_work(pair, "ecdsa_verify", (ML_COUNT(threads) + 1) * MANY + 2, 0);
    OPENSSL_free(point);
    EVP_PKEY_free(copy);
    EVP_PKEY_free(other);
}

static void play_deterministic(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    EVP_PKEY *key = key_pair(libctx, curve, 0);
    EVP_MD_CTX *ctx = EVP_MD_CTX_new();
    const OSSL_PARAM params[] = {OSSL_PARAM_uint("nonce-type", &(unsigned){1}), OSSL_PARAM_END};
    struct bytes signature = {.length = ROOM};
    NOTE(transcript, EVP_DigestSignInit_ex(ctx, NULL, "SHA256", libctx, NULL, key, params));
    NOTE(transcript, EVP_DigestSign(ctx, signature.data, &signature.length, some_digest.data, some_digest.length));
    note_bytes(transcript, "signature", signature.data, signature.length);
    EVP_MD_CTX_free(ctx);
    EVP_PKEY_free(key);
}

static void deterministic_nonces_are_delegated(void **state) {
    (void)state;
    if (OpenSSL_version_num() < 0x30200000) skip();
    assert_same(pair, play_deterministic, "P-256");
    assert_work(pair, "ecdsa_sign", 0, 1);
}

#if OPENSSL_VERSION_NUMBER >= 0x30400000
static void play_composite(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *name) {
    EVP_PKEY *key = key_pair(libctx, "P-256", 0);
    EVP_SIGNATURE *algorithm = EVP_SIGNATURE_fetch(libctx, name, NULL);
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    struct bytes signature = {.length = ROOM};
    NOTE(transcript, EVP_PKEY_sign_message_init(ctx, algorithm, NULL));
    NOTE(transcript, EVP_PKEY_sign(ctx, signature.data, &signature.length, some_digest.data, some_digest.length));
    NOTE(transcript, EVP_PKEY_verify_message_init(ctx, algorithm, NULL));
    NOTE(transcript, EVP_PKEY_verify(ctx, signature.data, signature.length, some_digest.data, some_digest.length));
    EVP_PKEY_CTX_free(ctx);
    EVP_SIGNATURE_free(algorithm);
    EVP_PKEY_free(key);
}

static void a_name_with_its_hash_is_served(void **state) {
    (void)state;
    assert_same(pair, play_composite, "ECDSA-SHA256");
    assert_work(pair, "ecdsa_sign", 1, 0);
    assert_work(pair, "ecdsa_verify", 1, 0);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edge_keys_and_digests_on_every_backend),
        cmocka_unit_test(signatures_are_fresh_and_in_der),
        cmocka_unit_test(loose_der_gets_stock_errors),
        cmocka_unit_test(values_out_of_range_get_stock_errors),
        cmocka_unit_test(an_x_above_the_order_verifies),
        cmocka_unit_test(threads_share_a_key_and_its_table_dies_with_its_point),
        cmocka_unit_test(deterministic_nonces_are_delegated),
#if OPENSSL_VERSION_NUMBER >= 0x30400000
        cmocka_unit_test(a_name_with_its_hash_is_served),
#endif
    };
    pair = pair_with_best_backend("");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pair_free(pair);
    return failures;
}
