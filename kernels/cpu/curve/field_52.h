/* The field under 52-bit multipliers. field.h says what each call does.
 *
 * A cell is a signed limb with 11 spare bits. Sums and products leave their carries where they are, and a product
 * moves its factors' carries first. A factor's value must lie in [0, 2^(RADIX * LIMBS)), so a difference needs an
 * offset of some units. A unit is a multiple of p. */
#ifndef KERNELS_CPU_CURVE_FIELD_52_H
#define KERNELS_CPU_CURVE_FIELD_52_H

#include "kernels/cpu/curve/limbs.h"

enum {
    /* Where the prime's digits are powers of two, a column serves as its own quotient with its carry still in it.
     * That takes the carry out of the chain from one quotient to the next. */
    WHOLE_QUOTIENTS = FIELD_BITS == 192 || FIELD_BITS == 224 || FIELD_BITS == 521,
    /* Those quotients can be negative if a digit is. This many primes keep the product positive. */
    LIFT = FIELD_BITS == 192 || FIELD_BITS == 224 ? 2 : 0,
    /* The primes in a unit. For 2^255 - 19 a unit exceeds a product in every limb, as its carries are lazy. */
    UNIT = FIELD_FOLDS ? 1 << 9 : 1 << LIFT,
};

ML_INLINE cell cell_add_where(ivec mask, cell a, cell b) { return (cell)lanes_add_where(mask, (ivec)a, (ivec)b); }

ML_INLINE cell cell_offset(cell a, int at, ivec units) {
    const int64_t digit = FIELD_FOLDS ? LIMB_MASK - (at ? 0 : 18) : PRIME[at];
    return a + (cell)units * (uint64_t)(UNIT * digit);
}

ML_INLINE void field_unpack(ivec limbs[LIMBS], const element *a) {
    ML_EACH (i, LIMBS) limbs[i] = (ivec)a->cells[i];
}
ML_INLINE void field_pack(element *r, const ivec limbs[LIMBS]) {
    ML_EACH (i, LIMBS) r->cells[i] = (cell)limbs[i];
}

ML_INLINE uvec shift_down(uvec a, int bits) { return (uvec)((ivec)a >> bits); }
ML_INLINE uvec neighbour(uvec a) { return (uvec)lanes_swap_neighbours((ivec)a); }

/* Moves the carries. The multiplier ignores what is left above bit 52. */
ML_INLINE void make_factor(uvec x[LIMBS], const element *a) {
    if (FIELD_FOLDS) {
        x[0] = lanes_add_low52(a->cells[0] & LIMB_MASK, a->cells[LIMBS - 1] >> RADIX, vec_splat(19));
        ML_EACH (i, LIMBS - 1) x[i + 1] = (a->cells[i + 1] & LIMB_MASK) + (a->cells[i] >> RADIX);
        ML_EACH (i, LIMBS) ML_CHECK(vec_fits(a->cells[i], 63));
    } else {
        x[0] = a->cells[0];
        ML_EACH (i, LIMBS - 1) x[i + 1] = a->cells[i + 1] + shift_down(x[i], RADIX);
        ML_CHECK(vec_fits(x[LIMBS - 1], RADIX));
    }
}

/* A sum that costs nothing while it is empty. Its steps are pinned: a ladder's speed is set by the longest chain of
 * them, which compilers lengthen when they regroup a sum. */
typedef struct {
    uvec value;
    bool used;
} tally;

ML_INLINE tally tally_of(uvec value) {
    LANES_PIN(value);
    return (tally){value, true};
}

ML_INLINE void join(tally *sum, tally term) {
    if (term.used && sum->used)
        *sum = tally_of(sum->value + term.value);
    else if (term.used)
        *sum = term;
}

ML_INLINE void join_value(tally *sum, uvec a) { join(sum, (tally){a, true}); }
ML_INLINE void join_low(tally *sum, uvec a, uvec b) { *sum = tally_of(lanes_add_low52(sum->value, a, b)); }
ML_INLINE void join_high(tally *sum, uvec a, uvec b) { *sum = tally_of(lanes_add_high52(sum->value, a, b)); }

