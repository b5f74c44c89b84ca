/* Quadratic products. Lengths and positions here count vectors.
 *
 * A strip multiplies all of a by ROWS vectors of b. Step m meets vector m of a, at each of its LANES shifts, with
 * every limb of those rows, and row c adds to vector m + c of the sum. So ROWS sums are open at a time, and each step
 * closes the oldest. No operand needs padding, and a sum holds only ROWS * LANES products before it becomes integers.
 */
#ifndef KERNELS_CPU_LONG_SCHOOLBOOK_H
#define KERNELS_CPU_LONG_SCHOOLBOOK_H

#include "kernels/cpu/long/columns.h"

struct window {
    column open[ROWS];
    uvec high; /* of the sum that closed last: its top lane belongs to the next */
};

ML_INLINE void close_column(uvec *sum, uvec *high, column closing) {
    uvec below = *high;
    *high = (uvec)vec_to_integers(column_high(closing, RADIX));
    *sum += (uvec)vec_to_integers(column_low(closing)) + up_one(below, *high);
}

ML_INLINE void slide(struct window *window) {
    ML_EACH (c, ROWS - 1) window->open[c] = window->open[c + 1];
    window->open[ROWS - 1] = column_start((vec){0}, RADIX);
}

ML_INLINE vec vec_keep(vec x, ivec mask) { return (vec)((ivec)x & mask); }

/* Left to itself, a compiler starts every product of a step at once, and spills them. */
ML_INLINE void add_in_order(column *sum, vec a, vec b) {
    column_add(sum, a, b);
    LANES_PIN(sum->low);
#ifndef FORM_MUL32
    LANES_PIN(sum->high);
#endif
}

ML_INLINE void step_all_rows(struct window *window, vec below, vec here, const limb *b) {
    ML_EACH (s, LANES) {
        vec shifted = vec_shift(below, here, s);
        ML_EACH (c, ROWS) add_in_order(&window->open[c], shifted, vec_broadcast(b + c * LANES + s, 1));
    }
}

ML_INLINE void step_row(column *sum, vec below, vec here, const limb *b) {
    ML_EACH (s, LANES) add_in_order(sum, vec_shift(below, here, s), vec_broadcast(b + s, 1));
}

/* A row of a square where it crosses the diagonal, `past` vectors after its own. A limb before the row's is left to
 * the mirrored product, the row's own counts once, and later ones count twice. */
ML_INLINE void step_diagonal(column *sum, vec below, vec here, const limb *b, int past) {
    ML_EACH (s, (1 + past) * LANES / 2) {
        const ivec ahead = lane_numbers() + (past * LANES - 2 * s);
        vec shifted = vec_shift(below, here, s);
        add_in_order(sum, vec_keep(shifted, ahead >= 0) + vec_keep(shifted, ahead > 0), vec_broadcast(b + s, 1));
    }
}

/* Adds vectors [from, to) of a * b to the sum, for a b of `rows` vectors. For a square, b is the start of a. */
ML_INLINE void strip(uvec *sum, const vec *a, int length, const limb *b, int rows, int from, int to, bool twice,
                     bool square) {
    const ivec doubling = (ivec){0} - (twice || square);
    const int first = ML_MAX(0, from - rows + 1), end = ML_MIN(length + 1, to);
    const int full_end = rows < ROWS ? 0 : ML_MIN(length, to - ROWS + 1);
    const int full_start = square ? ML_MAX(from, ROWS + 1) : from;
    struct window window = {.high = {0}};
    ML_EACH (c, ROWS) window.open[c] = column_start((vec){0}, RADIX);

    int m = first;
    for (; m < end; m++) {
        if (m >= full_start && m < full_end) {
            vec below = m ? a[m - 1] : (vec){0};
            below += vec_keep(below, doubling);
            for (; m < full_end; m++) {
                vec here = a[m] + vec_keep(a[m], doubling);
                __asm__ volatile("" : "+r"(b)); /* or the broadcasts are hoisted, and spilled */
                step_all_rows(&window, below, here, b);
                close_column(&sum[m], &window.high, window.open[0]);
                slide(&window);
                below = here;
            }
            if (m == end) break;
        }
        const vec below = m ? a[m - 1] : (vec){0}, here = m < length ? a[m] : (vec){0};
        const vec scaled_below = below + vec_keep(below, doubling), scaled_here = here + vec_keep(here, doubling);
        __asm__ volatile("" : "+r"(b));
        ML_EACH (c, ROWS) {
            if (c >= rows || m + c < from || m + c >= to) continue;
            if (!square || m > c + 1)
                step_row(&window.open[c], scaled_below, scaled_here, b + c * LANES);
            else if (m == c + 1)
                step_diagonal(&window.open[c], below, here, b + c * LANES, 1);
            else if (m == c)
                step_diagonal(&window.open[c], below, here, b + c * LANES, 0);
        }
        if (m >= from) close_column(&sum[m], &window.high, window.open[0]);
        slide(&window);
    }
    const int last = ML_MIN(length + rows, to);
    ML_EACH (c, ROWS - 1)
        if (m + c >= from && m + c < last) close_column(&sum[m + c], &window.high, window.open[c]);
    if (to < length + rows) sum[to] += up_one(window.high, (uvec){0});
}

static ML_NOINLINE void schoolbook_product(uvec *sum, const vec *a, int a_length, const vec *b, int b_length, int from,
                                           int to, bool twice) {
    for (int row = ML_MAX(0, from - a_length); row < b_length && row < to; row += ROWS)
        strip(sum + row, a, a_length, (const limb *)(b + row), ML_MIN(ROWS, b_length - row), from - row, to - row,
              twice, false);
}

static ML_NOINLINE void schoolbook_square(uvec *sum, const vec *a, int length, int from, int to) {
    for (int row = ML_MAX(0, from - length); row < length && 2 * row < to; row += ROWS)
        strip(sum + 2 * row, a + row, length - row, (const limb *)(a + row), ML_MIN(ROWS, length - row), from - 2 * row,
              to - 2 * row, false, true);
}

#endif
