/* Modular multiplication with the limbs of one or two moduli across the lanes. docs/arithmetic.md derives it.
 *
 * With B = 2^radix, a residue is x * B modulo N in L limbs, reduced only to about L * N. A product's upper limbs are
 * folded into its lower half through a table of B^(L + i) mod N, which needs no serial chain. That leaves one limb
 * too many, and one Montgomery step removes it. */
#ifndef KERNELS_CPU_RING_FOLD_H
#define KERNELS_CPU_RING_FOLD_H

#include "kernels/cpu/ring/layouts.h"

/* `width` and `exact` are constants in every instance. With `fixed`, they all are. */
struct fold_shape {
    int width, vectors, radix;
    bool exact; /* limbs fill the multiplier, so every carry must be propagated */
    bool fixed;
};

/* The tables: one vector for the negative inverse, then as residues the modulus and L rows. */
enum { TABLE_INVERSE, TABLE_MODULUS };

/* The scratch space, in residues: a product, its doubled operand or its columns, and a constant. */
enum { SCRATCH_PRODUCT, SCRATCH_COLUMNS = 2, SCRATCH_CONSTANT = 4, SCRATCH_RESIDUES };

/* The most vectors whose columns stay in registers together. */
enum { FOLD_BLOCK = LANES_REGISTERS == 32 ? 10 : 6 };

#ifdef FORM_MUL32
enum { CARRY_PASSES = 2 }; /* a column holds whole products, so its first carry is longer than a limb */
#else
enum { CARRY_PASSES = 1 };
#endif

ML_INLINE int limbs_per_vector(struct fold_shape shape) { return LANES / shape.width; }

/* Short enough to unroll without overflowing the micro-op cache. */
ML_INLINE bool is_unrolled(struct fold_shape shape) { return shape.fixed && shape.vectors <= 10; }

/* So short that latency rules. The operand then stays in registers between squarings. */
enum { MOST_REGISTER_VECTORS = 5 };
ML_INLINE bool in_registers(struct fold_shape shape) {
    return is_unrolled(shape) && shape.width == 2 && shape.vectors <= MOST_REGISTER_VECTORS;
}

/* A product's upper half has bits to spare. Cut into digits of 51 bits, it has room for lazy carries even where the
 * limbs have none. Digit i then starts i bits below limb i, which works up to this many limbs. */
enum { MOST_DRIFTING_LIMBS = 40, DRIFTING_RADIX = 51 };

ML_INLINE bool digits_drift(struct fold_shape shape) {
    return shape.exact && shape.vectors * limbs_per_vector(shape) <= MOST_DRIFTING_LIMBS;
}

ML_INLINE vec broadcast_limb(const vec *x, int i, struct fold_shape shape) {
    return vec_broadcast((const limb *)x + (ptrdiff_t)i * shape.width, shape.width);
}

/* ---- Carries ---- */

#ifdef FORM_IFMA
/* Finishes the carries of limbs below 2^53, by an addition of bit masks: one bit a lane. */
ML_INLINE uint64_t propagate_some(vec *x, int count, uint64_t carries_in, struct fold_shape shape) {
    const vec full = vec_splat(((limb)1 << 52) - 1);
    uint64_t generate = 0, propagate = 0;
    RING_LOOP(shape.fixed, (int k = 0; k < count; k++), {
        generate |= lanes_above(x[k], full) << LANES * k;
        propagate |= lanes_above(x[k], full - 1) << LANES * k;
    });
    propagate ^= generate;
    generate = generate << shape.width | carries_in;
    uint64_t carries = (generate + propagate) ^ propagate;
    if (shape.width == 2) {
        /* Each modulus adds on its own bits, with the other's set so that carries pass over them. */
        const uint64_t even = 0x5555555555555555, odd = ~even;
        carries = ((((generate & even) + (propagate | odd)) & even) | (((generate & odd) + (propagate | even)) & odd)) ^
                  propagate;
    }
    RING_LOOP(shape.fixed, (int k = 0; k < count; k++), x[k] = lanes_increment(x[k], carries >> LANES * k) & full);
    return carries >> LANES * count;
}

