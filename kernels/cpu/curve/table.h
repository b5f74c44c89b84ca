/* The comb's table of a point P. Row r, entry e holds (e + 1) 2^(WINDOW w) P in lane l, for window w = r LANES + l. */
#ifndef KERNELS_CPU_CURVE_TABLE_H
#define KERNELS_CPU_CURVE_TABLE_H

#include "kernels/cpu/curve/point.h"

enum { WINDOW = 5, ENTRIES = 1 << (WINDOW - 1), ROWS = ML_CEIL_DIV(FIELD_BITS, WINDOW *LANES) };

struct entry {
    element x, y;
};

struct table {
    struct entry entries[ROWS * ENTRIES];
    element one;
};

struct table_scratch {
    struct point base, multiple, next;
    struct line line;
    element coefficient, product, inverse;
    element z[ROWS * ENTRIES], product_below[ROWS * ENTRIES];
};

static void read_everywhere(element *r, const ml_word *number) {
    const ml_word *numbers[LANES];
    for (int lane = 0; lane < LANES; lane++) numbers[lane] = number;
    field_read(r, numbers);
}

#define TERM_IN_WORD(exponent, at) ((ml_dword)((exponent) / 64 == (at)) << (exponent) % 64)

/* r = a^(p - 2). r is not a. */
static void field_invert(element *r, const element *a) {
    ml_word exponent[WORDS];
    ml_dword sum = 0 - (ml_dword)2;
    for (int i = 0; i < WORDS; i++) {
        sum += PRIME_TERMS(TERM_IN_WORD, i);
        exponent[i] = (ml_word)sum;
        sum = sum >> 64 | (0 - (sum >> 127)) << 64;
    }
    *r = *a;
    for (int bit = FIELD_BITS - 2; bit >= 0; bit--) {
        field_square(r, r);
        if (exponent[bit / 64] >> bit % 64 & 1) field_mul(r, r, a);
    }
}

static void double_repeatedly(struct point *point, int times, struct table_scratch *s) {
    for (int i = 0; i < times; i++) point_double(point, point, &s->coefficient, &s->line);
}

/* Makes base 2^(WINDOW l) base in lane l. */
static void spread_base(struct table_scratch *s) {
    s->next = s->base;
    for (int lane = 1; lane < LANES; lane++) {
        double_repeatedly(&s->next, WINDOW, s);
        const ivec here = lanes_where_equal(lanes_index(), (ivec){0} + lane);
        field_select(&s->base.x, here, &s->next.x, &s->base.x);
        field_select(&s->base.y, here, &s->next.y, &s->base.y);
        field_select(&s->base.z, here, &s->next.z, &s->base.z);
    }
}

/* The order is a large prime, so e B + B is never exceptional for e from 2 to ENTRIES - 1. */
static void make_table(void *memory, const struct ml_point *point, const ml_word *a, void *scratch) {
    struct table *table = memory;
    struct table_scratch *s = scratch;
    read_everywhere(&s->coefficient, a);
    read_everywhere(&s->base.x, point->x);
    read_everywhere(&s->base.y, point->y);
    read_everywhere(&s->base.z, point->z);
    table->one = s->product = s->base.z;
    spread_base(s);

    for (int i = 0; i < ROWS * ENTRIES; i++) {
        if (i % ENTRIES == 0) {
            if (i > 0) {
                s->base = s->multiple;
                double_repeatedly(&s->base, WINDOW * LANES - (WINDOW - 1), s);
            }
            s->multiple = s->base;
        } else if (i % ENTRIES == 1) {
            double_repeatedly(&s->multiple, 1, s);
        } else {
            point_add(&s->next, &s->multiple, &s->base, &s->line);
            s->multiple = s->next;
        }
        table->entries[i].x = s->multiple.x;
        table->entries[i].y = s->multiple.y;
        s->z[i] = s->multiple.z;
        s->product_below[i] = s->product;
        field_mul(&s->product, &s->product, &s->z[i]);
    }

    field_invert(&s->inverse, &s->product);
    for (int i = ROWS * ENTRIES - 1; i >= 0; i--) {
        field_mul(&s->product, &s->inverse, &s->product_below[i]);
        field_mul(&s->inverse, &s->inverse, &s->z[i]);
        field_mul(&table->entries[i].x, &table->entries[i].x, &s->product);
        field_mul(&table->entries[i].y, &table->entries[i].y, &s->product);
    }
}

#endif
