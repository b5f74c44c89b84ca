/* A counting model of VeMICry, the Vector machine paper's processor: the instructions of its Appendix A that integer
 * multiplication needs, on 32-bit words.
 *
 * The paper gives no timings for them, so these are the model's own: a scalar instruction takes one cycle, and a vector
 * instruction one for each `lanes` words that it handles. Nothing overlaps, and memory never stalls. */
#ifndef BENCH_PAPERS_VECTOR_MACHINE_MACHINE_H
#define BENCH_PAPERS_VECTOR_MACHINE_MACHINE_H

#include <stdint.h>

enum { MOST_DEPTH = 128, VECTOR_REGISTERS = 8 };

struct machine {
    int depth, lanes; /* the paper's p and r */
    uint32_t v[VECTOR_REGISTERS][MOST_DEPTH];
    uint32_t carry; /* CAR */
    long cycles;
};

void vload(struct machine *m, int to, const uint32_t *memory, int count);
void vstore(struct machine *m, int from, uint32_t *memory, int count);
/* Adds with carries. The last is added to CAR. */
void vaddu(struct machine *m, int to, int a, int b);
/* Multiplies by a scalar, with carries. The top word replaces CAR. */
void vsamult(struct machine *m, int to, int a, uint32_t scalar);
/* Copies a scalar to the first `count` words, or to all for 0. */
void vsmove(struct machine *m, int to, uint32_t scalar, int count);
/* Word n - 1, or CAR for 0. */
uint32_t vextract(struct machine *m, int from, int n);
/* Shift by one word. The top word leaves for CAR, or enters from it. */
void vwshl(struct machine *m, int to, int from);
void vwshr(struct machine *m, int to, int from);

/* The scalar MIPS core. */
uint32_t load_word(struct machine *m, const uint32_t *memory);
void store_word(struct machine *m, uint32_t *memory, uint32_t word);
uint32_t multiply_low(struct machine *m, uint32_t a, uint32_t b);
uint32_t add_low(struct machine *m, uint32_t a, uint32_t b);
/* Adds a word to a pair of registers. */
uint64_t add_wide(struct machine *m, uint64_t pair, uint32_t word);
/* The end of a loop's body: steps `pointers` addresses, and branches. */
void next_turn(struct machine *m, int pointers);

#endif