/* The halves of x[i] y[j] that fall in column k, for i != j. Squares and neighbours take only i > j, as they have the
 * others already. The carries reach the higher limbs last, so their products come last. */
ML_INLINE void join_cross_terms(tally *low, tally *high, const uvec x[LIMBS], const uvec y[LIMBS], int k,
                                enum product_kind kind) {
    ML_EACH (i, LIMBS) {
        const int j = k - i;
        if (j >= 1 && j - 1 < i) join_high(high, x[i], y[j - 1]);
        if (j >= 0 && j < i) join_low(low, x[i], y[j]);
        if (kind == PRODUCT && j >= 1 && j - 1 < i) join_high(high, x[j - 1], y[i]);
        if (kind == PRODUCT && j >= 0 && j < i) join_low(low, x[j], y[i]);
    }
}

/* The half of x[i] y[i] that falls in column k. */
ML_INLINE void join_diagonal(tally *low, tally *high, const uvec x[LIMBS], const uvec y[LIMBS], int k) {
    if (k % 2 == 0) join_low(low, x[k / 2], y[k / 2]);
    if (k % 2 == 1) join_high(high, x[k / 2], y[k / 2]);
}

/* What the quotients so far add to column k, but for the lower half of a whole quotient just below it. */
ML_INLINE void join_quotients(tally *plus, tally *minus, const uvec quotient[LIMBS], int k) {
    ML_EACH (i, LIMBS) {
        if (i >= k) continue;
        const int64_t below = k - i == 1 && modulus_digit(0) == -1 ? 0 : modulus_digit(k - i - 1);
        const int64_t here = modulus_digit(k - i);
        if (WHOLE_QUOTIENTS) {
            /* The last quotient is cut to a limb, since it bounds the product. */
            const uvec q = quotient[i] & (i < LIMBS - 1 ? UINT64_MAX : (uint64_t)LIMB_MASK);
            if (below > 2) join_value(plus, shift_down(q, RADIX - __builtin_ctzll(below)));
            if (below < 0) join_value(plus, shift_down(-q, RADIX - __builtin_ctzll(below)));
            if (here == 2) join_value(plus, q + q);
            if (here && here != 2 && (k - i > 1 || k == LIMBS))
                join_low(plus, quotient[i], vec_splat(here & LIMB_MASK));
        } else {
            if (below > 0) join_high(plus, quotient[i], vec_splat(below));
            if (below < 0) join_high(minus, quotient[i], vec_splat(-below));
            if (here > 0) join_low(plus, quotient[i], vec_splat(here));
            if (here < 0) join_low(minus, quotient[i], vec_splat(-here));
        }
    }
}

/* Column k of x * y and of the multiple of p so far. Three sums run side by side. */
ML_INLINE tally montgomery_column(const uvec x[LIMBS], const uvec y[LIMBS], const uvec quotient[LIMBS], tally carry,
                                  int k, enum product_kind kind) {
    tally sum = {0}, high = {0}, side = {0}, minus = {0};
    if (kind == PRODUCT || LIMBS > 5)
        join_cross_terms(&sum, &high, x, y, k, kind);
    else
        join_cross_terms(&sum, &sum, x, y, k, kind);
    if (kind == PRODUCT) join_diagonal(&high, &sum, x, y, k);
    join(&sum, high);
    if (kind == SQUARE) join(&sum, sum);
    if (kind == NEIGHBOURS) join(&sum, (tally){neighbour(sum.value), sum.used});

    if (k >= LIMBS && LIFT * PRIME[k - LIMBS] != 0) join_value(&side, vec_splat(LIFT * PRIME[k - LIMBS]));
    if (kind != PRODUCT) join_diagonal(&side, &side, x, y, k);
    join_quotients(&side, &minus, quotient, k);
    join(&sum, carry);
    join(&sum, side);
    if (minus.used) sum = tally_of(sum.value - minus.value);
    if (WHOLE_QUOTIENTS && modulus_digit(1) && k > 0 && k < LIMBS)
        join_low(&sum, quotient[k - 1], vec_splat(modulus_digit(1) & LIMB_MASK));
    ML_CHECK(vec_fits(sum.value + ((uint64_t)1 << 59), 60));
    return sum;
}

