/* Montgomery multiplication as three shared products: t = a * b, q = t * inverse, and t + q * modulus. */
#include "bench/papers/multipartite/variants.h"

enum { PRODUCT, QUOTIENT, MULTIPLE, STEPS };

struct shares {
    struct ml_span rows, columns[STEPS];
};

static void schedule(struct ml_member *member) {
    const struct ml_long *l = &member->l;
    const unsigned members = member->team->members;
    const bool by_rows = member->plan->method == &parallel_montgomery;
    const struct ml_span all = {0, l->length}, needed[STEPS] = {{0, 2 * l->length}, all, ml_long_result_span(l)};
    struct shares *own = member->schedule;
    own->rows = by_rows ? even_slice(l, all, members, member->index) : all;
    for (int step = 0; step < STEPS; step++)
        own->columns[step] =
            by_rows ? needed[step] : ml_schedule_columns(l, l->length, l->length, needed[step], members, member->index);
}

static struct ml_span share(const struct ml_member *member, int step, ml_column *sum, const ml_limb *a,
                            const ml_limb *b) {
    const struct shares *own = member->schedule;
    ml_prepare_posts(member);
    return multiply_slice(&member->l, sum, a, member->l.length, b, own->rows, own->columns[step], member->l.karatsuba);
}

static bool multiply(struct ml_member *member, ml_limb *r, const ml_limb *a, const ml_limb *b) {
    const struct ml_long *l = &member->l;
    const struct ml_span low = {0, l->length}, result = ml_long_result_span(l);
    if (!b && member->plan->method == &parallel_montgomery) b = a;
    ml_post(member, ML_SUM, l->sum, share(member, PRODUCT, l->sum, a, b));
    if (!ml_exchange(member)) return false;

    /* Each member takes a slice of t's upper half into the last sum. */
    const struct shares *own = member->schedule;
    const struct ml_span kept = member->plan->method == &montgomery_by_columns
                                    ? own->columns[MULTIPLE]
                                    : even_slice(l, result, member->team->members, member->index);
    ml_gather(member, ML_SUM, l->sum, low);
    l->kernels->settle(l->digits, l->sum, l->length, ML_SETTLE_SIGNED);
    ml_long_clear(l->sum, result);
    ml_gather(member, ML_SUM, l->sum, kept);
    ml_post(member, ML_LOW_QUOTIENT, l->estimate,
            ml_span_overlap(share(member, QUOTIENT, l->estimate, l->inverse, l->digits), low));
    if (!ml_exchange(member)) return false;

    ml_gather(member, ML_LOW_QUOTIENT, l->estimate, low);
    l->kernels->settle(l->quotient, l->estimate, l->length, ML_SETTLE_SIGNED);
    const struct ml_span used = share(member, MULTIPLE, l->estimate, l->modulus, l->quotient);
    if (used.from == used.to) return ml_team_finish(member, r, kept);
    l->kernels->add(l->sum + used.from, l->estimate + used.from, used.to - used.from);
    return ml_team_finish(member, r, (struct ml_span){ML_MIN(used.from, kept.from), ML_MAX(used.to, kept.to)});
}

const struct ml_method parallel_montgomery = {ML_SHIFT_WHOLE, sizeof(struct shares), schedule, multiply};
const struct ml_method montgomery_by_columns = {ML_SHIFT_WHOLE, sizeof(struct shares), schedule, multiply};
