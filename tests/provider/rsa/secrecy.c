/* Every private path is blinded, and a decrypted value keeps its full width. */
#include <dlfcn.h>
#include <openssl/err.h>
#include <openssl/rand.h>

#include "tests/support/child.h"
#include "tests/support/evp_rsa.h"

/* The module calls this in place of libcrypto's, which lets us see the number that OpenSSL is given. */
static bool swap_is_broken;
static int swapped_bits;

ML_EXPORT void BN_consttime_swap(BN_ULONG swap, BIGNUM *a, BIGNUM *b, int nwords) {
    __typeof__(&BN_consttime_swap) real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "BN_consttime_swap");
    if (!swap_is_broken || nwords > 0) real(swap, a, b, nwords);
    /* Between the two swaps the number claims a word more than it has. */
    if (!swap_is_broken && nwords == 0) swapped_bits = BN_num_bits(a);
}

/* Decrypts a block that starts with `zeros` zero bytes, as PKCS#1 v1.5. One zero is good padding. */
static void play_decryption(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    size_t zeros = *(const size_t *)argument;
    struct evp_bytes block = {.length = 256}, ciphertext, message;
    memset(block.bytes + zeros, 2, block.length - zeros);
    block.bytes[200] = 0;
    EVP_PKEY *key = evp_rsa_new(libctx, "RSA", rsa_2048());
    assert_int_equal(evp_rsa_apply(libctx, key, EVP_ENCRYPT, RSA_NO_PADDING, &block, &ciphertext), 1);
    NOTE(transcript, evp_rsa_apply(libctx, key, EVP_DECRYPT, RSA_PKCS1_PADDING, &ciphertext, &message));
    note_bytes(transcript, "message", message.bytes, message.length);
    if (zeros == 1) assert_int_equal(message.length, 55);
    EVP_PKEY_free(key);
}

static void decrypt_with_broken_swap(void *unused) {
    (void)unused;
    swap_is_broken = true;
    struct pair *pair = pair_with_best_backend("");
    assert_same(pair, play_decryption, &(size_t){1});
    assert_work(pair, "rsa_private", 0, 1);
    assert_int_equal(COUNTED(pair->counts, .reason = "feature"), 1);
    pair_free(pair);
}

/* It runs first, since the module tries the swap once in a process. */
static void openssl_decrypts_if_the_width_cannot_be_kept(void **state) {
    (void)state;
    assert_child_succeeds(decrypt_with_broken_swap, NULL);
}

/* BN_num_bits() counts every word below the top one, so a trimmed number would show fewer than 31 words. */
static void a_decrypted_value_keeps_its_width(void **state) {
    (void)state;
    struct pair *pair = pair_with_best_backend("");
    const size_t zeros[] = {0, 1, 7, 8, 9, 16, 100, 256};
    for (size_t i = 0; i < ML_COUNT(zeros); i++) {
        swapped_bits = 0;
        assert_same(pair, play_decryption, &zeros[i]);
        assert_work(pair, "rsa_private", 1, 0);
        assert_in_range(swapped_bits, 31 * 64, 32 * 64);
    }
    pair_free(pair);
}

/* None of these paddings is random, so only blinding can make them need random numbers. */
static void assert_needs_randomness(const struct seeded_rsa *numbers, uint64_t public_served) {
    struct pair *sound = pair_with_best_backend(""), *starved = pair_with_best_backend("");
    assert_true(RAND_set_DRBG_type(starved->montlane, "no such generator", NULL, NULL, NULL));
    EVP_PKEY *key = evp_rsa_new(sound->montlane, "RSA", numbers),
             *twin = evp_rsa_new(starved->montlane, "RSA", numbers);
    struct evp_bytes digest = {.length = 32}, block, out;
    assert_int_equal(evp_rsa_apply(sound->montlane, key, EVP_ENCRYPT, RSA_PKCS1_PADDING, &digest, &block), 1);
    const struct {
        enum evp_operation operation;
        int padding;
        const struct evp_bytes *in;
    } uses[] = {{EVP_SIGN, RSA_PKCS1_PADDING, &digest},
                {EVP_SIGN, RSA_X931_PADDING, &digest},
                {EVP_SIGN, RSA_NO_PADDING, &block},
                {EVP_DECRYPT, RSA_PKCS1_PADDING, &block},
                {EVP_DECRYPT, RSA_NO_PADDING, &block}};
    for (size_t i = 0; i < ML_COUNT(uses); i++) {
        assert_int_equal(evp_rsa_apply(sound->montlane, key, uses[i].operation, uses[i].padding, uses[i].in, &out), 1);
        assert_true(evp_rsa_apply(starved->montlane, twin, uses[i].operation, uses[i].padding, uses[i].in, &out) <= 0);
    }
    assert_work(starved, "rsa_private", 0, ML_COUNT(uses));
    assert_int_equal(evp_rsa_apply(starved->montlane, twin, EVP_RECOVER, RSA_NO_PADDING, &block, &out), 1);
    assert_work(starved, "rsa_public", public_served, 1 - public_served);
    /* Random padding comes from the application's own context too. */
    assert_true(evp_rsa_apply(starved->montlane, twin, EVP_ENCRYPT, RSA_PKCS1_PADDING, &digest, &out) <= 0);
    ERR_clear_error();
    EVP_PKEY_free(key);
    EVP_PKEY_free(twin);
    pair_free(sound);
    pair_free(starved);
}

static void no_private_path_works_without_randomness(void **state) {
    (void)state;
    const struct seeded_rsa *served = rsa_2048(), no_crt = {.n = served->n, .e = served->e, .d = served->d};
    BIGNUM *e = BN_get_rfc2409_prime_768(NULL);
    struct seeded_rsa large_exponent = rsa_from_primes(BN_dup(served->p), BN_dup(served->q), e);
    assert_needs_randomness(served, 1);
    assert_needs_randomness(&no_crt, 1);
    assert_needs_randomness(&large_exponent, 0);
    seeded_rsa_free(&large_exponent);
    BN_free(e);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(openssl_decrypts_if_the_width_cannot_be_kept),
        cmocka_unit_test(a_decrypted_value_keeps_its_width),
        cmocka_unit_test(no_private_path_works_without_randomness),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
