/* The one-thread ring for long moduli against BN, with Montgomery's reduction alone and with Barrett's beside it. */

#include "engine_src/multipartite/long_ring.h"
#include "engine_src/core/backends.h"
#include "engine_src/core/memory.h"
#include "kernels/float_mode.h"
#include "tests/support/assertions.h"
#include "tests/support/backends.h"
#include "tests/support/numbers.h"
#include "tests/support/power_case.h"

static void check(const struct ml_backend *backend, enum ml_long_shift shift, unsigned ring_bits, unsigned bits,
                  unsigned exponent_bits) {
    struct ml_ring ring;
    assert_true(ml_long_plan(backend, &ring, ring_bits, shift));
    struct power_case *c = power_case_new(1, bits, exponent_bits, ring.radix);
    const struct ml_modulus *modulus = &c->moduli.part[0];
    ml_word seed[ML_WORDS(ML_LONGEST_MODULUS)];
    ml_modulus_power_of_two(modulus, seed, ring.seed_bits);

    void *tables = ml_alloc(ring.table_bytes), *workspace = ml_alloc(ml_power_workspace_bytes(&ring, exponent_bits));
    ring.moduli = &modulus, ring.tables = tables;
    ring.scratch = memset(ml_alloc(ring.scratch_bytes), 0x7b, ring.scratch_bytes);
    ring.build(&ring, tables, &modulus, &(const ml_word *){seed});
    ml_power_on_ring(&ring, ML_EXPONENT_SECRET, &(struct ml_power_part){&c->power, 0}, workspace);
    if (!power_case_right(c))
        fail_msg("%s, shift %d, %u bits in a ring of %u", ml_backend_name(backend->id), shift, bits, ring_bits);
    ml_free(tables), ml_free(workspace), ml_free(ring.scratch);
    power_case_free(c);
}

static void for_each_ring(void (*checks)(const struct ml_backend *backend, enum ml_long_shift shift)) {
    for (const struct ml_backend *const *backend = test_backends(); *backend; backend++) {
        checks(*backend, ML_SHIFT_WHOLE);
        checks(*backend, ML_SHIFT_HALF);
    }
}

/* The longest modulus of a length leaves the least headroom. */
static void check_full_lengths(const struct ml_backend *backend, enum ml_long_shift shift) {
    const unsigned step = (unsigned)(backend->longs->block * backend->longs->radix);
    const bool slow = is_slow(backend);
    for (unsigned blocks = 2; blocks * step < ML_LONGEST_MODULUS; blocks += 1 + blocks / (slow ? 2 : 16))
        check(backend, shift, blocks * step - ML_LONG_HEADROOM, blocks * step - ML_LONG_HEADROOM, 2);
    check(backend, shift, ML_LONGEST_MODULUS, ML_LONGEST_MODULUS, 2);
}

static void check_shorter_moduli(const struct ml_backend *backend, enum ml_long_shift shift) {
    for (unsigned i = 0; i < (is_twin(backend) ? 20U : 200U); i++) {
        const unsigned bits = ML_SHORTEST_MODULUS + (unsigned)(seeded_word() % (i % 2 ? 3000 : 400));
        check(backend, shift, bits + (unsigned)(seeded_word() % 2000), bits, 1 + (unsigned)(seeded_word() % 8));
    }
}

static void full_lengths_are_right(void **state) { (void)state, for_each_ring(check_full_lengths); }
static void shorter_moduli_are_right(void **state) { (void)state, for_each_ring(check_shorter_moduli); }

static void every_window_is_right(void **state) {
    (void)state;
    for (const struct ml_backend *const *backend = test_backends(); *backend; backend++) {
        check(*backend, ML_SHIFT_WHOLE, 1024, 1024, 513);
        if (*backend == ml_backend_best()) check(*backend, ML_SHIFT_WHOLE, 12289, 12289, 513);
    }
}

static void longer_moduli_are_declined(void **state) {
    (void)state;
    struct ml_ring ring;
    assert_false(ml_plan_long_ring(&ml_backend_portable, &ring, ML_LONGEST_MODULUS + 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(full_lengths_are_right),
        cmocka_unit_test(shorter_moduli_are_right),
        cmocka_unit_test(every_window_is_right),
        cmocka_unit_test(longer_moduli_are_declined),
    };
    ml_float_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
