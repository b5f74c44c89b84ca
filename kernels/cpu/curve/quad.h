/* Four elements of one operation, whose products are independent. They lie in `span` neighbouring lanes (4, 2 or 1)
 * of 4 / span parts, so one formula serves an operation spread over the lanes and an operation in each lane. With a
 * span of 1, moves between the slots are only renamings. All arguments but cells and masks must be constants. */
#ifndef KERNELS_CPU_CURVE_QUAD_H
#define KERNELS_CPU_CURVE_QUAD_H

#include "kernels/cpu/curve/point.h"

enum { WIDE_SPAN = ML_MIN(LANES, 4) };
#define PARTS(span) (4 / (span))

/* A small number for each slot. */
typedef struct {
    int of[4];
} slots;
#define SLOTS(...) ((slots){{__VA_ARGS__}})

/* The same cell of all four elements. Whole elements are arrays of PARTS(span). */
typedef struct {
    cell part[4];
} quad;

/* The numbers, each in the lanes that its slot has in this part. */
ML_INLINE ivec slots_in_lanes(slots numbers, int part, int span) {
    ivec r = {0};
    ML_EACH (lane, LANES) r[lane] = numbers.of[part * span + lane % span];
    return r;
}

ML_INLINE int slots_holding(slots numbers, int value, int part, int span) {
    int count = 0;
    ML_EACH (i, span) count += numbers.of[part * span + i] == value;
    return count;
}

ML_INLINE quad quad_load(const element parts[], int at, int span) {
    quad r = {0};
    ML_EACH (part, PARTS(span)) r.part[part] = parts[part].cells[at];
    return r;
}

ML_INLINE void quad_store(element parts[], int at, quad a, int span) {
    ML_EACH (part, PARTS(span)) parts[part].cells[at] = a.part[part];
}

/* Slot i is slot from[i] of a followed by b. */
ML_INLINE quad quad_pick(quad a, quad b, slots from, int span) {
    quad r = {0};
    ML_EACH (part, PARTS(span)) {
        /* The slots of one part come from at most two: that of its first slot, and one other. */
        const int first = from.of[part * span] / span;
        int other = first;
        ivec lanes = {0};
        ML_EACH (lane, LANES) {
            const int slot = from.of[part * span + lane % span];
            if (slot / span != first) other = slot / span;
            lanes[lane] = (slot / span != first) * LANES + lane / span * span + slot % span;
        }
        const cell low = first < PARTS(span) ? a.part[first % 4] : b.part[first % PARTS(span)];
        const cell high = other < PARTS(span) ? a.part[other % 4] : b.part[other % PARTS(span)];
        r.part[part] = span == 1 ? low : (cell)lanes_shuffle((ivec)low, (ivec)high, lanes);
    }
    return r;
}

ML_INLINE quad quad_permute(quad a, slots from, int span) { return quad_pick(a, a, from, span); }

/* a + sign * b, for a sign of -1, 0 or 1 in each slot. */
ML_INLINE quad quad_add(quad a, slots sign, quad b, int span) {
    ML_EACH (part, PARTS(span)) {
        const int plus = slots_holding(sign, 1, part, span), minus = slots_holding(sign, -1, part, span);
        const ivec signs = slots_in_lanes(sign, part, span);
        if (plus == span) a.part[part] += b.part[part];
        if (minus == span) a.part[part] -= b.part[part];
        if (plus % span) a.part[part] = cell_add_where(signs > 0, a.part[part], b.part[part]);
        if (minus % span) a.part[part] = cell_sub_where(signs < 0, a.part[part], b.part[part]);
    }
    return a;
}

/* Cell `at`, raised by some units in each slot. */
ML_INLINE quad quad_offset(quad a, int at, slots units, int span) {
    ML_EACH (part, PARTS(span))
        if (slots_holding(units, 0, part, span) < span)
            a.part[part] = cell_offset(a.part[part], at, slots_in_lanes(units, part, span));
    return a;
}

/* a + b in the slots whose `when` equals the secret bit, which is given in each lane. NEVER matches neither. */
enum { NEVER = 2 };
ML_INLINE quad quad_add_when(quad a, ivec bit, slots when, quad b, int span) {
    ML_EACH (part, PARTS(span))
        if (slots_holding(when, NEVER, part, span) < span)
            a.part[part] =
                cell_add_where(lanes_where_equal(bit, slots_in_lanes(when, part, span)), a.part[part], b.part[part]);
    return a;
}

/* `yes` in the same slots, and `no` in the others. */
ML_INLINE quad quad_select_when(ivec bit, slots when, quad yes, quad no, int span) {
    ML_EACH (part, PARTS(span))
        if (slots_holding(when, NEVER, part, span) < span)
            no.part[part] =
                cell_select(lanes_where_equal(bit, slots_in_lanes(when, part, span)), yes.part[part], no.part[part]);
    return no;
}

/* r = x * y in each slot, which is one round of a ladder. An IDLE slot holds no result afterwards. */
enum { IDLE, PRODUCT, SQUARE };
ML_INLINE void quad_multiply(element r[], const element x[], const element y[], slots kind, int span) {
    ML_EACH (part, PARTS(span)) {
        const int idle = slots_holding(kind, IDLE, part, span), squares = slots_holding(kind, SQUARE, part, span);
        if (idle == span) continue;
        /* Inlined products stay in registers, but three long ones would overflow the micro-op cache. */
        if (span == 4 && LIMBS * LIMBS <= 81)
            field_product(&r[part], &x[part], &y[part], false);
        else if (idle + squares == span)
            field_square(&r[part], &x[part]);
        else
            field_mul(&r[part], &x[part], &y[part]);
    }
}

/* Sets one slot from an element that is the same in all of an operation's lanes. */
ML_INLINE void quad_set(element parts[], int slot, const element *a, int span) {
    element *part = &parts[slot / span];
    if (slot % span == 0)
        *part = *a;
    else
        field_select(part, lanes_index() % span == slot % span, a, part);
}

/* One slot, in all of an operation's lanes. */
ML_INLINE void quad_get(element *r, const element parts[], int slot, int span) {
    field_shuffle(r, &parts[slot / span], &parts[slot / span], lanes_index() / span * span + slot % span);
}

/* Bit i of a lane says whether bits i - 1 and i of its scalar differ, where the scalar has `edge` below its lowest bit
 * and above its highest. A ladder swaps its points there. */
static void read_swaps(uvec swaps[WORDS + 1], struct ml_multiple *const multiples[], size_t count, int span,
                       ml_word edge) {
    const ml_word *scalars[LANES];
    for (int lane = 0; lane < LANES; lane++) scalars[lane] = multiple_in_lane(multiples, count, span, lane)->scalar;
    uvec below = (uvec){0} + edge;
    for (int i = 0; i <= FIELD_BITS / 64; i++) {
        uvec word = i < WORDS ? gather_word(scalars, i) : (uvec){0};
        if (i == FIELD_BITS / 64) word |= edge << FIELD_BITS % 64;
        swaps[i] = word ^ (word << 1 | below);
        below = word >> 63;
    }
}

ML_INLINE ivec swap_bit(const uvec swaps[], unsigned i) { return (ivec)(swaps[i / 64] >> i % 64 & 1); }

#endif
