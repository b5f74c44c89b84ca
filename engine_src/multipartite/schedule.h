/* The automatic schedule of a k-ary multiplication.
 *
 * The k^2 partial products are put in order of weight, and cut into one run for each member so that the dearest run,
 * with the reductions that it causes, is as cheap as can be. A run's sum is then narrow, and needs one Montgomery or
 * Barrett quotient at most, however many products it holds. A squaring has the products on one side of the diagonal.
 *
 * ML_FINEST is the limit in which a part is one limb: a run is then a range of columns, and one kernel call. */
#ifndef ENGINE_MULTIPARTITE_SCHEDULE_H
#define ENGINE_MULTIPARTITE_SCHEDULE_H

#include "engine_src/multipartite/long_ring.h"

enum { ML_FINEST = 0, ML_MOST_K = 16 };

/* The columns `span` of a[a.from, a.to) * b[b.from, b.to). In a squaring, it is a square if the two are the same, and
 * otherwise counts twice. */
struct ml_piece {
    struct ml_span a, b, span;
};

struct ml_run {
    int count;
    struct ml_piece pieces[ML_MOST_K * ML_MOST_K];
    struct ml_span used; /* the columns of their sum, with a block for carries */
};

struct ml_division {
    const struct ml_long *l; /* only its lengths are read */
    unsigned k, members;
    bool square;
    bool applies_quotients; /* each member multiplies its own quotient by the modulus */
};

/* Fills in one member's run, which may be empty. Returns its cost, in products of one block by another. */
int ml_schedule_run(struct ml_run *run, const struct ml_division *division, unsigned member);

/* The member's share of the columns of both whole quotients times the modulus. */
struct ml_span ml_schedule_apply(const struct ml_long *l, unsigned members, unsigned member);

/* The member's share of the columns `span` of one product. */
struct ml_span ml_schedule_columns(const struct ml_long *l, int a_length, int b_length, struct ml_span span,
                                   unsigned members, unsigned member);

#endif
