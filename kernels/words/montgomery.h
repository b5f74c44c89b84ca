/* Constant-time Montgomery multiplication on a few whole words, by columns, unrolled for each length. */
#ifndef KERNELS_MONTGOMERY_H
#define KERNELS_MONTGOMERY_H

#include "kernels/common.h"

enum { ML_MONTGOMERY_WORDS = 9 };

/* A column of products: low + high * 2^128. */
struct column {
    ml_dword low;
    ml_word high;
};

/* sum += low + high * 2^128. */
ML_INLINE void add_to_column(struct column *sum, ml_dword low, ml_word high) {
#if defined(__x86_64__) && !defined(ML_ROLLED) && ML_ASSEMBLY
    ml_word bottom = (ml_word)sum->low, middle = (ml_word)(sum->low >> 64);
    __asm__("add %3, %0\n\tadc %4, %1\n\tadc %5, %2"
            : "+&r"(bottom), "+&r"(middle), "+r"(sum->high)
            : "r"((ml_word)low), "r"((ml_word)(low >> 64)), "re"(high)
            : "cc");
    sum->low = (ml_dword)middle << 64 | bottom;
#else
    /* The carry is found without a comparison, which a compiler may turn into a branch. */
    ml_dword total = sum->low + low;
    sum->high += high + (ml_word)(((sum->low & low) | ((sum->low | low) & ~total)) >> 127);
    sum->low = total;
#endif
}

ML_INLINE void add_product(struct column *sum, ml_word a, ml_word b) { add_to_column(sum, (ml_dword)a * b, 0); }

/* Column k of a square: the products above the diagonal, twice, and the one on it. */
ML_INLINE void add_square_column(struct column *sum, const ml_word *a, int k, int count) {
    const int first = k < count ? 0 : k - count + 1;
    if (first < k - first) {
        struct column half = {(ml_dword)a[first] * a[k - first], 0};
        ML_EACH (i, count)
            if (first < i && i < k - i) add_product(&half, a[i], a[k - i]);
        ML_EACH (twice, 2) add_to_column(sum, half.low, half.high);
    }
    if (k % 2 == 0) add_product(sum, a[k / 2], a[k / 2]);
}

/* r = a * b / 2^(64 count), fully reduced, if one operand is below the modulus. `count` and `square` are constants;
 * with `square`, b is a. */
ML_INLINE void ml_montgomery_multiply(ml_word *r, const ml_word *a, const ml_word *b, const ml_word *modulus,
                                      ml_word negative_inverse, int count, bool square) {
    ml_word quotient[ML_MONTGOMERY_WORDS] = {0}, result[ML_MONTGOMERY_WORDS] = {0}, less[ML_MONTGOMERY_WORDS] = {0};
    struct column sum = {0};
    ML_EACH (k, 2 * count) {
        if (square) add_square_column(&sum, a, k, count);
        ML_EACH (i, count)
            if (!square && i <= k && k - i < count) add_product(&sum, a[i], b[k - i]);
        ML_EACH (i, count)
            if (i < k && k - i < count) add_product(&sum, quotient[i], modulus[k - i]);
        if (k < count) {
            quotient[k] = (ml_word)sum.low * negative_inverse;
            add_product(&sum, quotient[k], modulus[0]);
        } else {
            result[k - count] = (ml_word)sum.low;
        }
        sum = (struct column){(ml_dword)sum.high << 64 | (ml_word)(sum.low >> 64), 0};
    }
    ml_word borrow = 0;
    ML_EACH (i, count) {
        ml_dword difference = (ml_dword)result[i] - modulus[i] - borrow;
        less[i] = (ml_word)difference;
        borrow = (ml_word)(difference >> 64) & 1;
    }
    ml_word keep = ml_mask(borrow & ~(ml_word)sum.low);
    ML_EACH (i, count) r[i] = ml_barrier(less[i] ^ ((less[i] ^ result[i]) & keep));
}

#endif
