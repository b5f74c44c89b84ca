/* Costs count products of one block by another, and positions count blocks. */
#include "engine_src/multipartite/schedule.h"

/* A block of products costs about as much as this many blocks carried, posted and gathered. */
enum { MOVES_PER_PRODUCT = 1 };

/* The longest run from `from` that costs no more than `limit`. */
static int longest_run(int from, int items, int limit, int (*cost)(const void *, int, int), const void *context) {
    int fits = from;
    for (int too_long = items + 1; too_long - fits > 1;) {
        const int to = (fits + too_long) / 2;
        *(cost(context, from, to) <= limit ? &fits : &too_long) = to;
    }
    return fits;
}

/* Cuts `items` into `members` runs so that the dearest is cheapest, and returns one member's. cost(context, from, to)
 * must not fall as a run grows. */
static struct ml_span cut_evenly(int items, unsigned members, unsigned member,
                                 int (*cost)(const void *context, int from, int to), const void *context) {
    int enough = cost(context, 0, items);
    for (int too_little = -1; enough - too_little > 1;) {
        const int limit = (enough + too_little) / 2;
        int done = 0;
        for (unsigned i = 0; i < members; i++) done = longest_run(done, items, limit, cost, context);
        *(done == items ? &enough : &too_little) = limit;
    }
    struct ml_span run = {0, 0};
    for (unsigned i = 0; i <= member; i++)
        run = (struct ml_span){run.to, longest_run(run.to, items, enough, cost, context)};
    return run;
}

static int triangle(int side) { return side > 0 ? side * (side + 1) / 2 : 0; }

/* The work in the first `columns` of an a by b product. The kernel meets each row with one block more than a has. */
static int work_below(int a, int b, int columns) {
    const int longer = ML_MAX(a, b) + 1, shorter = ML_MIN(a, b);
    return triangle(columns) - triangle(columns - longer) - triangle(columns - shorter) +
           triangle(columns - longer - shorter);
}

static int work_between(int a, int b, int from, int to) { return work_below(a, b, to) - work_below(a, b, from); }

struct order {
    const struct ml_division *division;
    int length, shift, items;
    /* For a k-ary split: the pieces, and the work in those before each. */
    const struct ml_piece *pieces;
    int work_before[ML_MOST_K * ML_MOST_K + 1];
};

/* Parts differ in length by a block, so a run's span is found from its pieces. */
static struct ml_span used_by(const struct order *order, int from, int to) {
    struct ml_span used = {from, to};
    if (order->pieces) used = order->pieces[from].span;
    for (int i = from + 1; order->pieces && i < to; i++) {
        used.from = ML_MIN(used.from, order->pieces[i].span.from);
        used.to = ML_MAX(used.to, order->pieces[i].span.to);
    }
    used.to = ML_MIN(used.to + 1, 2 * order->length);
    return used;
}

static int run_cost(const void *context, int from, int to) {
    const struct order *order = context;
    const int n = order->length, shift = order->shift;
    const struct ml_span used = used_by(order, from, to);
    int cost = order->pieces ? order->work_before[to] - order->work_before[from]
                             : work_between(n, n, from, to) / (order->division->square ? 2 : 1);
    const int low = shift - used.from, high = used.to - shift - n;
    if (low > 0) cost += work_below(low, ML_MIN(used.to, shift) - used.from, low);
    if (high > 0)
        cost +=
            work_between(high + 1, ML_MIN(high + 1, used.to - used.from), ML_MIN(high, used.to - used.from - 1), 2 * n);
    if (order->division->applies_quotients && low > 0) cost += work_between(n, low, low - 1, 2 * n);
    if (order->division->applies_quotients && high > 0) cost += work_below(n, high, n);
    return cost + (used.to - used.from) / MOVES_PER_PRODUCT;
}

static struct ml_span part(const struct order *order, int i) {
    const int k = (int)order->division->k;
    return (struct ml_span){order->length * i / k, order->length * (i + 1) / k};
}

static void list_pieces(struct order *order, struct ml_piece pieces[]) {
    const int k = (int)order->division->k;
    const bool square = order->division->square;
    order->pieces = pieces;
    order->items = 0;
    for (int weight = 0; weight <= 2 * k - 2; weight++)
        for (int i = ML_MAX(0, weight - k + 1); i < k && (square ? 2 * i : i) <= weight; i++) {
            const struct ml_span a = part(order, i), b = part(order, weight - i);
            if (a.from == a.to || b.from == b.to) continue;
            const int work = work_below(a.to - a.from, b.to - b.from, 2 * order->length);
            order->work_before[order->items + 1] =
                order->work_before[order->items] + (square && 2 * i == weight ? work / 2 : work);
            pieces[order->items++] = (struct ml_piece){a, b, {a.from + b.from, a.to + b.to}};
        }
}

static struct ml_span in_limbs(struct ml_span span, int block) {
    return (struct ml_span){span.from * block, span.to * block};
}

int ml_schedule_run(struct ml_run *run, const struct ml_division *division, unsigned member) {
    const int block = division->l->block, n = division->l->length / block;
    struct order order = {.division = division, .length = n, .shift = division->l->shift / block, .items = 2 * n};
    if (division->k != ML_FINEST) list_pieces(&order, run->pieces);
    const struct ml_span own = cut_evenly(order.items, division->members, member, run_cost, &order);
    run->count = 0;
    run->used = (struct ml_span){division->l->shift, division->l->shift};
    if (own.from == own.to) return 0;

    const int cost = run_cost(&order, own.from, own.to);
    run->used = in_limbs(used_by(&order, own.from, own.to), block);
    run->count = order.pieces ? own.to - own.from : 1;
    for (int i = 0; i < run->count; i++) {
        const struct ml_piece piece =
            order.pieces ? order.pieces[own.from + i] : (struct ml_piece){{0, n}, {0, n}, own};
        run->pieces[i] =
            (struct ml_piece){in_limbs(piece.a, block), in_limbs(piece.b, block), in_limbs(piece.span, block)};
    }
    return cost;
}

/* Item 0 is the block below the shift. */
static int apply_cost(const void *context, int from, int to) {
    const struct ml_long *l = context;
    const int n = l->length / l->block, shift = l->shift / l->block;
    return work_between(n, shift, shift - 1 + from, shift - 1 + to) + work_between(n, n - shift, from - 1, to - 1);
}

struct ml_span ml_schedule_apply(const struct ml_long *l, unsigned members, unsigned member) {
    const struct ml_span own = in_limbs(cut_evenly(l->length / l->block + 1, members, member, apply_cost, l), l->block);
    const int start = ml_long_result_span(l).from;
    return (struct ml_span){start + own.from, start + own.to};
}

struct rectangle {
    int a, b, start;
};

static int columns_cost(const void *context, int from, int to) {
    const struct rectangle *product = context;
    return work_between(product->a, product->b, product->start + from, product->start + to);
}

struct ml_span ml_schedule_columns(const struct ml_long *l, int a_length, int b_length, struct ml_span span,
                                   unsigned members, unsigned member) {
    const struct rectangle product = {a_length / l->block, b_length / l->block, span.from / l->block};
    const struct ml_span own =
        in_limbs(cut_evenly((span.to - span.from) / l->block, members, member, columns_cost, &product), l->block);
    return (struct ml_span){span.from + own.from, span.from + own.to};
}
