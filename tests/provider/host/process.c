/* A guest in someone else's process: its threads, its stacks, its floating-point mode and its exit. */
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/child.h"
#include "tests/support/evp_rsa.h"

enum { THREADS = 6, ROUNDS = 12 };

struct shared_key {
    OSSL_LIB_CTX *libctx;
    EVP_PKEY *key;
    struct evp_bytes signature, ciphertext;
    pthread_barrier_t barrier;
    atomic_int right;
};

static struct shared_key *share_key(OSSL_LIB_CTX *libctx, const struct seeded_rsa *numbers, unsigned threads) {
    static struct shared_key shared;
    EVP_PKEY *stock_key = evp_rsa_new(NULL, "RSA", numbers);
    shared = (struct shared_key){.libctx = libctx, .key = evp_rsa_new(libctx, "RSA", numbers)};
    assert_int_equal(evp_sign(NULL, stock_key, "a message", &shared.signature), 1);
    assert_int_equal(evp_rsa_apply(NULL, stock_key, EVP_ENCRYPT, RSA_PKCS1_PADDING, &(struct evp_bytes){3, "abc"},
                                   &shared.ciphertext),
                     1);
    pthread_barrier_init(&shared.barrier, NULL, threads);
    EVP_PKEY_free(stock_key);
    return &shared;
}

static void *use_key(void *argument) {
    struct shared_key *shared = argument;
    struct evp_bytes out;
    pthread_barrier_wait(&shared->barrier);
    shared->right +=
        evp_rsa_apply(shared->libctx, shared->key, EVP_DECRYPT, RSA_PKCS1_PADDING, &shared->ciphertext, &out) == 1 &&
        out.length == 3 && memcmp(out.bytes, "abc", 3) == 0;
    shared->right += evp_sign(shared->libctx, shared->key, "a message", &out) == 1 &&
                     memcmp(out.bytes, shared->signature.bytes, shared->signature.length) == 0;
    shared->right += evp_verify(shared->libctx, shared->key, "a message", &out) == 1;
    return NULL;
}

static void threads_share_a_key_from_its_first_use(void **state) {
    struct pair *pair = *state;
    /* In 3.0.2, threads that race a context's very first fetch may be given the default provider, with right results.
     */
    if (OpenSSL_version_num() < 0x30000030) use_key(share_key(pair->montlane, rsa_2048(), 1));
    counts_reset(pair->counts);
    for (int round = 0; round < ROUNDS; round++) {
        struct shared_key *shared = share_key(pair->montlane, rsa_2048(), THREADS);
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++) assert_int_equal(pthread_create(&threads[i], NULL, use_key, shared), 0);
        for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
        assert_int_equal(shared->right, 3 * THREADS);
        EVP_PKEY_free(shared->key);
    }
    assert_work(pair, "rsa_private", 2UL * THREADS * ROUNDS, 0);
    assert_work(pair, "rsa_public", 1UL * THREADS * ROUNDS, 0);
}

static void a_long_key_fits_a_small_thread_stack(void **state) {
    struct pair *pair = *state;
    struct seeded_rsa numbers = rsa_from_rfc_primes(8192);
    struct shared_key *shared = share_key(pair->montlane, &numbers, 1);
    pthread_attr_t attributes;
    pthread_t thread;
    counts_reset(pair->counts);
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, ML_MAX(32 * 1024L, PTHREAD_STACK_MIN)), 0);
    assert_int_equal(pthread_create(&thread, &attributes, use_key, shared), 0);
    pthread_join(thread, NULL);
    assert_int_equal(shared->right, 3);
    assert_work(pair, "rsa_private", 2, 0);
    pthread_attr_destroy(&attributes);
    EVP_PKEY_free(shared->key);
    seeded_rsa_free(&numbers);
}

static void sign_in_odd_float_modes(void *unused) {
    (void)unused;
    const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (struct pair *pair = NULL; (pair = pair_next_backend(pair));) {
        for (size_t i = 0; i < ML_COUNT(modes); i++) {
            struct shared_key *shared = share_key(pair->montlane, rsa_2048(), 1);
            fesetround(modes[i]);
            feclearexcept(FE_ALL_EXCEPT);
            feenableexcept(FE_INEXACT);
            int traps = fegetexcept();
            use_key(shared);
            assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
            assert_int_equal(fegetexcept(), traps);
            assert_int_equal(fegetround(), modes[i]);
            fesetenv(FE_DFL_ENV);
            assert_int_equal(shared->right, 3);
            EVP_PKEY_free(shared->key);
        }
        assert_work(pair, "rsa_private", 2 * ML_COUNT(modes), 0);
    }
}

static void the_host_s_floating_point_mode_changes_nothing_and_is_kept(void **state) {
    (void)state;
    assert_child_succeeds(sign_in_odd_float_modes, NULL);
}

static void *use_key_and_linger(void *argument) {
    use_key(argument);
    pthread_barrier_wait(&((struct shared_key *)argument)->barrier);
    for (;;) pause();
    return NULL;
}

static struct shared_key *leave_key_and_thread_alive(const struct pair *pair) {
    assert_true(OSSL_LIB_CTX_load_config(NULL, pair_config(pair)));
    struct shared_key *shared = share_key(NULL, rsa_2048(), 2);
    pthread_t thread;
    counts_reset(pair->counts);
    assert_int_equal(pthread_create(&thread, NULL, use_key_and_linger, shared), 0);
    use_key(shared);
    pthread_barrier_wait(&shared->barrier);
    assert_work(pair, "rsa_private", 4, 0);
    return shared;
}

static void clean_up_under_a_key(void *pair) {
    leave_key_and_thread_alive(pair);
    OPENSSL_cleanup();
}

/* As a C++ destructor does, if its object was made before OpenSSL started. */
static void free_a_key_after_cleanup(void *pair) {
    struct shared_key *shared = leave_key_and_thread_alive(pair);
    OPENSSL_cleanup();
    EVP_PKEY_free(shared->key);
}

static void the_process_ends_with_keys_and_threads_alive(void **state) {
    assert_child_succeeds(clean_up_under_a_key, *state);
    assert_child_succeeds(free_a_key_after_cleanup, *state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_host_s_floating_point_mode_changes_nothing_and_is_kept),
        cmocka_unit_test(threads_share_a_key_from_its_first_use),
        cmocka_unit_test(a_long_key_fits_a_small_thread_stack),
        cmocka_unit_test(the_process_ends_with_keys_and_threads_alive),
    };
    return cmocka_run_group_tests(tests, pair_set_up, pair_tear_down);
}
