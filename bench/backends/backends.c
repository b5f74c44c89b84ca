/* One backend's engine beside the plain-C backend's and OpenSSL, one request at a time and in batches.
 * Usage: bench_backends BACKEND [TEXT], for only the lines that contain TEXT. */
#include <openssl/crypto.h>
#include <stdio.h>

#include "bench/support/race.h"
#include "engine_src/core/backends.h"
#include "provider/cli/trial.h"

enum { BATCH = 16 };

struct job {
    struct trial *trial;
    const struct ml_backend *backend;
    size_t count;
};

static void run_openssl(void *trial) { trial_run_openssl(trial); }

static void run_job(void *argument) {
    const struct job *job = argument;
    trial_run(job->trial, &(struct ml_policy){.backend = job->backend, .threads = 1}, 0, job->count);
}

static void compare(const struct ml_backend *backend, enum ml_op op, unsigned bits, const char *wanted) {
    char label[32];
    (void)snprintf(label, sizeof label, "%s %u", ml_rule_name(op), bits);
    if (!strstr(label, wanted)) return;
    struct trial *trial = trial_new(op, bits, BATCH);
    struct contender sides[] = {{.call = run_openssl, .argument = trial},
                                {.call = run_job, .argument = &(struct job){trial, &ml_backend_portable, 1}},
                                {.call = run_job, .argument = &(struct job){trial, backend, 1}},
                                {.call = run_job, .argument = &(struct job){trial, backend, BATCH}}};
    race_on_one_thread(sides, ML_COUNT(sides), 0.2);
    const double openssl = sides[0].best, plain = sides[1].best, each[] = {sides[2].best, sides[3].best / BATCH};
    printf("%-18s %8.1f %8.1f", label, openssl, plain);
    for (size_t i = 0; i < ML_COUNT(each); i++)
        printf(" | %8.1f %7.2fx %7.1fx", each[i], openssl / each[i], plain / each[i]);
    printf("\n");
    trial_free(trial);
}

int main(int count, char *arguments[]) {
    const struct ml_backend *backend = count > 1 ? ml_backend_named(arguments[1]) : NULL;
    require(backend != NULL, "usage: bench_backends BACKEND [TEXT], with a backend that runs here");
    printf("%s; best microseconds an operation, and speed over OpenSSL and over plain C\n",
           OpenSSL_version(OPENSSL_VERSION));
    printf("%-18s %8s %8s | %-26s | batch of %d\n", "", "OpenSSL", "plain C", "single", BATCH);
    for (enum ml_op op = 0; op <= ML_OP_DH; op++)
        for (const unsigned *bits = ml_bands(op); *bits; bits++)
            if (ml_is_curve_op(op) || (*bits >= 2048 && *bits <= 4096))
                compare(backend, op, *bits, count > 2 ? arguments[2] : "");
    return 0;
}
