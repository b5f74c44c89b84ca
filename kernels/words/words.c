#include "kernels/words/words.h"

#include <endian.h>

/* r = a + (b & keep ^ flip) + carry: every addition and subtraction is this one. */
static inline ml_word add_masked(ml_word *r, const ml_word *a, const ml_word *b, size_t count, ml_word keep,
                                 ml_word flip) {
    ml_word carry = flip & 1;
    for (size_t i = 0; i < count; i++) {
        ml_dword sum = (ml_dword)a[i] + ((b[i] & keep) ^ flip) + carry;
        r[i] = (ml_word)sum;
        carry = (ml_word)(sum >> 64);
    }
    return carry ^ (flip & 1);
}

static const ml_word ONES = ~(ml_word)0;

ml_word ml_words_add(ml_word *r, const ml_word *a, const ml_word *b, size_t count) {
    return add_masked(r, a, b, count, ONES, 0);
}

ml_word ml_words_sub(ml_word *r, const ml_word *a, const ml_word *b, size_t count) {
    return add_masked(r, a, b, count, ONES, ONES);
}

ml_word ml_words_add_if(ml_word *r, const ml_word *b, size_t count, ml_word mask) {
    return add_masked(r, r, b, count, ml_barrier(mask), 0);
}

ml_word ml_words_sub_if(ml_word *r, const ml_word *b, size_t count, ml_word mask) {
    return add_masked(r, r, b, count, ml_barrier(mask), ONES);
}

ml_word ml_words_add_product(ml_word *r, const ml_word *a, size_t count, ml_word factor) {
    ml_word carry = 0;
    for (size_t i = 0; i < count; i++) {
        ml_dword sum = (ml_dword)a[i] * factor + r[i] + carry;
        r[i] = (ml_word)sum;
        carry = (ml_word)(sum >> 64);
    }
    return carry;
}

void ml_words_mul(ml_word *r, const ml_word *a, size_t a_count, const ml_word *b, size_t b_count) {
    memset(r, 0, a_count * sizeof *r);
    for (size_t i = 0; i < b_count; i++) r[a_count + i] = ml_words_add_product(r + i, a, a_count, b[i]);
}

ml_word ml_words_below(const ml_word *a, const ml_word *b, size_t count) {
    ml_word borrow = 0;
    for (size_t i = 0; i < count; i++) borrow = (ml_word)(((ml_dword)a[i] - b[i] - borrow) >> 64) & 1;
    return ml_mask(borrow);
}

ml_word ml_words_equal(const ml_word *a, const ml_word *b, size_t count) {
    ml_word difference = 0;
    for (size_t i = 0; i < count; i++) difference |= a[i] ^ b[i];
    return ml_mask_if_zero(difference);
}

ml_word ml_words_zero(const ml_word *a, size_t count) {
    ml_word any = 0;
    for (size_t i = 0; i < count; i++) any |= a[i];
    return ml_mask_if_zero(any);
}

void ml_words_from_bytes(ml_word *r, size_t count, const uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < count; i++) {
        ml_word word = 0;
        if (length >= sizeof word) {
            length -= sizeof word;
            memcpy(&word, bytes + length, sizeof word);
            word = be64toh(word);
        } else {
            for (size_t j = 0; j < length; j++) word = word << 8 | bytes[j];
            length = 0;
        }
        r[i] = word;
    }
}

void ml_words_to_bytes(uint8_t *bytes, size_t length, const ml_word *a) {
    for (; length >= sizeof *a; a++) {
        ml_word word = htobe64(*a);
        length -= sizeof word;
        memcpy(bytes + length, &word, sizeof word);
    }
    for (size_t j = 0; j < length; j++) bytes[length - 1 - j] = (uint8_t)(*a >> 8 * j);
}
