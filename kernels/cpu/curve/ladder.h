/* Hamburg's co-Z ladder (eprint 2020/437), for a = -3: 11 products a bit, in three rounds.
 *
 * It holds Q = jP and R = Q + P in Jacobian coordinates over a common Z, which is never computed:
 *
 *   a = (xQ - xP) Z^2    b = (xR - xP) Z^2    yq = -2 yQ Z^3    yr = 2 yR Z^3    gap = (b - a)^2
 *
 * A step turns them into Q + R and 2R; a swap before it chooses which is doubled. No step meets infinity for the
 * scalars that kernels/curve.h allows. */
#ifndef KERNELS_CPU_CURVE_LADDER_H
#define KERNELS_CPU_CURVE_LADDER_H

#include "kernels/cpu/curve/slots.h"

/* What lives from one round to the next: two sets of factors, and two of products. */
#define FACTORS (state)
#define SLOPE (FACTORS + PARTS(span))
#define RESULT (SLOPE + PARTS(span))
#define KEPT (RESULT + PRODUCT_PARTS(span))
#define STATE_ELEMENTS(span) (2 * PARTS(span) + 2 * PRODUCT_PARTS(span))

struct ladder_scratch {
    uvec swaps[WORDS + 1];
    struct point base, result;
    element spare[6];
    element state[];
};

/* From b - a in slots 0 and 1 of FACTORS, a in slot 3 of KEPT, and RESULT = [gap, yr - yq, yq, -], to
 * FACTORS = [a, b, yq, yr | gap, gap, yr, yr]. Where `swap` is 1, Q and R change places, except in the third product,
 * which is the same either way. */
SLOT_FORMULA void first_factors(element state[], ivec swap, int span) {
    ML_EACH (i, CELLS) {
        const slots result = load_products(RESULT, i, span);
        const slots a = slots_permute(load_products(KEPT, i, span), EVERY_SLOT(3), span);
        const slots gap_and_yq = slots_permute(result, PER_SLOT(0, 0, 2, 2, 0, 0, 2, 2), span);
        const slots common = slots_blend(a, PER_SLOT(0, 0, 1, 1, 1, 1, 1, 1), gap_and_yq, span);
        const slots extra = slots_blend(load_factors(FACTORS, i, span), PER_SLOT(0, 0, 1, 1, 1, 1, 1, 1),
                                        slots_permute(result, EVERY_SLOT(1), span), span);
        const per_slot when = PER_SLOT(1, 0, NEVER, 0, NEVER, NEVER, ALWAYS, 0);
        store_factors(FACTORS, i, EVERY_SLOT(1), slots_add_when(common, swap, when, extra, span), span);
    }
}

/* From RESULT = [a', b', f, h] to [a' - f, b' - f, f - b', h | h, b', f, f] */
SLOT_FORMULA void second_factors(element state[], int span) {
    ML_EACH (i, CELLS) {
        const slots r = load_products(RESULT, i, span), raised = slots_offset(r, i, PER_SLOT(2, 2, 2, 0, 0, 3), span);
        const slots crossed = slots_permute(r, PER_SLOT(2, 2, 1, 3, 3, 1, 2, 2), span);
        const slots factors = slots_blend(crossed, PER_SLOT(1, 1, 1), slots_sub(raised, crossed, span), span);
        store_factors(FACTORS, i, EVERY_SLOT(1), factors, span);
        /* m = 2 b' - f - h in slot 5, and h in slot 6 */
        const slots h = slots_permute(r, EVERY_SLOT(3), span);
        const slots sum = slots_add(raised, slots_permute(factors, PER_SLOT(4, 5, 6, 7, 0, 1, 2, 3), span), span);
        const slots slope = slots_blend(h, PER_SLOT([5] = 1), slots_sub(sum, h, span), span);
        store_factors(SLOPE, i, PER_SLOT([5] = 1, 1), slope, span);
    }
}

/* From KEPT = [w, u, t, new a] to [d, d, e, - | d, m, h, -], where d = w + u is the new b - a, and e = w - t. */
SLOT_FORMULA void third_factors(element state[], int span) {
    ML_EACH (i, CELLS) {
        const slots r = load_products(KEPT, i, span);
        const slots negated = slots_sub(slots_offset((slots){0}, i, EVERY_SLOT(2), span), r, span);
        const slots own = slots_blend(r, PER_SLOT(0, 0, 1, 0, 0, 0, 1, 0), negated, span);
        const slots sums = slots_add(own, slots_permute(r, PER_SLOT(1, 0, 0, 3, 1, 0, 0, 3), span), span);
        const slots factors = slots_blend(load_factors(SLOPE, i, span), PER_SLOT(1, 1, 1, 1, 1), sums, span);
        store_factors(FACTORS, i, PER_SLOT(1, 1, 1, 0, 1, 1, 1, 0), factors, span);
    }
}

/* The rest of the cycle. Slot 5 of SLOPE becomes m, where the line through P, Q and -R has the slope -m / 2Z.
 * Between two rounds, the longest path is one shuffle and one sum. */
