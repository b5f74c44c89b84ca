/* Every kernel of every backend against EC_POINT_mul, on scalars and points that are built to be awkward. */
#include "engine_src/ec/multiply.h"
#include "engine_src/core/memory.h"
#include "tests/engine_src/ec/reference.h"

enum { MOST_CASES = 256, WINDOW = 5 };

struct cases {
    const struct reference *reference;
    size_t count, essential; /* the slow backends run only the first `essential` */
    struct {
        BIGNUM *scalar;
        const EC_POINT *base;
        ml_number x, y;
    } of[MOST_CASES];
};

static void add_case(struct cases *cases, BIGNUM *scalar, const EC_POINT *base) {
    const struct reference *reference = cases->reference;
    assert_true(cases->count < MOST_CASES);
    const EC_POINT *product = multiple_of(reference, scalar, base);
    cases->of[cases->count].scalar = scalar;
    cases->of[cases->count].base = base;
    bn_to_words(cases->of[cases->count].x, ML_FIELD_WORDS, coordinate(reference, product, false));
    bn_to_words(cases->of[cases->count].y, ML_FIELD_WORDS, coordinate(reference, product, true));
    cases->count++;
}

static BIGNUM *power_of_two(unsigned exponent) {
    BIGNUM *power = new_number(0);
    BN_set_bit(power, (int)exponent);
    return power;
}

/* The scalars around which the fold and the padding change: 0, n / 2, 2^(bits - 1) and 2^bits. */
static void add_edges(struct cases *cases, long reach, const EC_POINT *base) {
    const struct reference *reference = cases->reference;
    BIGNUM *edges[] = {new_number(0), new_number(0), power_of_two(reference->bits - 1), power_of_two(reference->bits)};
    BN_rshift1(edges[1], reference->n);
    for (size_t i = 0; i < ML_COUNT(edges); i++)
        for (long sign = -1; sign <= 1; sign += 2)
            add_case(cases, scalar_near(reference, edges[i], sign * reach), base);
}

/* `digit` in every window w with w % period == phase. */
static BIGNUM *striped(const struct reference *reference, unsigned digit, unsigned period, unsigned phase) {
    BIGNUM *scalar = new_number(0);
    for (unsigned bit = 0; bit < reference->bits - 2; bit++)
        if (bit / WINDOW % period == phase && digit >> bit % WINDOW & 1) BN_set_bit(scalar, (int)bit);
    return scalar;
}

static void check(const struct cases *cases, const struct ml_backend *backend, size_t first, size_t count) {
    const struct reference *reference = cases->reference;
    const struct ml_route route = {backend, ML_MODE_BATCH, 1, count};
    struct ml_ec_batch batch = {.engine = &(struct ml_engine){0}, .route = &route, .curve = reference->curve};
    const struct ml_ec_steps steps = {.uses_generator = !cases->of[first].base, .uses_ladder = cases->of[first].base};
    assert_int_equal(ml_ec_batch_open(&batch, &steps, count), ML_OK);
    for (; batch.count < count; batch.count++) {
        struct ml_ec_task *task = ml_ec_next_task(&batch, NULL);
        const EC_POINT *base = cases->of[first + batch.count].base;
        bn_to_words(task->scalar, ML_FIELD_WORDS, cases->of[first + batch.count].scalar);
        if (!base) ml_ec_use_generator(&batch, task);
        assert_int_equal(task->table == NULL, base != NULL);
        if (base) bn_to_words(task->x, ML_FIELD_WORDS, coordinate(reference, base, false));
        if (base) bn_to_words(task->y, ML_FIELD_WORDS, coordinate(reference, base, true));
    }
    assert_int_equal(ml_ec_multiply(&batch), ML_OK);
    ml_ec_make_affine(&batch, ML_EC_X_AND_Y);
    for (size_t i = 0; i < count; i++) {
        if (!memcmp(batch.tasks[i].x, cases->of[first + i].x, sizeof(ml_number)) &&
            !memcmp(batch.tasks[i].y, cases->of[first + i].y, sizeof(ml_number)))
            continue;
        fail_msg("%s, P-%u, case %zu in a batch of %zu", ml_backend_name(backend->id), reference->bits, first + i,
                 count);
    }
    ml_free(batch.scratch);
}

