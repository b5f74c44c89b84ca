#include "kernels/words/word_ring.h"

/* A residue is x R modulo the modulus N, in 5, 7 or 9 limbs, with R = 2^(RADIX limbs). It is below 2 N, and stays so
 * with no subtraction because R > 4 N. The limbs' spare bits let a column be summed with no carry out. */
enum { RADIX = 60, LONGEST = 512, MOST = 9, RESIDUE_BYTES = ML_ALIGNED(MOST * sizeof(ml_word)) };
static const ml_word limb_mask = ((ml_word)1 << RADIX) - 1;
_Static_assert(2 * MOST + 1 <= 1 << (128 - 2 * RADIX), "a column holds 2 MOST products and a carry");

struct tables {
    ml_word modulus[MOST], r_squared[MOST], negative_inverse;
};

/* r = a b / R, by columns. `count` and `square` are constants; with `square`, b is a. */
ML_INLINE void montgomery(const struct tables *tables, ml_word *r, const ml_word *a, const ml_word *b, int count,
                          bool square) {
    ml_word quotient[MOST] = {0}, doubled[MOST] = {0};
    ML_EACH (i, count) doubled[i] = 2 * a[i];
    ml_dword sum = 0;
    ML_EACH (k, 2 * count - 1) {
        ML_EACH (i, count) {
            if (i > k || k - i >= count || (square && i > k - i)) continue;
            sum += (ml_dword)(square && i < k - i ? doubled[i] : a[i]) * b[k - i];
        }
        ML_EACH (i, count)
            if (i < k && k - i < count) sum += (ml_dword)quotient[i] * tables->modulus[k - i];
        if (k < count) {
            quotient[k] = (ml_word)sum * tables->negative_inverse & limb_mask;
            sum += (ml_dword)quotient[k] * tables->modulus[0];
        } else {
            r[k - count] = (ml_word)sum & limb_mask; /* no later column reads this limb of a or b */
        }
        sum >>= RADIX;
    }
    ML_CHECK(sum <= limb_mask);
    r[count - 1] = (ml_word)sum;
}

ML_INLINE void product(const struct ml_ring *ring, void *r, const void *a, const void *b, bool square) {
    if (ring->limbs == 5) montgomery(ring->tables, r, a, b, 5, square);
    if (ring->limbs == 7) montgomery(ring->tables, r, a, b, 7, square);
    if (ring->limbs == MOST) montgomery(ring->tables, r, a, b, MOST, square);
}

static void multiply(const struct ml_ring *ring, void *r, const void *a, const void *b) {
    product(ring, r, a, b, false);
}

static void square(const struct ml_ring *ring, void *r, const void *a, unsigned times) {
    for (; times; times--, a = r) product(ring, r, a, a, true);
}

static void to_limbs(ml_word limbs[MOST], const ml_word *words, size_t count) {
    ML_EACH (i, MOST) limbs[i] = ml_words_bits(words, count, (size_t)i * RADIX, RADIX);
}

static void build(const struct ml_ring *ring, void *memory, const struct ml_modulus *const moduli[],
                  const ml_word *const seeds[]) {
    (void)seeds;
    struct tables *tables = memory;
    ml_modulus_power_of_two(moduli[0], ring->scratch, (size_t)2 * RADIX * ring->limbs);
    to_limbs(tables->r_squared, ring->scratch, moduli[0]->count);
    to_limbs(tables->modulus, moduli[0]->words, moduli[0]->count);
    tables->negative_inverse = moduli[0]->negative_inverse;
}

static void load(const struct ml_ring *ring, void *r, const ml_word *const x[]) {
    to_limbs(r, x[0], ring->moduli[0]->count);
    multiply(ring, r, r, ((const struct tables *)ring->tables)->r_squared);
}

/* a / R is at most N. */
static void store(const struct ml_ring *ring, ml_word *const x[], const void *a) {
    static const ml_word one[MOST] = {1};
    const struct ml_modulus *modulus = ring->moduli[0];
    ml_word *limbs = ring->scratch;
    multiply(ring, limbs, a, one);
    for (unsigned i = 0, shift = 0; i < modulus->count; i++, shift += 64 - RADIX)
        x[0][i] = limbs[i] >> shift | limbs[i + 1] << (RADIX - shift);
    ml_words_sub_if(x[0], modulus->words, modulus->count, ml_words_equal(x[0], modulus->words, modulus->count));
}

ML_INLINE void pick_limbs(ml_word *r, const ml_word *entry, unsigned entries, unsigned index, int count) {
    ml_word picked[MOST] = {0};
    for (unsigned i = 0; i < entries; i++, entry += RESIDUE_BYTES / sizeof *entry) {
        const ml_word mask = ml_mask_if_zero(i ^ index);
        ML_EACH (k, count) picked[k] |= entry[k] & mask;
    }
    ML_EACH (k, count) r[k] = picked[k];
}

static void pick(const struct ml_ring *ring, void *r, const void *table, unsigned entries, const unsigned index[]) {
    if (ring->limbs == 5) pick_limbs(r, table, entries, index[0], 5);
    if (ring->limbs == 7) pick_limbs(r, table, entries, index[0], 7);
    if (ring->limbs == MOST) pick_limbs(r, table, entries, index[0], MOST);
}

bool ml_plan_word_ring(struct ml_ring *ring, unsigned bits) {
    if (bits > LONGEST) return false;
    *ring = (struct ml_ring){.width = 1,
                             .bits = bits,
                             .window = 4,
                             .limbs = bits <= 256   ? 5
                                      : bits <= 384 ? 7
                                                    : MOST,
                             .radix = RADIX,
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