ML_INLINE void propagate(vec *x, int count, struct fold_shape shape) {
    const int most = 56 / LANES;
    uint64_t carries = 0;
    RING_LOOP(shape.fixed, (int k = 0; k < count; k += most),
              carries = propagate_some(x + k, ML_MIN(count - k, most), carries, shape));
}

ML_INLINE void cut_drifting_digits(vec *x, struct fold_shape shape) {
    vec drift = {0}, below = {0};
    ML_EACH (i, LANES) drift[i] = (limb)(i / shape.width);
    RING_LOOP(shape.fixed, (int k = 0; k < shape.vectors; k++), {
        vec carry = x[k] >> (DRIFTING_RADIX - drift);
        x[k] = vec_rest(x[k] << drift, carry, DRIFTING_RADIX) + vec_shift(below, carry, shape.width);
        below = carry;
        drift += (limb)limbs_per_vector(shape);
    });
    for (int m = 1; m <= shape.width; m++) ML_CHECK(below[LANES - m] == 0);
}
#endif

/* Makes limbs of sums. The top lanes of `incoming` are the carry into the lowest. The highest has no carry. */
ML_INLINE void normalize(vec *x, int count, vec incoming, struct fold_shape shape) {
    ML_EACH (pass, CARRY_PASSES) {
        vec below = pass ? (vec){0} : incoming;
        RING_LOOP(shape.fixed, (int k = 0; k < count; k++), {
            vec carry = vec_carry(x[k], shape.radix);
            x[k] = vec_rest(x[k], carry, shape.radix) + vec_shift(below, carry, shape.width);
            below = carry;
        });
        for (int m = 1; m <= shape.width; m++) ML_CHECK(below[LANES - m] == 0);
    }
#ifdef FORM_IFMA
    if (shape.exact) propagate(x, count, shape);
#endif
}

/* ---- The product ----
 * A vector of a times the limb at place s of a vector of b lands s limbs above a vector boundary. Such products are
 * summed unshifted, one column for each s, and each sum is shifted once. So no lane ever multiplies padding. */

struct stairs {
    column step[LANES + 1];
};

ML_INLINE void stairs_start(struct stairs *sum, struct fold_shape shape) {
    ML_EACH (s, limbs_per_vector(shape) + 1) sum->step[s] = column_start((vec){0}, shape.radix);
}

ML_INLINE void stairs_add(struct stairs *sum, int s, vec a, vec b, struct fold_shape shape) {
#ifdef FORM_IFMA
    /* At a radix of 52, a product's high half is simply a term of the next step. */
    if (shape.exact) {
        column both = {.low = sum->step[s].low, .high = sum->step[s + 1].low};
        column_add(&both, a, b);
        sum->step[s].low = both.low;
        sum->step[s + 1].low = both.high;
        return;
    }
#endif
    (void)shape;
    column_add(&sum->step[s], a, b);
}

/* Adds vector j of b, times a[0] to the first sum and times a[1] to the second. Either may be NULL. */
ML_INLINE void stairs_add_block(struct stairs *first, struct stairs *second, const vec *a, const vec *b, int j,
                                bool square, struct fold_shape shape) {
    ML_EACH (s, limbs_per_vector(shape)) {
        vec factor = square && in_registers(shape) ? (vec)lanes_repeat((ivec)b[j], shape.width, s)
                                                   : broadcast_limb(b + j, s, shape);
        if (first) stairs_add(first, s, a[0], factor, shape);
        if (second) stairs_add(second, s, a[1], factor, shape);
    }
}

