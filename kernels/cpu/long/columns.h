/* The linear passes: carries, sums and table look-ups. Lengths here count vectors. */
#ifndef KERNELS_CPU_LONG_COLUMNS_H
#define KERNELS_CPU_LONG_COLUMNS_H

#include "kernels/cpu/long/sizes.h"

static const uint64_t BASE = (uint64_t)1 << RADIX;
/* Adding SIGN makes a column unsigned, so that a logical shift finds its carry, SIGN_CARRY too high. */
static const uint64_t SIGN = (uint64_t)1 << 63, SIGN_CARRY = (uint64_t)1 << (63 - RADIX);

ML_INLINE uvec up_one(uvec below, uvec here) { return (uvec)lanes_shift((ivec)below, (ivec)here, 1); }

ML_INLINE ivec lane_numbers(void) {
    ivec numbers = {0};
    ML_EACH (i, LANES) numbers[i] = i;
    return numbers;
}

ML_INLINE uvec top_lane(void) { return (uvec)(lane_numbers() == LANES - 1); }

ML_INLINE bool can_add(uvec a, uvec b) {
    for (int i = 0; i < LANES; i++)
        if (((a[i] + b[i]) ^ a[i]) & ((a[i] + b[i]) ^ b[i]) & SIGN) return false;
    return true;
}

/* One vector of a signed carry pass. `carries` holds those of the vector below, and starts at zero. */
ML_INLINE uvec relax_step(uvec *carries, uvec x) {
    uvec below = *carries;
    *carries = ((x + SIGN) >> RADIX) - SIGN_CARRY;
    return (x & (BASE - 1)) + up_one(below, *carries);
}

/* What the last vector must get back, for its top column to keep its carry. */
ML_INLINE uvec relax_end(uvec carries) { return carries << RADIX & top_lane(); }

static void relax(ml_column *r, const ml_column *columns, int length) {
    uvec carries = {0};
    const int count = length / LANES;
    for (int i = 0; i < count; i++) ((uvec *)r)[i] = relax_step(&carries, ((const uvec *)columns)[i]);
    if (count) ((uvec *)r)[count - 1] += relax_end(carries);
}

/* The integer nearest to the fraction in the four columns before `columns`. */
ML_INLINE int64_t round_fraction(const ml_column *columns) {
    int64_t carry = 0;
    for (int i = -4; i < -1; i++) carry = (columns[i] + carry) >> RADIX;
    return (columns[-1] + carry + (int64_t)BASE / 2) >> RADIX;
}

/* Signed limbs are unsigned ones of the number with BASE / 2 added to each column. Unsigned limbs of signed columns
 * stay positive because each column lends SIGN_CARRY to its limb, and gets it back in the carry from below. */
static void settle(ml_limb *r, const ml_column *columns, int length, unsigned how) {
    const uint64_t centre = FORM_SIGNED ? BASE / 2 : 0;
    const bool lends = FORM_SIGNED || how & ML_SETTLE_SIGNED;
    const uint64_t bias = FORM_SIGNED ? SIGN : lends ? SIGN - SIGN_CARRY : 0;
    const uint64_t excess = FORM_SIGNED ? SIGN_CARRY : 0;
    const int count = length / LANES;

    uvec rounded = {how & ML_SETTLE_ROUNDED ? (uint64_t)round_fraction(columns) : 0};
    uvec first_carries = {0}, carries = (uvec){0} + (lends ? SIGN_CARRY : 0), limbs = {0};
    for (int i = 0; i < count; i++) {
        uvec x = ((const uvec *)columns)[i] + centre + rounded, below = carries;
        rounded = (uvec){0};
        if (CARRIES == 2) x = relax_step(&first_carries, x);
        x += bias;
        carries = x >> RADIX;
        limbs = (x & (BASE - 1)) + up_one(below, carries) - excess;
        ((vec *)r)[i] = vec_from_integers((ivec)(limbs - centre));
    }
    limbs &= ~top_lane() | (BASE - 1);
    ((vec *)r)[count - 1] = vec_from_integers((ivec)(limbs - centre));
}

static void add(ml_column *sum, const ml_column *columns, int length) {
    for (int i = 0; i < length / LANES; i++) ((uvec *)sum)[i] += ((const uvec *)columns)[i];
}

static void add_limbs(ml_column *sum, const ml_limb *limbs, int length) {
    for (int i = 0; i < length / LANES; i++) ((uvec *)sum)[i] += (uvec)vec_to_integers(((const vec *)limbs)[i]);
}

ML_INLINE void pick_vectors(vec *r, const vec *table, int count, int stride, unsigned entries, unsigned index) {
    vec found[8] = {0};
    const ivec wanted = (ivec){0} + (int64_t)index;
    ivec entry = {0};
    for (unsigned e = 0; e < entries; e++, entry += 1, table += stride) {
        lane_mask match = lanes_equal(entry, wanted);
        ML_EACH (i, 8)
            if (i < count) found[i] = (vec)lanes_or_where((ivec)found[i], match, (ivec)table[i]);
    }
    ML_EACH (i, 8)
        if (i < count) r[i] = found[i];
}

static void pick(ml_limb *r, const ml_limb *table, int length, int stride, unsigned entries, unsigned index) {
    int at = 0;
    for (; at + 8 * LANES <= length; at += 8 * LANES)
        pick_vectors((vec *)(r + at), (const vec *)(table + at), 8, stride / LANES, entries, index);
    for (; at < length; at += LANES)
        pick_vectors((vec *)(r + at), (const vec *)(table + at), 1, stride / LANES, entries, index);
}

#endif
