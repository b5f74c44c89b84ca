/* Long products: Karatsuba's method on the largest whole squares that a range holds, and schoolbook on the rest.
 * Lengths and positions count vectors, but for those of the contract. */
#include "kernels/cpu/long/schoolbook.h"

/* r = a[0, low) + a[low, low + high), as limbs. Returns the carry out of them in every lane: 2 at most. */
static vec add_halves(vec *r, const vec *a, int low, int high) {
    vec carries = {0};
    for (int i = 0; i < low; i++) {
        vec x = a[i], below = carries;
        if (i < high) x += a[low + i];
        carries = vec_carry(x, RADIX);
        r[i] = vec_rest(x, carries, RADIX) + vec_shift(below, carries, 1);
    }
    return vec_splat(carries[LANES - 1]);
}

/* Adds what the carries c and d bring to (a + c * top) * (b + d * top), from `top` up. */
static void add_carried(uvec *sum, const vec *a, vec c, const vec *b, vec d, int length) {
    uvec high = high_bits(open_column());
    for (int i = 0; i <= length; i++) {
        column both = open_column();
        if (i < length) column_add(&both, a[i], d);
        column_add(&both, i < length ? b[i] : vec_keep(d, lane_numbers() == 0), c);
        close_column(&sum[i], &high, both);
    }
}

/* sum += a * b, or a * a if b is NULL. The result is relaxed first, or columns would grow with every level. */
static void karatsuba(uvec *sum, const vec *a, const vec *b, int length, bool twice, uvec *scratch) {
    if (length < KARATSUBA) {
        if (b) schoolbook_product(sum, a, length, b, length, 0, 2 * length, twice);
        if (!b) schoolbook_square(sum, a, length, 0, 2 * length);
        return;
    }
    const int high = length / 2, low = length - high;
    uvec *outer = scratch, *middle = outer + 2 * length;
    vec *a_sum = (vec *)(middle + 2 * low + 1), *b_sum = b ? a_sum + low : a_sum;
    scratch = (uvec *)(b_sum + low);
    memset(outer, 0, (size_t)(2 * length + 2 * low + 1) * sizeof *outer);

    const vec a_carry = add_halves(a_sum, a, low, high), b_carry = b ? add_halves(b_sum, b, low, high) : a_carry;
    karatsuba(outer, a, b, low, false, scratch);
    karatsuba(outer + 2 * low, a + low, b ? b + low : NULL, high, false, scratch);
    karatsuba(middle, a_sum, b ? b_sum : NULL, low, false, scratch);
    add_carried(middle + low, a_sum, a_carry, b_sum, b_carry, low);

    for (int i = 0; i < 2 * low; i++) {
        middle[i] -= outer[i];
        if (i < 2 * high) middle[i] -= outer[2 * low + i];
    }
    uvec carries = {0};
    for (int i = 0; i < 2 * length; i++) {
        uvec x = outer[i];
        if (i >= low && i <= 3 * low) x += middle[i - low];
        sum[i] += relax_step(&carries, x) << (int)twice;
    }
    sum[2 * length - 1] += relax_end(carries) << (int)twice;
}

/* A range that is open at one end holds a whole square in that corner, and two smaller ranges beside it. */
static void multiply(uvec *sum, const vec *a, int a_length, const vec *b, int b_length, int from, int to, bool twice,
                     uvec *scratch) {
    const int total = a_length + b_length;
    if (!a_length || !b_length || from >= total || to <= 0) return;
    const int room = from <= 0 ? to : to >= total ? total - from : 0;
    const int side = ML_MIN(room / 2, ML_MIN(a_length, b_length));
    if (!scratch || side < KARATSUBA) {
        if (a_length >= b_length) schoolbook_product(sum, a, a_length, b, b_length, from, to, twice);
        if (a_length < b_length) schoolbook_product(sum, b, b_length, a, a_length, from, to, twice);
    } else if (from <= 0) {
        karatsuba(sum, a, b, side, twice, scratch);
        multiply(sum + side, a + side, a_length - side, b, b_length, 0, to - side, twice, scratch);
        multiply(sum + side, a, side, b + side, b_length - side, 0, to - side, twice, scratch);
    } else {
        const int a_rest = a_length - side, b_rest = b_length - side;
        karatsuba(sum + a_rest + b_rest, a + a_rest, b + b_rest, side, twice, scratch);
        multiply(sum, a, a_rest, b, b_length, from, to, twice, scratch);
        multiply(sum + a_rest, a + a_rest, side, b, b_rest, from - a_rest, to - a_rest, twice, scratch);
    }
}

static void product(ml_column *sum, const struct ml_long_product *p, ml_column *scratch) {
    const int length = p->a_length / LANES, from = p->from / LANES, to = p->to / LANES;
    if (from >= to) return;
    if (p->b)
        multiply((uvec *)sum, (const vec *)p->a, length, (const vec *)p->b, p->b_length / LANES, from, to, p->twice,
                 (uvec *)scratch);
    else if (scratch && from <= 0 && to >= 2 * length)
        karatsuba((uvec *)sum, (const vec *)p->a, NULL, length, false, (uvec *)scratch);
    else
        schoolbook_square((uvec *)sum, (const vec *)p->a, length, from, to);
}

const struct ml_long_kernels ML_SYMBOL(longs) = {
    .radix = RADIX,
    .block = BLOCK,
    .signed_limbs = FORM_SIGNED,
    .product = product,
    .settle = settle,
    .relax = relax,
    .add = add,
    .add_limbs = add_limbs,
    .pick = pick,
};
