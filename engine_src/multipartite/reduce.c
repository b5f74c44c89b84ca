/* Partial Montgomery and Barrett reduction (Giorgi, Imbert and Izard, algorithms 1 and 2), on truncated products. */
#include "engine_src/multipartite/long_ring.h"

void ml_long_add_product(const struct ml_long *l, ml_column *sum, int at, const ml_limb *a, int a_length,
                         const ml_limb *b, int b_length, struct ml_span span, ml_column *scratch) {
    struct ml_long_product product = {a, b, a_length, b_length, span.from - at, span.to - at, false};
    l->kernels->product(sum + at, &product, scratch);
}

void ml_montgomery_quotient(const struct ml_long *l, struct ml_span used) {
    const int length = ML_MIN(used.to, l->shift) - used.from;
    l->kernels->settle(l->digits, l->sum + used.from, length, used.to < l->shift ? 0 : ML_SETTLE_SIGNED);
    ml_long_clear(l->estimate, (struct ml_span){used.from, l->shift + l->block});
    ml_long_add_product(l, l->estimate, used.from, l->inverse, l->shift - used.from, l->digits, length,
                        (struct ml_span){used.from, l->shift}, l->karatsuba);
}

void ml_montgomery_apply(const struct ml_long *l, int from, struct ml_span span) {
    ml_long_add_product(l, l->sum, from, l->modulus, l->length, l->quotient + from, l->shift - from, span,
                        l->karatsuba);
}

/* The columns below the shift come to a whole number of R^shift, so rounding their last block finds it. */
void ml_partial_montgomery(const struct ml_long *l, struct ml_span used) {
    ml_montgomery_quotient(l, used);
    l->kernels->settle(l->quotient + used.from, l->estimate + used.from, l->shift - used.from, ML_SETTLE_SIGNED);
    ml_montgomery_apply(l, used.from, ml_long_result_span(l));
}

/* The dividend starts a block below the result's end, and the reciprocal is cut to its length. */
ml_column *ml_barrett_quotient(const struct ml_long *l, struct ml_span used) {
    const int start = l->shift + l->length - l->block, length = used.to - start, zeros = ML_MAX(0, used.from - start);
    const struct ml_span span = {length - l->block, 2 * length};
    l->kernels->settle(l->digits, l->sum + start + zeros, length - zeros, 0);
    ml_long_clear(l->estimate, span);
    ml_long_add_product(l, l->estimate, zeros, l->reciprocal + l->reciprocal_length - length, length, l->digits,
                        length - zeros, span, ml_long_barrett_scratch(l));
    return l->estimate + length;
}

void ml_barrett_apply(const struct ml_long *l, int length, struct ml_span span) {
    ml_long_add_product(l, l->sum, l->shift, l->complement, l->length, l->quotient, length, span, l->karatsuba);
}

void ml_partial_barrett(const struct ml_long *l, struct ml_span used) {
    const int length = used.to - l->shift - l->length;
    l->kernels->settle(l->quotient, ml_barrett_quotient(l, used), length, ML_SETTLE_ROUNDED);
    ml_barrett_apply(l, length, ml_long_result_span(l));
}

/* Barrett goes first: Montgomery's product may leave negative columns where it reads. */
void ml_long_reduce(const struct ml_long *l, struct ml_span used) {
    if (used.to > l->shift + l->length) ml_partial_barrett(l, used);
    if (used.from < l->shift) ml_partial_montgomery(l, used);
}

void ml_long_finish(const struct ml_long *l, ml_limb *r) {
    l->kernels->add(l->sum + l->shift, l->offset, l->length);
    l->kernels->settle(r, l->sum + l->shift, l->length, ML_SETTLE_SIGNED | ML_SETTLE_ROUNDED);
}

void ml_long_multiply(const struct ml_long *l, ml_limb *r, const ml_limb *a, const ml_limb *b) {
    const struct ml_span whole = {0, 2 * l->length};
    ml_long_clear(l->sum, whole);
    ml_long_add_product(l, l->sum, 0, a, l->length, b, l->length, whole,
                        l->shift < l->length ? ml_long_barrett_scratch(l) : l->karatsuba);
    ml_long_reduce(l, whole);
    ml_long_finish(l, r);
}
