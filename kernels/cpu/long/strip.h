/* What a strip of a product is made of: ROWS vectors of one operand, and the sums that they add to.
 *
 * The FMA form is short of instruction slots. So its rows are broadcast ahead of time, and read straight from memory by
 * both halves of a product; and both parts of a sum are biased so that their bits are integers already. */
#ifndef KERNELS_CPU_LONG_STRIP_H
#define KERNELS_CPU_LONG_STRIP_H

#include "kernels/cpu/long/columns.h"

/* Left to itself, a compiler starts every product of a step at once, and spills them. */
ML_INLINE void pin(column *sum) {
    LANES_PIN(sum->low);
#ifndef FORM_MUL32
    LANES_PIN(sum->high);
#endif
}

#if FORM_FMA

struct rows {
    vec limbs[ROWS * LANES];
};

ML_INLINE void set_row(struct rows *rows, int row, vec x) {
    ML_EACH (s, LANES) rows->limbs[row * LANES + s] = vec_splat(x[s]);
}

ML_INLINE column open_column(void) { return column_start(vec_splat(ROUNDER), RADIX); }

ML_INLINE uvec low_bits(column sum) {
    ML_CHECK(same_exponents(sum.low, open_column().low));
    return (uvec)sum.low;
}

ML_INLINE uvec high_bits(column sum) { return (uvec)sum.high; }

/* `again` is `rows`, unknown to the compiler, which would otherwise load once and copy. */
ML_INLINE void add_row_limb(column *sum, vec a, const struct rows *rows, const struct rows *again, int i) {
    const vec rounded = lanes_fma(a, rows->limbs[i], sum->high);
    ML_CHECK(same_exponents(sum->high, rounded));
    sum->low += lanes_fma(a, again->limbs[i], sum->high - rounded);
    sum->high = rounded;
    pin(sum);
}

#else

struct rows {
    vec limbs[ROWS];
};

ML_INLINE void set_row(struct rows *rows, int row, vec x) { rows->limbs[row] = x; }
ML_INLINE column open_column(void) { return column_start((vec){0}, RADIX); }
ML_INLINE uvec low_bits(column sum) { return (uvec)column_low(sum); }
ML_INLINE uvec high_bits(column sum) { return (uvec)column_high(sum, RADIX); }

ML_INLINE void add_row_limb(column *sum, vec a, const struct rows *rows, const struct rows *again, int i) {
    (void)again;
    column_add(sum, a, vec_broadcast((const limb *)rows->limbs + i, 1));
    pin(sum);
}

#endif

/* Adds a finished column to the sum. `high` holds the high bits of the one before, whose top lane belongs here. */
ML_INLINE void close_column(uvec *sum, uvec *high, column closing) {
    const uvec below = *high, bias = low_bits(open_column()) + high_bits(open_column());
    *high = high_bits(closing);
    const uvec addend = low_bits(closing) - bias + up_one(below, *high);
    ML_CHECK(can_add(*sum, addend));
    *sum += addend;
}

#endif
