/* P-384: p = 2^384 - 2^128 - 2^96 + 2^32 - 1. */
#define CURVE_SYMBOL ML_SYMBOL(p384)
#define FIELD_BITS 384
#define PRIME_TERMS(TERM, at) (TERM(384, at) - TERM(128, at) - TERM(96, at) + TERM(32, at) - TERM(0, at))
#define RADIX_32 28

#include "kernels/cpu/curve/instance.h"
