#include "tests/support/numbers.h"

#include <stdlib.h>

/* SplitMix64. */
ml_word seeded_word(void) {
    static _Thread_local ml_word state;
    ml_word x = state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

void seeded_bytes(uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) bytes[i] = (uint8_t)seeded_word();
}

static bool next_bit(bool last, unsigned at, enum pattern pattern, unsigned radix) {
    switch (pattern) {
    case PATTERN_RUNS:
        return seeded_word() % 128 ? last : !last;
    case PATTERN_ONES:
        return true;
    case PATTERN_POSITIVE:
        return at % radix != radix - 1;
    case PATTERN_NEGATIVE:
        return at % radix == radix - 1;
    default:
        return false;
    }
}

void seeded_number(ml_word *x, unsigned bits, enum pattern pattern, unsigned radix) {
    for (unsigned i = 0; i < ML_WORDS(bits); i++) x[i] = pattern == PATTERN_RANDOM ? seeded_word() : 0;
    bool bit = seeded_word() & 1;
    for (unsigned at = 0; pattern != PATTERN_RANDOM && at < bits; at++) {
        bit = next_bit(bit, at, pattern, radix);
        x[at / 64] |= (ml_word)bit << at % 64;
    }
    ml_word top = (ml_word)1 << (bits - 1) % 64;
    x[(bits - 1) / 64] = (x[(bits - 1) / 64] & (top - 1)) | top;
}

BIGNUM *bn_from_words(const ml_word *x, size_t count) {
    BIGNUM *value = BN_lebin2bn((const unsigned char *)x, (int)(count * sizeof *x), NULL);
    if (!value) abort();
    return value;
}

void bn_to_words(ml_word *x, size_t count, const BIGNUM *value) {
    if (BN_bn2lebinpad(value, (unsigned char *)x, (int)(count * sizeof *x)) < 0) abort();
}
