/* A ring over the long kernels, and the partial reductions that every way of multiplying in it is made of.
 *
 * With R = 2^radix, a residue x is `length` limbs that stand for x / R^shift. A product is reduced from below by
 * `shift` limbs (Montgomery) and from above by the rest (Barrett), which leaves columns [shift, shift + length).
 * One thread takes shift = length. Threads take half, so that the two reductions are independent. */
#ifndef ENGINE_MULTIPARTITE_LONG_RING_H
#define ENGINE_MULTIPARTITE_LONG_RING_H

#include "kernels/long.h"

/* Reduction aims at M, the modulus shifted up to ML_LONG_HEADROOM bits below R^length. It is never corrected, which
 * is what keeps it constant-time: each quotient leaves an error of about M, and an offset of 2^ML_LONG_OFFSET * M
 * keeps their sum positive. tests/bounds/long.py shows that residues stay below twice that. */
enum { ML_LONG_HEADROOM = 15, ML_LONG_OFFSET = 5, ML_LONG_MOST_QUOTIENTS = 16 };

/* A ring's tables and scratch space, by name. */
struct ml_long {
    const struct ml_long_kernels *kernels;
    int block, length, shift;
    int reciprocal_length;

    const ml_limb *modulus;
    const ml_limb *inverse;    /* -1 / modulus, modulo R^shift */
    const ml_limb *entry;      /* R^(2 * shift) modulo the modulus: a product with it makes a residue */
    const ml_limb *complement; /* R^length - M */
    const ml_limb *reciprocal; /* R^(length - block + reciprocal_length) / M, rounded down */
    const ml_column *offset;

    ml_column *sum;      /* 2 * length columns, and a spare block */
    ml_column *estimate; /* the same, for a quotient */
    ml_limb *digits, *quotient, *operand;
    ml_column *karatsuba;
};

/* Columns [from, to), outside which a sum is zero. */
struct ml_span {
    int from, to;
};

static inline struct ml_span ml_span_overlap(struct ml_span a, struct ml_span b) {
    return (struct ml_span){ML_MAX(a.from, b.from), ML_MIN(a.to, b.to)};
}

enum ml_long_shift { ML_SHIFT_WHOLE, ML_SHIFT_HALF };

/* Plans a ring that multiplies on one thread. A caller may replace its multiply() and square(). */
bool ml_long_plan(const struct ml_backend *backend, struct ml_ring *ring, unsigned bits, enum ml_long_shift shift);
struct ml_long ml_long_view(const struct ml_ring *ring);

static inline void ml_long_clear(ml_column *columns, struct ml_span span) {
    if (span.to > span.from) memset(columns + span.from, 0, (size_t)(span.to - span.from) * sizeof *columns);
}

/* Scratch for a product that Barrett's quotient is estimated from: unsigned limbs cannot hold a negative estimate. */
static inline ml_column *ml_long_barrett_scratch(const struct ml_long *l) {
    return l->kernels->signed_limbs ? l->karatsuba : NULL;
}

/* Adds the columns `span` of a * b * R^at to `sum`. b is NULL for a square. */
void ml_long_add_product(const struct ml_long *l, ml_column *sum, int at, const ml_limb *a, int a_length,
                         const ml_limb *b, int b_length, struct ml_span span, ml_column *scratch);

/* The reductions work on l->sum, which is zero outside `used`. Unless that is the whole of it, the last block of
 * `used` holds only carries, and no column is negative if limbs are unsigned. */

/* Montgomery's quotient, for a sum that starts below the shift: columns [used.from, shift) of l->estimate. */
void ml_montgomery_quotient(const struct ml_long *l, struct ml_span used);
/* Adds the columns `span` of l->quotient[from, shift) * modulus to the sum. */
void ml_montgomery_apply(const struct ml_long *l, int from, struct ml_span span);
/* Both: makes the sum a multiple of R^shift. Of the columns below, only the last block stays meaningful. */
void ml_partial_montgomery(const struct ml_long *l, struct ml_span used);

/* The columns of Barrett's quotient, for a sum that ends above shift + length. They start with a block of fraction,
 * and end with a block that only cancels carries. */
static inline struct ml_span ml_barrett_span(const struct ml_long *l, struct ml_span used) {
    return (struct ml_span){-l->block, used.to - l->shift - l->length + l->block};
}
/* Returns that quotient's column 0, which is in l->estimate. */
ml_column *ml_barrett_quotient(const struct ml_long *l, struct ml_span used);
/* Subtracts l->quotient[0, length) * M * R^shift from the columns `span` of the sum, modulo R^(shift + l->length). */
void ml_barrett_apply(const struct ml_long *l, int length, struct ml_span span);
/* Both: the columns from shift + length up no longer count. */
void ml_partial_barrett(const struct ml_long *l, struct ml_span used);

/* Whichever partial reductions the sum needs. */
void ml_long_reduce(const struct ml_long *l, struct ml_span used);

/* The columns that a reduced sum is read from. */
static inline struct ml_span ml_long_result_span(const struct ml_long *l) {
    return (struct ml_span){l->shift - l->block, l->shift + l->length};
}

/* r = the reduced sum. */
void ml_long_finish(const struct ml_long *l, ml_limb *r);

/* r = a * b, or a * a if b is NULL, on this thread. */
void ml_long_multiply(const struct ml_long *l, ml_limb *r, const ml_limb *a, const ml_limb *b);

#endif
