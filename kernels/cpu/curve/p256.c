/* P-256: p = 2^256 - 2^224 + 2^192 + 2^96 - 1. */
#define CURVE_SYMBOL ML_SYMBOL(p256)
#define FIELD_BITS 256
#define PRIME_TERMS(TERM, at) (TERM(256, at) - TERM(224, at) + TERM(192, at) + TERM(96, at) - TERM(0, at))
#define RADIX_32 29

#include "kernels/cpu/curve/instance.h"