ML_INLINE void montgomery_product(element *r, const uvec x[LIMBS], const uvec y[LIMBS], enum product_kind kind) {
    uvec quotient[LIMBS] = {0};
    tally carry = {0};
    ML_EACH (k, LIMBS) {
        const uvec sum = montgomery_column(x, y, quotient, carry, k, kind).value;
        if (modulus_digit(0) == -1) {
            quotient[k] = sum;
            carry = (tally){shift_down(sum, RADIX), !WHOLE_QUOTIENTS || k == LIMBS - 1};
        } else {
            /* P-384: -1 / (2^32 - 1) is 2^32 + 1, and the quotient's product rounds the column up to 2^52. */
            quotient[k] = sum + (sum << 32);
            carry = (tally){shift_down(sum + LIMB_MASK, RADIX), true};
        }
    }
    ML_EACH (k, LIMBS) {
        r->cells[k] = montgomery_column(x, y, quotient, carry, LIMBS + k, kind).value;
        carry.used = false;
    }
}

/* Column k in radix 2^51, where a product's upper half counts twice. `diagonal` stands for y in x[i] y[i]. */
ML_INLINE uvec folded_column(const uvec x[LIMBS], const uvec y[LIMBS], const uvec diagonal[LIMBS], int k,
                             enum product_kind kind) {
    tally low = {0}, high = {0};
    join_cross_terms(&low, &high, x, y, k, kind);
    if (kind == SQUARE) join(&low, low), join(&high, high);
    join_diagonal(&low, &high, x, diagonal, k);
    join(&high, high);
    join(&low, high);
    return low.value;
}

/* Neighbours each fold their own half, and add the halves at the end. Only one of them takes the diagonal. */
ML_INLINE void folded_product(element *r, const uvec x[LIMBS], const uvec y[LIMBS], enum product_kind kind) {
    uvec diagonal[LIMBS], upper[LIMBS], nineteen = vec_splat(19);
    if (kind != NEIGHBOURS) LANES_PIN(nineteen);
    ML_EACH (i, LIMBS) diagonal[i] = y[i] & -(uvec)((lanes_index() & 1) | (kind != NEIGHBOURS));
    ML_EACH (k, LIMBS) upper[k] = folded_column(x, y, diagonal, LIMBS + k, kind);
    ML_EACH (k, LIMBS) {
        const uvec lower = folded_column(x, y, diagonal, k, kind);
        if (kind == NEIGHBOURS) {
            /* Shifts take more instructions than a 64-bit multiplication, but on Intel much less time. */
            const uvec half = tally_of(lower + upper[k]).value + tally_of((upper[k] << 4) + (upper[k] << 1)).value;
            r->cells[k] = half + neighbour(half);
        } else {
            r->cells[k] = lower + upper[k] * nineteen;
        }
    }
}

ML_INLINE void folded_short_product(element *r, const uvec x[LIMBS], uvec y) {
    ML_EACH (k, LIMBS) {
        const uvec high = lanes_add_high52((uvec){0}, x[(k + LIMBS - 1) % LIMBS], y);
        r->cells[k] = lanes_add_low52(high * (k ? 2 : 2 * 19), x[k], y);
    }
}

ML_INLINE void field_product(element *r, const element *a, const element *b, enum product_kind kind) {
    uvec x[LIMBS], y[LIMBS];
    make_factor(x, a);
    if (kind == PRODUCT) make_factor(y, b);
    if (kind == SQUARE)
        ML_EACH (i, LIMBS) y[i] = x[i];
    if (kind == NEIGHBOURS)
        ML_EACH (i, LIMBS) y[i] = neighbour(x[i]);
    if (FIELD_FOLDS && kind == BY_ONE_LIMB)
        folded_short_product(r, x, b->cells[0]);
    else if (FIELD_FOLDS)
        folded_product(r, x, y, kind);
    else
        montgomery_product(r, x, y, kind);
}

#endif
