/* NIST's ECDSA and ECDH vectors, on every backend. */
#include <openssl/evp.h>

#include "engine_src/ec/sign.h"
#include "tests/engine_src/ec/reference.h"
#include "tests/support/nist_file.h"

static struct nist_file *file;

/* The curve of a heading such as "P-256,SHA-384", or NULL. */
static const struct reference *section_curve(void) {
    const char *section = nist_section(file);
    const struct ml_curve *curve = section[0] == 'P' ? ml_curve_of((unsigned)strtoul(section + 2, NULL, 10)) : NULL;
    return curve ? reference_of(curve->id) : NULL;
}

static void read_number(const struct reference *reference, ec_bytes bytes, const char *name) {
    BIGNUM *value = nist_number(file, name);
    put_number(reference, bytes, value);
    BN_free(value);
}

static void expect_number(const struct reference *reference, const ec_bytes bytes, const char *name) {
    ec_bytes expected;
    read_number(reference, expected, name);
    assert_memory_equal(bytes, expected, reference->curve->bytes);
}

static void start_call(struct call *call, enum ml_op op, const struct reference *reference) {
    uint8_t message[128], digest[EVP_MAX_MD_SIZE];
    size_t length = nist_bytes(file, "Msg", message, sizeof message), digest_bytes = 0;
    assert_true(EVP_Q_digest(NULL, strchr(nist_section(file), ',') + 1, NULL, message, length, digest, &digest_bytes));
    call_init(call, op, reference->bits, digest_bytes);
    memcpy(call->digest, digest, digest_bytes);
}

/* The twins take one vector in so many. */
static bool takes(const struct ml_backend *backend, unsigned vector) { return !is_twin(backend) || vector % 16 == 0; }

static void signatures_are_reproduced(void **state) {
    (void)state;
    file = nist_open("ecdsa-siggen.txt");
    const struct ml_ec_steps steps = steps_with_nonces_from(file);
    unsigned vectors = 0;
    while (nist_next(file, "S")) {
        const struct reference *reference = section_curve();
        for (const struct ml_backend *const *backend = test_backends(); reference && *backend; backend++) {
            if (!takes(*backend, vectors)) continue;
            struct call call;
            start_call(&call, ML_OP_ECDSA_SIGN, reference);
            read_number(reference, call.key, "d");
            const struct ml_route route = {*backend, ML_MODE_SINGLE, 1, 1};
            assert_true(ml_ec_run(&steps, &(struct ml_engine){0}, &route, (struct ml_request *[]){&call.head}, 1));
            assert_int_equal(call.head.status, ML_OK);
            expect_number(reference, call.r, "R");
            expect_number(reference, call.s, "S");
        }
        vectors += reference != NULL;
    }
    assert_true(vectors >= 240);
    nist_close(file);
}

static void signatures_are_judged(void **state) {
    (void)state;
    file = nist_open("ecdsa-sigver.rsp");
    unsigned vectors = 0;
    while (nist_next(file, "Result")) {
        const struct reference *reference = section_curve();
        for (const struct ml_backend *const *backend = test_backends(); reference && *backend; backend++) {
            if (!takes(*backend, vectors)) continue;
            struct call call;
            start_call(&call, ML_OP_ECDSA_VERIFY, reference);
            read_number(reference, call.x, "Qx");
            read_number(reference, call.y, "Qy");
            read_number(reference, call.r, "R");
            read_number(reference, call.s, "S");
            assert_int_equal(run_on(*backend, &call.head),
                             nist_text(file, "Result")[0] == 'P' ? ML_OK : ML_BAD_SIGNATURE);
        }
        vectors += reference != NULL;
    }
    assert_true(vectors >= 300);
    nist_close(file);
}

static void secrets_are_reproduced(void **state) {
    (void)state;
    file = nist_open("ecdh-primitive.txt");
    unsigned vectors = 0;
    while (nist_next(file, "ZIUT")) {
        const struct reference *reference = section_curve();
        for (const struct ml_backend *const *backend = test_backends(); reference && *backend; backend++) {
            if (!takes(*backend, vectors)) continue;
            struct call call;
            call_init(&call, ML_OP_ECDH, reference->bits, 0);
            read_number(reference, call.key, "dIUT");
            read_number(reference, call.x, "QCAVSx");
            read_number(reference, call.y, "QCAVSy");
            assert_int_equal(run_on(*backend, &call.head), ML_OK);
            expect_number(reference, call.secret, "ZIUT");
        }
        vectors += reference != NULL;
    }
    assert_true(vectors >= 125);
    nist_close(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(signatures_are_reproduced),
                                       cmocka_unit_test(signatures_are_judged),
                                       cmocka_unit_test(secrets_are_reproduced)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
