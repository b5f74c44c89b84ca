/* P-521: p = 2^521 - 1. */
#define CURVE_SYMBOL ML_SYMBOL(p521)
#define FIELD_BITS 521
#define PRIME_TERMS(TERM, at) (TERM(521, at) - TERM(0, at))
#define RADIX_32 28

#include "kernels/cpu/curve/instance.h"
