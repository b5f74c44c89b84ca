/* Vectors of LANES 64-bit lanes. A cast between them keeps the bits. */
#ifndef KERNELS_LANES_TYPES_H
#define KERNELS_LANES_TYPES_H

#include "kernels/common.h"

typedef int64_t ivec __attribute__((vector_size(8 * LANES), may_alias));
typedef uint64_t uvec __attribute__((vector_size(8 * LANES), may_alias));
typedef double dvec __attribute__((vector_size(8 * LANES), may_alias));

#endif
