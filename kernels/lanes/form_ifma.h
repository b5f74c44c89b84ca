/* The IFMA form: unsigned limbs, and a radix of at most 52 bits. lanes.h says what each call does.
 *
 * Factors must be below 2^52: the multiplier ignores higher bits. So a radix of 52 needs every carry propagated,
 * while a smaller one leaves room for lazy carries. A column's parts must stay below 2^63. */
#ifndef KERNELS_LANES_FORM_IFMA_H
#define KERNELS_LANES_FORM_IFMA_H

#define FORM_IFMA 1
#define FORM_SIGNED 0

typedef uint64_t limb;
typedef uvec vec;
typedef struct {
    vec high, low;
} column;

ML_INLINE bool vec_fits(vec x, int bits) {
    for (int i = 0; i < LANES; i++)
        if (x[i] >> bits) return false;
    return true;
}

ML_INLINE vec vec_from_integers(ivec x) { return (vec)x; }
ML_INLINE ivec vec_to_integers(vec x) { return (ivec)x; }

ML_INLINE column column_start(vec low, int radix) {
    (void)radix;
    return (column){.low = low};
}

ML_INLINE void column_add(column *sum, vec a, vec b) {
    ML_CHECK(vec_fits(a | b, 52) && vec_fits(sum->low | sum->high, 63));
    sum->low = lanes_add_low52(sum->low, a, b);
    sum->high = lanes_add_high52(sum->high, a, b);
}

ML_INLINE vec column_low(column sum) { return sum.low; }

ML_INLINE vec column_high(column sum, int radix) {
    ML_CHECK(vec_fits(sum.high, 11 + radix));
    return sum.high << (52 - radix);
}

ML_INLINE vec vec_carry(vec x, int radix) { return x >> radix; }

ML_INLINE vec vec_rest(vec x, vec carry, int radix) {
    (void)carry;
    return x & (((limb)1 << radix) - 1);
}

ML_INLINE vec vec_mul_low(vec a, vec b, int radix) {
    vec low = lanes_add_low52((vec){0}, a, b);
    return radix == 52 ? low : vec_rest(low, low, radix);
}

#endif
