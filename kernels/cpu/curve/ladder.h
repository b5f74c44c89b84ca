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

#include "kernels/cpu/curve/quad.h"

/* The quads that live from one round to the next. */
enum { LEFT, RIGHT, RESULT, KEPT, SLOPE, QUADS };

struct ladder_scratch {
    uvec swaps[WORDS + 1];
    struct point base, result;
    element spare[6];
    element quads[];
};
#define LADDER_BYTES(span) (sizeof(struct ladder_scratch) + sizeof(element) * QUADS * PARTS(span))
#define QUAD(name) (quads + (size_t)(name)*PARTS(span))

/* From KEPT = [a, b - a, -, -] and RESULT = [gap, -, yr - yq, yq] to LEFT = [a, b, yq, yr] and
 * RIGHT = [gap, gap, yr, yr], with Q and R exchanged where `swap` is 1. */
ML_INLINE void arrange(element quads[], ivec swap, int span) {
    ML_EACH (i, CELLS) {
        const quad kept = quad_load(QUAD(KEPT), i, span), result = quad_load(QUAD(RESULT), i, span);
        const quad common = quad_pick(kept, result, SLOTS(0, 0, 7, 7), span);
        const quad extra = quad_pick(kept, result, SLOTS(1, 1, 6, 6), span);
        const quad right = quad_permute(result, SLOTS(0, 0, 3, 3), span);
        quad_store(QUAD(LEFT), i, quad_add_when(common, swap, SLOTS(1, 0, 1, 0), extra, span), span);
        quad_store(QUAD(RIGHT), i, quad_add_when(right, swap, SLOTS(NEVER, NEVER, 0, 0), extra, span), span);
    }
}

/* From LEFT and RIGHT to KEPT and RESULT. Slot 2 of SLOPE becomes m, where the line through P, Q and -R has the
 * slope -m / 2Z. */
ML_INLINE void step(element quads[], int span) {
    /* [a', b', f, h] = [a gap, b gap, yq yr, yr^2] */
    quad_multiply(QUAD(RESULT), QUAD(LEFT), QUAD(RIGHT), SLOTS(PRODUCT, PRODUCT, PRODUCT, SQUARE), span);
    ML_EACH (i, CELLS) {
        const quad r = quad_load(QUAD(RESULT), i, span), crossed = quad_permute(r, SLOTS(3, 2, 1, 2), span);
        const quad right = quad_add(crossed, SLOTS(0, -1, -1, 0), r, span);
        quad_store(QUAD(RIGHT), i, quad_offset(right, i, SLOTS(0, 2, 2, 0), span), span);
        /* m = 2 b' - f - h */
        const quad h = quad_permute(r, SLOTS(1, 1, 3, 3), span);
        const quad m = quad_add(quad_add(right, SLOTS(1, 1, 1, 1), crossed, span), SLOTS(-1, -1, -1, -1), h, span);
        quad_store(QUAD(SLOPE), i, quad_offset(quad_pick(m, r, SLOTS(0, 1, 2, 7), span), i, SLOTS(0, 0, 5, 0), span),
                   span);
    }
    /* [v, u, t, new a] = [a' h, b' (f - b'), f (b' - f), h f] */
    quad_multiply(QUAD(KEPT), QUAD(RESULT), QUAD(RIGHT), SLOTS(PRODUCT, PRODUCT, PRODUCT, PRODUCT), span);
    ML_EACH (i, CELLS) {
        /* With d = v - u - a, the new b - a, and e = v + t - a: [d, d, d, e] and [d, d, m, h] */
        const quad r = quad_load(QUAD(KEPT), i, span);
        const quad v = quad_permute(r, SLOTS(0, 0, 0, 0), span), a = quad_permute(r, SLOTS(3, 3, 3, 3), span);
        const quad ut = quad_permute(r, SLOTS(1, 1, 1, 2), span);
        const quad sum = quad_add(quad_add(v, SLOTS(-1, -1, -1, -1), a, span), SLOTS(-1, -1, -1, 1), ut, span);
        const quad left = quad_offset(sum, i, SLOTS(3, 3, 3, 2), span);
        quad_store(QUAD(LEFT), i, left, span);
        quad_store(QUAD(RIGHT), i, quad_pick(left, quad_load(QUAD(SLOPE), i, span), SLOTS(0, 1, 6, 7), span), span);
        quad_store(QUAD(KEPT), i, quad_pick(a, left, SLOTS(0, 5, 2, 3), span), span);
    }
    /* [new gap, -, new yr - new yq, new yq] = [d^2, -, d m, e h] */
    quad_multiply(QUAD(RESULT), QUAD(LEFT), QUAD(RIGHT), SLOTS(SQUARE, IDLE, PRODUCT, PRODUCT), span);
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
    element in_registers[QUADS];
    element *const quads = span == 4 ? in_registers : s->quads;
    read_swaps(s->swaps, multiples, count, span, 1);
    point_read(&s->base, multiples, count, span);
    start(s);
    ML_EACH (slot, 4) {
        quad_set(QUAD(KEPT), slot, &s->spare[slot == 1 ? 0 : 4], span);
        quad_set(QUAD(RESULT), slot, &s->spare[ML_MAX(slot, 1)], span);
        quad_set(QUAD(SLOPE), slot, &s->spare[4], span);
    }
    for (unsigned bit = FIELD_BITS;; bit--) {
        arrange(quads, swap_bit(s->swaps, bit), span);
        if (bit == 0) break;
        step(quads, span);
    }
    ML_EACH (slot, 3) quad_get(&s->spare[slot], QUAD(LEFT), slot, span);
    quad_get(&s->spare[3], QUAD(SLOPE), 2, span);
    recover(s);
    point_write(multiples, count, span, &s->result);
}

#endif
