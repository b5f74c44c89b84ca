#include "tests/engine_src/ec/reference.h"

#include <openssl/obj_mac.h>

#include "tests/support/numbers.h"

const struct reference *reference_of(enum ml_curve_id id) {
    static const int names[] = {NID_X9_62_prime192v1, NID_secp224r1, NID_X9_62_prime256v1, NID_secp384r1,
                                NID_secp521r1};
    static struct reference references[NIST_CURVES];
    struct reference *r = &references[id];
    if (r->group) return r;
    r->group = EC_GROUP_new_by_curve_name(names[id]);
    assert_non_null(r->group);
    r->bits = (unsigned)EC_GROUP_get_degree(r->group);
    r->curve = ml_curve_of(r->bits);
    r->n = EC_GROUP_get0_order(r->group);
    r->p = EC_GROUP_get0_field(r->group);
    r->context = BN_CTX_new();
    return r;
}

enum { MOST_HELD = 1 << 16 };
static BIGNUM *numbers[MOST_HELD];
static EC_POINT *points[MOST_HELD];
static size_t number_count, point_count;

int release_references(void **state) {
    (void)state;
    while (number_count) BN_free(numbers[--number_count]);
    while (point_count) EC_POINT_free(points[--point_count]);
    return 0;
}

BIGNUM *new_number(long value) {
    assert_true(number_count < MOST_HELD);
    BIGNUM *number = numbers[number_count++] = BN_new();
    assert_true(BN_set_word(number, (BN_ULONG)labs(value)));
    BN_set_negative(number, value < 0);
    return number;
}

static EC_POINT *new_point(const struct reference *reference) {
    assert_true(point_count < MOST_HELD);
    return points[point_count++] = EC_POINT_new(reference->group);
}

BIGNUM *seeded_scalar(const struct reference *reference) {
    ml_word words[ML_FIELD_WORDS + 1];
    for (size_t i = 0; i < ML_COUNT(words); i++) words[i] = seeded_word();
    return scalar_near(reference, BN_lebin2bn((uint8_t *)words, sizeof words, new_number(0)), 0);
}

BIGNUM *scalar_near(const struct reference *reference, const BIGNUM *base, long offset) {
    BIGNUM *scalar = new_number(offset);
    assert_true(BN_mod_add(scalar, scalar, base, reference->n, reference->context));
    return scalar;
}

EC_POINT *multiple_of(const struct reference *reference, const BIGNUM *scalar, const EC_POINT *base) {
    EC_POINT *point = new_point(reference);
    assert_true(
        EC_POINT_mul(reference->group, point, base ? NULL : scalar, base, base ? scalar : NULL, reference->context));
    return point;
}

EC_POINT *point_from(const struct reference *reference, const BIGNUM *x) {
    EC_POINT *point = new_point(reference);
    BIGNUM *candidate = BN_copy(new_number(0), x);
    while (!EC_POINT_set_compressed_coordinates(reference->group, point, candidate, 0, reference->context))
        BN_add_word(candidate, 1);
    return point;
}

BIGNUM *coordinate(const struct reference *reference, const EC_POINT *point, bool y) {
    BIGNUM *value = new_number(0);
    if (!EC_POINT_is_at_infinity(reference->group, point))
        assert_true(EC_POINT_get_affine_coordinates(reference->group, point, y ? NULL : value, y ? value : NULL,
                                                    reference->context));
    return value;
}

void put_number(const struct reference *reference, ec_bytes bytes, const BIGNUM *value) {
    assert_true(BN_bn2binpad(value, bytes, (int)reference->curve->bytes) > 0);
}

void put_point(const struct reference *reference, ec_bytes x, ec_bytes y, const EC_POINT *point) {
    put_number(reference, x, coordinate(reference, point, false));
    put_number(reference, y, coordinate(reference, point, true));
}

BIGNUM *get_number(const struct reference *reference, const ec_bytes bytes) {
    return BN_bin2bn(bytes, (int)reference->curve->bytes, new_number(0));
}

void call_init(struct call *c, enum ml_op op, unsigned bits, size_t digest_bytes) {
    memset(c, UNWRITTEN, sizeof *c);
    struct ml_request head = {op, bits, ML_PENDING};
    if (op == ML_OP_ECDSA_SIGN)
        c->sign = (struct ml_ecdsa_sign_request){head, c->key, c->digest, digest_bytes, c->r, c->s};
    if (op == ML_OP_ECDSA_VERIFY)
        c->verify = (struct ml_ecdsa_verify_request){head, c->x, c->y, NULL, c->digest, digest_bytes, c->r, c->s};
    if (op == ML_OP_ECDH) c->ecdh = (struct ml_ecdh_request){head, c->key, c->x, c->y, c->secret};
    if (op == ML_OP_EC_KEYGEN) c->keygen = (struct ml_ec_keygen_request){head, c->key, c->x, c->y};
}

enum ml_status run_on(const struct ml_backend *backend, struct ml_request *request) {
    return ml_run_one(&(struct ml_engine){.policy.backend = backend}, request);
}

static const struct nist_file *nonce_file;

static enum ml_status prepare_with_known_nonce(struct ml_ec_batch *batch, struct ml_request *const requests[],
                                               size_t count) {
    ml_ecdsa_sign_admit(batch, requests, count);
    BIGNUM *k = nist_number(nonce_file, "k");
    bn_to_words(batch->tasks[0].scalar, ML_FIELD_WORDS, k);
    BN_free(k);
    return ML_OK;
}

struct ml_ec_steps steps_with_nonces_from(const struct nist_file *file) {
    struct ml_ec_steps steps = ml_ecdsa_sign_steps;
    steps.prepare = prepare_with_known_nonce;
    nonce_file = file;
    return steps;
}
