/* The other ways in which the papers share out a multiplication, over the same kernels and teams as the k-ary one.
 * The papers give them no dedicated squaring. */
#ifndef BENCH_PAPERS_MULTIPARTITE_VARIANTS_H
#define BENCH_PAPERS_MULTIPARTITE_VARIANTS_H

#include "engine_src/multipartite/k_ary.h"

/* Baktir and Savas: Montgomery's three products, each cut into one slice of rows for each member. */
extern const struct ml_method parallel_montgomery;
/* The same cut into columns, so that far less is summed, and with a squaring. */
extern const struct ml_method montgomery_by_columns;
/* Kaihara and Takagi: one operand in two halves, reduced from opposite ends. */
extern const struct ml_method bipartite;
/* Sakiyama and others: both operands in halves, and Karatsuba's three products. */
extern const struct ml_method tripartite;

/* Slice `index` of `count` near-equal slices of `span`. */
static inline struct ml_span even_slice(const struct ml_long *l, struct ml_span span, unsigned count, unsigned index) {
    const int blocks = (span.to - span.from) / l->block;
    return (struct ml_span){span.from + blocks * (int)index / (int)count * l->block,
                            span.from + blocks * (int)(index + 1) / (int)count * l->block};
}

/* sum = the columns `span` of a * b[rows]. Returns the columns that this can touch, with a block for carries. */
static inline struct ml_span multiply_slice(const struct ml_long *l, ml_column *sum, const ml_limb *a, int a_length,
                                            const ml_limb *b, struct ml_span rows, struct ml_span span,
                                            ml_column *scratch) {
    span = ml_span_overlap(span, (struct ml_span){rows.from, rows.to + a_length});
    if (rows.from == rows.to || span.from >= span.to) return (struct ml_span){0, 0};
    const struct ml_span used = {span.from, ML_MIN(span.to + l->block, 2 * l->length)};
    ml_long_clear(sum, used);
    ml_long_add_product(l, sum, rows.from, a, a_length, b ? b + rows.from : NULL, rows.to - rows.from, span, scratch);
    return used;
}

#endif
