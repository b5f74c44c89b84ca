#include "provider/cli/trial_keys.h"

#include <err.h>
#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine_src/dispatch/rules.h"
#include "engine_src/rsa/rsa.h"

void trial_needs(bool succeeded) {
    if (!succeeded) errx(EXIT_FAILURE, "an operation to be timed failed");
}

BIGNUM *trial_number(const EVP_PKEY *key, const char *name) {
    BIGNUM *number = NULL;
    trial_needs(EVP_PKEY_get_bn_param(key, name, &number));
    return number;
}

static EVP_PKEY *key_from(const char *type, OSSL_PARAM params[]) {
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
    EVP_PKEY *key = NULL;
    trial_needs(context && params && EVP_PKEY_fromdata_init(context) > 0 &&
                EVP_PKEY_fromdata(context, &key, EVP_PKEY_KEYPAIR, params) > 0);
    EVP_PKEY_CTX_free(context);
    return key;
}

/* The prime of a published Diffie-Hellman group. */
static BIGNUM *group_prime(const char *family, unsigned bits) {
    char name[32];
    (void)snprintf(name, sizeof name, "%s%u", family, bits);
    EVP_PKEY *group = key_from(
        "DH", (OSSL_PARAM[]){OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, name, 0), OSSL_PARAM_END});
    BIGNUM *prime = trial_number(group, OSSL_PKEY_PARAM_FFC_P);
    EVP_PKEY_free(group);
    return prime;
}

EVP_PKEY *trial_rsa_key_from(BIGNUM *p, BIGNUM *q) {
    enum { N, E, D, P, Q, DP, DQ, Q_INVERSE, NUMBERS };
    static const char *const names[NUMBERS] = {OSSL_PKEY_PARAM_RSA_N,         OSSL_PKEY_PARAM_RSA_E,
                                               OSSL_PKEY_PARAM_RSA_D,         OSSL_PKEY_PARAM_RSA_FACTOR1,
                                               OSSL_PKEY_PARAM_RSA_FACTOR2,   OSSL_PKEY_PARAM_RSA_EXPONENT1,
                                               OSSL_PKEY_PARAM_RSA_EXPONENT2, OSSL_PKEY_PARAM_RSA_COEFFICIENT1};
    BIGNUM *x[NUMBERS] = {[P] = p, [Q] = q};
    for (size_t i = 0; i < NUMBERS; i++) trial_needs(x[i] || (x[i] = BN_new()));
    BN_CTX *ctx = BN_CTX_new();
    /* dp and dq first hold p - 1 and q - 1, and n their product. */
    trial_needs(ctx && BN_set_word(x[E], RSA_F4) && BN_sub(x[DP], x[P], BN_value_one()) &&
                BN_sub(x[DQ], x[Q], BN_value_one()) && BN_mul(x[N], x[DP], x[DQ], ctx) &&
                BN_mod_inverse(x[D], x[E], x[N], ctx) && BN_mul(x[N], x[P], x[Q], ctx) &&
                BN_mod(x[DP], x[D], x[DP], ctx) && BN_mod(x[DQ], x[D], x[DQ], ctx) &&
                BN_mod_inverse(x[Q_INVERSE], x[Q], x[P], ctx));

    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    for (size_t i = 0; i < NUMBERS; i++) trial_needs(builder && OSSL_PARAM_BLD_push_BN(builder, names[i], x[i]));
    OSSL_PARAM *params = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY *key = key_from("RSA", params);
    OSSL_PARAM_free(params);
    OSSL_PARAM_BLD_free(builder);
    for (size_t i = 0; i < NUMBERS; i++) BN_free(x[i]);
    BN_CTX_free(ctx);
    return key;
}

EVP_PKEY *trial_published_rsa_key(unsigned bits) {
    return trial_rsa_key_from(group_prime("modp_", bits / 2), group_prime("ffdhe", bits / 2));
}

EVP_PKEY *trial_rsa_key(unsigned bits) {
    enum { SHORTEST_PUBLISHED_PRIME = 2048 };
    static EVP_PKEY *keys[ML_MOST_BANDS];
    EVP_PKEY **key = &keys[ml_band_of(ML_OP_RSA_PRIVATE, bits)];
    if (!*key) *key = bits / 2 < SHORTEST_PUBLISHED_PRIME ? EVP_RSA_gen(bits) : trial_published_rsa_key(bits);
    trial_needs(*key != NULL);
    return *key;
}

struct ml_rsa_key *trial_engine_key(const EVP_PKEY *key) {
    BIGNUM *x[] = {trial_number(key, OSSL_PKEY_PARAM_RSA_N),           trial_number(key, OSSL_PKEY_PARAM_RSA_E),
                   trial_number(key, OSSL_PKEY_PARAM_RSA_FACTOR1),     trial_number(key, OSSL_PKEY_PARAM_RSA_FACTOR2),
                   trial_number(key, OSSL_PKEY_PARAM_RSA_EXPONENT1),   trial_number(key, OSSL_PKEY_PARAM_RSA_EXPONENT2),
                   trial_number(key, OSSL_PKEY_PARAM_RSA_COEFFICIENT1)};
    struct ml_rsa_key *copy = ml_rsa_key_new(&(struct ml_rsa_numbers){x[0], x[1], x[2], x[3], x[4], x[5], x[6]});
    trial_needs(copy != NULL);
    for (size_t i = 0; i < ML_COUNT(x); i++) BN_free(x[i]);
    return copy;
}
