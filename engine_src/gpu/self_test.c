/* The known-answer tests. Every place in a work-group gets numbers of its own, so that a wrong layout shows. */
#include "engine_src/core/memory.h"
#include "engine_src/ec/curve.h"
#include "engine_src/gpu/kernel.h"

enum { LONGEST = ML_WORDS(ML_GPU_MOST_BITS), EXPONENT_BITS = 11 };

struct power_case {
    struct ml_moduli moduli;
    ml_word modulus[LONGEST], base[LONGEST], factor[LONGEST], exponent, result[LONGEST], expected[LONGEST];
};

static void fill(ml_word *x, size_t count, ml_word *state) {
    for (size_t i = 0; i < count; i++) x[i] = *state = *state * 6364136223846793005U + 1442695040888963407U;
}

static void multiply(const struct ml_modulus *modulus, ml_word *r, const ml_word *factor) {
    ml_word product[2 * LONGEST];
    ml_words_mul(product, r, modulus->count, factor, modulus->count);
    ml_modulus_reduce(modulus, r, product, (size_t)2 * modulus->bits);
}

static struct ml_power make_power_case(struct power_case *c, unsigned bits, ml_word *state) {
    const size_t words = ML_WORDS(bits);
    *c = (struct power_case){.moduli.parts = 1, .expected = {1}};
    fill(c->modulus, words, state);
    fill(c->base, words, state);
    fill(c->factor, words, state);
    c->exponent = *state >> (64 - EXPONENT_BITS);
    c->modulus[0] |= 1;
    c->modulus[words - 1] |= (ml_word)1 << 63;
    struct ml_modulus *modulus = c->moduli.part;
    ml_modulus_init(modulus, c->modulus, bits);
    for (int bit = EXPONENT_BITS - 1; bit >= 0; bit--) {
        multiply(modulus, c->expected, c->expected);
        if (c->exponent >> bit & 1) multiply(modulus, c->expected, c->base);
    }
    multiply(modulus, c->expected, c->factor);
    return (struct ml_power){&c->moduli, {c->result}, {c->base}, {&c->exponent}, {c->factor}, EXPONENT_BITS};
}

/* Short powers, against the CPU's long division. */
static enum ml_status test_powers(const struct ml_gpu_kernel *kernel, size_t count, struct ml_gpu_problem *problem) {
    struct power_case *cases = ml_alloc(count * (sizeof *cases + sizeof(struct ml_power)));
    if (!cases) return ML_NO_MEMORY;
    struct ml_power *powers = (struct ml_power *)(cases + count);
    ml_word state = 1;
    for (size_t i = 0; i < count; i++) powers[i] = make_power_case(&cases[i], kernel->shape.bits, &state);
    enum ml_status status = ml_gpu_run_powers(kernel, NULL, NULL, powers, count, problem);
    for (size_t i = 0; i < count; i++) {
        if (status == ML_OK && !ml_words_equal(cases[i].result, cases[i].expected, LONGEST)) status = ML_FAULT;
        ml_moduli_clear(&cases[i].moduli);
    }
    ml_free(cases);
    return status;
}

struct ladder_case {
    ml_word scalar[ML_FIELD_WORDS], x[ML_FIELD_WORDS], y[ML_FIELD_WORDS];
};

/* Halves the generator i + 1 times with one scalar, and doubles it back with another. */
static enum ml_status test_ladders(const struct ml_gpu_kernel *kernel, size_t count, struct ml_gpu_problem *problem) {
    struct ladder_case *cases = ml_alloc(count * (sizeof *cases + sizeof(struct ml_gpu_multiple)));
    if (!cases) return ML_NO_MEMORY;
    struct ml_gpu_multiple *multiples = (struct ml_gpu_multiple *)(cases + count);
    const struct ml_curve *curve = ml_curve_of(kernel->shape.bits);
    struct ml_modulus n;
    ml_modulus_init(&n, curve->order.words, kernel->shape.bits);

    ml_word half[ML_FIELD_WORDS + 1] = {1};
    for (size_t i = 0; i < count; i++) {
        half[n.count] = ml_words_add_if(half, n.words, n.count, ml_mask(half[0]));
        for (size_t w = 0; w < n.count; w++) cases[i].scalar[w] = half[w] = half[w] >> 1 | half[w + 1] << 63;
        multiples[i] =
            (struct ml_gpu_multiple){cases[i].scalar, curve->generator_x, curve->generator_y, cases[i].x, cases[i].y};
    }
    enum ml_status status = ml_gpu_run_ladders(kernel, multiples, count, problem);
    for (size_t i = 0; status == ML_OK && i < count; i++) {
        if (ml_words_equal(cases[i].x, curve->generator_x, n.count)) status = ML_FAULT;
        ml_modulus_power_of_two(&n, cases[i].scalar, i + 1);
        multiples[i].x = cases[i].x;
        multiples[i].y = cases[i].y;
    }
    if (status == ML_OK) status = ml_gpu_run_ladders(kernel, multiples, count, problem);
    for (size_t i = 0; status == ML_OK && i < count; i++)
        if (!(ml_words_equal(cases[i].x, curve->generator_x, n.count) &
              ml_words_equal(cases[i].y, curve->generator_y, n.count)))
            status = ML_FAULT;
    ml_free(cases);
    return status;
}

bool ml_gpu_test(const struct ml_gpu_kernel *kernel, struct ml_gpu_problem *problem) {
    const struct ml_gpu_shape *shape = &kernel->shape;
    ml_gpu_describe_problem(problem, "the %s %u-bit %s kernel failed its known-answer test",
                            shape->extension == ML_GPU_PORTABLE ? "portable" : "tensor-core", shape->bits,
                            shape->task == ML_GPU_POWER ? "exponentiation" : "curve");
    enum ml_status status =
        (shape->task == ML_GPU_POWER ? test_powers : test_ladders)(kernel, ml_gpu_group_operations(shape), problem);
    return status == ML_NO_MEMORY ? ML_GPU_FAIL(problem, "out of memory") : status == ML_OK;
}
