/* Between words and one lane's limbs, as 64-bit integers. */
#ifndef KERNELS_WORDS_LIMBS_H
#define KERNELS_WORDS_LIMBS_H

#include "kernels/words/words.h"

/* Limb i of a number lies `stride` places after limb i - 1. Signed limbs are centred on zero. */
struct ml_limb_format {
    unsigned count, stride, radix;
    bool centred;
};

typedef int64_t ml_integer_limb __attribute__((may_alias));

/* The radix is at most 56. x must fit in the limbs, with a bit to spare if they are centred. */
void ml_limbs_from_words(const struct ml_limb_format *format, ml_integer_limb *limbs, const ml_word *x, size_t x_count);

/* r = the limbs' value modulo the modulus. That value's magnitude is below 2^value_bits, and each limb's below 2^62.
 * `spare` has room for ML_WORDS(count * radix) + 1 words. */
void ml_limbs_to_words(const struct ml_limb_format *format, const struct ml_modulus *modulus, ml_word *r,
                       const ml_integer_limb *limbs, size_t value_bits, ml_word *spare);

#endif
