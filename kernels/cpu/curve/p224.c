/* P-224: p = 2^224 - 2^96 + 1. */
#define CURVE_SYMBOL ML_SYMBOL(p224)
#define FIELD_BITS 224
#define PRIME_TERMS(TERM, at) (TERM(224, at) - TERM(96, at) + TERM(0, at))
#define RADIX_32 29

#include "kernels/cpu/curve/instance.h"
