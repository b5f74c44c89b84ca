/* Generates the two RNS bases of a shape, and proves that the kernels' arithmetic in them cannot overflow.
 * kernels/opencl/tables.h has the notation. Nothing here is secret. */
#ifndef ENGINE_GPU_BASES_H
#define ENGINE_GPU_BASES_H

#include "engine_src/gpu/shape.h"
#include "kernels/opencl/tables.h"

enum { ML_GPU_RANGE_WORDS = ML_WORDS(ML_GPU_MOST_CHANNELS * 29) };

struct ml_gpu_bases {
    struct ml_rns_channel channels[ML_GPU_MOST_CHANNELS];
    /* Row i gives channel i's residue times R from the other base's digits. The overflow count is the last digit. */
    int32_t to_second[ML_GPU_MOST_CHANNELS][ML_GPU_MOST_CHANNELS + 1];
    int32_t to_first[ML_GPU_MOST_CHANNELS][ML_GPU_MOST_CHANNELS + 1];
    ml_word range[ML_GPU_RANGE_WORDS]; /* M */
};

void ml_gpu_generate_bases(struct ml_gpu_bases *bases, const struct ml_gpu_shape *shape);

/* What tensor cores use in place of one entry: bytes[b] is the entry times 256^b / R, as four signed bytes. */
void ml_gpu_entry_bytes(int8_t bytes[4][4], int32_t entry, struct ml_rns_prime prime);

static inline const int32_t *ml_gpu_matrix_row(const struct ml_gpu_bases *bases, bool to_first, unsigned i) {
    return to_first ? bases->to_first[i] : bases->to_second[i];
}

static inline struct ml_rns_prime ml_gpu_row_prime(const struct ml_gpu_bases *bases, bool to_first, unsigned i) {
    return to_first ? bases->channels[i].first : bases->channels[i].second;
}

/* Proves the bounds, and gives the power of two by which a reduced number may exceed its modulus. */
bool ml_gpu_prove_bounds(const struct ml_gpu_bases *bases, const struct ml_gpu_shape *shape, unsigned *slack_bits,
                         struct ml_gpu_problem *problem);

#endif
