/* Exponentiation over any ring. */
#include "kernels/ring.h"

/* The workspace holds a table of 2^window residues, one more residue, and the number 1 in words. */
static void *entry(const struct ml_ring *ring, void *workspace, size_t index) {
    return (char *)workspace + index * ring->residue_bytes;
}

static size_t entries(const struct ml_ring *ring) { return (size_t)1 << ring->window; }

size_t ml_ring_power_bytes(const struct ml_ring *ring) {
    return (entries(ring) + 1) * ring->residue_bytes + ML_ALIGNED(ML_WORDS(ring->bits) * sizeof(ml_word));
}

/* Entries 0 and 1. */
static void start_table(const struct ml_ring *ring, const void *base, void *workspace) {
    ml_word *one = entry(ring, workspace, entries(ring) + 1);
    const ml_word *ones[ML_MOST_LANES];
    memset(one, 0, ML_WORDS(ring->bits) * sizeof *one);
    one[0] = 1;
    for (unsigned i = 0; i < ring->width; i++) ones[i] = one;
    ring->load(ring, workspace, ones);
    memcpy(entry(ring, workspace, 1), base, ring->residue_bytes);
}

ML_INLINE void read_digits(const struct ml_ring *ring, unsigned digits[], const ml_word *const exponents[],
                           unsigned bits, unsigned at, unsigned width) {
    for (unsigned i = 0, lanes = ring->width; i < lanes; i++)
        digits[i] = (unsigned)ml_words_bits(exponents[i], ML_WORDS(bits), at, width);
}

/* The 2^k-ary method: fixed windows, and the whole table read for each. */
void ml_ring_power(const struct ml_ring *ring, void *r, const void *base, const ml_word *const exponents[],
                   unsigned bits, void *workspace) {
    const unsigned window = ML_MIN(ring->window, bits <= 24 ? 1U : bits <= 128 ? 3U : bits <= 512 ? 4U : 6U);
    const unsigned used = 1U << window;
    start_table(ring, base, workspace);
    for (unsigned i = 2; i < used; i += 2) {
        ring->square(ring, entry(ring, workspace, i), entry(ring, workspace, i / 2), 1);
        ring->multiply(ring, entry(ring, workspace, i + 1), entry(ring, workspace, i), entry(ring, workspace, 1));
    }

    void *picked = entry(ring, workspace, entries(ring));
    unsigned digits[ML_MOST_LANES], at = (bits - 1) / window * window;
    read_digits(ring, digits, exponents, bits, at, window);
    ring->pick(ring, r, workspace, used, digits);
    while (at) {
        at -= window;
        read_digits(ring, digits, exponents, bits, at, window);
        ring->pick(ring, picked, workspace, used, digits);
        ring->square(ring, r, r, window);
        ring->multiply(ring, r, r, picked);
    }
    ml_wipe(digits, sizeof digits);
}

/* Square and multiply. Where the exponents disagree on a bit, each modulus picks the base or 1. */
void ml_ring_power_var(const struct ml_ring *ring, void *r, const void *base, const ml_word *const exponents[],
                       unsigned bits, void *workspace) {
    void *kept_base = entry(ring, workspace, 1), *picked = entry(ring, workspace, entries(ring));
    memcpy(kept_base, base, ring->residue_bytes);
    bool started = false, have_one = false;
    unsigned squarings = 0;
    for (unsigned at = bits; at--; squarings++) {
        unsigned digits[ML_MOST_LANES], set = 0;
        read_digits(ring, digits, exponents, bits, at, 1);
        for (unsigned i = 0; i < ring->width; i++) set += digits[i];
        if (!set && (started || at)) continue;

        const void *factor = kept_base;
        if (set < ring->width) {
            memcpy(picked, kept_base, ring->residue_bytes);
            if (!have_one) start_table(ring, picked, workspace);
            have_one = true;
            ring->pick(ring, picked, workspace, 2, digits);
            factor = picked;
        }
        if (started) {
            ring->square(ring, r, r, squarings);
            ring->multiply(ring, r, r, factor);
        } else {
            memcpy(r, factor, ring->residue_bytes);
        }
        started = true;
        squarings = 0;
    }
    if (squarings > 1) ring->square(ring, r, r, squarings - 1);
}
