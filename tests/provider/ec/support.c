#include "tests/provider/ec/support.h"

#include <openssl/objects.h>

const char *const served_curves[] = {"P-192", "P-224", "P-256", "P-384", "P-521"};
const char *const other_curves[] = {"secp256k1", "brainpoolP256r1", "secp112r2" /* of cofactor 4 */};
const struct bytes some_digest = {"thirty-two bytes to stand for it", 32};

EC_GROUP *group_named(const char *curve) {
    int nid = EC_curve_nist2nid(curve);
    EC_GROUP *group = EC_GROUP_new_by_curve_name(nid ? nid : OBJ_sn2nid(curve));
    assert_non_null(group);
    return group;
}

BIGNUM *scalar_of(const EC_GROUP *group, int small) {
    BIGNUM *scalar = BN_dup(EC_GROUP_get0_order(group));
    if (small > 0) assert_true(BN_set_word(scalar, (BN_ULONG)small));
    if (small < 0) assert_true(BN_sub_word(scalar, (BN_ULONG)-small));
    if (small == 0) assert_true(BN_mul_word(scalar, 700001) && BN_div_word(scalar, 1000003) != (BN_ULONG)-1);
    return scalar;
}

struct bytes public_point(const EC_GROUP *group, const BIGNUM *scalar, point_conversion_form_t form) {
    struct bytes encoded;
    EC_POINT *point = EC_POINT_new(group);
    assert_true(EC_POINT_mul(group, point, scalar, NULL, NULL, NULL));
    encoded.length = EC_POINT_point2oct(group, point, form, encoded.data, ROOM, NULL);
    EC_POINT_free(point);
    return encoded;
}

EVP_PKEY *import_key(OSSL_LIB_CTX *libctx, OSSL_PARAM_BLD *builder, const BIGNUM *scalar, const struct bytes *point) {
    if (scalar) assert_true(OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_PRIV_KEY, scalar));
    if (point)
        assert_true(OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point->data, point->length));
    OSSL_PARAM *params = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(libctx, "EC", NULL);
    EVP_PKEY *key = NULL;
    assert_int_equal(EVP_PKEY_fromdata_init(ctx), 1);
    (void)EVP_PKEY_fromdata(ctx, &key, EVP_PKEY_KEYPAIR, params);
    EVP_PKEY_CTX_free(ctx);
    OSSL_PARAM_free(params);
    OSSL_PARAM_BLD_free(builder);
    return key;
}

OSSL_PARAM_BLD *by_name(const char *curve) {
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    assert_true(OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, curve, 0));
    return builder;
}

OSSL_PARAM_BLD *by_values(const char *curve, int multiple) {
    /* A builder keeps pointers, so these last until the next call. */
    static BIGNUM *p, *a, *b, *order;
    static struct bytes generator;
    if (!p) assert_true((p = BN_new()) && (a = BN_new()) && (b = BN_new()) && (order = BN_new()));
    EC_GROUP *group = group_named(curve);
    BIGNUM *scalar = scalar_of(group, multiple);
    generator = public_point(group, scalar, POINT_CONVERSION_UNCOMPRESSED);
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    assert_true(
        EC_GROUP_get_curve(group, p, a, b, NULL) && EC_GROUP_get_order(group, order, NULL) &&
        OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_EC_FIELD_TYPE, SN_X9_62_prime_field, 0) &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_EC_P, p) &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_EC_A, a) &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_EC_B, b) &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_EC_ORDER, order) &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_EC_COFACTOR, BN_value_one()) &&
        OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_EC_GENERATOR, generator.data, generator.length));
    BN_free(scalar);
    EC_GROUP_free(group);
    return builder;
}

EVP_PKEY *key_pair(OSSL_LIB_CTX *libctx, const char *curve, int small) {
    EC_GROUP *group = group_named(curve);
    BIGNUM *scalar = scalar_of(group, small);
    struct bytes point = public_point(group, scalar, POINT_CONVERSION_UNCOMPRESSED);
    EVP_PKEY *key = import_key(libctx, by_name(curve), scalar, &point);
    assert_non_null(key);
    BN_free(scalar);
    EC_GROUP_free(group);
    return key;
}

int sign_digest(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const struct bytes *digest, struct bytes *signature) {
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    signature->length = (size_t)EVP_PKEY_get_size(key);
    assert_int_equal(EVP_PKEY_sign_init(ctx), 1);
    int result = EVP_PKEY_sign(ctx, signature->data, &signature->length, digest->data, digest->length);
    EVP_PKEY_CTX_free(ctx);
    return result;
}

int verify_digest(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const struct bytes *digest, const struct bytes *signature) {
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    /* A block of the exact length, so that a sanitizer sees any read past it. */
    uint8_t *exact = malloc(ML_MAX(signature->length, 1));
    assert_non_null(exact);
    memcpy(exact, signature->data, signature->length);
    assert_int_equal(EVP_PKEY_verify_init(ctx), 1);
    int result = EVP_PKEY_verify(ctx, exact, signature->length, digest->data, digest->length);
    free(exact);
    EVP_PKEY_CTX_free(ctx);
    return result;
}

struct bytes encode_signature(const BIGNUM *r, const BIGNUM *s) {
    struct bytes der;
    uint8_t *end = der.data;
    ECDSA_SIG *signature = ECDSA_SIG_new();
    assert_true(ECDSA_SIG_set0(signature, BN_dup(r), BN_dup(s)));
    der.length = (size_t)i2d_ECDSA_SIG(signature, &end);
    ECDSA_SIG_free(signature);
    return der;
}

void note_signing(struct transcript *transcript, OSSL_LIB_CTX *libctx, EVP_PKEY *key, const struct bytes *digest) {
    struct bytes signature;
    if (NOTE(transcript, sign_digest(libctx, key, digest, &signature)) <= 0) return;
    /* A key of the legacy kind, which no provider sees. */
    EC_KEY *plain = EVP_PKEY_get1_EC_KEY(key);
    assert_ptr_equal(EC_KEY_get_method(plain), EC_KEY_OpenSSL());
    NOTE(transcript, ECDSA_verify(0, digest->data, (int)digest->length, signature.data, (int)signature.length, plain));
    NOTE(transcript, verify_digest(libctx, key, digest, &signature));
    EC_KEY_free(plain);
}
