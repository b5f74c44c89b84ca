/* A seeded modular power, base^exponent * factor, with BN's answer. */
#ifndef TESTS_SUPPORT_POWER_CASE_H
#define TESTS_SUPPORT_POWER_CASE_H

#include "engine_src/power/power.h"
#include "kernels/long.h"

struct power_case {
    struct ml_moduli moduli;
    struct ml_power power;
    struct {
        ml_word modulus[ML_WORDS(ML_LONGEST_MODULUS)], base[ML_WORDS(ML_LONGEST_MODULUS)],
            exponent[ML_WORDS(ML_LONGEST_MODULUS)], factor[ML_WORDS(ML_LONGEST_MODULUS)],
            result[ML_WORDS(ML_LONGEST_MODULUS)], answer[ML_WORDS(ML_LONGEST_MODULUS)];
    } part[ML_MOST_PARTS];
};

/* Each number has a seeded pattern for limbs of `radix` bits. One base in eight is 0, 1, N - 1 or N. */
struct power_case *power_case_new(unsigned parts, unsigned bits, unsigned exponent_bits, unsigned radix);
void power_case_free(struct power_case *c);

/* Whether every result is the answer. Spoils the results, so that the case can be run again. */
bool power_case_right(struct power_case *c);

#endif
