/* Partial Montgomery and Barrett reduction (Giorgi, Imbert and Izard, algorithms 1 and 2), on truncated products. */
#include "engine_src/multipartite/long_ring.h"

/* Adds the columns `span` of a * b * R^at. */
static void add_product(const struct ml_long *l, ml_column *sum, int at, const ml_limb *a, int a_length,
                        const ml_limb *b, int b_length, struct ml_span span, ml_column *scratch) {
    struct ml_long_product product = {a, b, a_length, b_length, span.from - at, span.to - at, false};
    l->kernels->product(sum + at, &product, scratch);
}

void ml_montgomery_quotient(const struct ml_long *l, int from) {
    const int length = l->shift - from;
    l->kernels->settle(l->digits, l->sum + from, length, ML_SETTLE_SIGNED);
    ml_long_clear(l->estimate, (struct ml_span){from, l->shift + l->block});
    add_product(l, l->estimate, from, l->digits, length, l->inverse, length, (struct ml_span){from, l->shift},
                l->karatsuba);
}

void ml_montgomery_apply(const struct ml_long *l, int from, struct ml_span span) {
    add_product(l, l->sum, from, l->modulus, l->length, l->quotient + from, l->shift - from, span, l->karatsuba);
}

/* The columns below the shift come to a whole number of R^shift, so rounding their last block finds it. */
void ml_partial_montgomery(const struct ml_long *l, int from) {
    ml_montgomery_quotient(l, from);
    l->kernels->settle(l->quotient + from, l->estimate + from, l->shift - from, ML_SETTLE_SIGNED);
    ml_montgomery_apply(l, from, ml_long_result_span(l));
}

/* The dividend keeps one block more than the quotient, and as much of the reciprocal takes part. */
ml_column *ml_barrett_quotient(const struct ml_long *l, int to) {
    const int from = l->shift + l->length - l->block, length = to - from;
    const struct ml_span span = {length - l->block, 2 * length};
    l->kernels->settle(l->digits, l->sum + from, length, 0);
    ml_long_clear(l->estimate, span);
    add_product(l, l->estimate, 0, l->reciprocal + l->reciprocal_length - length, length, l->digits, length, span,
                ml_long_barrett_scratch(l));
    return l->estimate + length;
}

void ml_barrett_apply(const struct ml_long *l, int length, struct ml_span span) {
    add_product(l, l->sum, l->shift, l->complement, l->length, l->quotient, length, span, l->karatsuba);
}

void ml_partial_barrett(const struct ml_long *l, int to) {
    const int length = to - l->shift - l->length;
    l->kernels->settle(l->quotient, ml_barrett_quotient(l, to), length, ML_SETTLE_ROUNDED);
    ml_barrett_apply(l, length, ml_long_result_span(l));
}

void ml_long_finish(const struct ml_long *l, ml_limb *r) {
    l->kernels->add(l->sum + l->shift, l->offset, l->length);
    l->kernels->settle(r, l->sum + l->shift, l->length, ML_SETTLE_SIGNED | ML_SETTLE_ROUNDED);
}

/* Barrett goes first: Montgomery's product may leave negative columns where it reads. */
void ml_long_multiply(const struct ml_long *l, ml_limb *r, const ml_limb *a, const ml_limb *b) {
    const struct ml_span whole = {0, 2 * l->length};
    const bool barrett = l->shift < l->length;
    ml_long_clear(l->sum, whole);
    add_product(l, l->sum, 0, a, l->length, b, l->length, whole, barrett ? ml_long_barrett_scratch(l) : l->karatsuba);
    if (barrett) ml_partial_barrett(l, whole.to);
    ml_partial_montgomery(l, 0);
    ml_long_finish(l, r);
}
