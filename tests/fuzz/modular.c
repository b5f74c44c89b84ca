/* Modular powers against BN: any backend, layout and length, with one modulus or two. */
#include "engine_src/power/power.h"
#include "tests/fuzz/input.h"
#include "tests/support/numbers.h"

enum { LONGEST = 4600, WORDS = ML_WORDS(LONGEST), MOST_POWERS = 3 };

struct part {
    ml_word modulus[WORDS], base[WORDS], exponent[1], factor[WORDS], result[WORDS];
};

static void take_number(struct input *input, ml_word *x, unsigned bits) {
    take_runs(input, (uint8_t *)x, ML_WORDS(bits) * sizeof *x);
    x[(bits - 1) / 64] &= ~(ml_word)0 >> (63 - (bits - 1) % 64);
}

static void take_part(struct input *input, struct part *part, struct ml_power *power, unsigned index) {
    const unsigned bits = ML_SHORTEST_MODULUS + take_below(input, LONGEST - ML_SHORTEST_MODULUS + 1);
    take_number(input, part->modulus, bits);
    part->modulus[0] |= 1;
    part->modulus[(bits - 1) / 64] |= (ml_word)1 << (bits - 1) % 64;
    ml_modulus_init(&power->moduli->part[index], part->modulus, bits);
    take_number(input, part->base, bits);
    take_number(input, part->exponent, power->exponent_bits);
    take_number(input, part->factor, bits);
    power->base[index] = part->base, power->exponent[index] = part->exponent;
    power->factor[index] = part->factor, power->result[index] = part->result;
}

static bool is_right(const struct part *part, size_t count) {
    BN_CTX *ctx = BN_CTX_new();
    BIGNUM *n = bn_from_words(part->modulus, count), *x = bn_from_words(part->base, count);
    BIGNUM *e = bn_from_words(part->exponent, 1), *factor = bn_from_words(part->factor, count);
    BIGNUM *result = bn_from_words(part->result, count);
    const bool right = BN_mod_exp(x, x, e, n, ctx) && BN_mod_mul(x, x, factor, n, ctx) && BN_cmp(x, result) == 0;
    BN_free(n), BN_free(x), BN_free(e), BN_free(factor), BN_free(result), BN_CTX_free(ctx);
    return right;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct part parts[MOST_POWERS][ML_MOST_PARTS];
    struct input input = {data, size};
    const struct ml_engine engine = take_engine(&input);
    const struct ml_route route = {engine.policy.backend, take_below(&input, 2) ? ML_MODE_BATCH : ML_MODE_SINGLE};
    const enum ml_exponent kind = take_below(&input, 2) ? ML_EXPONENT_PUBLIC : ML_EXPONENT_SECRET;
    const size_t count = route.mode == ML_MODE_BATCH ? 1 + take_below(&input, MOST_POWERS) : 1;
    struct ml_moduli moduli[MOST_POWERS] = {0};
    struct ml_power powers[MOST_POWERS];
    for (size_t i = 0; i < count; i++) {
        moduli[i].parts = 1 + take_below(&input, ML_MOST_PARTS);
        powers[i] = (struct ml_power){.moduli = &moduli[i], .exponent_bits = 1 + take_below(&input, 6)};
        for (unsigned part = 0; part < moduli[i].parts; part++) take_part(&input, &parts[i][part], &powers[i], part);
    }
    expect(ml_power_run(&engine, &route, kind, powers, count) == ML_OK, false);
    for (size_t i = 0; i < count; i++) {
        for (unsigned part = 0; part < moduli[i].parts; part++)
            expect(is_right(&parts[i][part], moduli[i].part[part].count), part == 1 && parts[i][part].result[1] != 0);
        ml_moduli_clear(&moduli[i]);
    }
    return 0;
}
