/* One curve's kernels. The source that includes this first defines:
 *
 *   CURVE_SYMBOL            the name of its struct ml_curve_kernel
 *   FIELD_BITS              the length of p
 *   PRIME_TERMS(TERM, at)   p as a sum of TERM(exponent, at), each standing for a power of two
 *   RADIX_32                the limb length under 32-bit multipliers */
#ifndef KERNELS_CPU_CURVE_INSTANCE_H
#define KERNELS_CPU_CURVE_INSTANCE_H

#include "kernels/cpu/curve/comb.h"
#include "kernels/cpu/curve/table.h"
#if FIELD_FOLDS
#include "kernels/cpu/curve/ladder_25519.h"
#else
#include "kernels/cpu/curve/ladder.h"
#endif

static void wide_ladder(struct ml_multiple *const multiples[], size_t count, void *scratch) {
    ladder(multiples, count, scratch, WIDE_SPAN);
}

static void batch_ladder(struct ml_multiple *const multiples[], size_t count, void *scratch) {
    ladder(multiples, count, scratch, 1);
}

const struct ml_curve_kernel CURVE_SYMBOL = {
    .scale_bits = FIELD_FOLDS ? 0 : RADIX * LIMBS,
    .comb = comb,
    .comb_bytes = sizeof(struct comb_scratch),
    .comb_bytes_each = sizeof(struct partial_sum),
    .make_table = make_table,
    .table_bytes = sizeof(struct table),
    .make_table_bytes = sizeof(struct table_scratch),
    .wide = {wide_ladder, LADDER_BYTES(WIDE_SPAN)},
    .batch = {batch_ladder, LADDER_BYTES(1)},
    .wide_count = LANES / WIDE_SPAN,
};

#endif
