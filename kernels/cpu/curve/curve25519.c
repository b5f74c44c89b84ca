/* Curve25519: p = 2^255 - 19. The comb works on its short Weierstrass model. */
#define CURVE_SYMBOL ML_SYMBOL(curve25519)
#define FIELD_BITS 255
#define PRIME_TERMS(TERM, at) (TERM(255, at) - 19 * TERM(0, at))
#define RADIX_32 29

#include "kernels/cpu/curve/instance.h"
