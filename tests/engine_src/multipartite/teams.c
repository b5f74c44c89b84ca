/* The k-ary multiplication against BN on real threads, however few the cores, and its schedule. */
#include <sched.h>

#include "engine_src/core/backends.h"
#include "engine_src/multipartite/k_ary.h"
#include "kernels/float_mode.h"
#include "tests/support/assertions.h"
#include "tests/support/backends.h"
#include "tests/support/numbers.h"
#include "tests/support/power_case.h"

static const int64_t ENDLESS = (int64_t)1 << 60;
static const struct ml_method *const versions[] = {&ml_k_ary_summed, &ml_k_ary_separate};

/* Returns whether a team was dismissed. */
static bool check(const struct ml_team_plan *plan, unsigned teams, unsigned bits, unsigned exponent_bits) {
    struct power_case *c = power_case_new(teams, bits, exponent_bits, (unsigned)plan->backend->longs->radix);
    const struct ml_power_part parts[] = {{&c->power, 0}, {&c->power, 1}};
    bool dismissed = false;
    assert_int_equal(ml_power_teams(plan, parts, teams, &dismissed), ML_OK);
    if (!power_case_right(c))
        fail_msg("%s, version %d, k = %u, %u members, %u bits", ml_backend_name(plan->backend->id),
                 plan->method == versions[0] ? 1 : 2, plan->k, plan->members, bits);
    power_case_free(c);
    return dismissed;
}

/* Half of the lengths leave the least headroom that a ring can have. */
static unsigned some_bits(const struct ml_backend *backend, unsigned most) {
    const unsigned bits = 1024 + (unsigned)(seeded_word() % (most - 1023));
    const unsigned step = (unsigned)(backend->longs->block * backend->longs->radix);
    return seeded_word() % 2 ? bits : bits / step * step - ML_LONG_HEADROOM;
}

static const struct ml_backend *next_backend(void) {
    static size_t turn;
    if (!test_backends()[++turn]) turn = 0;
    return test_backends()[turn];
}

/* The backends take turns. k = 1 stands for the finest split. */
static void every_k_on_every_team_is_right(void **state) {
    (void)state;
    for (unsigned members = 1; members <= 16; members++)
        for (unsigned k = 1; k <= 8; k++)
            for (size_t version = 0; version < 2; version++) {
                const struct ml_team_plan plan = {next_backend(), versions[version], members, k == 1 ? ML_FINEST : k,
                                                  ENDLESS};
                assert_false(check(&plan, 1, some_bits(plan.backend, 8192), 2));
            }
}

static void the_longest_moduli_are_right(void **state) {
    (void)state;
    for (const struct ml_backend *const *backend = test_backends(); *backend; backend++)
        for (size_t version = 0; version < 2; version++) {
            const struct ml_team_plan plans[] = {{*backend, versions[version], 2, ML_FINEST, ENDLESS},
                                                 {*backend, versions[version], 3, 2, ENDLESS},
                                                 {*backend, versions[version], 16, ML_FINEST, ENDLESS},
                                                 {*backend, versions[version], 5, ML_MOST_K, ENDLESS}};
            for (size_t i = 0; i < ML_COUNT(plans); i++) assert_false(check(&plans[i], 1, ML_LONGEST_MODULUS, 2));
        }
}

static void two_teams_work_side_by_side(void **state) {
    (void)state;
    for (unsigned members = 1; members <= 4; members++) {
        const struct ml_team_plan plan = {next_backend(), versions[members % 2], members, ML_FINEST, ENDLESS};
        assert_false(check(&plan, 2, 2048, 25));
    }
}

/* The last member stays away from one multiplication until it sees the team dismissed. */
static atomic_int absent_from;

static bool multiply_with_absence(struct ml_member *member, ml_limb *r, const ml_limb *a, const ml_limb *b) {
    if (member->index + 1 == member->team->members && absent_from-- == 0)
        while (!member->team->dismissed) sched_yield();
    return ml_k_ary_summed.multiply(member, r, a, b);
}

static void a_stalled_team_is_dismissed_and_still_right(void **state) {
    (void)state;
    struct ml_method method = ml_k_ary_summed;
    method.multiply = multiply_with_absence;
    for (int turn = 0; turn < 24; turn++) {
        absent_from = turn;
        const struct ml_team_plan plan = {next_backend(), &method, 2 + (unsigned)turn % 3, ML_FINEST,
                                          turn % 2 ? 0 : 5000000};
        assert_true(check(&plan, 1, 2048, 25));
    }
}

static int dearest_run(unsigned k, unsigned members, bool square, int *total) {
    static struct ml_run run;
    const struct ml_long lengths = {.block = 1, .length = 240, .shift = 120};
    const struct ml_division division = {&lengths, k, members, square, false};
    int dearest = *total = 0;
    for (unsigned member = 0; member < members; member++) {
        const int cost = ml_schedule_run(&run, &division, member);
        dearest = ML_MAX(dearest, cost);
        *total += cost;
    }
    return dearest;
}

/* The paper's theorem 2 has 3 * ceil(k / 2) cores do the products and quotients in (k + 1) * M(n / k). */
static void the_schedule_meets_the_papers_bound(void **state) {
    (void)state;
    int total;
    for (unsigned k = 2; k <= 8; k++)
        assert_in_range(dearest_run(k, 3 * ((k + 1) / 2), false, &total), 1, (k + 1) * 240 * 240 / (k * k));
}

static void the_finest_schedule_is_even_and_squares_are_cheaper(void **state) {
    (void)state;
    for (unsigned members = 1; members <= 16; members++) {
        int product, square;
        const int dearest = dearest_run(ML_FINEST, members, false, &product);
        assert_in_range(dearest * (int)members, product, product * 11 / 10);
        dearest_run(ML_FINEST, members, true, &square);
        assert_in_range(product - square, 240 * 240 * 48 / 100, 240 * 240 * 52 / 100);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_k_on_every_team_is_right),
        cmocka_unit_test(the_longest_moduli_are_right),
        cmocka_unit_test(two_teams_work_side_by_side),
        cmocka_unit_test(a_stalled_team_is_dismissed_and_still_right),
        cmocka_unit_test(the_schedule_meets_the_papers_bound),
        cmocka_unit_test(the_finest_schedule_is_even_and_squares_are_cheaper),
    };
    ml_float_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
