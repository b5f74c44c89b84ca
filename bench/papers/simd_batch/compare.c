/* The SIMD batch paper's orderings beside the batch ring that ships, each checked against OpenSSL's BN first.
 * Usage: bench_simd_batch [SECONDS], for each line. With 0 it only checks, on the twins too. */
#include <openssl/bn.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/papers/simd_batch/orderings.h"
#include "bench/support/race.h"
#include "engine_src/core/backends.h"
#include "engine_src/core/memory.h"
#include "engine_src/power/power.h"
#include "tests/support/numbers.h"

#define BACKEND(name) reorder_ring ml_reorder_##name;
EACH_BACKEND
#undef BACKEND

static const struct {
    const struct ml_backend *backend;
    reorder_ring *reorder;
} backends[] = {
#define BACKEND(name) {&ml_backend_##name, ml_reorder_##name},
    EACH_BACKEND};

enum { SHIPPED = ORDERINGS, RINGS, MOST_WORDS = ML_WORDS(4096) };
enum { MODULUS, BASE, EXPONENT, SEED, RESULT, NUMBERS };

struct subject {
    struct ml_ring ring;
    ml_word numbers[ML_MOST_LANES][NUMBERS][MOST_WORDS];
    struct ml_modulus modulus[ML_MOST_LANES];
    const struct ml_modulus *moduli[ML_MOST_LANES];
    struct ml_power powers[ML_MOST_LANES];
    struct ml_power_part parts[ML_MOST_LANES];
    char *memory, *workspace;
};

/* The lanes take turns at the patterns that reach the extremes of the sums. */
static void start(struct subject *subject, unsigned exponent_bits) {
    static unsigned turn;
    struct ml_ring *ring = &subject->ring;
    const ml_word *seeds[ML_MOST_LANES];
    for (unsigned i = 0; i < ring->width; i++) {
        ml_word(*x)[MOST_WORDS] = subject->numbers[i];
        const enum pattern pattern = turn++ % PATTERNS;
        seeded_number(x[MODULUS], ring->bits, pattern, ring->radix);
        x[MODULUS][0] |= 1;
        seeded_number(x[BASE], ring->bits - 1, pattern, ring->radix);
        seeded_number(x[EXPONENT], exponent_bits, PATTERN_RANDOM, 1);
        ml_modulus_init(&subject->modulus[i], x[MODULUS], ring->bits);
        ml_modulus_power_of_two(&subject->modulus[i], x[SEED], ring->seed_bits);
        subject->moduli[i] = &subject->modulus[i];
        seeds[i] = x[SEED];
        subject->powers[i] = (struct ml_power){
            .result = {x[RESULT]}, .base = {x[BASE]}, .exponent = {x[EXPONENT]}, .exponent_bits = exponent_bits};
        subject->parts[i] = (struct ml_power_part){&subject->powers[i], 0};
    }
    subject->memory = ml_alloc(ring->table_bytes + ring->scratch_bytes + ml_power_workspace_bytes(ring, exponent_bits));
    require(subject->memory != NULL, "memory");
    subject->workspace = subject->memory + ring->table_bytes + ring->scratch_bytes;
    ring->moduli = subject->moduli;
    ring->tables = subject->memory;
    ring->scratch = subject->memory + ring->table_bytes;
    ring->build(ring, subject->memory, subject->moduli, seeds);
}

static void power(void *argument) {
    struct subject *subject = argument;
    ml_power_on_ring(&subject->ring, ML_EXPONENT_SECRET, subject->parts, subject->workspace);
}

/* On the residue that a power has left at the start of the workspace. */
static void multiply(void *argument) {
    struct subject *subject = argument;
    subject->ring.multiply(&subject->ring, subject->workspace, subject->workspace, subject->workspace);
}

static void check(struct subject *subject) {
    power(subject);
    BN_CTX *ctx = BN_CTX_new();
    for (unsigned i = 0; i < subject->ring.width; i++) {
        BIGNUM *x[NUMBERS];
        for (int k = 0; k < NUMBERS; k++) x[k] = bn_from_words(subject->numbers[i][k], MOST_WORDS);
        require(BN_mod_exp(x[SEED], x[BASE], x[EXPONENT], x[MODULUS], ctx) && !BN_cmp(x[SEED], x[RESULT]),
                "agreement with BN");
        for (int k = 0; k < NUMBERS; k++) BN_free(x[k]);
    }
    BN_CTX_free(ctx);
}

static void compare(const struct ml_backend *backend, reorder_ring *reorder, unsigned bits, double seconds) {
    static struct subject subjects[RINGS];
    struct contender products[RINGS], powers[RINGS];
    for (int i = 0; i < RINGS; i++) {
        subjects[i] = (struct subject){0};
        require(backend->plan_ring(&subjects[i].ring, ML_LAYOUT_BATCH, bits), "a batch ring");
        if (i != SHIPPED) reorder(&subjects[i].ring, i);
        start(&subjects[i], seconds > 0 ? bits : 8);
        check(&subjects[i]);
        products[i] = (struct contender){.call = multiply, .argument = &subjects[i]};
        powers[i] = (struct contender){.call = power, .argument = &subjects[i]};
    }
    if (seconds > 0) {
        race_on_one_thread(products, RINGS, seconds / 2);
        race_on_one_thread(powers, RINGS, seconds / 2);
        printf("%-8s %5u", ml_backend_name(backend->id), bits);
        for (int i = 0; i < RINGS; i++) printf(" %8.0f", 1e3 * products[i].best / backend->lanes);
        for (int i = 0; i < RINGS; i++) printf(" %8.1f", powers[i].best / backend->lanes);
        printf(" %7.2fx\n",
               ML_MIN(ML_MIN(powers[SOS].best, powers[FIOS].best), powers[FIOS2].best) / powers[SHIPPED].best);
    }
    for (int i = 0; i < RINGS; i++) ml_free(subjects[i].memory);
}

int main(int count, char *arguments[]) {
    const double seconds = count > 1 ? strtod(arguments[1], NULL) : 0.2;
    if (seconds > 0)
        printf(
            "%14s %35s %35s\n%-14s      SOS     FIOS    FIOS2    ships      SOS     FIOS    FIOS2    ships     gain\n",
            "", "a product, ns a lane", "a power, us a lane", "backend   bits");
    for (size_t i = 0; i < ML_COUNT(backends); i++) {
        const struct ml_backend *backend = backends[i].backend;
        const bool twin = backend->id >= ML_BACKEND_AVX2_TWIN, plain = twin || backend->id == ML_BACKEND_PORTABLE;
        if ((plain && seconds > 0) || (!twin && !ml_backend_supported(backend->id))) continue;
        for (unsigned bits = 256; bits <= 4096; bits *= 2) compare(backend, backends[i].reorder, bits, seconds);
    }
    return 0;
}
