/* Multiplication of a tabled point. Each lane sums its share of the scalar's signed windows, and the lanes are then
 * added in pairs, for all the multiples together.
 *
 * Infinity is the only exceptional case, and is kept as a mask. Every addition joins the sums of two disjoint sets of
 * windows. Their sum and their difference are not zero unless all those digits are, since the highest digit outweighs
 * the rest; and for a scalar of at most n / 2 they are smaller than n. So the two points differ in x. */
#ifndef KERNELS_CPU_CURVE_COMB_H
#define KERNELS_CPU_CURVE_COMB_H

#include "kernels/cpu/curve/table.h"
#include "kernels/words/words.h"

struct partial_sum {
    struct point point;
    ivec infinite;
};

struct comb_scratch {
    struct partial_sum left, right;
    struct point total;
    struct line line;
    struct partial_sum sums[];
};

/* r = the entry that each lane's digit of this row names. A digit is Booth's, in [-ENTRIES, ENTRIES]. */
static void look_up(struct partial_sum *r, const struct table *table, const ml_word *scalar, int row) {
    const int at = row * WINDOW * LANES;
    const ml_word bits = row ? ml_words_bits(scalar, WORDS, at - 1, WINDOW * LANES + 1) : scalar[0] << 1;
    const ivec window = (ivec)(((uvec){0} + bits) >> (uvec)(lanes_index() * WINDOW)) & (4 * ENTRIES - 1);
    const ivec negative = lanes_where_equal(window & (2 * ENTRIES), (ivec){0} + 2 * ENTRIES);
    const ivec magnitude = (ivec)((uvec)(((window ^ negative) & (2 * ENTRIES - 1)) + 1) >> 1);

    ivec x[CELLS] = {0}, y[CELLS] = {0};
    for (int e = 0; e < ENTRIES; e++) {
        const struct entry *entry = &table->entries[row * ENTRIES + e];
        const ivec wanted = lanes_where_equal(magnitude, (ivec){0} + (e + 1));
        ML_EACH (i, CELLS) {
            x[i] |= (ivec)entry->x.cells[i] & wanted;
            y[i] |= (ivec)entry->y.cells[i] & wanted;
        }
    }
    ML_EACH (i, CELLS) {
        r->point.x.cells[i] = (cell)x[i];
        r->point.y.cells[i] = cell_select(negative, cell_offset(-(cell)y[i], i, (ivec){0} + 2), (cell)y[i]);
        r->point.z.cells[i] = table->one.cells[i];
    }
    r->infinite = lanes_where_equal(magnitude, (ivec){0});
}

ML_INLINE void settle_coordinate(element *r, const element *total, const element *a, ivec a_infinite, const element *b,
                                 ivec b_infinite) {
    ML_EACH (i, CELLS)
        r->cells[i] = cell_select(b_infinite, a->cells[i], cell_select(a_infinite, b->cells[i], total->cells[i]));
}

/* r = a + b, given their total in the lanes where both are finite. r may be a. */
static void settle(struct partial_sum *r, const struct point *total, const struct partial_sum *a,
                   const struct partial_sum *b) {
    settle_coordinate(&r->point.x, &total->x, &a->point.x, a->infinite, &b->point.x, b->infinite);
    settle_coordinate(&r->point.y, &total->y, &a->point.y, a->infinite, &b->point.y, b->infinite);
    settle_coordinate(&r->point.z, &total->z, &a->point.z, a->infinite, &b->point.z, b->infinite);
    r->infinite = a->infinite & b->infinite;
}

/* r = the even or the odd lanes of `low` followed by `high`. */
ML_INLINE void take_alternate(struct partial_sum *r, const struct partial_sum *low, const struct partial_sum *high,
                              int odd) {
    const ivec from = lanes_index() * 2 + odd;
    field_shuffle(&r->point.x, &low->point.x, &high->point.x, from);
    field_shuffle(&r->point.y, &low->point.y, &high->point.y, from);
    field_shuffle(&r->point.z, &low->point.z, &high->point.z, from);
    r->infinite = lanes_shuffle(low->infinite, high->infinite, from);
}

static void comb(struct ml_multiple *const multiples[], size_t count, void *scratch) {
    struct comb_scratch *s = scratch;
    for (size_t n = 0; n < count; n++) look_up(&s->sums[n], multiples[n]->table, multiples[n]->scalar, 0);
    for (int row = 1; row < ROWS; row++) {
        for (size_t n = 0; n < count; n++) {
            look_up(&s->right, multiples[n]->table, multiples[n]->scalar, row);
            point_add_affine(&s->total, &s->sums[n].point, &s->right.point.x, &s->right.point.y, &s->line);
            settle(&s->sums[n], &s->total, &s->sums[n], &s->right);
        }
    }
    /* Each pass halves the lanes that a multiple has, and the sums that hold them. Multiple n ends in lane n. */
    for (size_t span = LANES, held = count; span > 1; span /= 2, held = (held + 1) / 2) {
        for (size_t n = 0; n < held; n += 2) {
            const struct partial_sum *low = &s->sums[n], *high = &s->sums[ML_MIN(n + 1, held - 1)];
            take_alternate(&s->left, low, high, 0);
            take_alternate(&s->right, low, high, 1);
            point_add(&s->total, &s->left.point, &s->right.point, &s->line);
            settle(&s->sums[n / 2], &s->total, &s->left, &s->right);
        }
    }
    element *const z = &s->sums[0].point.z;
    ML_EACH (i, CELLS) z->cells[i] = cell_select(s->sums[0].infinite, (cell){0}, z->cells[i]);
    point_write(multiples, count, 1, &s->sums[0].point);
}

#endif
