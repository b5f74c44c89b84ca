/* Turns sums back into limbs, where a number's limbs lie across the lanes. */
#ifndef KERNELS_CPU_RING_FOLD_CARRIES_H
#define KERNELS_CPU_RING_FOLD_CARRIES_H

#include "kernels/cpu/ring/fold_shape.h"

#ifdef FORM_MUL32
enum { CARRY_PASSES = 2 }; /* a column holds whole products, so its first carry is longer than a limb */
#else
enum { CARRY_PASSES = 1 };
#endif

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

#endif
