/* The generator's bases, and its proof that nothing overflows in them. Needs no device. */
#include <openssl/bn.h>

#include "tests/engine_src/gpu/device.h"

static const struct ml_gpu_traits hopper = {
    .is_gpu = true, .nvidia_generation = 9, .local_bytes = 48 << 10, .largest_group = 1024};
static struct ml_gpu_bases bases;

static void assert_distinct_primes(const struct ml_gpu_shape *shape) {
    BIGNUM *value = BN_new();
    int32_t above = 1 << shape->channel_bits;
    for (unsigned i = 0; i < 2 * shape->channels; i++) {
        struct ml_rns_prime prime = ml_gpu_row_prime(&bases, i >= shape->channels, i % shape->channels);
        assert_true(prime.value < above && BN_set_word(value, (BN_ULONG)prime.value));
        if (shape->channels < 20) assert_int_equal(BN_check_prime(value, NULL, NULL), 1);
        assert_int_equal((uint32_t)prime.value * (uint32_t)prime.negative_inverse, UINT32_MAX);
        above = prime.value;
    }
    BN_free(value);
}

static void every_shape_is_proved(void **state) {
    (void)state;
    for (int size = 0; size < ML_GPU_SIZES; size++) {
        for (enum ml_gpu_extension extension = ML_GPU_PORTABLE; extension <= ML_GPU_TENSOR; extension++) {
            struct ml_gpu_shape shape;
            struct ml_gpu_problem problem;
            unsigned slack_bits = 0;
            if (!ml_gpu_choose_shape(&shape, size, extension, &hopper)) {
                assert_int_equal(extension, ML_GPU_TENSOR);
                continue;
            }
            ml_gpu_generate_bases(&bases, &shape);
            assert_distinct_primes(&shape);
            if (!ml_gpu_prove_bounds(&bases, &shape, &slack_bits, &problem)) fail_msg("%s", problem.text);
            assert_true(1U << slack_bits > shape.channels / 2);
            assert_int_equal(shape.channels % shape.team + shape.group % shape.team, 0);
        }
    }
}

static void unsafe_shapes_are_refused(void **state) {
    (void)state;
    const struct {
        struct ml_gpu_shape shape;
        const char *overflow;
    } cases[] = {
        {{ML_GPU_POWER, ML_GPU_PORTABLE, .bits = 1024, .channels = 35, .channel_bits = 29}, "the first base"},
        {{ML_GPU_POWER, ML_GPU_PORTABLE, .bits = 1040, .channels = 36, .channel_bits = 29}, "the first base"},
        {{ML_GPU_LADDER, ML_GPU_PORTABLE, .bits = 224, .channels = 8, .channel_bits = 29}, "the first base"},
        {{ML_GPU_POWER, ML_GPU_PORTABLE, .bits = 4096, .channels = 144, .channel_bits = 29}, "a base extension"},
        {{ML_GPU_LADDER, ML_GPU_TENSOR, .bits = 521, .channels = 20, .channel_bits = 29}, "an operand"},
    };
    for (size_t i = 0; i < ML_COUNT(cases); i++) {
        struct ml_gpu_problem problem;
        unsigned slack_bits = 0;
        ml_gpu_generate_bases(&bases, &cases[i].shape);
        if (ml_gpu_prove_bounds(&bases, &cases[i].shape, &slack_bits, &problem)) fail_msg("case %zu passed", i);
        if (!strstr(problem.text, cases[i].overflow)) fail_msg("%s", problem.text);
    }
}

static void shapes_fit_a_small_device(void **state) {
    (void)state;
    const struct ml_gpu_traits small = {.is_gpu = true, .local_bytes = 16 << 10, .largest_group = 64};
    for (int size = 0; size < ML_GPU_SIZES; size++) {
        struct ml_gpu_shape shape;
        assert_false(ml_gpu_choose_shape(&shape, size, ML_GPU_TENSOR, &small));
        assert_true(ml_gpu_choose_shape(&shape, size, ML_GPU_PORTABLE, &small));
        assert_true(shape.group <= small.largest_group && shape.group % shape.team == 0);
        assert_true(!shape.inline_ptx && !shape.registers);
        size_t quads = ml_gpu_exchange_quads(&shape) + 2 * (shape.local_matrix ? ml_gpu_matrix_quads(&shape) : 1);
        assert_true(16 * quads <= small.local_bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_shape_is_proved),
                                       cmocka_unit_test(unsafe_shapes_are_refused),
                                       cmocka_unit_test(shapes_fit_a_small_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
