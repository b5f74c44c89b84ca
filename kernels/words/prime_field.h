/* Constant-time arithmetic modulo a curve's prime or order, on one number at a time: the steps around the kernels.
 * Operands are below the prime, and a result may be one of them. R is 2^(64 count). */
#ifndef KERNELS_PRIME_FIELD_H
#define KERNELS_PRIME_FIELD_H

#include "kernels/words/words.h"

enum { ML_FIELD_WORDS = ML_WORDS(521) };

/* Only a field's first `count` words are read or written. */
typedef ml_word ml_number[ML_FIELD_WORDS];

struct ml_field {
    unsigned bits, count;     /* count is 3, 4, 6 or 9 */
    ml_word negative_inverse; /* -1 / prime, modulo 2^64 */
    ml_number words, r_squared;
};

void ml_field_add(const struct ml_field *field, ml_word *r, const ml_word *a, const ml_word *b);
void ml_field_sub(const struct ml_field *field, ml_word *r, const ml_word *a, const ml_word *b);

/* r = a * b / R. `a` may be any number below R. */
void ml_field_mul(const struct ml_field *field, ml_word *r, const ml_word *a, const ml_word *b);

/* r = a * R, for any `a` below R. */
static inline void ml_field_raise(const struct ml_field *field, ml_word *r, const ml_word *a) {
    ml_field_mul(field, r, a, field->r_squared);
}

/* r = a / R, for any `a` below R. */
static inline void ml_field_lower(const struct ml_field *field, ml_word *r, const ml_word *a) {
    ml_field_mul(field, r, a, (ml_number){1});
}

/* Replaces one or two numbers by their inverses, or 0 by 0, each in its own field. The primes have one length. */
enum { ML_MOST_AT_ONCE = 2 };
void ml_field_invert(const struct ml_field *const fields[], ml_number numbers[], int count);

/* Replaces each number by R / number, with one inversion for each of one or two such fields. Each field has `count`
 * numbers in turn, and as much spare room. A zero stays zero, and affects no other. */
void ml_field_invert_all(const struct ml_field *const fields[], int field_count, ml_number numbers[], size_t count,
                         ml_number spare[]);

/* r = a where the mask is set. */
static inline void ml_field_copy_if(const struct ml_field *field, ml_word *r, const ml_word *a, ml_word mask) {
    for (unsigned i = 0; i < field->count; i++) r[i] ^= (r[i] ^ a[i]) & mask;
}

#endif
