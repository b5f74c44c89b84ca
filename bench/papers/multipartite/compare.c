/* One multiplication and one squaring inside a living team, by every method, against the best on one thread.
 * Usage: bench_multipartite BACKEND [BITS,BITS... [THREADS,THREADS... [TURNS]]]
 * Every result is checked against BN. With 0 turns nothing is timed. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/long/subject.h"
#include "bench/papers/multipartite/variants.h"
#include "bench/support/race.h"
#include "kernels/float_mode.h"

enum { CHAIN = 12, CHAINS = 6, ROUNDS = 3 };

static bool multiply_alone(struct ml_member *member, ml_limb *r, const ml_limb *a, const ml_limb *b) {
    ml_long_multiply(&member->l, r, a, b);
    return true;
}

static void no_schedule(struct ml_member *member) { (void)member; }

static const struct ml_method alone = {ML_SHIFT_WHOLE, 0, no_schedule, multiply_alone};

static const struct entry {
    const char *name;
    const struct ml_method *method;
    unsigned k, fewest;
} entries[] = {
    {"one thread", &alone, 0, 1},
    {"Montgomery, rows", &parallel_montgomery, 0, 2},
    {"Montgomery, columns", &montgomery_by_columns, 0, 2},
    {"bipartite", &bipartite, 0, 2},
    {"tripartite", &tripartite, 0, 3},
    {"2-ary v1", &ml_k_ary_summed, 2, 2},
    {"4-ary v1", &ml_k_ary_summed, 4, 2},
    {"8-ary v1", &ml_k_ary_summed, 8, 2},
    {"finest v1", &ml_k_ary_summed, ML_FINEST, 2},
    {"2-ary v2", &ml_k_ary_separate, 2, 2},
    {"4-ary v2", &ml_k_ary_separate, 4, 2},
    {"finest v2", &ml_k_ary_separate, ML_FINEST, 2},
};

/* Stands in for a method, and times chains of its calls before the first real one. */
struct stopwatch {
    struct ml_method method;
    const struct entry *entry;
    unsigned turns;
    double best[2]; /* microseconds for a multiplication and a squaring */
};

static bool time_chains(struct ml_member *member, const struct ml_method *method, struct stopwatch *watch,
                        const ml_limb *a) {
    ml_limb *x = memcpy(member->l.operand, a, member->ring.residue_bytes);
    for (unsigned chain = 0; chain < 2 * CHAINS; chain++) {
        const double start = now_microseconds();
        for (int i = 0; i < CHAIN; i++)
            if (!method->multiply(member, x, x, chain < CHAINS ? a : NULL)) return false;
        const double each = (now_microseconds() - start) / CHAIN;
        if (member->index == 0 && each < watch->best[chain / CHAINS]) watch->best[chain / CHAINS] = each;
    }
    return true;
}

/* Methods look at the plan, so each member is given one that names the real method. */
static bool as_real(struct ml_member *member, ml_limb *r, const ml_limb *a, const ml_limb *b) {
    const struct ml_team_plan *timed = member->plan;
    struct stopwatch *watch = (struct stopwatch *)timed->method;
    struct ml_team_plan real = *timed;
    real.method = watch->entry->method;
    member->plan = &real;
    bool lasted = true;
    if (!r) real.method->schedule(member);
    if (r && !member->round && watch->turns) lasted = time_chains(member, real.method, watch, a);
    if (r) lasted = lasted && real.method->multiply(member, r, a, b);
    if (real.method == &alone && r) member->round = 1;
    member->plan = timed;
    return lasted;
}

static void schedule_as_real(struct ml_member *member) { as_real(member, NULL, NULL, NULL); }

static void take_turn(struct stopwatch *watch, const struct ml_backend *backend, struct subject *subject,
                      unsigned threads, const ml_word *answer) {
    const struct ml_team_plan plan = {backend, &watch->method, threads, watch->entry->k, (int64_t)1 << 60};
    memset(subject->result, 0, sizeof subject->result);
    require(ml_power_teams(&plan, &(struct ml_power_part){&subject->power, 0}, 1, &(bool){false}) == ML_OK, "threads");
    require(!memcmp(subject->result, answer, sizeof subject->result), watch->entry->name);
}

static void compare(const struct ml_backend *backend, unsigned bits, const unsigned threads[], size_t columns,
                    unsigned turns) {
    static struct stopwatch watches[ML_COUNT(entries)][32];
    static ml_word answer[SUBJECT_WORDS];
    struct subject *subject = subject_new(bits, 128);
    subject->exponent[0] = 5, subject->exponent[1] = 0, subject->power.exponent_bits = 3;
    subject_answer(subject, answer);
    for (size_t e = 0; e < ML_COUNT(entries); e++)
        for (size_t t = 0; t < columns; t++)
            watches[e][t] = (struct stopwatch){
                {entries[e].method->shift, entries[e].method->schedule_bytes, schedule_as_real, as_real},
                &entries[e],
                turns,
                {1e9, 1e9}};
    for (unsigned turn = 0; turn < ML_MAX(turns, 1); turn++)
        for (size_t t = 0; t < columns; t++)
            for (size_t e = 0; e < ML_COUNT(entries); e++)
                if (threads[t] >= entries[e].fewest)
                    take_turn(&watches[e][e ? t : 0], backend, subject, e ? threads[t] : 1, answer);
    subject_free(subject);
    if (!turns) return;

    const double *one = watches[0][0].best;
    printf("\n%u bits: %.2f us a multiplication and %.2f a squaring on one thread. Gains on\n%20s", bits, one[0],
           one[1], "threads:");
    for (size_t t = 0; t < columns; t++) printf("%11u", threads[t]);
    for (size_t e = 1; e < ML_COUNT(entries); e++) {
        printf("\n%-20s", entries[e].name);
        for (size_t t = 0; t < columns; t++)
            if (threads[t] < entries[e].fewest)
                printf("%11s", "-");
            else
                printf(" %5.2f %4.2f", one[0] / watches[e][t].best[0], one[1] / watches[e][t].best[1]);
    }
    printf("\n");
}

int main(int argc, char **argv) {
    require(argc > 1, "usage: bench_multipartite BACKEND [BITS,BITS... [THREADS,THREADS... [TURNS]]]");
    unsigned bits[32], threads[32];
    const size_t lengths = read_list(bits, argc > 2 ? argv[2] : "4096,8192,16384,32768");
    const size_t columns = read_list(threads, argc > 3 ? argv[3] : "2");
    for (size_t t = 0; t < columns; t++) require(threads[t] >= 2 && threads[t] <= ML_MOST_MEMBERS, "2 to 16 threads");
    ml_float_enter();
    for (size_t i = 0; i < lengths; i++)
        compare(backend_named(argv[1]), bits[i], threads, columns,
                argc > 4 ? (unsigned)strtoul(argv[4], NULL, 10) : ROUNDS);
    return 0;
}
