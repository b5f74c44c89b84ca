/* Each lane primitive of each instruction set that this CPU has, against its specification in plain C. */

#include "engine_src/core/backends.h"
#include "kernels/float_mode.h"
#include "tests/kernels/lanes/primitives.h"
#include "tests/support/assertions.h"
#include "tests/support/numbers.h"

enum { ROUNDS = 20000 };

struct instruction_set {
    enum ml_backend_id id;
    answer_function *real, *plain;
};

/* Half are next to a power of two, or the negative of such a number: the edges of every field in a lane. */
static int64_t seeded_lane(void) {
    if (seeded_word() % 2) return (int64_t)seeded_word();
    const ml_word edge = ((ml_word)1 << seeded_word() % 64) + seeded_word() % 3 - 1;
    return (int64_t)(seeded_word() % 2 ? edge : 0 - edge);
}

/* Edges here give products that lie halfway between two roundings. */
static double seeded_limb(void) { return (double)(seeded_lane() % ((int64_t)1 << 48)); }

static void seed_operands(struct operands *operands) {
    for (int i = 0; i < ML_MOST_LANES; i++) {
        const ml_word one_bit = (ml_word)1 << seeded_word() % 64, choice = seeded_word() % 4;
        operands->a[i] = seeded_lane();
        operands->b[i] = choice < 2 ? seeded_lane() : operands->a[i] ^ (int64_t)(choice == 2 ? one_bit : 0);
        operands->c[i] = seeded_lane();
        operands->x[i] = seeded_limb();
        operands->y[i] = seeded_limb();
        operands->low[i] = seeded_limb();
        operands->high[i] = (0x1.8p52 + seeded_limb()) * 0x1p47;
    }
}

static void primitives_match(void **state) {
    const struct instruction_set *set = *state;
    const struct ml_backend *backend = ml_backend_supported(set->id);
    if (!backend) {
        skip();
        return;
    }
    for (int round = 0; round < ROUNDS; round++) {
        struct operands operands;
        struct answers real, plain;
        seed_operands(&operands);
        set->real(&real, &operands);
        set->plain(&plain, &operands);
        assert_int_equal(real.lanes, backend->lanes);
        assert_int_equal(real.lanes, plain.lanes);
        assert_int_equal(real.count, plain.count);
        assert_in_range(real.count, 1, MOST_ANSWERS);
        for (unsigned i = 0; i < real.count; i++)
            if (memcmp(real.of[i].lane, plain.of[i].lane, sizeof real.of[i].lane) != 0)
                fail_msg("%s differs (answer %u, round %d)", real.of[i].call, i, round);
    }
}

/* The build defines INSTRUCTION_SETS as a list of SET(name, ID). */
#define SET(name, ID) answer_function answer_##name, answer_plain_##name;
INSTRUCTION_SETS
#undef SET

int main(void) {
#define SET(name, ID)                                                                                                  \
    {#name, primitives_match, NULL, NULL,                                                                              \
     &(struct instruction_set){ML_BACKEND_##ID, answer_##name, answer_plain_##name}},
    const struct CMUnitTest tests[] = {INSTRUCTION_SETS};
    ml_float_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