ML_INLINE void step(element state[], int span) {
    multiply_slots(RESULT, FACTORS, PER_SLOT(PRODUCT, PRODUCT, PRODUCT, SQUARE), span);
    second_factors(state, span);
    multiply_slots(KEPT, FACTORS, PER_SLOT(PRODUCT, PRODUCT, PRODUCT, PRODUCT), span);
    third_factors(state, span);
    /* [new gap, new yr - new yq, new yq, -] */
    multiply_slots(RESULT, FACTORS, PER_SLOT(SQUARE, PRODUCT, PRODUCT, NO_PRODUCT), span);
}

/* Q = P and R = 2P over Z = -2y: spare[0..3] become b, gap, yr - yq and yq, and spare[4] becomes a = 0. */
static void start(struct ladder_scratch *s) {
    const element *const x = &s->base.x, *const one = &s->base.z;
    element *const b = &s->spare[0], *const gap = &s->spare[1], *const m = &s->spare[2], *const zz = &s->spare[3];
    element *const t = &s->spare[4];
    field_scale(zz, &s->base.y, 2);
    field_square(zz, zz);
    field_square(m, x);
    field_sub(m, m, one, 1);
    field_scale(t, one, 3);
    field_mul(m, m, t); /* 3 x^2 - 3 */
    field_scale(t, x, 3);
    field_mul(t, t, zz);
    field_square(b, m);
    field_sub(b, b, t, 2);
    field_square(zz, zz);
    field_square(gap, b);
    field_scale(m, m, 2);
    field_mul(m, m, b);
    *t = (element){0};
}

/* result = Q, from a, b, yq and m in spare[0..3]. The line meets the curve at P, Q and -R, which gives
 *   yp = yq - m a = -2y Z^3,   u = m^2 - 4 (a + b) = 12x Z^2,   w = u^2 - 24 (yp m + 2 a b) = 144 Z^4.
 * So Q = (x + a y^2 w / 36 yp^2, y yq / yp), with no division by x, which may be zero. */
static void recover(struct ladder_scratch *s) {
    const element *const one = &s->base.z;
    element *const a = &s->spare[0], *const b = &s->spare[1], *const yq = &s->spare[2], *const m = &s->spare[3];
    element *const four = &s->spare[4], *const six = &s->spare[5];
    element *const u = &s->result.x, *const yp6 = &s->result.y, *const t = &s->result.z;
    for (int i = 0; i < 4; i++) field_mul(&s->spare[i], &s->spare[i], one);
    field_scale(four, one, 4);
    field_scale(six, one, 6);

    field_mul(yp6, m, a);
    field_sub(yp6, yq, yp6, 2);
    field_mul(yp6, yp6, six);
    field_add(t, a, b);
    field_mul(t, t, four);
    field_square(u, m);
    field_sub(u, u, t, 2);
    field_square(u, u);
    field_mul(b, b, six);
    field_mul(b, b, a);
    field_mul(m, m, yp6);
    field_add(m, m, b);
    field_add(m, m, b);
    field_mul(m, m, four);
    field_sub(u, u, m, 2); /* w */

    field_square(b, &s->base.y);
    field_mul(yq, yq, &s->base.y);
    field_square(&s->result.z, yp6);
    field_mul(a, a, b);
    field_mul(yq, yq, six);
    field_mul(b, &s->base.x, &s->result.z);
    field_mul(a, a, u);
    field_mul(&s->result.y, yq, yp6);
    field_add(&s->result.x, a, b);
}

ML_INLINE void ladder(struct ml_multiple *const multiples[], size_t count, struct ladder_scratch *s, int span) {
    element in_registers[STATE_ELEMENTS(4)];
    element *const state = span >= 4 ? in_registers : s->state, *const spare = s->spare;
    read_swaps(s->swaps, multiples, count, span, 1);
    point_read(&s->base, multiples, count, span);
    start(s);
    const element *const zeros[] = {&spare[4], &spare[4], &spare[4], &spare[4]};
    fill_slots(FACTORS, PARTS(span), (const element *[]){spare, spare, spare, spare}, span);
    fill_slots(RESULT, PRODUCT_PARTS(span), (const element *[]){&spare[1], &spare[2], &spare[3], &spare[4]}, span);
    fill_slots(KEPT, PRODUCT_PARTS(span), zeros, span);
    fill_slots(SLOPE, PARTS(span), zeros, span);

    for (unsigned bit = FIELD_BITS;; bit--) {
        first_factors(state, swap_bit(s->swaps, bit), span);
        if (bit == 0) break;
        step(state, span);
    }

    ML_EACH (slot, 3) read_slot(&spare[slot], FACTORS, slot, span);
    read_slot(&spare[3], FACTORS, 6, span);
    field_select(&spare[2], lanes_where_equal(swap_bit(s->swaps, 0), (ivec){0}), &spare[2], &spare[3]);
    read_slot(&spare[3], SLOPE, 5, span);
    recover(s);
    point_write(multiples, count, span, &s->result);
}

#endif
