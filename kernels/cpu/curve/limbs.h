/* The shape of a field element, and the prime in that shape. */
#ifndef KERNELS_CPU_CURVE_LIMBS_H
#define KERNELS_CPU_CURVE_LIMBS_H

/* FMA limbs pay only on P-521, which is long and needs no chain of quotients. */
#if FIELD_BITS != 521
#define LANES_PREFER_MUL32
#endif
#include "kernels/curve.h"
#include "kernels/lanes/shuffle.h"

/* 2^255 - 19 is reduced by folding the upper half down. The other primes use Montgomery's reduction, except under FMA.
 */
#define FIELD_FOLDS (FIELD_BITS == 255)

/* A cell is what an element is stored and added in: one long limb a lane, or two shorter ones. */
#if LANES_HAVE_IFMA
enum { RADIX = FIELD_FOLDS ? 51 : 52, LIMBS = ML_CEIL_DIV(FIELD_BITS, RADIX), CELLS = LIMBS };
typedef uvec cell;
#elif defined(FORM_FMA)
enum { RADIX_FMA = 44, RADIX = RADIX_FMA, LIMBS = ML_CEIL_DIV(FIELD_BITS, RADIX), CELLS = LIMBS };
typedef dvec cell;
#else
enum { RADIX = RADIX_32, LIMBS = ML_CEIL_DIV(FIELD_BITS, RADIX), CELLS = ML_CEIL_DIV(LIMBS, 2) };
typedef int32_t cell __attribute__((vector_size(8 * LANES), may_alias));
#endif

#ifdef FORM_FMA
enum { SCALE_BITS = 0 };
#else
enum { SCALE_BITS = FIELD_FOLDS ? 0 : RADIX * LIMBS };
#endif

enum { WORDS = ML_WORDS(FIELD_BITS), TOP_BITS = FIELD_BITS - RADIX * (LIMBS - 1) };
static const int64_t LIMB_MASK = ((int64_t)1 << RADIX) - 1;

/* LANES elements of the field, one in each lane. */
typedef struct {
    cell cells[CELLS];
} element;

/* What a product may assume. */
enum product_kind {
    NO_PRODUCT,
    PRODUCT,
    SQUARE,
    BY_ONE_LIMB, /* the second factor's other limbs are zero */
    NEIGHBOURS,  /* each pair of lanes holds the two factors, and gets their product twice */
};

/* p in signed digits, most of them zero. Unrolled code that reads them keeps only the work for the others. */
#define TERM_LIMB(exponent) ML_MIN((exponent) / RADIX, LIMBS - 1)
#define TERM_IN_DIGIT(exponent, at) ((int64_t)(TERM_LIMB(exponent) == (at)) << ((exponent)-RADIX * TERM_LIMB(exponent)))
#define DIGIT(at) PRIME_TERMS(TERM_IN_DIGIT, at)
#define FOUR_DIGITS(at) DIGIT(at), DIGIT((at) + 1), DIGIT((at) + 2), DIGIT((at) + 3)
static const int64_t PRIME[20] = {FOUR_DIGITS(0), FOUR_DIGITS(4), FOUR_DIGITS(8), FOUR_DIGITS(12), FOUR_DIGITS(16)};

/* Montgomery's reduction adds multiples of p or of -p, whichever has -1 for its lowest digit: a column's low bits are
 * then its quotient. */
ML_INLINE int64_t modulus_digit(int at) { return at < 0 || at >= LIMBS ? 0 : PRIME[0] == 1 ? -PRIME[at] : PRIME[at]; }

#endif
