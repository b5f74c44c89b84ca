/* P-192: p = 2^192 - 2^64 - 1. */
#define CURVE_SYMBOL ML_SYMBOL(p192)
#define FIELD_BITS 192
#define PRIME_TERMS(TERM, at) (TERM(192, at) - TERM(64, at) - TERM(0, at))
#define RADIX_32 29

#include "kernels/cpu/curve/instance.h"
