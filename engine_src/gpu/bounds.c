/* Follows the largest magnitude through each step of kernels/opencl/montgomery.cl, with the real matrices, until the
 * residues that go in bound those that come out. Every limit keeps a margin far above the rounding of a double. */
#include <stdlib.h>

#include "engine_src/gpu/bases.h"

#define WORD_LIMIT (0x1p31 - 0x1p24) /* this also leaves room for the carries of signed_bytes() */
#define WIDE_LIMIT (0x1p63 - 0x1p53)
#define MARGIN 1.001

struct proof {
    const struct ml_gpu_shape *shape;
    double half;        /* half a prime, which also bounds every constant */
    double least_prime; /* of both bases */
    const char *overflow;
};

static double within(struct proof *proof, double x, double limit, const char *what) {
    if (!(x < limit) && !proof->overflow) proof->overflow = what;
    return x;
}

/* channel_reduce() adds up to R/2 times the prime, then divides by R. */
static double reduced(struct proof *proof, double x, const char *what) {
    return within(proof, within(proof, x + 0x1p32 * proof->half, WIDE_LIMIT, what) / 0x1p32, WORD_LIMIT, what);
}

/* One result of extend_portable.cl. */
static double portable_sum(struct proof *proof, const int32_t row[], double digit, double count) {
    const unsigned channels = proof->shape->channels;
    double sum = count * abs(row[channels]);
    for (unsigned j = 0; j < channels; j++) sum += digit * abs(row[j]);
    return reduced(proof, sum, "a base extension");
}

/* One result of extend_tensor.cl, for any bytes at all. */
static double tensor_sum(struct proof *proof, const int32_t row[], struct ml_rns_prime prime) {
    double bottom = 0, top = 0;
    for (unsigned j = 0; j <= proof->shape->channels; j++) {
        int8_t bytes[4][4];
        ml_gpu_entry_bytes(bytes, row[j], prime);
        for (int b = 0; b < 4; b++) {
            bottom += 128.0 * (abs(bytes[b][0]) + 256 * abs(bytes[b][1]));
            top += 128.0 * (abs(bytes[b][2]) + 256 * abs(bytes[b][3]));
        }
    }
    const double radix = 2 * proof->half,
                 quotient = within(proof, top, WORD_LIMIT, "a tensor sum") * 0x1p16 / radix + 1;
    return within(proof, bottom + radix + quotient * (radix - prime.value), WORD_LIMIT, "a base extension");
}

static double extended(struct proof *proof, const struct ml_gpu_bases *bases, bool to_first, double digit) {
    const double count = proof->shape->channels * digit / proof->least_prime + 1;
    double largest = 0;
    for (unsigned i = 0; i < proof->shape->channels; i++) {
        const int32_t *row = ml_gpu_matrix_row(bases, to_first, i);
        double sum = proof->shape->extension == ML_GPU_PORTABLE
                         ? portable_sum(proof, row, digit, count)
                         : tensor_sum(proof, row, ml_gpu_row_prime(bases, to_first, i));
        largest = ML_MAX(largest, sum);
    }
    return largest;
}

/* 2^bits over a lower bound of either base's product. */
static double modulus_over_range(const struct proof *proof) {
    double ratio = 1;
    for (unsigned bits = 0, channels = 0; bits < proof->shape->bits || channels < proof->shape->channels;) {
        if (bits < proof->shape->bits && (ratio < 1 || channels == proof->shape->channels))
            ratio *= 2, bits++;
        else
            ratio /= proof->least_prime, channels++;
    }
    return ratio;
}

bool ml_gpu_prove_bounds(const struct ml_gpu_bases *bases, const struct ml_gpu_shape *shape, unsigned *slack_bits,
                         struct ml_gpu_problem *problem) {
    const double channels = shape->channels, radix = 1U << shape->channel_bits;
    struct proof proof = {shape, radix / 2, bases->channels[shape->channels - 1].first.value, NULL};
    /* An operand is a sum of `spread` reduced numbers, and a reduction takes `weight` of their products. */
    const double spread = shape->task == ML_GPU_LADDER ? 4 : 1, weight = shape->task == ML_GPU_LADDER ? 24 : 1;

    /* What from_words() and modulus_of() give: products of two such numbers, and nothing larger. */
    const double fresh = 0.55 * radix;
    within(&proof, reduced(&proof, fresh * fresh, "a conversion"), fresh, "a conversion");

    double first = 0, second = 0, next_first = fresh, next_second = fresh, quotient = 0;
    while (!proof.overflow && (next_first > first || next_second > second)) {
        first = MARGIN * ML_MAX(first, next_first);
        second = MARGIN * ML_MAX(second, next_second);
        within(&proof, spread * ML_MAX(first, second), WORD_LIMIT, "an operand");
        quotient = reduced(&proof, reduced(&proof, weight * first * first, "a product") * fresh, "a quotient digit");
        double sum = reduced(&proof, weight * second * second, "a product") * proof.half +
                     extended(&proof, bases, false, quotient) * fresh;
        next_second = reduced(&proof, sum, "a result digit");
        next_first = extended(&proof, bases, true, next_second);
    }

    /* |x + Q N| / M is below `slack` times N if |x| is below M N. An input is below 2 N. */
    const double slack = ML_MAX(channels * quotient / proof.least_prime + 1, 2), ratio = modulus_over_range(&proof);
    within(&proof, MARGIN * weight * slack * slack * ratio, 1, "the first base");

    const double dropped = 1 << ML_RNS_DROPPED_BITS;
    const double error = channels * (dropped / radix + second * (1 / proof.least_prime - 1 / radix));
    within(&proof, MARGIN * (slack * ratio + error), 0.5, "the overflow estimate");
    within(&proof, (channels * second + radix) / dropped, WORD_LIMIT, "the sum of overflow shares");

    /* add_multiple() takes a digit times a word, plus a word and a carry. */
    within(&proof, (second + 2) * 0x1p32, WIDE_LIMIT, "the conversion to words");
    for (*slack_bits = 1; !proof.overflow && (1U << *slack_bits) <= slack;) ++*slack_bits;
    return !proof.overflow || ML_GPU_FAIL(problem, "%u channels of %u bits cannot serve %u bits: %s would overflow",
                                          shape->channels, shape->channel_bits, shape->bits, proof.overflow);
}
