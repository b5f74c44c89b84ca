/* The field under 32-bit multipliers. field.h says what each call does.
 *
 * A lane of a cell holds two signed limbs, which halves the cost of sums and shuffles. A product's limbs lie within
 * 2^(RADIX - 1) of zero, and a factor may be a sum of a few products as it stands. Values may be negative. */
#ifndef KERNELS_CPU_CURVE_FIELD_32_H
#define KERNELS_CPU_CURVE_FIELD_32_H

#include "kernels/cpu/curve/limbs.h"

static const int64_t HALF_LIMB = (int64_t)1 << (RADIX - 1);

/* Every column is raised by this, so that an unsigned shift finds its carry: x86 has no signed one before AVX-512. */
static const uint64_t RAISE = (uint64_t)1 << 63;

/* How many columns take their products in turn: enough to hide an addition's latency, few enough for the registers. */
enum { COLUMNS_IN_FLIGHT = LIMBS <= 14 ? 3 : 2 };

ML_INLINE cell cell_add_where(ivec mask, cell a, cell b) { return a + (b & (cell)mask); }

/* Limb i, in the low 32 bits of each lane. */
ML_INLINE ivec limb_of(const element *a, int i) { return (ivec)((uvec)a->cells[i / 2] >> (i % 2 * 32)); }

/* The cell of two limbs that are given in the low 32 bits of each lane. */
ML_INLINE cell cell_of(uvec even, uvec odd) {
#ifdef __clang__
    return (cell)((even & UINT32_MAX) | odd << 32);
#else
    const uvec lane = (uvec)lanes_index() * 2;
    return __builtin_shuffle((cell)even, (cell)(odd << 32), (cell)(lane | (lane + 1 + 2 * LANES) << 32));
#endif
}

ML_INLINE void field_unpack(ivec limbs[LIMBS], const element *a) {
    ML_EACH (i, LIMBS) limbs[i] = lanes_mul32(limb_of(a, i), vec_splat(1));
}

ML_INLINE void field_pack(element *r, const ivec limbs[LIMBS]) {
    uvec centred[2 * CELLS] = {0};
    ivec carry = {0};
    ML_EACH (i, LIMBS) {
        const ivec sum = limbs[i] + carry;
        carry = i < LIMBS - 1 ? vec_carry(sum, RADIX) : (ivec){0};
        centred[i] = (uvec)vec_rest(sum, carry, RADIX);
    }
    ML_EACH (i, CELLS) r->cells[i] = cell_of(centred[2 * i], centred[2 * i + 1]);
}

/* sum += term, for a raised sum. */
ML_INLINE void accumulate(uvec *sum, ivec term) {
    ML_CHECK(sum_fits((ivec)(*sum - RAISE), term));
    *sum += (uvec)term;
    LANES_PIN(*sum);
}

struct factors {
    ivec x[LIMBS], y[LIMBS], twice_x[LIMBS];
    bool square;
};

/* Adds their limb products to the columns in [first, first + COLUMNS_IN_FLIGHT) that lie below `end`.
 * Loops whose lengths depend on `first` keep clang from unrolling them before it knows it, which takes minutes. */
ML_INLINE void add_products(uvec sums[], const struct factors *f, int first, int end) {
    const int lowest = ML_MAX(first - LIMBS + 1, 0), past = ML_MIN(first + COLUMNS_IN_FLIGHT, LIMBS);
    ML_EACH (row, past - lowest) {
        ML_EACH (c, ML_MIN(COLUMNS_IN_FLIGHT, end - first)) {
            const int i = lowest + row, k = first + c, j = k - i;
            if (j < 0 || j >= LIMBS || (f->square && j < i)) continue;
            accumulate(&sums[k], lanes_mul32(f->square && i < j ? f->twice_x[i] : f->x[i], f->y[j]));
        }
    }
}

/* Where a column starts: raised, less the raise that the carry into it will bring, and rounding if it makes a limb. */
ML_INLINE uvec column_origin(bool carried_into, bool rounded) {
    return (uvec){0} + (RAISE - (carried_into ? RAISE >> RADIX : 0) + (rounded ? HALF_LIMB : 0));
}

/* Packs rounded columns, of which the last is a limb already. */
ML_INLINE void pack_columns(element *r, const uvec sums[LIMBS]) {
    ML_EACH (i, CELLS) {
        const uint64_t cut = (uint64_t)(2 * i < LIMBS - 1) | (uint64_t)(2 * i + 1 < LIMBS - 1) << 32;
        const cell pair = cell_of(sums[2 * i], 2 * i + 1 < LIMBS ? sums[2 * i + 1] : (uvec){0});
        r->cells[i] = (cell)((uvec)pair & ~(cut * (uint32_t)~LIMB_MASK)) - (cell)((uvec){0} + cut * HALF_LIMB);
    }
}

