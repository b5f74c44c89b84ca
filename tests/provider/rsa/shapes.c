/* Keys of every length and shape, sound or damaged, against stock OpenSSL. */
#include <openssl/core_names.h>
#include <openssl/err.h>

#include "tests/support/evp_rsa.h"

/* `served` says whether the engine takes the key's private and public operations. */
#define assert_key(pair, numbers, private_served, public_served)                                                       \
    do {                                                                                                               \
        assert_same(pair, play_rsa_operations, numbers);                                                               \
        assert_work(pair, "rsa_private", (private_served) ? 2 : 0, (private_served) ? 0 : 2);                          \
        assert_work(pair, "rsa_public", (public_served) ? 2 : 0, (public_served) ? 0 : 2);                             \
    } while (0)

static void every_backend_serves_odd_lengths_and_exponents(void **state) {
    (void)state;
    struct seeded_rsa keys[] = {seeded_rsa_new(256, 256, 3),          seeded_rsa_new(257, 256, RSA_F4),
                                seeded_rsa_new(512, 511, 17),         seeded_rsa_new(400, 1000, RSA_F4),
                                seeded_rsa_new(1024, 1023, 3),        seeded_rsa_new(1028, 1028, RSA_F4),
                                seeded_rsa_new(768, 768, ~0ULL - 58), rsa_from_rfc_primes(4096)};
    for (struct pair *pair = NULL; (pair = pair_next_backend(pair));)
        for (size_t i = 0; i < ML_COUNT(keys); i++) assert_key(pair, &keys[i], true, true);
    for (size_t i = 0; i < ML_COUNT(keys); i++) seeded_rsa_free(&keys[i]);
}

static void long_keys_are_served(void **state) {
    const unsigned lengths[] = {6144, 8192, 16384};
    for (size_t i = 0; i < ML_COUNT(lengths); i++) {
        struct seeded_rsa key = rsa_from_rfc_primes(lengths[i]);
        assert_key(*state, &key, true, true);
        seeded_rsa_free(&key);
    }
}

static void a_usual_key_is_served_from_its_first_use_by_default(void **state) {
    (void)state;
    struct pair *pair = pair_new("");
    assert_same(pair, play_rsa_operations, rsa_2048());
    bool has_vectors = strcmp(pair->backend, "avx2") == 0 || strcmp(pair->backend, "ifma") == 0;
    if (has_vectors) assert_work(pair, "rsa_private", 2, 0);
    assert_int_equal(COUNTED(pair->counts, .op = "rsa_private", .bits = 2048), 2);
    pair_free(pair);
}

static void a_large_exponent_is_delegated(void **state) {
    BIGNUM *e = BN_get_rfc2409_prime_768(NULL);
    struct seeded_rsa key = rsa_from_primes(BN_dup(rsa_2048()->p), BN_dup(rsa_2048()->q), e);
    assert_key(*state, &key, false, false);
    assert_int_equal(COUNTED(((struct pair *)*state)->counts, .reason = "key"), 4);
    seeded_rsa_free(&key);
    /* OpenSSL signs with this one, but will not verify. */
    key = rsa_from_primes(BN_get_rfc3526_prime_2048(NULL), BN_get_rfc3526_prime_1536(NULL), e);
    assert_key(*state, &key, false, false);
    seeded_rsa_free(&key);
    BN_free(e);
}

static void a_key_without_crt_values_is_delegated(void **state) {
    struct seeded_rsa key = {.n = rsa_2048()->n, .e = rsa_2048()->e, .d = rsa_2048()->d};
    assert_key(*state, &key, false, true);
}

static void play_foreign_key(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *key) {
    note_rsa_operations(libctx, transcript, (EVP_PKEY *)key);
}

static void a_key_of_three_primes_is_delegated(void **state) {
    (void)state;
    struct pair *pair = pair_with_best_backend("");
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(pair->montlane, "RSA", NULL);
    EVP_PKEY *key = NULL;
    assert_true(EVP_PKEY_keygen_init(ctx) && EVP_PKEY_CTX_set_rsa_keygen_bits(ctx, 1024) &&
                EVP_PKEY_CTX_set_rsa_keygen_primes(ctx, 3) && EVP_PKEY_generate(ctx, &key));
    EVP_PKEY *copy = EVP_PKEY_dup(key);
    EVP_PKEY_CTX *checker = EVP_PKEY_CTX_new_from_pkey(pair->stock, copy, NULL);
    assert_int_equal(EVP_PKEY_check(checker), 1);
    EVP_PKEY_CTX_free(checker);
    assert_same(pair, play_foreign_key, copy);
    EVP_PKEY_free(copy);
    assert_work(pair, "rsa_private", 0, 2);
    assert_work(pair, "rsa_public", 2, 0);
    EVP_PKEY_free(key);
    EVP_PKEY_CTX_free(ctx);
    pair_free(pair);
}

