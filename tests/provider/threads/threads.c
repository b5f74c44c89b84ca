/* RSA on several cores through the provider, and what becomes of it in a host that forks, ends or has no threads. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "engine_src/threads/threads.h"
#include "tests/support/child.h"
#include "tests/support/evp_rsa.h"
#include "tests/support/own_threads.h"

static const char MULTIPARTITE[] = "split = multipartite\nthreads = 4";

struct signer {
    struct pair *pair;
    EVP_PKEY *key;
    struct evp_bytes expected;
};

static struct signer signer_new(const char *settings) {
    struct signer signer = {pair_with_best_backend(settings), NULL, {0}};
    EVP_PKEY *stock = evp_rsa_new(signer.pair->stock, "RSA", rsa_2048());
    assert_int_equal(evp_sign(signer.pair->stock, stock, "a message", &signer.expected), 1);
    EVP_PKEY_free(stock);
    signer.key = evp_rsa_new(signer.pair->montlane, "RSA", rsa_2048());
    return signer;
}

static void signer_free(struct signer *signer) {
    EVP_PKEY_free(signer->key);
    pair_free(signer->pair);
}

static void sign(const struct signer *signer) {
    struct evp_bytes signature;
    assert_int_equal(evp_sign(signer->pair->montlane, signer->key, "a message", &signature), 1);
    assert_memory_equal(signature.bytes, signer->expected.bytes, signer->expected.length);
}

/* Exactly one signature since the last look, by that mode. */
static void assert_signed_by(const struct signer *signer, const char *mode) {
    assert_int_equal(COUNTED(signer->pair->counts, .op = "rsa_private", .backend = "served", .mode = mode), 1);
    assert_work(signer->pair, "rsa_private", 1, 0);
    counts_reset(signer->pair->counts);
}

static void sign_on_a_team(void *signer) {
    sign(signer);
    assert_signed_by(signer, "multipartite");
    assert_true(count_helpers() > 0);
}

/* Runs `body` in a child of a process that has not opened the companion yet. */
static void in_fresh_child(void (*body)(void *signer), const char *mode) {
    struct signer signer = signer_new(MULTIPARTITE);
    assert_child_succeeds(body, &signer);
    assert_signed_by(&signer, mode);
    signer_free(&signer);
}

static void sign_without_descriptors(void *signer) {
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}), 0);
    sign(signer);
}

static void sign_on_one_core(void *signer) {
    keep_to_one_core();
    sign(signer);
    assert_int_equal(count_helpers(), 0);
}

static void do_nothing(void *argument, size_t index) { (void)argument, (void)index; }

/* libgomp would end the process for the first of these, and pin the caller for the second. */
static void sign_under_the_hosts_openmp_settings(void *signer) {
    const unsigned cores = ml_cores();
    setenv("OMP_STACKSIZE", "1000000G", 1);
    setenv("OMP_PROC_BIND", "true", 1);
    sign(signer);
    assert_int_equal(ml_cores(), cores);
    assert_true(ml_team_run_together(8, do_nothing, NULL));
}

static void no_descriptors_leave_the_calling_thread(void **state) {
    (void)state, in_fresh_child(sign_without_descriptors, "single");
}
static void one_core_starts_no_thread(void **state) { (void)state, in_fresh_child(sign_on_one_core, "single"); }
static void the_hosts_openmp_settings_do_no_harm(void **state) {
    (void)state, in_fresh_child(sign_under_the_hosts_openmp_settings, "multipartite");
}

static void by_default_only_long_private_keys_start_threads(void **state) {
    (void)state;
    struct pair *pair = pair_with_best_backend("");
    struct seeded_rsa usual = rsa_from_rfc_primes(6144), longer = rsa_from_rfc_primes(8192),
                      peers = rsa_from_rfc_primes(16384);
    assert_same(pair, play_rsa_operations, &usual);
    assert_same(pair, play_rsa_operations, &(struct seeded_rsa){.n = peers.n, .e = peers.e});
    assert_true(COUNTED(pair->counts, .op = "rsa_public", .backend = "served") > 0);
    assert_int_equal(count_helpers(), 0);

    assert_same(pair, play_rsa_operations, &longer);
    assert_work(pair, "rsa_private", 2, 0);
    assert_int_equal(COUNTED(pair->counts, .op = "rsa_private", .mode = "single"), 0);
    seeded_rsa_free(&usual), seeded_rsa_free(&longer), seeded_rsa_free(&peers);
    pair_free(pair);
}

static void each_split_is_taken_and_counted(void **state) {
    (void)state;
    const struct {
        const char *settings, *mode;
        unsigned bits;
    } cases[] = {{MULTIPARTITE, "multipartite", 4096},
                 {"split = multipartite", "multipartite", 16384},
                 {"split = primes", "threads", 4096},
                 {"split = multipartite\nthreads = 1", "single", 4096}};
    for (size_t i = 0; i < ML_COUNT(cases); i++) {
        struct pair *pair = pair_with_best_backend(cases[i].settings);
        struct seeded_rsa key = rsa_from_rfc_primes(cases[i].bits);
        assert_same(pair, play_rsa_operations, &key);
        assert_int_equal(COUNTED(pair->counts, .op = "rsa_private", .backend = pair->backend, .mode = cases[i].mode),
                         2);
        assert_int_equal(COUNTED(pair->counts, .op = "rsa_public", .mode = "single"), 2);
        seeded_rsa_free(&key);
        pair_free(pair);
    }
}

static void sign_without_threads(void *signer) {
    limit_threads(1);
    sign(signer);
}

static void a_child_signs_on_its_own_team_or_alone(void **state) {
    (void)state;
    struct signer signer = signer_new(MULTIPARTITE);
    sign_on_a_team(&signer);
    assert_child_succeeds(sign_without_threads, &signer);
    assert_signed_by(&signer, "single");
    assert_child_succeeds(sign_on_a_team, &signer);
    signer_free(&signer);
}

static void exit_under_helpers(void *signer) {
    sign_on_a_team(signer);
    exit(0);
}

/* The helpers wake and end after the provider has gone. */
static void unload_under_helpers(void *unused) {
    (void)unused;
    struct signer signer = signer_new(MULTIPARTITE);
    sign_on_a_team(&signer);
    signer_free(&signer);
    OPENSSL_cleanup();
    for (int tenths = 0; tenths < 30 && count_helpers(); tenths++) usleep(100000);
}

static void the_host_can_end_or_unload_while_helpers_live(void **state) {
    (void)state;
    struct signer signer = signer_new(MULTIPARTITE);
    assert_child_succeeds(exit_under_helpers, &signer);
    signer_free(&signer);
    assert_child_succeeds(unload_under_helpers, NULL);
}

int main(void) {
    /* The first four need a process in which no thread has been started yet. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_descriptors_leave_the_calling_thread),
        cmocka_unit_test(one_core_starts_no_thread),
        cmocka_unit_test(the_hosts_openmp_settings_do_no_harm),
        cmocka_unit_test(by_default_only_long_private_keys_start_threads),
        cmocka_unit_test(each_split_is_taken_and_counted),
        cmocka_unit_test(a_child_signs_on_its_own_team_or_alone),
        cmocka_unit_test(the_host_can_end_or_unload_while_helpers_live),
    };
    if (ml_cores() > 1) return cmocka_run_group_tests(tests, NULL, NULL);
    puts("Skipped: this process may use only one core.");
    return 77;
}
