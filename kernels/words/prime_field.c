#include "kernels/words/prime_field.h"

void ml_field_add(const struct ml_field *field, ml_word *r, const ml_word *a, const ml_word *b) {
    ml_word carry = ml_words_add(r, a, b, field->count);
    ml_word borrow = ml_words_sub(r, r, field->words, field->count);
    ml_words_add_if(r, field->words, field->count, ml_mask(borrow & ~carry));
}

void ml_field_sub(const struct ml_field *field, ml_word *r, const ml_word *a, const ml_word *b) {
    ml_word borrow = ml_words_sub(r, a, b, field->count);
    ml_words_add_if(r, field->words, field->count, ml_mask(borrow));
}

/* A column of products: low + high * 2^128. */
struct column {
    ml_dword low;
    ml_word high;
};

ML_INLINE void add_product(struct column *sum, ml_word a, ml_word b) {
    ml_dword product = (ml_dword)a * b;
#if defined(__x86_64__) && !defined(ML_ROLLED) && ML_ASSEMBLY
    ml_word low = (ml_word)sum->low, middle = (ml_word)(sum->low >> 64);
    __asm__("add %3, %0\n\tadc %4, %1\n\tadc $0, %2"
            : "+&r"(low), "+&r"(middle), "+r"(sum->high)
            : "r"((ml_word)product), "r"((ml_word)(product >> 64))
            : "cc");
    sum->low = (ml_dword)middle << 64 | low;
#else
    /* The carry is found without a comparison, which a compiler may turn into a branch. */
    ml_dword total = sum->low + product;
    sum->high += (ml_word)(((sum->low & product) | ((sum->low | product) & ~total)) >> 127);
    sum->low = total;
#endif
}

ML_INLINE void multiply(const struct ml_field *field, ml_word *r, const ml_word *a, const ml_word *b, int count) {
    ml_number quotient = {0}, result = {0}, less = {0};
    struct column sum = {0};
    ML_EACH (k, 2 * count) {
        ML_EACH (i, count)
            if (i <= k && k - i < count) add_product(&sum, a[i], b[k - i]);
        ML_EACH (i, count)
            if (i < k && k - i < count) add_product(&sum, quotient[i], field->words[k - i]);
        if (k < count) {
            quotient[k] = (ml_word)sum.low * field->negative_inverse;
            add_product(&sum, quotient[k], field->words[0]);
        } else {
            result[k - count] = (ml_word)sum.low;
        }
        sum = (struct column){(ml_dword)sum.high << 64 | (ml_word)(sum.low >> 64), 0};
    }
    ml_word borrow = 0;
    ML_EACH (i, count) {
        ml_dword difference = (ml_dword)result[i] - field->words[i] - borrow;
        less[i] = (ml_word)difference;
        borrow = (ml_word)(difference >> 64) & 1;
    }
    ml_word keep = ml_mask(borrow & ~(ml_word)sum.low);
    ML_EACH (i, count) r[i] = ml_barrier(less[i] ^ ((less[i] ^ result[i]) & keep));
}

void ml_field_mul(const struct ml_field *field, ml_word *r, const ml_word *a, const ml_word *b) {
    if (field->count == 3) multiply(field, r, a, b, 3);
    if (field->count == 4) multiply(field, r, a, b, 4);
    if (field->count == 6) multiply(field, r, a, b, 6);
    if (field->count == 9) multiply(field, r, a, b, 9);
}

/* r = a, or 1 for 0. Returns the mask of a == 0. */
static ml_word make_nonzero(const struct ml_field *field, ml_word *r, const ml_word *a) {
    ml_word zero = ml_words_zero(a, field->count);
    memcpy(r, a, sizeof(ml_number));
    r[0] |= zero & 1;
    return zero;
}

/* Montgomery's trick. products[i] becomes the product of the numbers up to i. */
static void gather(const struct ml_field *field, ml_number numbers[], size_t count, ml_number products[]) {
    for (size_t i = 0; i < count; i++) {
        make_nonzero(field, products[i], numbers[i]);
        if (i) ml_field_mul(field, products[i], products[i], products[i - 1]);
    }
}

/* Takes the inverse of the last product apart. */
static void scatter(const struct ml_field *field, ml_number numbers[], size_t count, ml_number products[],
                    ml_word *inverse) {
    ml_field_raise(field, inverse, inverse);
    for (size_t i = count; i--;) {
        ml_number number;
        ml_word zero = make_nonzero(field, number, numbers[i]);
        if (i) {
            ml_field_mul(field, numbers[i], inverse, products[i - 1]);
            ml_field_mul(field, inverse, inverse, number);
        } else {
            memcpy(numbers[i], inverse, field->count * sizeof *inverse);
        }
        ml_field_copy_if(field, numbers[i], (ml_number){0}, zero);
    }
}

void ml_field_invert_all(const struct ml_field *const fields[], int field_count, ml_number numbers[], size_t count,
                         ml_number spare[]) {
    if (!count) return;
    ml_number inverses[ML_MOST_AT_ONCE];
    for (int n = 0; n < field_count; n++) {
        gather(fields[n], numbers + n * count, count, spare + n * count);
        memcpy(inverses[n], spare[n * count + count - 1], sizeof(ml_number));
    }
    ml_field_invert(fields, inverses, field_count);
    for (int n = 0; n < field_count; n++)
        scatter(fields[n], numbers + n * count, count, spare + n * count, inverses[n]);
}