static BIGNUM *plus(const BIGNUM *number, BN_ULONG addend) {
    BIGNUM *sum = BN_dup(number);
    assert_true(BN_add_word(sum, addend));
    return sum;
}

static void malformed_keys_get_stock_errors(void **state) {
    struct seeded_rsa key = *rsa_2048();
    key.n = plus(key.n, 1);
    assert_same(*state, play_rsa_operations, &key);
    assert_work(*state, "rsa_private", 0, 2);
    BN_free(key.n);

    const BN_ULONG exponents[] = {0, 1, 4};
    for (size_t i = 0; i < ML_COUNT(exponents); i++) {
        key = (struct seeded_rsa){.n = rsa_2048()->n, .e = BN_new()};
        BN_set_word(key.e, exponents[i]);
        assert_same(*state, play_rsa_operations, &key);
        assert_int_equal(COUNTED(((struct pair *)*state)->counts, .backend = "served"), 0);
        BN_free(key.e);
    }
}

/* OpenSSL falls back on d, which is still right. */
static void damaged_crt_values_give_the_right_signature(void **state) {
    struct pair *pair = *state;
    struct seeded_rsa key;
    BIGNUM **values[] = {&key.p, &key.q, &key.dp, &key.dq, &key.q_inverse};
    for (size_t i = 0; i < ML_COUNT(values); i++) {
        key = *rsa_2048();
        *values[i] = plus(*values[i], 2);
        assert_key(pair, &key, false, true);
        assert_int_equal(COUNTED(pair->counts, .event = "fault_check_failed"), 2);
        BN_free(*values[i]);
    }
}

static void assert_stock_signs_wrongly_and_we_refuse(struct pair *pair, const struct seeded_rsa *numbers) {
    EVP_PKEY *stock = evp_rsa_new(pair->stock, "RSA", numbers), *ours = evp_rsa_new(pair->montlane, "RSA", numbers);
    struct evp_bytes signature;
    assert_int_equal(evp_sign(pair->stock, stock, "a message", &signature), 1);
    assert_int_equal(evp_verify(pair->stock, stock, "a message", &signature), 0);

    const struct evp_bytes untouched = {0}, digest = {.length = 32};
    const int paddings[] = {RSA_PKCS1_PADDING, RSA_X931_PADDING};
    for (size_t i = 0; i < ML_COUNT(paddings); i++) {
        ERR_clear_error();
        counts_reset(pair->counts);
        signature = untouched;
        assert_int_equal(evp_rsa_apply(pair->montlane, ours, EVP_SIGN, paddings[i], &digest, &signature), 0);
        assert_memory_equal(signature.bytes, untouched.bytes, sizeof signature.bytes);
        assert_int_equal(ERR_GET_REASON(ERR_get_error()), RSA_R_PAIRWISE_TEST_FAILURE);
        assert_int_equal(COUNTED(pair->counts, .event = "fault_check_failed"), 1);
        assert_work(pair, "rsa_private", 0, 1);
    }
    EVP_PKEY_free(stock);
    EVP_PKEY_free(ours);
}

static void an_inconsistent_key_never_signs(void **state) {
    const struct seeded_rsa *sound = rsa_2048();
    BIGNUM *d = plus(sound->d, 2), *dp = plus(sound->dp, 2), *e = plus(sound->e, 2), *large_e = plus(sound->p, 0);
    const struct seeded_rsa keys[] = {
        {sound->n, sound->e, d, sound->p, sound->q, dp, sound->dq, sound->q_inverse},
        {sound->n, e, sound->d, sound->p, sound->q, sound->dp, sound->dq, sound->q_inverse},
        {.n = sound->n, .e = sound->e, .d = d},
        {.n = sound->n, .e = large_e, .d = sound->d}};
    for (size_t i = 0; i < ML_COUNT(keys); i++) assert_stock_signs_wrongly_and_we_refuse(*state, &keys[i]);
    BN_free(d);
    BN_free(dp);
    BN_free(e);
    BN_free(large_e);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_backend_serves_odd_lengths_and_exponents),
        cmocka_unit_test(long_keys_are_served),
        cmocka_unit_test(a_usual_key_is_served_from_its_first_use_by_default),
        cmocka_unit_test(a_large_exponent_is_delegated),
        cmocka_unit_test(a_key_without_crt_values_is_delegated),
        cmocka_unit_test(a_key_of_three_primes_is_delegated),
        cmocka_unit_test(malformed_keys_get_stock_errors),
        cmocka_unit_test(damaged_crt_values_give_the_right_signature),
        cmocka_unit_test(an_inconsistent_key_never_signs),
    };
    return cmocka_run_group_tests(tests, pair_set_up, pair_tear_down);
}
