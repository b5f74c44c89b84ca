#include "tests/support/power_case.h"

#include <stdlib.h>

#include "tests/support/numbers.h"

static void choose(ml_word *x, unsigned bits, unsigned radix) {
    seeded_number(x, bits, seeded_word() % 2 ? PATTERN_RANDOM : (enum pattern)(seeded_word() % PATTERNS), radix);
}

static void find_answer(struct power_case *c, unsigned i) {
    const size_t count = c->moduli.part[i].count;
    BN_CTX *ctx = BN_CTX_new();
    BIGNUM *n = bn_from_words(c->part[i].modulus, count), *x = bn_from_words(c->part[i].base, count);
    BIGNUM *e = bn_from_words(c->part[i].exponent, ML_WORDS(c->power.exponent_bits));
    BIGNUM *factor = bn_from_words(c->part[i].factor, count);
    if (!BN_mod_exp(x, x, e, n, ctx) || !BN_mod_mul(x, x, factor, n, ctx)) abort();
    bn_to_words(c->part[i].answer, count, x);
    BN_free(n), BN_free(x), BN_free(e), BN_free(factor);
    BN_CTX_free(ctx);
}

struct power_case *power_case_new(unsigned parts, unsigned bits, unsigned exponent_bits, unsigned radix) {
    struct power_case *c = calloc(1, sizeof *c);
    if (!c) abort();
    c->moduli.parts = parts;
    c->power = (struct ml_power){.moduli = &c->moduli, .exponent_bits = exponent_bits};
    for (unsigned i = 0; i < parts; i++) {
        ml_word *modulus = c->part[i].modulus, *base = c->part[i].base;
        choose(modulus, bits, radix);
        modulus[0] |= 1;
        ml_modulus_init(&c->moduli.part[i], modulus, bits);
        const ml_word special = seeded_word() % 32;
        if (special >= 4) choose(base, bits, radix);
        if (special == 2 || special == 3) memcpy(base, modulus, sizeof c->part[i].base);
        if (special == 1 || special == 2) base[0] ^= 1;
        choose(c->part[i].factor, bits, radix);
        seeded_number(c->part[i].exponent, exponent_bits, PATTERN_RANDOM, 1);
        c->power.base[i] = base;
        c->power.exponent[i] = c->part[i].exponent;
        c->power.factor[i] = c->part[i].factor;
        c->power.result[i] = c->part[i].result;
        find_answer(c, i);
    }
    power_case_right(c);
    return c;
}

void power_case_free(struct power_case *c) {
    ml_moduli_clear(&c->moduli);
    free(c);
}

bool power_case_right(struct power_case *c) {
    bool right = true;
    for (unsigned i = 0; i < c->moduli.parts; i++) {
        right &= !memcmp(c->part[i].result, c->part[i].answer, c->moduli.part[i].count * sizeof(ml_word));
        memset(c->part[i].result, 0xa5, sizeof c->part[i].result);
    }
    return right;
}
