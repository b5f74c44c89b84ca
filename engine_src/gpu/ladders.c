/* The records of kernels/opencl/ladder.cl. */
#include "engine_src/ec/curve.h"
#include "engine_src/gpu/kernel.h"

struct job {
    const struct ml_gpu_multiple *multiples;
    const struct ml_curve *curve;
    unsigned bits, words;
};

/* The scalar is padded with n or 2n to exactly bits + 1 bits, so the ladder leaves infinity in its first step. */
static void pack(void *record, size_t index, void *argument) {
    const struct job *job = argument;
    const struct ml_gpu_multiple *multiple = &job->multiples[index];
    const size_t words = job->words, bytes = words * sizeof(ml_word);
    ml_word *scalar = mempcpy(mempcpy(record, multiple->x, bytes), multiple->y, bytes);
    scalar[words] = ml_words_add(scalar, multiple->scalar, job->curve->order.words, words);
    ml_word too_short = ~ml_mask(scalar[job->bits / 64] >> job->bits % 64);
    scalar[words] += ml_words_add_if(scalar, job->curve->order.words, words, too_short);
}

/* For a scalar of n - 1 the ladder's other point is infinity, from which no y can be recovered: the result is -P. */
static void unpack(const void *record, size_t index, void *argument) {
    const struct job *job = argument;
    const struct ml_gpu_multiple *multiple = &job->multiples[index];
    const ml_word *x = record, *y = x + job->words, *n = job->curve->order.words;
    ml_word minus_y[ML_FIELD_WORDS], difference = multiple->scalar[0] ^ (n[0] - 1);
    ml_words_sub(minus_y, job->curve->field.words, multiple->y, job->words);
    for (size_t i = 1; i < job->words; i++) difference |= multiple->scalar[i] ^ n[i];
    const ml_word negate = ml_mask_if_zero(difference);
    for (size_t i = 0; i < job->words; i++) {
        multiple->result_x[i] = (x[i] & ~negate) | (multiple->x[i] & negate);
        multiple->result_y[i] = (y[i] & ~negate) | (minus_y[i] & negate);
    }
}

enum ml_status ml_gpu_run_ladders(const struct ml_gpu_kernel *kernel, const struct ml_gpu_multiple multiples[],
                                  size_t count, struct ml_gpu_problem *problem) {
    const unsigned bits = kernel->shape.bits, words = ml_gpu_words(&kernel->shape);
    struct job job = {multiples, ml_curve_of(bits), bits, ML_WORDS(bits)};
    const struct ml_gpu_batch batch = {count, 3 * words + 2, 2 * words, bits + 1,
                                       pack,  unpack,        &job,      kernel->patience_seconds};
    return kernel->driver->run(kernel->program, &batch, problem) ? ML_OK : ML_DELEGATE;
}
