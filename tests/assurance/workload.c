#include "tests/assurance/workload.h"

#include "engine_src/core/memory.h"
#include "engine_src/ec/ec.h"
#include "engine_src/power/power.h"
#include "tests/support/assertions.h"
#include "tests/support/numbers.h"

const unsigned workload_curves[] = {192, 224, 256, 384, 521, ML_X25519_BITS, 0};

/* `first` starts an array of requests that lie `stride` bytes apart. */
static void run_all(const struct ml_engine *engine, struct ml_request *first, size_t stride, size_t count) {
    struct ml_request *requests[WORKLOAD_MOST_REQUESTS];
    for (size_t i = 0; i < count; i++) requests[i] = (struct ml_request *)((char *)first + i * stride);
    ml_run(engine, requests, count);
    for (size_t i = 0; i < count; i++) assert_int_equal(requests[i]->status, ML_OK);
}

void work_rsa(const struct ml_engine *engine, const struct secrets *secrets, size_t count) {
    struct call {
        struct ml_rsa_request request;
        uint8_t bytes[8 * SECRET_WORDS];
    } *calls = ml_alloc(count * sizeof *calls);
    BIGNUM *n = bn_from_words(secrets->rsa[RSA_N], SECRET_WORDS);
    const unsigned bits = (unsigned)BN_num_bits(n);
    BN_free(n);
    struct ml_rsa_key *key = engine_rsa_key(secrets);
    for (size_t i = 0; i < count; i++) {
        calls[i].request =
            (struct ml_rsa_request){{ML_OP_RSA_PRIVATE, bits, ML_OK}, key, calls[i].bytes, calls[i].bytes};
        memset(calls[i].bytes, (int)i + 1, sizeof calls[i].bytes);
        calls[i].bytes[0] = 0;
    }
    run_all(engine, &calls->request.head, sizeof *calls, count);
    for (size_t i = 0; i < count; i++) {
        ml_secret(calls[i].bytes, sizeof calls[i].bytes);
        calls[i].request.head.op = ML_OP_RSA_PUBLIC;
    }
    run_all(engine, &calls->request.head, sizeof *calls, count);
    ml_rsa_key_free(key);
    ml_free(calls);
}

struct curve_call {
    union {
        struct ml_request head;
        struct ml_ec_keygen_request keygen;
        struct ml_ecdsa_sign_request sign;
        struct ml_ecdh_request ecdh;
        struct ml_x25519_request x25519;
    };
    uint8_t key[ML_EC_MOST_BYTES], x[ML_EC_MOST_BYTES], y[ML_EC_MOST_BYTES], r[ML_EC_MOST_BYTES], s[ML_EC_MOST_BYTES];
};

static void set_curve_call(struct curve_call *c, enum ml_op op, unsigned bits, const uint8_t *key) {
    const struct ml_request head = {op, bits, ML_OK};
    if (op == ML_OP_EC_KEYGEN) c->keygen = (struct ml_ec_keygen_request){head, c->key, c->x, c->y};
    if (op == ML_OP_ECDSA_SIGN) c->sign = (struct ml_ecdsa_sign_request){head, key, c->x, 20, c->r, c->s};
    if (op == ML_OP_ECDH) c->ecdh = (struct ml_ecdh_request){head, key, c->x, c->y, c->s};
    if (op == ML_OP_X25519_KEYGEN) c->x25519 = (struct ml_x25519_request){head, key, NULL, c->x};
    if (op == ML_OP_X25519) c->x25519 = (struct ml_x25519_request){head, key, c->x, c->s};
}

void work_curve(const struct ml_engine *engine, unsigned bits, const uint8_t *private_key, size_t count) {
    static const enum ml_op nist[] = {ML_OP_EC_KEYGEN, ML_OP_ECDSA_SIGN, ML_OP_ECDH, ML_OPS};
    static const enum ml_op x25519[] = {ML_OP_X25519_KEYGEN, ML_OP_X25519, ML_OPS};
    struct curve_call *calls = ml_alloc(count * sizeof *calls);
    for (const enum ml_op *op = bits == ML_X25519_BITS ? x25519 : nist; *op != ML_OPS; op++) {
        for (size_t i = 0; i < count; i++) set_curve_call(&calls[i], *op, bits, private_key);
        run_all(engine, &calls->head, sizeof *calls, count);
    }
    ml_free(calls);
}

void work_modular(const struct ml_engine *engine, const ml_word *modulus, unsigned bits, const ml_word *exponent,
                  size_t count) {
    enum { EXPONENT_BITS = 64 };
    struct call {
        struct ml_power_request request;
        struct ml_moduli moduli;
        ml_word value[SECRET_WORDS];
    } *calls = ml_alloc(count * sizeof *calls);
    for (size_t i = 0; i < count; i++) {
        struct call *c = &calls[i];
        c->moduli = (struct ml_moduli){.parts = 1};
        ml_modulus_init(c->moduli.part, modulus, bits);
        for (size_t word = 0; word < SECRET_WORDS; word++) c->value[word] = word + 1 < ML_WORDS(bits) ? ~(ml_word)i : 0;
        ml_secret(c->value, sizeof c->value);
        c->request = (struct ml_power_request){
            {ML_OP_MODEXP, bits, ML_OK}, {&c->moduli, {c->value}, {c->value}, {exponent}, {c->value}, EXPONENT_BITS}};
    }
    run_all(engine, &calls->request.head, sizeof *calls, count);
    for (size_t i = 0; i < count; i++) calls[i].request.head.op = ML_OP_MODMUL;
    run_all(engine, &calls->request.head, sizeof *calls, count);
    for (size_t i = 0; i < count; i++) ml_moduli_clear(&calls[i].moduli);
    ml_free(calls);
}
