/* Hosts that drop paused jobs. OpenSSL leaks each such job, so these tests run in children. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "provider/async/pause.h"
#include "provider/params.h"
#include "tests/provider/async/jobs.h"
#include "tests/support/child.h"

static const struct evp_bytes secret = {24, "nobody else may see this"};
static size_t large_blocks_freed, secrets_freed;

static void *allocate(size_t bytes, const char *file, int line) {
    (void)file, (void)line;
    return calloc(1, bytes);
}

static void *reallocate(void *block, size_t bytes, const char *file, int line) {
    (void)file, (void)line;
    return realloc(block, bytes);
}

static void inspect_and_free(void *block, const char *file, int line) {
    (void)file, (void)line;
    size_t bytes = malloc_usable_size(block);
    large_blocks_freed += bytes >= 512;
    secrets_freed += block && memmem(block, bytes, secret.bytes, secret.length);
    free(block);
}

static int lowest_free_descriptor(void) {
    int descriptor = open("/dev/null", O_RDONLY);
    close(descriptor);
    return descriptor;
}

static void drop_before_and_after_the_batch(void *argument) {
    enum { JOBS = 8 };
    struct pair *pair = argument;
    EVP_PKEY *key = evp_rsa_new(pair->montlane, "RSA", rsa_2048());
    struct job *jobs = jobs_new(JOBS, pair->montlane, key);
    int descriptor = lowest_free_descriptor();
    jobs[3].work = work_decrypt;
    assert_int_equal(evp_rsa_apply(NULL, key, EVP_ENCRYPT, RSA_PKCS1_PADDING, &secret, &jobs[3].in), 1);
    counts_reset(pair->counts);
    for (size_t i = 0; i < JOBS; i++) assert_false(job_step(&jobs[i]));
    job_abandon(&jobs[0]);
    job_abandon(&jobs[5]);
    job_abandon(&jobs[JOBS - 1]);
    assert_true(job_step(&jobs[1]));
    assert_work(pair, "rsa_private", JOBS - 3, 0);

    large_blocks_freed = secrets_freed = 0;
    job_abandon(&jobs[3]);
    assert_int_equal(large_blocks_freed, 1);
    assert_int_equal(secrets_freed, 0);

    jobs_run(jobs, JOBS);
    for (size_t i = 0; i < JOBS; i++)
        if (jobs[i].wait) assert_job_signed(&jobs[i]);
    assert_int_equal(COUNTED(pair->counts, .event = "job_abandoned"), 4);
    jobs_free(jobs, JOBS);
    assert_int_equal(lowest_free_descriptor(), descriptor);
}

static void a_dropped_request_is_unlinked_and_wiped(void **state) {
    assert_child_succeeds(drop_before_and_after_the_batch, *state);
}

static void *pause_and_leave(void *job) { return job_step(job) ? NULL : job; }

static void drop_after_its_thread_has_ended(void *argument) {
    struct pair *pair = argument;
    struct job *jobs = jobs_new(2, pair->montlane, evp_rsa_new(pair->montlane, "RSA", rsa_2048()));
    pthread_t thread;
    void *paused = NULL;
    counts_reset(pair->counts);
    assert_int_equal(pthread_create(&thread, NULL, pause_and_leave, jobs), 0);
    pthread_join(thread, &paused);
    assert_non_null(paused);
    job_abandon(&jobs[0]);
    jobs_run(jobs, 2);
    assert_job_signed(&jobs[1]);
    assert_work(pair, "rsa_private", 1, 0);
}

static void another_thread_may_drop_a_job(void **state) {
    assert_child_succeeds(drop_after_its_thread_has_ended, *state);
}

static void drop_jobs_without_end(void *argument) {
    struct pair *pair = argument;
    EVP_PKEY *key = evp_rsa_new(pair->montlane, "RSA", rsa_2048());
    int descriptor = lowest_free_descriptor();
    for (size_t i = 0; i < ML_MOST_ABANDONED_JOBS; i++) {
        struct job *job = jobs_new(1, pair->montlane, key);
        assert_false(job_step(job));
        job_abandon(job);
        jobs_free(job, 1);
    }
    assert_int_equal(lowest_free_descriptor(), descriptor);
    struct job *job = jobs_new(1, pair->montlane, key);
    counts_reset(pair->counts);
    assert_true(job_step(job));
    assert_job_signed(job);
    assert_work(pair, "rsa_private", 1, 0);
    assert_non_null(strstr(pair_param(pair, ML_PARAM_WARNING), "batching has stopped"));
}

static void pausing_stops_at_the_budget(void **state) { assert_child_succeeds(drop_jobs_without_end, *state); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dropped_request_is_unlinked_and_wiped),
        cmocka_unit_test(another_thread_may_drop_a_job),
        cmocka_unit_test(pausing_stops_at_the_budget),
    };
    if (!CRYPTO_set_mem_functions(allocate, reallocate, inspect_and_free)) return 1;
    return cmocka_run_group_tests(tests, pair_set_up, pair_tear_down);
}
