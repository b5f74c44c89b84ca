#include "bench/long/subject.h"

#include <openssl/bn.h>
#include <openssl/rand.h>
#include <stdlib.h>

#include "bench/support/race.h"
#include "engine_src/core/backends.h"

static void choose(ml_word *x, unsigned bits) {
    require(bits % 64 == 0 && bits >= 128 && bits <= ML_LONGEST_MODULUS, "a multiple of 64 bits, from 128 to 32,768");
    require(RAND_bytes((unsigned char *)x, (int)bits / 8) > 0, "random bytes");
    x[0] |= 1;
    x[bits / 64 - 1] |= (ml_word)1 << 63;
}

struct subject *subject_new(unsigned bits, unsigned exponent_bits) {
    struct subject *s = calloc(1, sizeof *s);
    require(s != NULL, "memory");
    s->bits = bits, s->count = bits / 64;
    choose(s->modulus, bits), choose(s->base, bits), choose(s->exponent, exponent_bits);
    s->base[s->count - 1] >>= 1;
    s->moduli.parts = 1;
    ml_modulus_init(&s->moduli.part[0], s->modulus, bits);
    s->power = (struct ml_power){.moduli = &s->moduli,
                                 .result = {s->result},
                                 .base = {s->base},
                                 .exponent = {s->exponent},
                                 .exponent_bits = exponent_bits};
    return s;
}

void subject_free(struct subject *subject) {
    ml_moduli_clear(&subject->moduli);
    free(subject);
}

static BIGNUM *number(const ml_word *x, unsigned bits) {
    return BN_lebin2bn((const uint8_t *)x, (int)ML_WORDS(bits) * 8, NULL);
}

void subject_answer(const struct subject *s, ml_word answer[SUBJECT_WORDS]) {
    BN_CTX *ctx = BN_CTX_new();
    BIGNUM *n = number(s->modulus, s->bits), *x = number(s->base, s->bits),
           *e = number(s->exponent, s->power.exponent_bits);
    require(BN_mod_exp(x, x, e, n, ctx) && BN_bn2lebinpad(x, (uint8_t *)answer, sizeof s->result) > 0, "BN's power");
    BN_free(n), BN_free(x), BN_free(e), BN_CTX_free(ctx);
}

const struct ml_backend *backend_named(const char *name) {
    const struct ml_backend *backend = strcmp(name, "auto") ? ml_backend_named(name) : ml_backend_best();
    require(backend != NULL, "a backend that runs here, or auto");
    return backend;
}

size_t read_list(unsigned list[], const char *text) {
    size_t count = 0;
    for (char *end = NULL; count < 32 && (!end || *end == ','); text = end + 1)
        list[count++] = (unsigned)strtoul(text, &end, 10);
    return count;
}
