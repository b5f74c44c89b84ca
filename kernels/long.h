/* Integer arithmetic at lengths that are known only at run time: what long moduli and threads are built from.
 *
 * A number is either limbs, which can be multiplied, or columns, which can be summed. Both stand for the sum of
 * x[i] * 2^(radix * i), least significant first. Every length and position counts limbs and is a multiple of `block`,
 * and every array starts on a whole block. tests/bounds/long.py derives the bounds. */
#ifndef KERNELS_LONG_H
#define KERNELS_LONG_H

#include "kernels/backend.h"

enum { ML_LONGEST_MODULUS = 32768 };

typedef uint64_t ml_limb;  /* about `radix` bits, in a form that only the kernel knows; all zeros is 0 */
typedef int64_t ml_column; /* sums wrap modulo 2^64 */

/* The limb products a[i] * b[j] with from <= i + j < to. Neighbouring ranges add up exactly. */
struct ml_long_product {
    const ml_limb *a, *b; /* b is NULL for the square of a */
    int a_length, b_length;
    int from, to;
    bool twice; /* not for a square */
};

/* How settle() reads its columns. Either way the result is their value modulo 2^(radix * length). */
enum {
    /* Columns may be negative. Unsigned limbs may then stand for one 2^(radix * length) more than a value that is
     * below 2^(radix * (length - 1) + 1). */
    ML_SETTLE_SIGNED = 1,
    /* The block before the columns holds a fraction, which is rounded to the nearest integer and added. */
    ML_SETTLE_ROUNDED = 2
};

struct ml_long_kernels {
    int radix, block;
    bool signed_limbs;

    /* Adds each limb product to sum[i + j] and sum[i + j + 1], so it may touch the block at `to`, but none past the
     * whole product. With ml_long_scratch() columns of scratch it uses Karatsuba where that pays. With NULL it does
     * not, and then unsigned limbs never make a column negative. */
    void (*product)(ml_column *sum, const struct ml_long_product *product, ml_column *scratch);
    void (*settle)(ml_limb *r, const ml_column *columns, int length, unsigned how);
    /* r = the same value with one carry moved up from every column but the last, so that many can be summed. */
    void (*relax)(ml_column *r, const ml_column *columns, int length);
    void (*add)(ml_column *sum, const ml_column *columns, int length);
    void (*add_limbs)(ml_column *sum, const ml_limb *limbs, int length);
    /* r = entry `index` of a table whose entries start `stride` limbs apart. Reads them all. */
    void (*pick)(ml_limb *r, const ml_limb *table, int length, int stride, unsigned entries, unsigned index);
};

/* A level of Karatsuba takes 4 lengths and 5 blocks at most, and halves the length. */
static inline int ml_long_scratch(const struct ml_long_kernels *kernels, int length) {
    return 8 * length + 64 * kernels->block;
}

#ifdef ML_BACKEND
extern const struct ml_long_kernels ML_SYMBOL(longs);
#endif

#endif
