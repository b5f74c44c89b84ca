#include "engine_src/multipartite/k_ary.h"

struct schedule {
    struct ml_run product, square;
    struct ml_span apply;
};

static void schedule(struct ml_member *member) {
    struct schedule *own = member->schedule;
    struct ml_division division = {.l = &member->l,
                                   .k = member->plan->k,
                                   .members = member->team->members,
                                   .applies_quotients = member->plan->method == &ml_k_ary_separate};
    ml_schedule_run(&own->product, &division, member->index);
    division.square = true;
    ml_schedule_run(&own->square, &division, member->index);
    own->apply = ml_schedule_apply(&member->l, division.members, member->index);
}

/* Sums this member's partial products, and returns their span. */
static struct ml_span sum_products(const struct ml_member *member, const ml_limb *a, const ml_limb *b) {
    const struct ml_long *l = &member->l;
    const struct schedule *own = member->schedule;
    const struct ml_run *run = b ? &own->product : &own->square;
    ml_long_clear(l->sum, run->used);
    for (const struct ml_piece *piece = run->pieces; piece < run->pieces + run->count; piece++) {
        const int at = piece->a.from + piece->b.from;
        const bool square = !b && piece->a.from == piece->b.from;
        const struct ml_long_product product = {.a = a + piece->a.from,
                                                .b = square ? NULL : (b ? b : a) + piece->b.from,
                                                .a_length = piece->a.to - piece->a.from,
                                                .b_length = piece->b.to - piece->b.from,
                                                .from = piece->span.from - at,
                                                .to = piece->span.to - at,
                                                .twice = !b && !square};
        l->kernels->product(l->sum + at, &product, ml_long_barrett_scratch(l));
    }
    return run->used;
}

static bool multiply_separate(struct ml_member *member, ml_limb *r, const ml_limb *a, const ml_limb *b) {
    const struct ml_long *l = &member->l;
    const struct ml_span result = ml_long_result_span(l), used = sum_products(member, a, b);
    ml_prepare_posts(member);
    if (used.from >= l->shift && used.to <= result.to) return ml_team_finish(member, r, used);
    ml_long_clear(l->sum, (struct ml_span){result.from, used.from});
    ml_long_clear(l->sum, (struct ml_span){used.to, result.to});
    ml_long_reduce(l, used);
    return ml_team_finish(member, r, result);
}

bool ml_apply_quotients(struct ml_member *member, ml_limb *r, struct ml_span own) {
    const struct ml_long *l = &member->l;
    if (own.from == own.to) return ml_team_finish(member, r, own);
    const int high_length = l->length - l->shift;
    ml_column *high = l->estimate + l->shift + l->block;
    ml_gather(member, ML_LOW_QUOTIENT, l->estimate, (struct ml_span){0, l->shift});
    ml_gather(member, ML_HIGH_QUOTIENT, high, (struct ml_span){-l->block, high_length});
    ml_prepare_posts(member);
    ml_long_clear(l->sum, (struct ml_span){own.to, own.to + l->block});
    l->kernels->settle(l->quotient, l->estimate, l->shift, ML_SETTLE_SIGNED);
    ml_montgomery_apply(l, 0, own);
    l->kernels->settle(l->quotient, high, high_length, ML_SETTLE_ROUNDED);
    ml_barrett_apply(l, high_length, own);
    return ml_team_finish(member, r, (struct ml_span){own.from, own.to + l->block});
}

static bool multiply_summed(struct ml_member *member, ml_limb *r, const ml_limb *a, const ml_limb *b) {
    const struct ml_long *l = &member->l;
    const struct ml_span result = ml_long_result_span(l), used = sum_products(member, a, b);
    ml_prepare_posts(member);
    ml_post(member, ML_SUM, l->sum, ml_span_overlap(used, result));
    if (used.from < l->shift) {
        ml_montgomery_quotient(l, used);
        ml_post(member, ML_LOW_QUOTIENT, l->estimate, (struct ml_span){used.from, l->shift});
    }
    if (used.to > result.to) ml_post(member, ML_HIGH_QUOTIENT, ml_barrett_quotient(l, used), ml_barrett_span(l, used));
    if (!ml_exchange(member)) return false;

    const struct ml_span own = ((const struct schedule *)member->schedule)->apply;
    ml_gather(member, ML_SUM, l->sum, own);
    return ml_apply_quotients(member, r, own);
}

const struct ml_method ml_k_ary_summed = {ML_SHIFT_HALF, sizeof(struct schedule), schedule, multiply_summed};
const struct ml_method ml_k_ary_separate = {ML_SHIFT_HALF, sizeof(struct schedule), schedule, multiply_separate};
