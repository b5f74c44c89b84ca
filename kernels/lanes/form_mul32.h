/* The 32-bit multiplier form: signed limbs, and the whole product in a column's low part. lanes.h says what each
 * call does.
 *
 * Factors must fit 32 signed bits, and sums must stay below 2^63 - 2^radix in magnitude. */
#ifndef KERNELS_LANES_FORM_MUL32_H
#define KERNELS_LANES_FORM_MUL32_H

#define FORM_MUL32 1
#define FORM_SIGNED 1

typedef int64_t limb;
typedef ivec vec;
typedef struct {
    vec low;
} column;

ML_INLINE bool vec_fits(vec x, int bits) {
    for (int i = 0; i < LANES; i++)
        if (x[i] >> bits != x[i] >> 63) return false;
    return true;
}

ML_INLINE bool sum_fits(vec a, vec b) {
    for (int i = 0; i < LANES; i++)
        if (__builtin_add_overflow(a[i], b[i], &(int64_t){0})) return false;
    return true;
}

ML_INLINE vec vec_from_integers(ivec x) { return x; }
ML_INLINE ivec vec_to_integers(vec x) { return x; }

ML_INLINE column column_start(vec low, int radix) {
    (void)radix;
    return (column){low};
}

ML_INLINE void column_add(column *sum, vec a, vec b) {
    ML_CHECK(vec_fits(a, 31) && vec_fits(b, 31) && sum_fits(sum->low, lanes_mul32(a, b)));
    sum->low += lanes_mul32(a, b);
}

ML_INLINE vec column_low(column sum) { return sum.low; }

ML_INLINE vec column_high(column sum, int radix) {
    (void)sum, (void)radix;
    return (vec){0};
}

/* Rounds to nearest. The offset of 2^63 stands in for a signed 64-bit shift, which x86 lacks before AVX-512. */
ML_INLINE vec vec_carry(vec x, int radix) {
    const uint64_t offset = (uint64_t)1 << 63;
    return (vec)((((uvec)x + (offset + ((uint64_t)1 << (radix - 1)))) >> radix) - (offset >> radix));
}

ML_INLINE vec vec_rest(vec x, vec carry, int radix) { return (vec)((uvec)x - ((uvec)carry << radix)); }

ML_INLINE vec vec_mul_low(vec a, vec b, int radix) {
    const int64_t half = (int64_t)1 << (radix - 1);
    return ((lanes_mul32(a, b) + half) & (2 * half - 1)) - half;
}

#endif
