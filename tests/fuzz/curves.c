/* ECDH against OpenSSL's EC, with chosen scalars and chosen x coordinates. */
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/obj_mac.h>

#include "engine_src/ec/ec.h"
#include "tests/fuzz/input.h"

static const EC_GROUP *take_group(struct input *input) {
    static const int names[] = {NID_X9_62_prime192v1, NID_secp224r1, NID_X9_62_prime256v1, NID_secp384r1,
                                NID_secp521r1};
    static EC_GROUP *groups[ML_COUNT(names)];
    const unsigned i = take_below(input, ML_COUNT(names));
    if (!groups[i]) groups[i] = EC_GROUP_new_by_curve_name(names[i]);
    return groups[i];
}

/* Near zero or near the modulus, where the extremes are. */
static BIGNUM *take_residue(struct input *input, const BIGNUM *modulus, BN_CTX *ctx) {
    uint8_t bytes[ML_EC_MOST_BYTES];
    take_runs(input, bytes, (size_t)BN_num_bytes(modulus));
    BIGNUM *x = BN_lebin2bn(bytes, BN_num_bytes(modulus), BN_CTX_get(ctx));
    BN_set_negative(x, (int)take_below(input, 2));
    expect(BN_nnmod(x, x, modulus, ctx), false);
    return x;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct input input = {data, size};
    const struct ml_engine engine = take_engine(&input);
    const EC_GROUP *group = take_group(&input);
    const int bits = EC_GROUP_get_degree(group), bytes = ML_EC_BYTES(bits);
    const size_t count = take_below(&input, 2) ? engine.policy.backend->lanes : 1;
    BN_CTX *ctx = BN_CTX_new();
    BN_CTX_start(ctx);
    BIGNUM *scalar = take_residue(&input, EC_GROUP_get0_order(group), ctx);
    BIGNUM *x = take_residue(&input, EC_GROUP_get0_field(group), ctx), *y = BN_CTX_get(ctx);
    EC_POINT *point = EC_POINT_new(group);
    while (!EC_POINT_set_compressed_coordinates(group, point, x, (int)(size % 2), ctx)) BN_add_word(x, 1);
    ERR_clear_error();

    uint8_t key[ML_EC_MOST_BYTES], peer[2][ML_EC_MOST_BYTES], secrets[ML_MOST_LANES][ML_EC_MOST_BYTES],
        right[ML_EC_MOST_BYTES];
    expect(EC_POINT_get_affine_coordinates(group, point, x, y, ctx), false);
    BN_bn2binpad(scalar, key, bytes), BN_bn2binpad(x, peer[0], bytes), BN_bn2binpad(y, peer[1], bytes);
    struct ml_ecdh_request requests[ML_MOST_LANES];
    struct ml_request *heads[ML_MOST_LANES];
    for (size_t i = 0; i < count; i++) {
        requests[i] = (struct ml_ecdh_request){{ML_OP_ECDH, (unsigned)bits}, key, peer[0], peer[1], secrets[i]};
        heads[i] = &requests[i].head;
    }
    ml_run(&engine, heads, count);

    const bool valid = !BN_is_zero(scalar);
    expect(!valid || (EC_POINT_mul(group, point, NULL, point, scalar, ctx) &&
                      EC_POINT_get_affine_coordinates(group, point, x, NULL, ctx) && BN_bn2binpad(x, right, bytes) > 0),
           false);
    for (size_t i = 0; i < count; i++) {
        expect(requests[i].head.status == (valid ? ML_OK : ML_BAD_INPUT), false);
        expect(!valid || memcmp(secrets[i], right, (size_t)bytes) == 0, valid && i > 0);
    }
    EC_POINT_free(point);
    BN_CTX_end(ctx);
    BN_CTX_free(ctx);
    return 0;
}
