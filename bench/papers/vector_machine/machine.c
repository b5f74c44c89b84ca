#include "bench/papers/vector_machine/machine.h"

#include <string.h>

static void count_vector(struct machine *m, int words) { m->cycles += (words + m->lanes - 1) / m->lanes; }

void vload(struct machine *m, int to, const uint32_t *memory, int count) {
    count_vector(m, count);
    memcpy(m->v[to], memory, (size_t)count * sizeof *memory);
}

void vstore(struct machine *m, int from, uint32_t *memory, int count) {
    count_vector(m, count);
    memcpy(memory, m->v[from], (size_t)count * sizeof *memory);
}

void vaddu(struct machine *m, int to, int a, int b) {
    count_vector(m, m->depth);
    uint64_t sum = 0;
    for (int i = 0; i < m->depth; i++, sum >>= 32) m->v[to][i] = (uint32_t)(sum += (uint64_t)m->v[a][i] + m->v[b][i]);
    m->carry += (uint32_t)sum;
}

void vsamult(struct machine *m, int to, int a, uint32_t scalar) {
    count_vector(m, m->depth);
    uint64_t sum = 0;
    for (int i = 0; i < m->depth; i++, sum >>= 32) m->v[to][i] = (uint32_t)(sum += (uint64_t)m->v[a][i] * scalar);
    m->carry = (uint32_t)sum;
}

void vsmove(struct machine *m, int to, uint32_t scalar, int count) {
    if (!count) count = m->depth;
    count_vector(m, count);
    for (int i = 0; i < count; i++) m->v[to][i] = scalar;
}

uint32_t vextract(struct machine *m, int from, int n) {
    count_vector(m, 1);
    return n ? m->v[from][n - 1] : m->carry;
}

void vwshl(struct machine *m, int to, int from) {
    count_vector(m, m->depth);
    m->carry = m->v[from][m->depth - 1];
    memmove(m->v[to] + 1, m->v[from], (size_t)(m->depth - 1) * sizeof(uint32_t));
    m->v[to][0] = 0;
}

void vwshr(struct machine *m, int to, int from) {
    count_vector(m, m->depth);
    memmove(m->v[to], m->v[from] + 1, (size_t)(m->depth - 1) * sizeof(uint32_t));
    m->v[to][m->depth - 1] = m->carry;
}

uint32_t load_word(struct machine *m, const uint32_t *memory) {
    m->cycles++;
    return *memory;
}

void store_word(struct machine *m, uint32_t *memory, uint32_t word) {
    m->cycles++;
    *memory = word;
}

uint32_t multiply_low(struct machine *m, uint32_t a, uint32_t b) {
    m->cycles += 2; /* multu, mflo */
    return a * b;
}

uint32_t add_low(struct machine *m, uint32_t a, uint32_t b) {
    m->cycles++;
    return a + b;
}

uint64_t add_wide(struct machine *m, uint64_t pair, uint32_t word) {
    m->cycles += 3; /* addu, sltu, addu */
    return pair + word;
}

void next_turn(struct machine *m, int pointers) { m->cycles += pointers + 1; }
