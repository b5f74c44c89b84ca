/* The engine's RSA against BN, on every backend. */

#include "tests/support/assertions.h"
#include "tests/support/backends.h"
#include "tests/support/counted_engine.h"
#include "tests/support/numbers.h"
#include "tests/support/rsa_keys.h"

enum { MOST_BYTES = 1024, MOST_BATCH = 33 };

struct subject {
    struct seeded_rsa rsa;
    struct ml_rsa_key *key;
};

struct call {
    struct ml_rsa_request request;
    const struct subject *subject;
    uint8_t in[MOST_BYTES], out[MOST_BYTES];
};

static void make_key(struct subject *subject) {
    struct ml_rsa_numbers numbers = seeded_rsa_numbers(&subject->rsa);
    assert_true(ml_rsa_serves_private(&numbers));
    subject->key = ml_rsa_key_new(&numbers);
    assert_non_null(subject->key);
}

static struct subject subject_new(unsigned p_bits, unsigned q_bits, ml_word e) {
    struct subject subject = {.rsa = seeded_rsa_new(p_bits, q_bits, e)};
    make_key(&subject);
    return subject;
}

static void subject_free(struct subject *subject) {
    ml_rsa_key_free(subject->key);
    seeded_rsa_free(&subject->rsa);
}

/* A NULL input stands for a random one. */
static void set_call(struct call *call, const struct subject *subject, enum ml_op op, const BIGNUM *input) {
    int bytes = BN_num_bytes(subject->rsa.n);
    call->subject = subject;
    call->request =
        (struct ml_rsa_request){{op, (unsigned)BN_num_bits(subject->rsa.n), ML_OK}, subject->key, call->in, call->out};
    call->in[0] = 0;
    seeded_bytes(call->in + 1, (size_t)bytes - 1);
    if (input) assert_int_equal(BN_bn2binpad(input, call->in, bytes), bytes);
    memset(call->out, 0xa5, sizeof call->out);
}

static void assert_right(const struct call *call) {
    const struct seeded_rsa *rsa = &call->subject->rsa;
    int bytes = BN_num_bytes(rsa->n);
    assert_int_equal(call->request.head.status, ML_OK);
    assert_int_equal(call->out[bytes], 0xa5);
    bool private = call->request.head.op == ML_OP_RSA_PRIVATE;
    BN_CTX *ctx = BN_CTX_new();
    BIGNUM *plain = BN_bin2bn(private ? call->out : call->in, bytes, NULL);
    BIGNUM *cipher = BN_bin2bn(private ? call->in : call->out, bytes, NULL);
    assert_true(BN_cmp(plain, rsa->n) < 0 && BN_mod_exp(plain, plain, rsa->e, rsa->n, ctx));
    assert_int_equal(BN_cmp(plain, cipher), 0);
    BN_free(plain), BN_free(cipher), BN_CTX_free(ctx);
}

static void assert_refused(const struct call *call, enum ml_status status) {
    assert_int_equal(call->request.head.status, status);
    for (size_t i = 0; i < sizeof call->out; i++) assert_int_equal(call->out[i], 0xa5);
}

static void check_both_ways(const struct subject *subject, const BIGNUM *input) {
    static struct call call;
    for (enum ml_op op = ML_OP_RSA_PRIVATE; op <= ML_OP_RSA_PUBLIC; op++) {
        set_call(&call, subject, op, input);
        ml_run_one(&engine, &call.request.head);
        assert_right(&call);
    }
}

static void keys_of_every_shape_work(void **state) {
    (void)state;
    static const struct {
        unsigned p_bits, q_bits;
        ml_word e;
    } shapes[] = {{256, 256, 65537},   {257, 256, 3},       {384, 383, 17},     {128, 900, 65537},
                  {700, 129, ~0ULL},   {1024, 1023, 65537}, {1024, 1024, 3},    {1025, 1024, 65537},
                  {1280, 1280, 65537}, {1536, 1536, 65537}, {2048, 2048, 65537}};
    for (size_t i = 0; i < ML_COUNT(shapes); i++) {
        struct subject subject = subject_new(shapes[i].p_bits, shapes[i].q_bits, shapes[i].e);
        for (const struct ml_backend *const *backend = test_backends(); *backend; backend++) {
            if (is_twin(*backend) && shapes[i].q_bits > 1024) continue;
            engine.policy.backend = *backend;
            counts_reset(counts);
            check_both_ways(&subject, NULL);
            assert_int_equal(COUNTED(counts, .backend = ml_backend_name((*backend)->id), .mode = "single",
                                     .bits = shapes[i].p_bits + shapes[i].q_bits),
                             2);
        }
        subject_free(&subject);
    }
}

