/* EVP inside ASYNC jobs, resumed by their descriptors as a server resumes them. Stock never pauses its jobs. */
#include <openssl/async.h>
#include <sys/select.h>

#include "bench/suite/cell.h"
#include "bench/suite/keys.h"
#include "kernels/common.h"

enum { MOST_JOBS = 64, OPERATIONS_A_JOB = 4 };

struct crowd {
    size_t count;
    struct job {
        struct workload work;
        ASYNC_WAIT_CTX *wait;
        ASYNC_JOB *handle;
        int descriptor;
    } jobs[MOST_JOBS];
};

static int enter(void *argument) {
    for (int i = 0; i < OPERATIONS_A_JOB; i++) workload_run(*(void **)argument);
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
    struct crowd *crowd = argument;
    struct job *jobs = crowd->jobs;
    for (size_t i = 0; i < crowd->count; i++) step(&jobs[i]);
    for (;;) {
        fd_set awake;
        int highest = -1;
        FD_ZERO(&awake);
        for (size_t i = 0; i < crowd->count; i++) {
            if (!jobs[i].handle) continue;
            FD_SET(jobs[i].descriptor, &awake);
            highest = ML_MAX(highest, jobs[i].descriptor);
        }
        if (highest < 0) return;
        require(select(highest + 1, &awake, NULL, NULL, NULL) > 0, "select");
        for (size_t i = 0; i < crowd->count; i++)
            if (jobs[i].handle && FD_ISSET(jobs[i].descriptor, &awake)) step(&jobs[i]);
    }
}

/* The jobs share one key, as a server's do. */
static void crowd_start(struct crowd *crowd, const struct kind *kind, enum action action, OSSL_LIB_CTX *libctx) {
    struct workload first;
    workload_start(&first, action, kind_key(kind), libctx, NULL);
    for (size_t i = 0; i < crowd->count; i++) {
        struct job *job = &crowd->jobs[i];
        *job = (struct job){.work = first, .wait = ASYNC_WAIT_CTX_new()};
        require(job->wait && (job->work.context = EVP_PKEY_CTX_dup(first.context)), "preparing a job");
    }
    workload_end(&first);
}

static void crowd_end(struct crowd *crowd) {
    for (size_t i = 0; i < crowd->count; i++) {
        workload_end(&crowd->jobs[i].work);
        ASYNC_WAIT_CTX_free(crowd->jobs[i].wait);
    }
}

static void time_crowd(const struct kind *kind, enum action action, size_t count) {
    static struct crowd crowds[SIDES];
    const struct cell cell = {"ASYNC", kind->name, action_names[action], .batch = count};
    if (!cell_is_wanted(&cell)) return;
    struct entrant entrants[SIDES];
    for (int side = 0; side < SIDES; side++) {
        crowds[side].count = count;
        crowd_start(&crowds[side], kind, action, suite.libctx[side]);
        entrants[side] = (struct entrant){run_jobs, &crowds[side], count * OPERATIONS_A_JOB};
    }
    cell_time(&cell, entrants, SIDES);
    for (int side = 0; side < SIDES; side++) crowd_end(&crowds[side]);
}

void time_jobs(void) {
    static const size_t counts[] = {1, 3, 9, 16, MOST_JOBS};
    static const struct {
        const char *kind;
        enum action action;
        size_t most_jobs; /* fewer where stock is slow */
    } lines[] = {{"RSA-2048", SIGN, 64},   {"RSA-3072", SIGN, 16}, {"RSA-4096", SIGN, 16}, {"RSA-2048", VERIFY, 64},
                 {"RSA-3072", VERIFY, 64}, {"P-256", SIGN, 64},    {"P-256", VERIFY, 64},  {"P-256", DERIVE, 64},
                 {"P-384", SIGN, 16},      {"P-384", DERIVE, 16},  {"X25519", DERIVE, 64}, {"ffdhe2048", DERIVE, 16},
                 {"secp256k1", SIGN, 16}};
    for (size_t line = 0; line < ML_COUNT(lines); line++)
        for (size_t i = 0; i < ML_COUNT(counts) && counts[i] <= lines[line].most_jobs; i++)
            time_crowd(kind_named(lines[line].kind), lines[line].action, counts[i]);
}
