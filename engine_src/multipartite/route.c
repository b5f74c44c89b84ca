/* The two threaded routes: parts on different threads, and each multiplication shared by a team. */
#include "engine_src/core/backends.h"
#include "engine_src/multipartite/k_ary.h"
#include "engine_src/threads/pool.h"

struct spread {
    const struct ml_engine *engine;
    const struct ml_backend *backend;
    const struct ml_power *powers;
    unsigned parts; /* of each power: the requests are alike */
    _Atomic enum ml_status status;
};

static void run_part(void *argument, size_t task) {
    struct spread *spread = argument;
    const struct ml_power_part part = {&spread->powers[task / spread->parts], (unsigned)(task % spread->parts)};
    const enum ml_status status = ml_power_solo(spread->engine, spread->backend, ML_EXPONENT_SECRET, part);
    if (status != ML_OK) spread->status = status;
}

static enum ml_status run_apart(const struct ml_engine *engine, const struct ml_backend *backend, unsigned threads,
                                const struct ml_power powers[], size_t count) {
    struct spread spread = {engine, backend, powers, powers[0].moduli->parts, ML_OK};
    return ml_team_run(threads, count * spread.parts, run_part, &spread) ? spread.status : ML_DELEGATE;
}

/* Each version, on a team of one, must agree with the one-thread code, which has a test of its own. */
static enum ml_status test(const struct ml_backend *backend, const void *engine) {
    enum { BITS = 2048, WORDS = ML_WORDS(BITS) };
    static const ml_word exponent = 3;
    ml_word numbers[2 * WORDS], answer[WORDS], result[WORDS];
    for (size_t i = 0; i < ML_COUNT(numbers); i++) numbers[i] = (i + 1) * 0x9e3779b97f4a7c15 | 0x8000000000000001;
    struct ml_moduli moduli = {.parts = 1};
    ml_modulus_init(&moduli.part[0], numbers, BITS);
    struct ml_power power = {
        .moduli = &moduli, .result = {answer}, .base = {numbers + WORDS}, .exponent = {&exponent}, .exponent_bits = 2};
    const struct ml_power_part part = {&power, 0};
    enum ml_status status = ml_power_solo(engine, backend, ML_EXPONENT_SECRET, part);

    power.result[0] = result;
    for (int version = 1; version <= 2 && status == ML_OK; version++) {
        const struct ml_team_plan plan = {backend, version == 1 ? &ml_k_ary_summed : &ml_k_ary_separate, .members = 1,
                                          .k = 3};
        status = ml_power_teams(&plan, &part, 1, &(bool){false});
        if (status == ML_OK && !ml_words_equal(result, answer, WORDS)) status = ML_FAULT;
    }
    ml_moduli_clear(&moduli);
    return status;
}

static enum ml_status run_teams(const struct ml_engine *engine, const struct ml_backend *backend, unsigned threads,
                                const struct ml_power *power, bool *dismissed) {
    const struct ml_power_part parts[ML_MOST_PARTS] = {{power, 0}, {power, 1}};
    const unsigned teams = engine->policy.split == ML_SPLIT_MULTIPARTITE ? 1 : power->moduli->parts;
    const unsigned members = ML_MIN(threads / teams, ML_MOST_MEMBERS);
    if (members == 1) return run_apart(engine, backend, threads, power, 1);

    const struct ml_team_plan plan = {backend, members == 2 ? &ml_k_ary_separate : &ml_k_ary_summed, .members = members,
                                      .k = ML_FINEST};
    enum ml_status status = ml_power_teams(&plan, parts, teams, dismissed);
    if (status != ML_OK || teams == power->moduli->parts) return status;
    /* A result has been written, so it is too late to decline. */
    status = *dismissed ? ML_DELEGATE : ml_power_teams(&plan, parts + 1, 1, dismissed);
    return status == ML_DELEGATE ? ml_power_solo(engine, backend, ML_EXPONENT_SECRET, parts[1]) : status;
}

/* A dismissal means that the cores are busy, and costs up to a quarter of the operation's time. No team is formed for
 * this many times as long, unless the user insists. */
enum { QUIET_FACTOR = 16 };

enum ml_status ml_power_threads(const struct ml_engine *engine, const struct ml_route *route,
                                const struct ml_power powers[], size_t count) {
    static struct ml_gate gate;
    static _Atomic int64_t quiet_until;
    const unsigned cores = ml_cores(), threads = ML_MIN(route->threads, cores);
    if (threads < 2) return ML_DELEGATE;
    if (route->mode == ML_MODE_THREADS) return run_apart(engine, route->backend, threads, powers, count);

    const int64_t start = ml_nanoseconds();
    if (start < quiet_until && engine->policy.split != ML_SPLIT_MULTIPARTITE) return ML_DELEGATE;
    if (!ml_gate_pass(&gate, route->backend, engine->stats, test, engine)) return ML_DELEGATE;
    bool dismissed = false;
    enum ml_status status = run_teams(engine, route->backend, threads, &powers[0], &dismissed);
    for (size_t i = 1; status == ML_OK && i < count; i++) {
        status = dismissed ? ML_DELEGATE : run_teams(engine, route->backend, threads, &powers[i], &dismissed);
        const struct ml_route alone = {route->backend, ML_MODE_SINGLE, 1, 1};
        if (status == ML_DELEGATE) status = ml_power_run(engine, &alone, ML_EXPONENT_SECRET, &powers[i], 1);
    }
    if (dismissed) {
        const int64_t end = ml_nanoseconds();
        quiet_until = end + QUIET_FACTOR * (end - start);
    }
    return status;
}