/* One vector of the product. `below` holds the steps of the vector under it, and gets this one's. */
ML_INLINE vec stairs_finish(const struct stairs *sum, vec below[LANES + 1], struct fold_shape shape) {
    const int steps = limbs_per_vector(shape);
    vec total = column_low(sum->step[0]);
    ML_EACH (s, steps) {
        vec here = column_low(sum->step[s + 1]);
        if (!shape.exact && s + 1 < steps) here += column_high(sum->step[s], shape.radix);
        if (!shape.exact && s + 1 == steps) here = column_high(sum->step[s], shape.radix);
        total += vec_shift(below[s], here, (s + 1) * shape.width);
        below[s] = here;
    }
    return total;
}

/* Vectors k and k + 1 of a * b, for even k. For a square, b is 2a, or a itself if limbs have no room to double. */
ML_INLINE void product_pair(vec *product, int k, const vec *a, const vec *b, bool square, vec below[LANES + 1],
                            struct fold_shape shape) {
    const int top = shape.vectors - 1, last = square ? k / 2 - 1 : ML_MIN(k, top);
    struct stairs even, odd;
    stairs_start(&even, shape);
    stairs_start(&odd, shape);
    int j = ML_MAX(k - top, 0);
    if (k >= top && j <= last) stairs_add_block(&even, NULL, a + top, b, j++, square, shape);
    RING_LOOP(is_unrolled(shape), (; j <= last; j++), stairs_add_block(&even, &odd, a + (k - j), b, j, square, shape));
    if (square ? k / 2 < top : k < top) stairs_add_block(NULL, &odd, a + (k - j), b, j, square, shape);
    if (square && shape.exact) {
        ML_EACH (s, limbs_per_vector(shape) + 1) {
            column_double(&even.step[s], shape.radix);
            column_double(&odd.step[s], shape.radix);
        }
    }
    if (square) stairs_add_block(&even, NULL, a + k / 2, a, k / 2, square, shape);
    product[k] = stairs_finish(&even, below, shape);
    product[k + 1] = stairs_finish(&odd, below, shape);
}

/* Vectors [from, to) of a * b as unreduced sums. Returns what they spill into the next vector. */
ML_INLINE vec product_range(vec *restrict product, int from, int to, const vec *a, const vec *b, bool square,
                            struct fold_shape shape) {
    vec below[LANES + 1];
    ML_EACH (s, LANES) below[s] = (vec){0};
    RING_LOOP(is_unrolled(shape), (int k = from; k < to; k += 2), product_pair(product, k, a, b, square, below, shape));
    struct stairs none;
    stairs_start(&none, shape);
    return stairs_finish(&none, below, shape);
}

/* Whether the fold can add to the lower half's sums as they are. */
ML_INLINE bool lower_half_has_room(struct fold_shape shape) {
    (void)shape;
#if defined(FORM_IFMA)
    return true;
#elif defined(FORM_FMA)
    return 3 * (shape.vectors * limbs_per_vector(shape) + 2) <= 1 << (54 - shape.radix);
#else
    return false;
#endif
}

/* product = a * b, with the upper half cut into the digits that the reduction multiplies. */
ML_INLINE void multiply_limbs(vec *restrict product, const vec *a, const vec *b, bool square, struct fold_shape shape) {
    /* A lower half that needs no carries comes last, while the digits are on their way. */
    const int count = shape.vectors, first = lower_half_has_room(shape) ? count : 0;
    const int seam = first && is_unrolled(shape) ? (count - 1) & ~1 : 0;
    product_range(product, seam, 2 * count, a, b, square, shape);
#ifdef FORM_IFMA
    if (digits_drift(shape)) cut_drifting_digits(product + count, shape);
#endif
    if (!digits_drift(shape)) normalize(product + first, 2 * count - first, (vec){0}, shape);
    if (seam) product[seam] += product_range(product, 0, seam, a, b, square, shape);
}

/* ---- The reduction ---- */

