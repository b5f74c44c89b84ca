/* Arranges a kernel's constants in the order in which its work-items read them. */
#include <stdlib.h>

#include "engine_src/ec/curve.h"
#include "engine_src/gpu/kernel.h"

/* For each quad of digits, each channel's four entries. */
static void lay_out_portable(int32_t *out, const struct ml_gpu_bases *bases, bool to_first, unsigned channels) {
    for (unsigned i = 0; i < channels; i++)
        for (unsigned j = 0; j <= channels; j++)
            out[(j / 4 * channels + i) * 4 + j % 4] = ml_gpu_matrix_row(bases, to_first, i)[j];
}

/* The right operands of extend_tensor.cl, in the order of mma_twin.cl. The four bytes of a result are two neighbouring
 * columns in each of two products. */
static void lay_out_tensor(int8_t *out, const struct ml_gpu_bases *bases, bool to_first, unsigned channels) {
    const unsigned steps = channels / 4 / 2 + 1;
    for (unsigned i = 0; i < channels; i++) {
        for (unsigned j = 0; j <= channels; j++) {
            int8_t bytes[4][4];
            ml_gpu_entry_bytes(bytes, ml_gpu_matrix_row(bases, to_first, i)[j], ml_gpu_row_prime(bases, to_first, i));
            for (unsigned byte = 0; byte < 4; byte++) {
                unsigned column = i % 4 * 2 + byte % 2, quad = (i / 4 * steps + j / 8) * 32 + column * 4 + j % 4;
                for (unsigned b = 0; b < 4; b++) out[quad * 16 + (byte / 2 * 2 + j / 4 % 2) * 4 + b] = bytes[b][byte];
            }
        }
    }
}

/* The low `words` of P / p_j, or of -P past the last channel. */
static void lay_out_cofactor(uint32_t *out, unsigned words, const struct ml_gpu_bases *bases, unsigned channels,
                             unsigned j) {
    memset(out, j < channels ? 0 : 0xff, words * sizeof *out);
    out[0] |= 1;
    for (unsigned other = 0; other < channels; other++) {
        uint64_t carry = 0;
        for (unsigned w = 0; other != j && w < words; w++) {
            carry += (uint64_t)out[w] * (uint32_t)bases->channels[other].second.value;
            out[w] = (uint32_t)carry;
            carry >>= 32;
        }
    }
}

/* Every NIST prime starts with RUN ones, and p - 2 has long runs of them. */
static void lay_out_chain(uint8_t *step, const struct ml_modulus *p) {
    enum { RUN = 8 };
    ml_word exponent[ML_FIELD_WORDS] = {2};
    ml_words_sub(exponent, p->words, exponent, p->count);
    for (unsigned ones = 1; ones < RUN; ones *= 2) {
        step = (uint8_t *)memset(step, ML_CHAIN_SQUARE, ones) + ones;
        *step++ = ML_CHAIN_LENGTHEN_RUN;
    }
    for (unsigned left = p->bits - RUN; left;) {
        bool run = left >= RUN && ml_words_bits(exponent, p->count, left - RUN, RUN) == (1U << RUN) - 1;
        unsigned taken = run ? RUN : 1;
        step = (uint8_t *)memset(step, ML_CHAIN_SQUARE, taken) + taken;
        left -= taken;
        if (ml_words_bits(exponent, p->count, left, 1)) *step++ = run ? ML_CHAIN_TIMES_RUN : ML_CHAIN_TIMES_BASE;
    }
}

static void lay_out_curve(char *out, const struct ml_gpu_kernel *kernel, const struct ml_gpu_bases *bases) {
    const struct ml_gpu_shape *shape = &kernel->shape;
    const struct ml_curve *curve = ml_curve_of(shape->bits);
    struct ml_modulus p;
    ml_modulus_init(&p, curve->field.words, shape->bits);
    ml_word range[ML_FIELD_WORDS], range_squared[ML_FIELD_WORDS], b[ML_FIELD_WORDS], product[2 * ML_FIELD_WORDS];
    ml_modulus_reduce(&p, range, bases->range, (size_t)shape->channels * shape->channel_bits);
    ml_gpu_reduce_range_squared(kernel, &p, range_squared);
    ml_words_mul(product, curve->b, p.count, range, p.count);
    ml_modulus_reduce(&p, b, product, (size_t)2 * p.bits);
    const ml_word *numbers[] = {p.words, range, range_squared, b};
    for (size_t i = 0; i < ML_COUNT(numbers); i++) out = mempcpy(out, numbers[i], p.count * sizeof(ml_word));
    lay_out_chain((uint8_t *)out, &p);
}

void *ml_gpu_lay_out_tables(const struct ml_gpu_kernel *kernel, const struct ml_gpu_bases *bases, size_t *bytes) {
    const struct ml_gpu_shape *shape = &kernel->shape;
    const unsigned channels = shape->channels, words = ml_gpu_words(shape);
    const size_t channel_bytes = channels * sizeof *bases->channels, matrix_bytes = 16 * ml_gpu_matrix_quads(shape);
    const size_t cofactor_bytes = (words + 1) * sizeof(uint32_t);
    *bytes = ML_ALIGNED(channel_bytes + 2 * matrix_bytes + (channels + 1) * cofactor_bytes +
                        4 * words * sizeof(uint32_t) + ML_CHAIN_LONGEST);
    char *tables = calloc(1, *bytes);
    if (!tables) return NULL;

    char *out = mempcpy(tables, bases->channels, channel_bytes);
    for (int to_first = 0; to_first < 2; to_first++, out += matrix_bytes) {
        if (shape->extension == ML_GPU_PORTABLE)
            lay_out_portable((int32_t *)out, bases, to_first, channels);
        else
            lay_out_tensor((int8_t *)out, bases, to_first, channels);
    }
    for (unsigned j = 0; j <= channels; j++, out += cofactor_bytes)
        lay_out_cofactor((uint32_t *)out, words + 1, bases, channels, j);
    if (shape->task == ML_GPU_LADDER) lay_out_curve(out, kernel, bases);
    return tables;
}
