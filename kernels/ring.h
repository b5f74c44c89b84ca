/* A ring: multiplication modulo a few odd numbers at once, in a representation that only its kernel knows.
 * Exponentiation (kernels/words/ring_power.c) is written once over these calls. */
#ifndef KERNELS_RING_H
#define KERNELS_RING_H

#include "kernels/words/words.h"

enum ml_layout {
    ML_LAYOUT_SOLO,  /* one modulus, its limbs across the lanes */
    ML_LAYOUT_PAIR,  /* two moduli interleaved across the lanes: RSA's p and q */
    ML_LAYOUT_BATCH, /* one modulus in each lane */
    ML_LAYOUTS
};

enum { ML_MOST_LANES = 8 };

/* A residue is `residue_bytes` of aligned memory that holds one element for each of the ring's `width` moduli.
 * Arrays of pointers and of indexes have `width` entries. Any result may be one of the operands. */
struct ml_ring {
    unsigned width;
    unsigned bits;      /* the longest modulus; shorter ones work too */
    unsigned window;    /* the best width of an exponentiation's window */
    unsigned seed_bits; /* build() wants 2^seed_bits modulo each modulus, or nothing if this is 0 */
    unsigned limbs, radix;
    size_t table_bytes, residue_bytes, scratch_bytes;

    /* Fills `tables`, which then serve any number of threads. They are as secret as the moduli. */
    void (*build)(const struct ml_ring *ring, void *tables, const struct ml_modulus *const moduli[],
                  const ml_word *const seeds[]);
    /* r = x, where each x has ML_WORDS(bits) words for its own modulus's bits, and is below 2^bits. */
    void (*load)(const struct ml_ring *ring, void *r, const ml_word *const x[]);
    /* x = a, fully reduced, in the same number of words. */
    void (*store)(const struct ml_ring *ring, ml_word *const x[], const void *a);
    void (*multiply)(const struct ml_ring *ring, void *r, const void *a, const void *b);
    /* r = a^(2^times), for times >= 1. */
    void (*square)(const struct ml_ring *ring, void *r, const void *a, unsigned times);
    /* For each modulus, r = its element of table[index]. Reads all `entries` consecutive residues. */
    void (*pick)(const struct ml_ring *ring, void *r, const void *table, unsigned entries, const unsigned index[]);

    /* Set by the caller: `scratch` before any call, the others before any but build(). */
    const struct ml_modulus *const *moduli;
    const void *tables;
    void *scratch;
    void *context; /* for a ring that wraps others, such as one that spreads its products over threads */
};

/* Bytes of workspace that the two exponentiations need. */
size_t ml_ring_power_bytes(const struct ml_ring *ring);

/* r = base^exponent. Each exponent has ML_WORDS(bits) words and is below 2^bits; `bits` is at least 1. */
void ml_ring_power(const struct ml_ring *ring, void *r, const void *base, const ml_word *const exponents[],
                   unsigned bits, void *workspace);

/* The same for public exponents, which steer branches. The base stays secret. */
void ml_ring_power_var(const struct ml_ring *ring, void *r, const void *base, const ml_word *const exponents[],
                       unsigned bits, void *workspace);

#endif
