/* Montgomery multiplication on the model, one word of a at a time, with b and the modulus across the lanes. */
#ifndef BENCH_PAPERS_VECTOR_MACHINE_PROGRAMS_H
#define BENCH_PAPERS_VECTOR_MACHINE_PROGRAMS_H

#include "bench/papers/vector_machine/machine.h"

enum { MOST_WORDS = 256, PADDED_WORDS = MOST_WORDS + MOST_DEPTH };

/* Operands are below the modulus, and zero past `words`. */
struct multiplication {
    int words;
    uint32_t a[PADDED_WORDS], b[PADDED_WORDS], modulus[PADDED_WORDS];
    uint32_t negative_inverse;
    /* The result starts at memory[1]: a * b / 2^(32 * words), below twice the modulus, as in the paper's figure 3. */
    uint32_t memory[PADDED_WORDS + 2];
};

/* CIOS adds a word's product and then the modulus's in two passes over the sum. FIOS adds both in one. */
enum scanning { CIOS, FIOS };

void montgomery_multiply(struct machine *m, struct multiplication *job, enum scanning scanning);

#endif
