/* Montgomery's x-only ladder, as in RFC 7748: 10 products a bit, in three rounds. */
#ifndef KERNELS_CPU_CURVE_LADDER_25519_H
#define KERNELS_CPU_CURVE_LADDER_25519_H

#include "kernels/cpu/curve/quad.h"

/* The quads that live from one round to the next. CONSTANT is [-, 121665, -, x1]. */
enum { LEFT, RIGHT, FIRST, SECOND, THIRD, CONSTANT, QUADS };

struct ladder_scratch {
    uvec swaps[WORDS + 1];
    struct point point;
    element quads[];
};
#define LADDER_BYTES(span) (sizeof(struct ladder_scratch) + sizeof(element) * QUADS * PARTS(span))
#define QUAD(name) (quads + (size_t)(name)*PARTS(span))

/* From SECOND = [x2, -, x3, -] and THIRD = [-, z2, -, z3] to the same for the next bit. The sum is the same either
 * way round, so `swap` only chooses the point to double. */
ML_INLINE void step(element quads[], ivec swap, int span) {
    ML_EACH (i, CELLS) {
        /* With A, B = x2 +- z2 and C, D = x3 +- z3: [A, B, C, D] and [A, B, B, A], or C and D in slots 0 and 1 */
        const quad x = quad_permute(quad_load(QUAD(SECOND), i, span), SLOTS(0, 0, 2, 2), span);
        const quad z = quad_permute(quad_load(QUAD(THIRD), i, span), SLOTS(1, 1, 3, 3), span);
        const quad sums = quad_add(quad_offset(x, i, SLOTS(0, 1, 0, 1), span), SLOTS(1, -1, 1, -1), z, span);
        const quad other = quad_permute(sums, SLOTS(2, 3, 2, 3), span);
        const quad left = quad_select_when(swap, SLOTS(1, 1, NEVER, NEVER), other, sums, span);
        quad_store(QUAD(LEFT), i, left, span);
        const quad crossed = quad_permute(sums, SLOTS(0, 1, 1, 0), span);
        quad_store(QUAD(RIGHT), i, quad_select_when(swap, SLOTS(1, 1, NEVER, NEVER), other, crossed, span), span);
    }
    /* [AA, BB, CB, DA] */
    quad_multiply(QUAD(FIRST), QUAD(LEFT), QUAD(RIGHT), SLOTS(SQUARE, SQUARE, PRODUCT, PRODUCT), span);
    ML_EACH (i, CELLS) {
        /* With E = AA - BB: [BB, E, DA + CB, CB - DA] and [AA, 121665, DA + CB, CB - DA] */
        const quad r = quad_load(QUAD(FIRST), i, span);
        const quad crossed = quad_offset(quad_permute(r, SLOTS(1, 0, 3, 2), span), i, SLOTS(0, 1, 0, 1), span);
        const quad left = quad_add(crossed, SLOTS(0, -1, 1, -1), r, span);
        const quad fixed = quad_pick(r, quad_load(QUAD(CONSTANT), i, span), SLOTS(0, 5, 2, 3), span);
        quad_store(QUAD(LEFT), i, left, span);
        quad_store(QUAD(RIGHT), i, quad_pick(fixed, left, SLOTS(0, 1, 6, 7), span), span);
    }
    /* [x2, 121665 E, x3, z3 / x1] */
    quad_multiply(QUAD(SECOND), QUAD(LEFT), QUAD(RIGHT), SLOTS(PRODUCT, PRODUCT, SQUARE, SQUARE), span);
    ML_EACH (i, CELLS) {
        /* [-, AA + 121665 E, -, z3 / x1] and [-, E, -, x1] */
        const quad aa = quad_permute(quad_load(QUAD(FIRST), i, span), SLOTS(0, 0, 2, 2), span);
        const quad left = quad_load(QUAD(LEFT), i, span), constant = quad_load(QUAD(CONSTANT), i, span);
        quad_store(QUAD(RIGHT), i, quad_add(quad_load(QUAD(SECOND), i, span), SLOTS(0, 1, 0, 0), aa, span), span);
        quad_store(QUAD(LEFT), i, quad_pick(left, constant, SLOTS(0, 1, 6, 7), span), span);
    }
    quad_multiply(QUAD(THIRD), QUAD(LEFT), QUAD(RIGHT), SLOTS(IDLE, PRODUCT, IDLE, PRODUCT), span);
}

ML_INLINE void ladder(struct ml_multiple *const multiples[], size_t count, struct ladder_scratch *s, int span) {
    element in_registers[QUADS];
    element *const quads = span == 4 ? in_registers : s->quads;
    element *const x = &s->point.x, *const one = &s->point.z, *const spare = &s->point.y;
    read_swaps(s->swaps, multiples, count, span, 0);
    point_read(&s->point, multiples, count, span);
    *spare = (element){0};
    ML_EACH (slot, 4) {
        quad_set(QUAD(SECOND), slot, slot < 2 ? one : x, span);
        quad_set(QUAD(THIRD), slot, slot < 2 ? spare : one, span);
    }
    field_scale(spare, one, 121665); /* one has a single short limb */
    ML_EACH (slot, 4) quad_set(QUAD(CONSTANT), slot, slot < 2 ? spare : x, span);

    for (unsigned bit = FIELD_BITS; bit > 0; bit--) step(quads, swap_bit(s->swaps, bit), span);
    /* The scalar is even, so no swap is left to do. */
    quad_get(&s->point.x, QUAD(SECOND), 0, span);
    quad_get(&s->point.z, QUAD(THIRD), 1, span);
    point_write(multiples, count, span, &s->point);
}

#endif
