#include "kernels/words/word_ring.h"

#include "kernels/words/montgomery.h"

/* A residue is x R modulo the modulus, fully reduced, in 4, 6 or 8 words, with R = 2^(64 words). */
enum { FEW = 4, MOST = 8, RESIDUE_BYTES = ML_ALIGNED(MOST * sizeof(ml_word)) };

struct tables {
    ml_word modulus[MOST], r_squared[MOST], negative_inverse;
};

ML_INLINE void product(const struct ml_ring *ring, void *r, const void *a, const void *b, bool square) {
    const struct tables *tables = ring->tables;
    if (ring->limbs == 4) ml_montgomery_multiply(r, a, b, tables->modulus, tables->negative_inverse, 4, square);
    if (ring->limbs == 6) ml_montgomery_multiply(r, a, b, tables->modulus, tables->negative_inverse, 6, square);
    if (ring->limbs == 8) ml_montgomery_multiply(r, a, b, tables->modulus, tables->negative_inverse, 8, square);
}

static void multiply(const struct ml_ring *ring, void *r, const void *a, const void *b) {
    product(ring, r, a, b, false);
}

static void square(const struct ml_ring *ring, void *r, const void *a, unsigned times) {
    for (; times; times--, a = r) product(ring, r, a, a, true);
}

static void build(const struct ml_ring *ring, void *memory, const struct ml_modulus *const moduli[],
                  const ml_word *const seeds[]) {
    (void)seeds;
    struct tables *tables = memory;
    *tables = (struct tables){.negative_inverse = moduli[0]->negative_inverse};
    memcpy(tables->modulus, moduli[0]->words, moduli[0]->count * sizeof(ml_word));
    ml_modulus_power_of_two(moduli[0], tables->r_squared, (size_t)2 * ring->radix * ring->limbs);
}

static void load(const struct ml_ring *ring, void *r, const ml_word *const x[]) {
    memcpy(memset(r, 0, RESIDUE_BYTES), x[0], ring->moduli[0]->count * sizeof(ml_word));
    multiply(ring, r, r, ((const struct tables *)ring->tables)->r_squared);
}

static void store(const struct ml_ring *ring, ml_word *const x[], const void *a) {
    static const ml_word one[MOST] = {1};
    multiply(ring, ring->scratch, a, one);
    memcpy(x[0], ring->scratch, ring->moduli[0]->count * sizeof(ml_word));
}

ML_INLINE void pick_words(ml_word *r, const ml_word *entry, unsigned entries, unsigned index, int count) {
    ml_word picked[MOST] = {0};
    for (unsigned i = 0; i < entries; i++, entry += RESIDUE_BYTES / sizeof *entry) {
        const ml_word mask = ml_mask_if_zero(i ^ index);
        ML_EACH (k, count) picked[k] |= entry[k] & mask;
    }
    ML_EACH (k, count) r[k] = picked[k];
}

static void pick(const struct ml_ring *ring, void *r, const void *table, unsigned entries, const unsigned index[]) {
    if (ring->limbs == FEW)
        pick_words(r, table, entries, index[0], FEW);
    else
        pick_words(r, table, entries, index[0], MOST);
}

bool ml_plan_word_ring(struct ml_ring *ring, unsigned bits) {
    if (ML_WORDS(bits) > MOST) return false;
    *ring = (struct ml_ring){.width = 1,
                             .bits = bits,
                             .window = 4,
                             .limbs = ML_MAX(2 * ML_CEIL_DIV(bits, 128), FEW),
                             .radix = 64,
                             .table_bytes = ML_ALIGNED(sizeof(struct tables)),
                             .residue_bytes = RESIDUE_BYTES,
                             .scratch_bytes = RESIDUE_BYTES,
                             .build = build,
                             .load = load,
                             .store = store,
                             .multiply = multiply,
                             .square = square,
                             .pick = pick};
    return true;
}
