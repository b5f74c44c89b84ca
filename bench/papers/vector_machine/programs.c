/* Operands that fit a register stay there. Longer ones pass through in strips of `depth` words. */
#include "bench/papers/vector_machine/programs.h"

#include <stdbool.h>
#include <stddef.h>

enum { SUM, B, MODULUS, PRODUCT, CARRY_IN };

struct program {
    struct machine *m;
    struct multiplication *job;
    uint32_t *sum;
    int strips;
};

/* SUM += operand * scalar + carry, where `carry` is a word from the strip before. Returns the word carried out. */
static uint32_t add_product(struct machine *m, int operand, uint32_t scalar, bool first_strip, uint32_t carry) {
    vsamult(m, PRODUCT, operand, scalar);
    vaddu(m, SUM, SUM, PRODUCT);
    if (!first_strip) {
        vsmove(m, CARRY_IN, carry, 1);
        vaddu(m, SUM, SUM, CARRY_IN);
    }
    return vextract(m, SUM, 0);
}

/* One pass over the sum, which adds b * *word, the modulus * *quotient, or both. With the modulus it also drops the
 * sum's lowest word, by storing one word down. Returns `top` with the carries added. */
static uint64_t pass(const struct program *p, const uint32_t *word, const uint32_t *quotient, uint64_t top) {
    struct machine *m = p->m;
    const bool in_memory = p->strips > 1;
    uint32_t carries[2] = {0};
    for (int at = 0; at < p->strips * m->depth; at += m->depth) {
        if (in_memory) vload(m, SUM, p->sum + at, m->depth);
        if (word && in_memory) vload(m, B, p->job->b + at, m->depth);
        if (word) carries[0] = add_product(m, B, *word, !at, carries[0]);
        if (quotient && in_memory) vload(m, MODULUS, p->job->modulus + at, m->depth);
        if (quotient) carries[1] = add_product(m, MODULUS, *quotient, !at, carries[1]);
        if (in_memory) vstore(m, SUM, p->sum + at - (quotient != NULL), m->depth);
        if (in_memory) next_turn(m, word && quotient ? 3 : 2);
    }
    if (word) top = add_wide(m, top, carries[0]);
    return quotient ? add_wide(m, top, carries[1]) : top;
}

static uint32_t lowest_word(const struct program *p) {
    return p->strips > 1 ? load_word(p->m, p->sum) : vextract(p->m, SUM, 1);
}

/* No instruction sets CAR from a scalar, so in a register the word gets there by a shift. */
static void finish_shift(const struct program *p, uint32_t top) {
    if (p->strips > 1) {
        store_word(p->m, &p->sum[p->strips * p->m->depth - 1], top);
    } else {
        vsmove(p->m, PRODUCT, top, 0);
        vwshl(p->m, PRODUCT, PRODUCT);
        vwshr(p->m, SUM, SUM);
    }
}

void montgomery_multiply(struct machine *m, struct multiplication *job, enum scanning scanning) {
    const struct program p = {m, job, job->memory + 1, (job->words + m->depth - 1) / m->depth};
    vsmove(m, SUM, 0, 0);
    if (p.strips > 1) {
        vsmove(m, CARRY_IN, 0, 0);
        for (int strip = 0; strip < p.strips; strip++, next_turn(m, 1))
            vstore(m, SUM, &p.sum[strip * m->depth], m->depth);
    } else {
        vload(m, B, job->b, m->depth);
        vload(m, MODULUS, job->modulus, m->depth);
    }
    const uint32_t lowest_of_b = scanning == FIOS ? load_word(m, job->b) : 0;

    uint64_t top = 0;
    for (int j = 0; j < job->words; j++, next_turn(m, 1)) {
        const uint32_t word = load_word(m, &job->a[j]);
        if (scanning == CIOS) top = pass(&p, &word, NULL, top);
        uint32_t lowest = lowest_word(&p);
        if (scanning == FIOS) lowest = add_low(m, lowest, multiply_low(m, word, lowest_of_b));
        const uint32_t quotient = multiply_low(m, lowest, job->negative_inverse);
        top = pass(&p, scanning == FIOS ? &word : NULL, &quotient, top);
        finish_shift(&p, (uint32_t)top);
        top >>= 32;
    }
    if (p.strips == 1) vstore(m, SUM, p.sum, m->depth);
    store_word(m, &p.sum[p.strips * m->depth], (uint32_t)top);
}
