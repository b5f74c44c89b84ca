/* The field under 52-bit multipliers. field.h says what each call does.
 *
 * A cell is a signed limb with 11 spare bits. Sums and products leave their carries where they are, and a product
 * moves its factors' carries first. A factor's value must lie in [0, 2^(RADIX * LIMBS)), so a difference needs an
 * offset of some units. A unit is p; for 2^255 - 19 it is 2^9 p, which exceeds a product in every limb. */
#ifndef KERNELS_CPU_CURVE_FIELD_52_H
#define KERNELS_CPU_CURVE_FIELD_52_H

#include "kernels/cpu/curve/limbs.h"

ML_INLINE cell cell_add_where(ivec mask, cell a, cell b) { return (cell)lanes_add_where(mask, (ivec)a, (ivec)b); }
ML_INLINE cell cell_sub_where(ivec mask, cell a, cell b) { return (cell)lanes_sub_where(mask, (ivec)a, (ivec)b); }

ML_INLINE cell cell_offset(cell a, int at, ivec units) {
    if (FIELD_FOLDS) return a + (cell)units * (uint64_t)((LIMB_MASK - (at ? 0 : 18)) << 9);
    return a + (cell)(units * PRIME[at]);
}

ML_INLINE void field_unpack(ivec limbs[LIMBS], const element *a) {
    ML_EACH (i, LIMBS) limbs[i] = (ivec)a->cells[i];
}
ML_INLINE void field_pack(element *r, const ivec limbs[LIMBS]) {
    ML_EACH (i, LIMBS) r->cells[i] = (cell)limbs[i];
}

/* Moves the carries. The multiplier ignores what is left above bit 52. */
ML_INLINE void make_factor(uvec x[LIMBS], const element *a) {
    if (FIELD_FOLDS) {
        x[0] = lanes_add_low52(a->cells[0] & LIMB_MASK, a->cells[LIMBS - 1] >> RADIX, vec_splat(19));
        ML_EACH (i, LIMBS - 1) x[i + 1] = (a->cells[i + 1] & LIMB_MASK) + (a->cells[i] >> RADIX);
        ML_EACH (i, LIMBS) ML_CHECK(vec_fits(a->cells[i], 63));
        return;
    }
    x[0] = a->cells[0];
    ML_EACH (i, LIMBS - 1) x[i + 1] = a->cells[i + 1] + (uvec)((ivec)x[i] >> RADIX);
    ML_CHECK(vec_fits(x[LIMBS - 1], RADIX));
}

/* Column k of x * y, in which the upper halves of the products count 2^52 / 2^RADIX times. */
ML_INLINE uvec product_column(const uvec x[LIMBS], const uvec y[LIMBS], int k, bool square) {
    uvec low = {0}, high = {0};
    ML_EACH (i, LIMBS) {
        const int j = k - i;
        if (j >= 0 && j < LIMBS && (!square || i < j)) low = lanes_add_low52(low, x[i], y[j]);
        if (j >= 1 && j <= LIMBS && (!square || i < j - 1)) high = lanes_add_high52(high, x[i], y[j - 1]);
    }
    if (square) {
        low += low, high += high;
        if (k % 2 == 0) low = lanes_add_low52(low, x[k / 2], x[k / 2]);
        if (k % 2 == 1) high = lanes_add_high52(high, x[k / 2], x[k / 2]);
    }
    return low + (high << (52 - RADIX));
}

/* What the quotients so far add to column k: their products with the modulus's digits above the lowest. */
ML_INLINE uvec add_reduction(uvec sum, const uvec quotient[LIMBS], int k) {
    uvec plus = {0}, minus = {0};
    ML_EACH (i, LIMBS) {
        if (i >= k) continue;
        const int64_t below = k - i == 1 && modulus_digit(0) == -1 ? 0 : modulus_digit(k - i - 1);
        const int64_t here = modulus_digit(k - i);
        if (below > 2) plus = lanes_add_high52(plus, quotient[i], vec_splat(below));
        if (below < 0) minus = lanes_add_high52(minus, quotient[i], vec_splat(-below));
        if (here > 2) plus = lanes_add_low52(plus, quotient[i], vec_splat(here));
        if (here < 0) minus = lanes_add_low52(minus, quotient[i], vec_splat(-here));
        if (here == 2) sum += (quotient[i] & LIMB_MASK) << 1;
    }
    return sum - minus + plus;
}

ML_INLINE void montgomery_product(element *r, const uvec x[LIMBS], const uvec y[LIMBS], bool square) {
    uvec quotient[LIMBS] = {0}, carry = {0};
    ML_EACH (k, 2 * LIMBS) {
        uvec sum = product_column(x, y, k, square);
        /* Multiples of -p would leave the result above -p only. */
        if (k >= LIMBS && PRIME[0] == 1) sum += (uint64_t)PRIME[k - LIMBS];
        if (k <= LIMBS) sum += carry;
        sum = add_reduction(sum, quotient, k);
        if (k >= LIMBS) {
            r->cells[k - LIMBS] = sum;
        } else if (modulus_digit(0) == -1) {
            quotient[k] = sum;
            carry = (uvec)((ivec)sum >> RADIX);
        } else {
            /* P-384: -1 / (2^32 - 1) is 2^32 + 1, and the quotient's product rounds the column up to 2^52. */
            quotient[k] = sum + (sum << 32);
            carry = (uvec)((ivec)(sum + LIMB_MASK) >> RADIX);
        }
    }
}

ML_INLINE void folded_product(element *r, const uvec x[LIMBS], const uvec y[LIMBS], bool square) {
    ML_EACH (k, LIMBS) {
        const uvec upper = product_column(x, y, k + LIMBS, square);
        r->cells[k] = product_column(x, y, k, square) + upper * 19;
    }
}

ML_INLINE void field_product(element *r, const element *a, const element *b, bool square) {
    uvec x[LIMBS], y[LIMBS];
    make_factor(x, a);
    if (!square) make_factor(y, b);
    if (FIELD_FOLDS)
        folded_product(r, x, square ? x : y, square);
    else
        montgomery_product(r, x, square ? x : y, square);
}

#endif
