/* A random modular power for the benchmarks of long operands, and the options that they share. */
#ifndef BENCH_LONG_SUBJECT_H
#define BENCH_LONG_SUBJECT_H

#include "engine_src/power/power.h"
#include "kernels/long.h"

enum { SUBJECT_WORDS = ML_WORDS(ML_LONGEST_MODULUS) };

struct subject {
    unsigned bits, count;
    ml_word modulus[SUBJECT_WORDS], base[SUBJECT_WORDS], exponent[SUBJECT_WORDS], result[SUBJECT_WORDS];
    struct ml_moduli moduli;
    struct ml_power power;
};

/* Both lengths are multiples of 64. */
struct subject *subject_new(unsigned bits, unsigned exponent_bits);
void subject_free(struct subject *subject);

/* What BN makes of the power. */
void subject_answer(const struct subject *subject, ml_word answer[SUBJECT_WORDS]);

/* The backend of that name, or the best for "auto". Ends the benchmark if it does not run here. */
const struct ml_backend *backend_named(const char *name);

/* Reads numbers with commas between into `list`, which has room for 32. Returns how many. */
size_t read_list(unsigned list[], const char *text);

#endif
