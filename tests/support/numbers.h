/* Seeded numbers for tests, and the bridge between words and OpenSSL's BIGNUM. */
#ifndef TESTS_SUPPORT_NUMBERS_H
#define TESTS_SUPPORT_NUMBERS_H

#include <openssl/bn.h>

#include "kernels/common.h"

/* The same sequence in every run. */
ml_word seeded_word(void);
void seeded_bytes(uint8_t *bytes, size_t length);

/* Shapes that reach the extremes of carries and sums. */
enum pattern {
    PATTERN_RANDOM,
    PATTERN_RUNS,     /* long runs of ones and zeros */
    PATTERN_ONES,     /* the largest unsigned limbs */
    PATTERN_SPARSE,   /* only the top bit */
    PATTERN_POSITIVE, /* the largest centred limbs of `radix` bits */
    PATTERN_NEGATIVE, /* the most negative */
    PATTERNS
};

/* x = a number of exactly `bits` bits, in ML_WORDS(bits) words. */
void seeded_number(ml_word *x, unsigned bits, enum pattern pattern, unsigned radix);

BIGNUM *bn_from_words(const ml_word *x, size_t count);
void bn_to_words(ml_word *x, size_t count, const BIGNUM *value);

#endif
