/* What an operation costs in ASYNC jobs that are driven as `openssl speed -async_jobs` drives them, beside stock
 * OpenSSL and synchronous Montlane. Unlike that command it interleaves them, so it shows differences of a microsecond.
 * Usage: bench_provider_jobs [TEXT], for only the lines that contain TEXT. */
#include <openssl/async.h>
#include <stdio.h>
#include <sys/select.h>

#include "bench/support/race.h"
#include "kernels/common.h"
#include "provider/cli/workload.h"

enum { MOST_JOBS = 64 };
static int operations_a_job; /* enough to hide the start of a job */
static const size_t job_counts[] = {1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 32, MOST_JOBS};

static struct job {
    struct workload work;
    ASYNC_WAIT_CTX *wait;
    ASYNC_JOB *handle;
    int descriptor;
} jobs[MOST_JOBS];

static void repeat(void *work) {
    for (int i = 0; i < operations_a_job; i++) workload_run(work);
}

static int enter(void *argument) {
    repeat(*(void **)argument);
    return 1;
}

static void step(struct job *job) {
    int result = 0;
    void *work = &job->work;
    size_t one = 1;
    int outcome = ASYNC_start_job(&job->handle, job->wait, &result, enter, (void *)&work, sizeof work);
    require(outcome == ASYNC_FINISH ||
                (outcome == ASYNC_PAUSE && ASYNC_WAIT_CTX_get_all_fds(job->wait, &job->descriptor, &one)),
            "a job");
}

static void run_jobs(void *argument) {
    size_t count = *(const size_t *)argument;
    for (size_t i = 0; i < count; i++) step(&jobs[i]);
    for (;;) {
        fd_set awake;
        int highest = -1;
        FD_ZERO(&awake);
        for (size_t i = 0; i < count; i++) {
            if (!jobs[i].handle) continue;
            FD_SET(jobs[i].descriptor, &awake);
            highest = ML_MAX(highest, jobs[i].descriptor);
        }
        if (highest < 0) return;
        require(select(highest + 1, &awake, NULL, NULL, NULL) > 0, "select");
        for (size_t i = 0; i < count; i++)
            if (jobs[i].handle && FD_ISSET(jobs[i].descriptor, &awake)) step(&jobs[i]);
    }
}

static void time_jobs(const char *label, enum action action, EVP_PKEY *key, OSSL_LIB_CTX *montlane) {
    struct workload stock;
    operations_a_job = action == SIGN && EVP_PKEY_is_a(key, "RSA") ? 1 : 16;
    workload_start(&stock, action, key, NULL, NULL);
    for (size_t i = 0; i < MOST_JOBS; i++) workload_start(&jobs[i].work, action, key, montlane, NULL);
    struct contender all[2 + ML_COUNT(job_counts)] = {{.call = repeat, .argument = &stock},
                                                      {.call = repeat, .argument = &jobs->work}};
    for (size_t i = 0; i < ML_COUNT(job_counts); i++)
        all[2 + i] = (struct contender){.call = run_jobs, .argument = (void *)&job_counts[i]};
    race_on_one_thread(all, ML_COUNT(all), 1);
    printf("%-16s", label);
    for (size_t i = 0; i < ML_COUNT(all); i++)
        printf(" %6.1f", all[i].best / operations_a_job / (double)(i < 2 ? 1 : job_counts[i - 2]));
    printf("\n");
    workload_end(&stock);
    for (size_t i = 0; i < MOST_JOBS; i++) workload_end(&jobs[i].work);
}

int main(int count, char *arguments[]) {
    OSSL_LIB_CTX *montlane = OSSL_LIB_CTX_new();
    require(OSSL_LIB_CTX_load_config(montlane, BUILD_DIR "/openssl.cnf"), "loading openssl.cnf");
    EVP_PKEY *rsa = EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)2048),
             *curve = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    EVP_PKEY *longer = EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)3072),
             *x25519 = EVP_PKEY_Q_keygen(NULL, NULL, "X25519");
    const struct {
        const char *label;
        enum action action;
        EVP_PKEY *key;
    } lines[] = {{"rsa2048 sign", SIGN, rsa}, {"rsa2048 verify", VERIFY, rsa}, {"rsa3072 verify", VERIFY, longer},
                 {"P-256 sign", SIGN, curve}, {"P-256 verify", VERIFY, curve}, {"P-256 ECDH", DERIVE, curve},
                 {"X25519", DERIVE, x25519}};
    for (size_t i = 0; i < MOST_JOBS; i++) jobs[i].wait = ASYNC_WAIT_CTX_new();
    printf("%s: the best time for an operation in us, by the number of jobs\n%-16s  stock   sync",
           OpenSSL_version(OPENSSL_VERSION), "");
    for (size_t i = 0; i < ML_COUNT(job_counts); i++) printf(" %6zu", job_counts[i]);
    printf("\n");
    for (size_t i = 0; i < ML_COUNT(lines); i++)
        if (count < 2 || strstr(lines[i].label, arguments[1]))
            time_jobs(lines[i].label, lines[i].action, lines[i].key, montlane);
    return 0;
}
