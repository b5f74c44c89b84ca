/* The bipartite and tripartite multiplications. On more threads than they have parts, each of their products is
 * shared out too, which takes three exchanges. They need two and three members. */
#include "bench/papers/multipartite/variants.h"

/* Members take the parts in turn. */
static unsigned sharing(const struct ml_member *member, unsigned parts) {
    return (member->team->members + parts - 1 - member->index % parts) / parts;
}

struct shares {
    struct ml_span karatsuba, quotient, apply;
};

static void schedule(struct ml_member *member) {
    const struct ml_long *l = &member->l;
    struct shares *own = member->schedule;
    const int low = l->shift, high = l->reciprocal_length, lengths[] = {low, l->length - low, low + l->block};
    const int half = lengths[member->index % 3];
    own->karatsuba =
        ml_schedule_columns(l, half, half, (struct ml_span){0, 2 * half}, sharing(member, 3), member->index / 3);
    own->quotient = member->index % 2 ? ml_schedule_columns(l, high, high, (struct ml_span){high - l->block, 2 * high},
                                                            sharing(member, 2), member->index / 2)
                                      : ml_schedule_columns(l, low, low, (struct ml_span){0, low}, sharing(member, 2),
                                                            member->index / 2);
    own->apply = ml_schedule_apply(l, member->team->members, member->index);
}

/* Even members find Montgomery's quotient of the posted product, and odd ones Barrett's. A product of two residues is
 * large enough to be settled from negative columns. */
static bool reduce_together(struct ml_member *member, ml_limb *r) {
    const struct ml_long *l = &member->l;
    const struct shares *own = member->schedule;
    const bool barrett = member->index % 2;
    const int length = barrett ? l->reciprocal_length : l->shift, start = barrett ? 2 * l->length - length : 0;
    if (!ml_exchange(member)) return false;
    ml_gather(member, ML_SUM, l->sum, (struct ml_span){start, start + length});
    l->kernels->settle(l->digits, l->sum + start, length, ML_SETTLE_SIGNED);
    ml_gather(member, ML_SUM, l->sum, own->apply);
    ml_prepare_posts(member);
    const struct ml_span used =
        multiply_slice(l, l->estimate, barrett ? l->reciprocal : l->inverse, length, l->digits,
                       (struct ml_span){0, length}, own->quotient, barrett ? ml_long_barrett_scratch(l) : l->karatsuba);
    if (barrett)
        ml_post(member, ML_HIGH_QUOTIENT, l->estimate + length, (struct ml_span){used.from - length, used.to - length});
    else
        ml_post(member, ML_LOW_QUOTIENT, l->estimate, used);
    return ml_exchange(member) && ml_apply_quotients(member, r, own->apply);
}

static bool multiply_bipartite(struct ml_member *member, ml_limb *r, const ml_limb *a, const ml_limb *b) {
    const struct ml_long *l = &member->l;
    const struct ml_span whole = {0, 2 * l->length}, halves[] = {{0, l->shift}, {l->shift, l->length}};
    const struct ml_span rows = even_slice(l, halves[member->index % 2], sharing(member, 2), member->index / 2);
    const bool apart = member->team->members == 2;
    if (apart) ml_long_clear(l->sum, whole);
    ml_prepare_posts(member);
    const struct ml_span used = multiply_slice(l, l->sum, a, l->length, b ? b : a, rows, whole,
                                               apart ? ml_long_barrett_scratch(l) : l->karatsuba);
    if (apart) {
        ml_long_reduce(l, used);
        return ml_team_finish(member, r, whole);
    }
    ml_post(member, ML_SUM, l->sum, used);
    return reduce_together(member, r);
}

static void add_halves(const struct ml_long *l, ml_limb *r, const ml_limb *a) {
    ml_long_clear(l->sum, (struct ml_span){0, l->shift + l->block});
    l->kernels->add_limbs(l->sum, a, l->shift);
    l->kernels->add_limbs(l->sum, a + l->shift, l->length - l->shift);
    l->kernels->settle(r, l->sum, l->shift + l->block, 0);
}

/* With H = R^shift, the product is low * (1 - H) + high * (H^2 - H) + middle * H. */
static bool multiply_tripartite(struct ml_member *member, ml_limb *r, const ml_limb *a, const ml_limb *b) {
    enum { LOW, HIGH, MIDDLE };
    const struct ml_long *l = &member->l;
    const unsigned part = member->index % 3;
    const int length = part == LOW ? l->shift : part == HIGH ? l->length - l->shift : l->shift + l->block;
    if (!b) b = a;
    if (part == HIGH) a += l->shift, b += l->shift;
    if (part == MIDDLE) {
        add_halves(l, l->digits, a), add_halves(l, l->quotient, b);
        a = l->digits, b = l->quotient;
    }
    ml_prepare_posts(member);
    const struct ml_span x = multiply_slice(l, l->estimate, a, length, b, (struct ml_span){0, length},
                                            ((const struct shares *)member->schedule)->karatsuba, l->karatsuba);
    const int added = part == LOW ? 0 : part == HIGH ? 2 * l->shift : l->shift, end = 2 * l->length;
    const struct ml_span used = {x.from + ML_MIN(added, l->shift), ML_MIN(x.to + ML_MAX(added, l->shift), end)};
    ml_long_clear(l->sum, used);
    l->kernels->add(l->sum + added + x.from, l->estimate + x.from, ML_MIN(x.to, end - added) - x.from);
    if (part != MIDDLE) {
        /* A block of 4 at a time, which the compiler makes vectors of. */
        for (ml_column *column = l->estimate + x.from; column < l->estimate + x.to; column += 4)
            ML_EACH (i, 4) column[i] = -column[i];
        l->kernels->add(l->sum + l->shift + x.from, l->estimate + x.from, ML_MIN(x.to, end - l->shift) - x.from);
    }
    if (x.from < x.to) ml_post(member, ML_SUM, l->sum, used);
    return reduce_together(member, r);
}

const struct ml_method bipartite = {ML_SHIFT_HALF, sizeof(struct shares), schedule, multiply_bipartite};
const struct ml_method tripartite = {ML_SHIFT_HALF, sizeof(struct shares), schedule, multiply_tripartite};
