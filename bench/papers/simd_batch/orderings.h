/* The SIMD batch paper's three orderings of a Montgomery multiplication, with one modulus in each lane. */
#ifndef BENCH_SIMD_BATCH_ORDERINGS_H
#define BENCH_SIMD_BATCH_ORDERINGS_H

#include "kernels/backend.h"

enum ordering { SOS, FIOS, FIOS2, ORDERINGS };

/* Makes a planned batch ring multiply in that order. Each backend has its own, as ML_SYMBOL(reorder). */
typedef void reorder_ring(struct ml_ring *ring, enum ordering ordering);

#endif
