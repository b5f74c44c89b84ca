/* Whole operations on each threaded route, against the one-thread route.
 * Usage: bench_long_threads BACKEND power|rsa|busy|crowd [BITS,BITS... [THREADS,THREADS...]]
 *
 * power and rsa time one caller. busy times powers while a spinning thread holds every core. crowd has a caller for
 * each core, and compares their total. */
#include <openssl/evp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "bench/long/subject.h"
#include "bench/support/race.h"
#include "engine_src/rsa/rsa.h"
#include "engine_src/threads/threads.h"
#include "kernels/float_mode.h"
#include "provider/cli/trial_keys.h"

/* Longer exponents only repeat the same steps. */
enum { LONGEST_EXPONENT = 4096, MOST_RUNNERS = 1 + 3 * 32 };

struct runner {
    struct ml_engine engine;
    struct ml_route route;
    struct subject *subject;
    struct ml_rsa_key *key;
    unsigned bits, calls, declined;
    union {
        ml_word words[SUBJECT_WORDS];
        uint8_t bytes[ML_RSA_LONGEST / 8];
    } out;
};

/* Falls back on one thread as ml_run() does, but names the route, whatever the dispatcher would choose. */
static void run(void *argument) {
    static const uint8_t message[ML_RSA_LONGEST / 8] = {0, 1, 2, 3};
    struct runner *r = argument;
    struct ml_rsa_request rsa = {{ML_OP_RSA_PRIVATE, r->bits, ML_PENDING}, r->key, message, r->out.bytes};
    struct ml_power_request power = {{ML_OP_MODEXP, r->bits, ML_PENDING}, r->subject->power};
    power.power.result[0] = r->out.words;
    struct ml_request *request = r->key ? &rsa.head : &power.head;
    ml_operation *operation = r->key ? ml_rsa_private : ml_modexp;
    const struct ml_route alone = {r->route.backend, ML_MODE_SINGLE, 1, 1};
    r->calls++;
    if (!operation(&r->engine, &r->route, &request, 1)) r->declined += operation(&r->engine, &alone, &request, 1);
    require(request->status == ML_OK, "the operation");
}

static struct ml_rsa_key *published_key(unsigned bits) {
    EVP_PKEY *key = trial_published_rsa_key(bits);
    struct ml_rsa_key *copy = trial_engine_key(key);
    EVP_PKEY_free(key);
    return copy;
}

static void time_one_caller(struct runner runners[], size_t count) {
    struct contender all[MOST_RUNNERS];
    for (size_t i = 0; i < count; i++) all[i] = (struct contender){.call = run, .argument = &runners[i]};
    race(all, count, 0.05 * (double)count);
    for (size_t i = 0; i < count; i++) {
        const struct runner *r = &runners[i];
        require(!memcmp(r->out.words, runners[0].out.words, r->bits / 8), "the same result as on one thread");
        const char *how = r->route.mode == ML_MODE_SINGLE                     ? "one thread"
                          : r->route.mode == ML_MODE_THREADS                  ? "p and q apart"
                          : r->key && r->engine.policy.split == ML_SPLIT_AUTO ? "a team for each"
                                                                              : "one team";
        printf("%6u %-16s %7u %10.3f %6.2f %6.2f %8.0f%%\n", r->bits, how, r->route.threads, all[i].median / 1e3,
               all[0].median / all[i].median, all[0].best / all[i].best, 100.0 * r->declined / r->calls);
    }
}

static atomic_bool stopping;

static void *hold_a_core(void *unused) {
    while (!stopping) continue;
    return unused;
}

static void *keep_calling(void *runner) {
    ml_float_enter();
    while (!stopping) run(runner);
    return NULL;
}

/* Operations a second, by all callers. */
static double rate_under_load(const struct runner *runner, bool crowd) {
    static struct runner callers[ML_MOST_THREADS];
    pthread_t threads[ML_MOST_THREADS];
    const unsigned others = ml_cores() - crowd;
    struct runner own = *runner;
    stopping = false;
    const double start = now_microseconds();
    for (unsigned i = 0; i < others; i++) {
        callers[i] = *runner;
        require(!pthread_create(&threads[i], NULL, crowd ? keep_calling : hold_a_core, &callers[i]), "threads");
    }
    while (now_microseconds() < start + 400e3) run(&own);
    stopping = true;
    for (unsigned i = 0; i < others; i++) {
        pthread_join(threads[i], NULL);
        own.calls += callers[i].calls;
    }
    return own.calls / (now_microseconds() - start) * 1e6;
}

static void time_under_load(const struct runner runners[], size_t count, bool crowd) {
    double rates[MOST_RUNNERS] = {0};
    for (int round = 0; round < 3; round++)
        for (size_t i = 0; i < count; i++) rates[i] += rate_under_load(&runners[i], crowd) / 3;
    for (size_t i = 0; i < count; i++)
        printf("%6u %7u %10.1f %6.2f\n", runners[i].bits, runners[i].route.threads, rates[i], rates[i] / rates[0]);
}

int main(int argc, char **argv) {
    require(argc > 2, "usage: bench_long_threads BACKEND power|rsa|busy|crowd [BITS,BITS... [THREADS,THREADS...]]");
    const struct ml_backend *backend = backend_named(argv[1]);
    const bool rsa = !strcmp(argv[2], "rsa"), crowd = !strcmp(argv[2], "crowd"),
               loaded = crowd || !strcmp(argv[2], "busy");
    require(rsa || loaded || !strcmp(argv[2], "power"), "power, rsa, busy or crowd");
    unsigned bits[32], threads[32];
    const size_t lengths = read_list(bits, argc > 3 ? argv[3] : "8192,16384");
    const size_t teams = read_list(threads, argc > 4 ? argv[4] : "2");
    ml_float_enter();
    puts(loaded ? "  bits threads per second   gain"
                : "  bits route            threads  median ms   gain   best  declined");
    for (size_t i = 0; i < lengths; i++) {
        static struct runner runners[MOST_RUNNERS];
        runners[0] = (struct runner){.route = {backend, ML_MODE_SINGLE, 1, 1},
                                     .subject = subject_new(bits[i], ML_MIN(bits[i], LONGEST_EXPONENT)),
                                     .key = rsa ? published_key(bits[i]) : NULL,
                                     .bits = bits[i]};
        size_t count = 1;
        for (size_t t = 0; t < teams; t++)
            for (enum ml_split split = ML_SPLIT_AUTO; split <= ML_SPLIT_MULTIPARTITE; split++) {
                const bool wanted[] = {rsa ? threads[t] >= 4 : loaded, rsa && threads[t] == 2, !loaded};
                if (!wanted[split]) continue;
                struct runner *r = &runners[count++];
                *r = runners[0];
                r->engine.policy.split = split;
                r->route = (struct ml_route){backend, split == ML_SPLIT_PRIMES ? ML_MODE_THREADS : ML_MODE_MULTIPARTITE,
                                             threads[t], 1};
            }
        if (loaded) time_under_load(runners, count, crowd);
        if (!loaded) time_one_caller(runners, count);
        subject_free(runners[0].subject);
        if (rsa) ml_rsa_key_free(runners[0].key);
    }
    return 0;
}
