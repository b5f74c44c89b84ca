/* The default route against every forced one, over a grid of operations, lengths and batch sizes. Each cell is the
 * default's time over the best forced one's, and the exit status is 1 if any is over 1.10.
 * With -t it times only lone operations, since the library spreads a batch over threads before it asks for a route.
 * Usage: bench_dispatch [-b BACKEND] [-t THREADS] [-f TUNING_FILE] [-s SECONDS_A_CELL] [OPERATION...] */
#include <stdlib.h>
#include <unistd.h>

#include "bench/support/race.h"
#include "engine_src/core/backends.h"
#include "engine_src/dispatch/tuning.h"
#include "provider/cli/trial.h"

static const double TOLERANCE = 1.10;
static const size_t counts[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 16, 33};
enum { LARGEST = 33, LONGEST_BATCHED = 8192, RETRIES = 2 };
enum { DEFAULT, SINGLE, BATCH, OPENSSL, PARTS, TEAM, ROUTES };
static const char *const route_names[ROUTES] = {"default", "single", "batch", "OpenSSL", "threads", "multipartite"};

struct run {
    struct trial *trial;
    size_t count;
    struct ml_policy policy;
    struct ml_tuning tuning;
};

/* As if the backend were the machine's best: a policy that names it would never delegate. */
static size_t served_by_default(const struct run *run, enum ml_op op, unsigned bits) {
    const struct ml_machine machine = ml_this_machine(&run->policy);
    struct ml_policy unnamed = run->policy;
    unnamed.backend = NULL;
    unnamed.never_delegate = op >= ML_OP_MODEXP;
    size_t served = 0;
    for (struct ml_route route; served < run->count; served += route.take)
        if (!(route = ml_dispatch_on(&machine, &unnamed, op, bits, run->count - served, 0)).backend) break;
    return served;
}

struct split_run {
    const struct run *run;
    size_t served;
};

static void go(void *argument) {
    const struct split_run *split = argument;
    if (split->served) trial_run(split->run->trial, &split->run->policy, 0, split->served);
    for (size_t i = split->served; i < split->run->count; i++) trial_run_openssl(split->run->trial);
}

/* Returns the ratio, and names the best forced route. */
static double time_cell(struct trial *trial, const struct ml_policy *policy, enum ml_op op, unsigned bits, size_t count,
                        double seconds, const char **best_name) {
    static struct run runs[ROUTES];
    struct split_run splits[ROUTES];
    struct contender contenders[ROUTES];
    const bool threaded = policy->threads > 1 && ml_has_secret_exponent(op);
    size_t entered = 0;
    for (int route = 0; route < ROUTES; route++) {
        if ((route == OPENSSL && op >= ML_OP_MODEXP) || (route >= PARTS && !threaded)) continue;
        struct run *run = &runs[route];
        *run = (struct run){.trial = trial, .count = count, .policy = *policy};
        const struct ml_rule rule = {1, route == BATCH ? 1 : ML_NEVER, ML_NEVER, route >= PARTS ? policy->threads : 1};
        if (route != DEFAULT) run->policy = trial_policy(trial, policy->backend, rule, &run->tuning);
        if (route == TEAM) run->policy.split = ML_SPLIT_MULTIPARTITE;
        splits[route] = (struct split_run){run, route == DEFAULT   ? served_by_default(run, op, bits)
                                                : route == OPENSSL ? 0
                                                                   : count};
        contenders[entered++] = (struct contender){.name = route_names[route], .call = go, .argument = &splits[route]};
    }
    (threaded ? race : race_on_one_thread)(contenders, entered, seconds);
    const struct contender *best = &contenders[1];
    for (size_t i = 2; i < entered; i++)
        if (contenders[i].best < best->best) best = &contenders[i];
    *best_name = best->name;
    return contenders[DEFAULT].best / best->best;
}

struct tally {
    size_t cells, misses;
    double worst;
};

/* A cell that misses is timed again for longer, since other work on the machine can spoil a short race. */
static void time_line(struct tally *tally, const struct ml_policy *policy, enum ml_op op, unsigned bits,
                      double seconds) {
    struct trial *trial = trial_new(op, bits, LARGEST);
    printf("%-14s %5u", ml_rule_name(op), bits);
    const bool slow = ml_has_secret_exponent(op) && bits > 4096;
    const size_t largest = policy->threads > 1 || (slow && bits > LONGEST_BATCHED) ? 1 : slow ? 5 : LARGEST;
    for (size_t i = 0; i < ML_COUNT(counts) && counts[i] <= largest; i++) {
        const char *best = NULL;
        double ratio = time_cell(trial, policy, op, bits, counts[i], seconds, &best);
        for (int retry = 1; retry <= RETRIES && ratio > TOLERANCE; retry++)
            ratio = time_cell(trial, policy, op, bits, counts[i], 8 * retry * seconds, &best);
        printf(" %5.2f", ratio);
        if (ratio > TOLERANCE) printf(" (%s)", best);
        tally->cells++;
        tally->misses += ratio > TOLERANCE;
        tally->worst = ML_MAX(tally->worst, ratio);
    }
    printf("\n");
    fflush(stdout);
    trial_free(trial);
}

int main(int argc, char *argv[]) {
    struct ml_policy policy = {.backend = ml_backend_best(), .threads = 1, .gpu = ML_GPU_OFF};
    const char *tuning_file = NULL;
    double seconds = 0.005;
    for (int option; (option = getopt(argc, argv, "b:t:f:s:")) != -1;) {
        require(option != '?', "the options are -b BACKEND, -t THREADS, -f TUNING_FILE and -s SECONDS");
        if (option == 'b') policy.backend = ml_backend_named(optarg);
        if (option == 't') policy.threads = (unsigned)strtoul(optarg, NULL, 10);
        if (option == 'f') tuning_file = optarg;
        if (option == 's') seconds = strtod(optarg, NULL);
    }
    require(policy.backend && policy.threads, "a backend that this machine has, and at least one thread");
    char problem[512];
    struct ml_tuning *tuning = tuning_file ? ml_tuning_load(tuning_file, &policy, problem, sizeof problem) : NULL;
    require(tuning || !tuning_file, problem);
    policy.tuning = tuning;

    printf("%-14s  bits", ml_backend_name(policy.backend->id));
    for (size_t i = 0; i < (policy.threads > 1 ? 1 : ML_COUNT(counts)); i++) printf(" %5zu", counts[i]);
    printf("\n");
    struct tally tally = {0};
    for (enum ml_op op = 0; op < ML_OPS; op++) {
        bool wanted = optind == argc;
        for (int i = optind; i < argc; i++) wanted |= !strcmp(argv[i], ml_rule_name(op));
        for (const unsigned *bits = ml_bands(op); wanted && *bits; bits++)
            time_line(&tally, &policy, op, *bits, seconds);
    }
    printf("%zu of %zu cells are within %.2f; the worst is %.2f\n", tally.cells - tally.misses, tally.cells, TOLERANCE,
           tally.worst);
    free(tuning);
    return tally.misses != 0;
}