static void extreme_inputs_work(void **state) {
    (void)state;
    struct subject subject = subject_new(320, 320, 65537);
    BIGNUM *zero = BN_new(), *last = BN_dup(subject.rsa.n);
    BN_sub_word(last, 1);
    const BIGNUM *inputs[] = {zero, BN_value_one(), last, subject.rsa.p, subject.rsa.q};
    for (const struct ml_backend *const *backend = test_backends(); *backend; backend++) {
        engine.policy.backend = *backend;
        for (size_t i = 0; i < ML_COUNT(inputs); i++) check_both_ways(&subject, inputs[i]);
    }
    BN_free(zero), BN_free(last);
    subject_free(&subject);
}

static void an_inconsistent_key_gives_no_result(void **state) {
    (void)state;
    static struct call call;
    for (size_t wrong = 0; wrong < 7; wrong++) {
        struct subject subject = {.rsa = seeded_rsa_new(256, 256, 65537)};
        struct seeded_rsa *rsa = &subject.rsa;
        BIGNUM *numbers[] = {rsa->n, rsa->e, rsa->p, rsa->q, rsa->dp, rsa->dq, rsa->q_inverse};
        BN_sub_word(numbers[wrong], 2);
        make_key(&subject);
        for (const struct ml_backend *const *backend = test_backends(); *backend; backend++) {
            engine.policy.backend = *backend;
            counts_reset(counts);
            set_call(&call, &subject, ML_OP_RSA_PRIVATE, NULL);
            ml_run_one(&engine, &call.request.head);
            assert_refused(&call, ML_FAULT);
            assert_int_equal(COUNTED(counts, .event = "fault_check_failed"), 1);
        }
        subject_free(&subject);
    }
}

/* Keys of one length differ in their primes' lengths and in e, and every fifth request is out of range. */
static void check_batch(const struct subject subjects[4], size_t count) {
    static struct call calls[MOST_BATCH];
    struct ml_request *requests[MOST_BATCH];
    for (size_t i = 0; i < count; i++) {
        const struct subject *subject = &subjects[seeded_word() % 4];
        set_call(&calls[i], subject, seeded_word() % 3 ? ML_OP_RSA_PRIVATE : ML_OP_RSA_PUBLIC,
                 i % 5 == 4 ? subject->rsa.n : NULL);
        requests[i] = &calls[i].request.head;
    }
    ml_run(&engine, requests, count);
    for (size_t i = 0; i < count; i++) i % 5 == 4 ? assert_refused(&calls[i], ML_BAD_INPUT) : assert_right(&calls[i]);
}

static void mixed_batches_work(void **state) {
    (void)state;
    struct subject subjects[] = {subject_new(256, 256, 65537), subject_new(300, 212, 3), subject_new(256, 256, 257),
                                 subject_new(300, 301, 65537)};
    for (const struct ml_backend *const *backend = test_backends(); *backend; backend++) {
        engine.policy.backend = *backend;
        counts_reset(counts);
        for (size_t count = 0; count <= MOST_BATCH; count += is_twin(*backend) ? 11 : 1) check_batch(subjects, count);
        assert_true(COUNTED(counts, .op = "rsa_private", .backend = ml_backend_name((*backend)->id), .mode = "batch"));
        assert_int_equal(COUNTED(counts, .backend = "served"),
                         COUNTED(counts, .backend = ml_backend_name((*backend)->id)));
    }
    for (size_t i = 0; i < ML_COUNT(subjects); i++) subject_free(&subjects[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_of_every_shape_work),
        cmocka_unit_test(extreme_inputs_work),
        cmocka_unit_test(an_inconsistent_key_gives_no_result),
        cmocka_unit_test(mixed_batches_work),
    };
    return cmocka_run_group_tests(tests, counted_engine_set_up, counted_engine_tear_down);
}
