/* The long kernels against BN: products of every shape, cut into ranges, on limbs at their extremes. */

#include "engine_src/core/backends.h"
#include "engine_src/core/memory.h"
#include "kernels/float_mode.h"
#include "kernels/long.h"
#include "tests/support/assertions.h"
#include "tests/support/backends.h"
#include "tests/support/numbers.h"

static ml_column *zeros(int length) {
    return memset(ml_alloc((size_t)length * sizeof(ml_column)), 0, (size_t)length * sizeof(ml_column));
}

static BIGNUM *value_of(const struct ml_long_kernels *kernels, const ml_column *columns, int length) {
    BIGNUM *value = BN_new();
    for (int i = length; i--;) {
        assert_true(BN_lshift(value, value, kernels->radix));
        assert_true(columns[i] < 0 ? BN_sub_word(value, 0 - (ml_word)columns[i])
                                   : BN_add_word(value, (ml_word)columns[i]));
    }
    return value;
}

enum limbs { RANDOM, HIGHEST, LOWEST, MIXED, KINDS };

static ml_limb *operand(const struct ml_long_kernels *kernels, int length, enum limbs kind, BIGNUM **value) {
    const ml_column base = (ml_column)1 << kernels->radix, lowest = kernels->signed_limbs ? -base / 2 : 0;
    ml_column *columns = zeros(length);
    ml_limb *limbs = (ml_limb *)zeros(length);
    for (int i = 0; i < length; i++) {
        bool highest = kind == HIGHEST || (kind == MIXED && seeded_word() % 2);
        columns[i] = lowest + (kind == RANDOM ? (ml_column)(seeded_word() % (ml_word)base) : highest ? base - 1 : 0);
    }
    kernels->settle(limbs, columns, length, 0);
    *value = value_of(kernels, columns, length);
    ml_free(columns);
    return limbs;
}

/* b_blocks is 0 for a square. The product is summed from `cuts` + 1 ranges. */
static void check(const struct ml_backend *backend, int a_blocks, int b_blocks, int cuts, enum limbs kind) {
    const struct ml_long_kernels *kernels = backend->longs;
    struct ml_long_product p = {.a_length = a_blocks * kernels->block,
                                .b_length = (b_blocks ? b_blocks : a_blocks) * kernels->block,
                                .twice = b_blocks && seeded_word() % 2};
    const int total = p.a_length + p.b_length;
    BIGNUM *a, *b = NULL;
    p.a = operand(kernels, p.a_length, kind, &a);
    if (b_blocks) p.b = operand(kernels, p.b_length, kind, &b);
    ml_column *sum = zeros(total), *scratch = zeros(ml_long_scratch(kernels, ML_MIN(p.a_length, p.b_length)));
    const bool karatsuba = seeded_word() % 4;

    for (; p.to < total; p.from = p.to) {
        p.to = cuts-- ? p.from + kernels->block * (int)(seeded_word() % (ml_word)((total - p.from) / kernels->block))
                      : total;
        kernels->product(sum, &p, karatsuba ? scratch : NULL);
    }
    for (int i = 0; !karatsuba && !kernels->signed_limbs && i < total; i++) assert_true(sum[i] >= 0);
    if (seeded_word() % 2) kernels->relax(sum, sum, total);

    BN_CTX *ctx = BN_CTX_new();
    BIGNUM *got = value_of(kernels, sum, total);
    assert_true(BN_mul(a, a, b ? b : a, ctx) && BN_lshift(a, a, p.twice));
    if (BN_cmp(a, got)) fail_msg("%s: %d by %d blocks", ml_backend_name(backend->id), a_blocks, b_blocks);
    BN_free(a), BN_free(b), BN_free(got), BN_CTX_free(ctx);
    ml_free((void *)p.a), ml_free((void *)p.b), ml_free(sum), ml_free(scratch);
}

static void short_products_are_right(void **state) {
    (void)state;
    for (const struct ml_backend *const *backend = test_backends(); *backend; backend++)
        for (int a = 1; a <= 13; a++)
            for (int b = 0; b <= 13; b++)
                for (int cuts = 0; cuts < (b ? 3 : 12); cuts++)
                    check(*backend, a, b, cuts, (enum limbs)(seeded_word() % KINDS));
}

static void long_products_are_right(void **state) {
    (void)state;
    for (const struct ml_backend *const *backend = test_backends(); *backend; backend++) {
        const int most = ML_CEIL_DIV(ML_LONGEST_MODULUS, (*backend)->longs->block * (*backend)->longs->radix);
        for (enum limbs kind = 0; kind < KINDS; kind++) {
            check(*backend, most, 0, 0, kind);
            check(*backend, most, most, 0, kind);
        }
        for (int i = 0; i < (is_twin(*backend) ? 12 : 120); i++) {
            const int a = 1 + (int)(seeded_word() % (ml_word)most), b = 1 + (int)(seeded_word() % (ml_word)most);
            check(*backend, a, i % 4 ? b : 0, i % 3, (enum limbs)(seeded_word() % KINDS));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_products_are_right),
        cmocka_unit_test(long_products_are_right),
    };
    ml_float_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
