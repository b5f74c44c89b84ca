/* Arithmetic modulo each curve's prime and order, against BN. */

#include "engine_src/ec/curve.h"
#include "tests/support/assertions.h"
#include "tests/support/numbers.h"

enum { NUMBERS = 24, ROUNDS = 50 };

struct subject {
    const struct ml_field *field;
    BIGNUM *prime, *radix, *expected;
    BN_CTX *context;
};

static void expect(const struct subject *subject, const ml_word *words) {
    ml_number expected;
    bn_to_words(expected, ML_FIELD_WORDS, subject->expected);
    assert_memory_equal(words, expected, subject->field->count * sizeof *words);
}

/* Zero, small numbers, those just below the prime, and patterns of any length. */
static BIGNUM *awkward_number(const struct subject *subject) {
    ml_number words = {0};
    unsigned kind = seeded_word() % 8, bits = subject->field->bits;
    if (kind < 2) words[0] = seeded_word() % 3;
    if (kind >= 2) seeded_number(words, kind == 2 ? 1 + seeded_word() % bits : bits, seeded_word() % PATTERNS, 60);
    BIGNUM *number = bn_from_words(words, ML_FIELD_WORDS);
    BN_set_negative(number, kind % 2 == 1);
    assert_true(BN_nnmod(number, number, subject->prime, subject->context));
    return number;
}

static void check_round(const struct subject *s) {
    BIGNUM *values[NUMBERS];
    ml_number numbers[NUMBERS], inverses[NUMBERS], spare[NUMBERS], r;
    size_t count = 1 + seeded_word() % NUMBERS;
    for (size_t i = 0; i < count; i++) bn_to_words(numbers[i], ML_FIELD_WORDS, values[i] = awkward_number(s));
    memcpy(inverses, numbers, count * sizeof *numbers);
    ml_field_invert_all(&s->field, 1, inverses, count, spare);
    for (size_t i = 0; i < count; i++) {
        size_t j = (i + 1) % count;
        ml_field_add(s->field, r, numbers[i], numbers[j]);
        BN_mod_add(s->expected, values[i], values[j], s->prime, s->context);
        expect(s, r);
        ml_field_sub(s->field, r, numbers[i], numbers[j]);
        BN_mod_sub(s->expected, values[i], values[j], s->prime, s->context);
        expect(s, r);
        ml_field_mul(s->field, r, numbers[i], numbers[j]);
        ml_field_raise(s->field, r, r);
        BN_mod_mul(s->expected, values[i], values[j], s->prime, s->context);
        expect(s, r);
        /* Beside another, in either place. */
        ml_number pair[2];
        memcpy(pair[i % 2], numbers[i], sizeof r);
        memcpy(pair[1 - i % 2], numbers[j], sizeof r);
        ml_field_invert((const struct ml_field *[]){s->field, s->field}, pair, 2);
        BN_zero(s->expected);
        if (!BN_is_zero(values[i])) assert_non_null(BN_mod_inverse(s->expected, values[i], s->prime, s->context));
        expect(s, pair[i % 2]);
        BN_mod_mul(s->expected, s->expected, s->radix, s->prime, s->context);
        expect(s, inverses[i]);
    }
    for (size_t i = 0; i < count; i++) BN_free(values[i]);
}

static void agrees_with_bn(void **state) {
    (void)state;
    const unsigned curves[] = {192, 224, 253, 256, 384, 521};
    for (size_t i = 0; i < 2 * ML_COUNT(curves); i++) {
        const struct ml_curve *curve = ml_curve_of(curves[i / 2]);
        const struct ml_field *field = i % 2 ? &curve->order : &curve->field;
        struct subject s = {field, bn_from_words(field->words, field->count), BN_new(), BN_new(), BN_CTX_new()};
        BN_set_bit(s.radix, 64 * (int)field->count);
        for (int round = 0; round < ROUNDS; round++) check_round(&s);

        ml_number r, largest;
        memset(largest, 0xff, sizeof largest);
        ml_field_raise(field, r, largest);
        BN_sub(s.expected, s.radix, BN_value_one());
        BN_mod_mul(s.expected, s.expected, s.radix, s.prime, s.context);
        expect(&s, r);
        BN_free(s.prime), BN_free(s.radix), BN_free(s.expected), BN_CTX_free(s.context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_bn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