/* In full vectors, and then in groups of every smaller size. */
static void check_everywhere(const struct cases *cases) {
    for (const struct ml_backend *const *each = test_backends(); *each; each++) {
        const struct ml_backend *backend = *each;
        size_t count = is_slow(backend) ? cases->essential : cases->count;
        check(cases, backend, 0, count);
        if (is_slow(backend)) count = 3;
        for (size_t done = 0, size = 1; done < count; done += size, size = size % (backend->lanes - 1) + 1)
            check(cases, backend, done, ML_MIN(size, count - done));
    }
}

static void ladder_is_right(void **state) {
    for (enum ml_curve_id id = 0; id < (int)NIST_CURVES; id++) {
        const struct reference *reference = reference_of(id);
        struct cases cases = {.reference = reference};
        /* The least x is 0 on four of the curves. */
        const EC_POINT *low = point_from(reference, new_number(0));
        const EC_POINT *any = multiple_of(reference, seeded_scalar(reference), NULL);
        BIGNUM *near_p = new_number(-64);
        BN_add(near_p, near_p, reference->p);
        add_edges(&cases, 1, low);
        add_case(&cases, new_number(0), any);
        cases.essential = cases.count;
        for (long reach = 1; reach <= 4; reach++)
            add_edges(&cases, reach, reach % 2 ? any : point_from(reference, near_p));
        add_edges(&cases, 2, low);
        for (int i = 0; i < 2 * PATTERNS; i++) {
            ml_number x = {0};
            seeded_number(x, reference->bits - 1, i % PATTERNS, reference->bits > 256 ? 28 : 29);
            const EC_POINT *base = point_from(reference, BN_lebin2bn((uint8_t *)x, sizeof x, new_number(0)));
            add_case(&cases, seeded_scalar(reference), base);
            /* The product has that x. */
            BIGNUM *scalar = seeded_scalar(reference);
            add_case(&cases, scalar,
                     multiple_of(reference, BN_mod_inverse(new_number(0), scalar, reference->n, reference->context),
                                 i ? base : low));
        }
        check_everywhere(&cases);
        release_references(state);
    }
}

/* Zero windows put infinity on either side of each addition, within a lane and in every pass of the merge. */
static void comb_is_right(void **state) {
    for (enum ml_curve_id id = 0; id < (int)NIST_CURVES; id++) {
        const struct reference *reference = reference_of(id);
        struct cases cases = {.reference = reference};
        add_case(&cases, new_number(0), NULL);
        add_edges(&cases, 1, NULL);
        for (unsigned phase = 0; phase < 8; phase++) add_case(&cases, striped(reference, 15, 8, phase), NULL);
        for (int i = 0; i < 7; i++) add_case(&cases, seeded_scalar(reference), NULL);
        cases.essential = cases.count;
        for (long reach = 0; reach <= 2; reach += 2) add_edges(&cases, reach, NULL);
        for (unsigned digit = 1; digit < 1 << WINDOW; digit++) add_case(&cases, striped(reference, digit, 1, 0), NULL);
        for (unsigned period = 2; period <= 16; period *= 2)
            for (unsigned phase = 0; phase < period; phase++)
                add_case(&cases, striped(reference, 16, period, phase), NULL);
        for (unsigned bit = 0; bit < reference->bits; bit += WINDOW) add_case(&cases, power_of_two(bit), NULL);
        check_everywhere(&cases);
        release_references(state);
    }
}

static void assert_words_equal(const ml_word *words, const BIGNUM *value) {
    ml_number expected;
    bn_to_words(expected, ML_FIELD_WORDS, value);
    assert_memory_equal(words, expected, sizeof expected);
}

static void constants_are_openssls(void **state) {
    for (enum ml_curve_id id = 0; id < (int)NIST_CURVES; id++) {
        const struct reference *reference = reference_of(id);
        const EC_POINT *generator = EC_GROUP_get0_generator(reference->group);
        BIGNUM *a = new_number(0), *b = new_number(0);
        assert_true(EC_GROUP_get_curve(reference->group, NULL, a, b, reference->context));
        assert_int_equal(reference->curve->id, id);
        assert_words_equal(reference->curve->field.words, reference->p);
        assert_words_equal(reference->curve->order.words, reference->n);
        assert_words_equal(reference->curve->a, a);
        assert_words_equal(reference->curve->b, b);
        assert_words_equal(reference->curve->generator_x, coordinate(reference, generator, false));
        assert_words_equal(reference->curve->generator_y, coordinate(reference, generator, true));
    }
    release_references(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(constants_are_openssls), cmocka_unit_test(comb_is_right),
                                       cmocka_unit_test(ladder_is_right)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