/* sums = low + the table's rows, each times its limb of `upper`, for `count` vectors. */
ML_INLINE void fold_block(column *restrict sums, const vec *low, const vec *upper, const vec *rows, int count,
                          struct fold_shape shape) {
    column sum[FOLD_BLOCK];
    ML_EACH (c, count) sum[c] = column_start(low[c], shape.radix);
    for (int k = 0; k < shape.vectors; k++) {
        ML_EACH (s, limbs_per_vector(shape)) {
            vec factor = broadcast_limb(upper + k, s, shape);
            ML_EACH (c, count) column_add(&sum[c], rows[c], factor);
            rows += shape.vectors;
        }
    }
    ML_EACH (c, count) sums[c] = sum[c];
}

/* Blocks of nearly equal size, since a narrow one would wait on the multiplier's latency. */
ML_INLINE void fold_upper_half(column *restrict sums, const vec *product, const vec *rows, struct fold_shape shape) {
    const int blocks = ML_CEIL_DIV(shape.vectors, FOLD_BLOCK);
    int k = 0;
    RING_LOOP(shape.fixed, (int left = blocks; left > 0; left--), {
        const int count = (shape.vectors - k) / left;
        ML_EACH (c, FOLD_BLOCK)
            if (count == c + 1) fold_block(sums + k, product + k, product + shape.vectors, rows + k, c + 1, shape);
        k += count;
    });
}

/* r = (sums + quotient * N) / B, which is exact. */
ML_INLINE void drop_lowest_limb(vec *r, const column *sums, const vec *modulus, vec quotient, struct fold_shape shape) {
    column here = sums[0];
    column_add(&here, modulus[0], quotient);
    vec incoming = vec_shift((vec){0}, vec_carry(column_low(here), shape.radix), LANES - shape.width);
    RING_LOOP(shape.fixed, (int k = 1; k <= shape.vectors; k++), {
        column above = column_start((vec){0}, shape.radix);
        if (k < shape.vectors) {
            above = sums[k];
            column_add(&above, modulus[k], quotient);
        }
        r[k - 1] = column_high(here, shape.radix) + vec_shift(column_low(here), column_low(above), LANES - shape.width);
        here = above;
    });
    normalize(r, shape.vectors, incoming, shape);
}

/* r = a * b / B. A square ignores b. */
ML_INLINE void fold_multiply(const struct ml_ring *ring, vec *r, const vec *a, const vec *b, bool square,
                             struct fold_shape shape) {
    vec *product = ring->scratch, *spare = product + (ptrdiff_t)SCRATCH_COLUMNS * shape.vectors;
    const vec *tables = ring->tables;
    if (square && !shape.exact) RING_LOOP(shape.fixed, (int k = 0; k < shape.vectors; k++), spare[k] = a[k] + a[k]);
    multiply_limbs(product, a, !square ? b : shape.exact ? a : spare, square, shape);

    const vec *modulus = tables + TABLE_MODULUS, *rows = modulus + shape.vectors;
    column few[FOLD_BLOCK];
    column *sums = shape.fixed && shape.vectors <= FOLD_BLOCK ? few : (column *)spare;
    fold_upper_half(sums, product, rows, shape);
    vec lowest = (vec)lanes_repeat((ivec)column_low(sums[0]), shape.width, 0);
    vec quotient = vec_mul_low(lowest, tables[TABLE_INVERSE], shape.radix);
    drop_lowest_limb(r, sums, modulus, quotient, shape);
}

ML_INLINE void fold_square(const struct ml_ring *ring, vec *r, const vec *a, unsigned times, struct fold_shape shape) {
    if (!in_registers(shape)) {
        for (; times; times--, a = r) fold_multiply(ring, r, a, NULL, true, shape);
        return;
    }
    vec x[MOST_REGISTER_VECTORS];
    ML_EACH (k, shape.vectors) x[k] = a[k];
    for (; times; times--) fold_multiply(ring, x, x, NULL, true, shape);
    ML_EACH (k, shape.vectors) r[k] = x[k];
}

#endif