/* Completes column k with the multiples of p so far and the carry, which comes last so that nothing waits for it. */
ML_INLINE void reduce_column(uvec sums[], uvec quotient[LIMBS], int k) {
    ML_EACH (i, ML_MIN(k, LIMBS)) {
        const int64_t digit = modulus_digit(k - i); /* plus or minus a power of two */
        if (digit > 0) accumulate(&sums[k], (ivec)(quotient[i] << __builtin_ctzll(digit)));
        if (digit < 0) accumulate(&sums[k], -(ivec)(quotient[i] << __builtin_ctzll(digit)));
    }
    if (k > 0) sums[k] += sums[k - 1] >> RADIX;
    if (k < LIMBS) quotient[k] = sums[k] & LIMB_MASK;
}

ML_INLINE void complete_columns(uvec sums[], uvec quotient[LIMBS], const struct factors *f, int from, int end) {
    ML_EACH (group, ML_CEIL_DIV(end - from, COLUMNS_IN_FLIGHT)) {
        const int first = from + group * COLUMNS_IN_FLIGHT;
        add_products(sums, f, first, end);
        ML_EACH (c, COLUMNS_IN_FLIGHT)
            if (first + c < end) reduce_column(sums, quotient, first + c);
    }
}

ML_INLINE void montgomery_product(element *r, const struct factors *f) {
    /* Two loops, since one would be past the size that clang unrolls. */
    enum { MIDDLE = LIMBS / COLUMNS_IN_FLIGHT * COLUMNS_IN_FLIGHT };
    uvec sums[2 * LIMBS], quotient[LIMBS] = {0};
    ML_EACH (k, 2 * LIMBS - 1) sums[k] = column_origin(k > 0, k >= LIMBS);
    complete_columns(sums, quotient, f, 0, MIDDLE);
    complete_columns(sums, quotient, f, MIDDLE, 2 * LIMBS - 1);
    sums[2 * LIMBS - 1] = sums[2 * LIMBS - 2] >> RADIX;
    pack_columns(r, sums + LIMBS);
}

/* The columns from the top limb's upward come first. Each is cut into two signed 32-bit halves, which fold into two of
 * the lower columns, so only those have a chain of carries. */
ML_INLINE void folded_product(element *r, const struct factors *f) {
    enum { TOP = LIMBS - 1, FOLD = 19 << (RADIX - TOP_BITS) };
    uvec sums[2 * LIMBS];
    ML_EACH (k, 2 * LIMBS - 1) sums[k] = column_origin(k > 0 && k < TOP, k < TOP);
    ML_EACH (c, LIMBS)
        if (c % COLUMNS_IN_FLIGHT == 0) add_products(sums, f, TOP + c, 2 * LIMBS - 1);
    ML_EACH (k, LIMBS) {
        if (k % COLUMNS_IN_FLIGHT == 0) add_products(sums, f, k, TOP);
        const ivec upper_half = (ivec)((sums[TOP + k] + ((uint64_t)1 << 31) - RAISE) >> 32);
        if (k == TOP) sums[TOP] = (uvec)lanes_mul32((ivec)sums[TOP], vec_splat(1)) + column_origin(true, false);
        accumulate(&sums[k], lanes_mul32(upper_half, vec_splat(FOLD << (32 - RADIX))));
        if (k < TOP) accumulate(&sums[k], lanes_mul32((ivec)sums[LIMBS + k], vec_splat(FOLD)));
        if (k > 0) sums[k] += sums[k - 1] >> RADIX;
    }
    const ivec wrapped = lanes_mul32((ivec)(sums[TOP] >> TOP_BITS), vec_splat(19));
    sums[TOP] &= ((uint64_t)1 << TOP_BITS) - 1;
    pack_columns(r, sums);
    r->cells[0] += (cell)(wrapped & UINT32_MAX);
}

ML_INLINE void field_product(element *r, const element *a, const element *b, enum product_kind kind) {
    const bool square = kind == SQUARE;
    struct factors f;
    f.square = square;
    ML_EACH (i, LIMBS) {
        f.x[i] = limb_of(a, i);
        f.y[i] = square ? f.x[i] : limb_of(b, i);
        f.twice_x[i] = (ivec)((uvec)f.x[i] << 1);
        if (square) ML_CHECK(vec_fits(lanes_mul32(f.x[i], vec_splat(1)), 30));
    }
    if (FIELD_FOLDS)
        folded_product(r, &f);
    else
        montgomery_product(r, &f);
}

#endif
