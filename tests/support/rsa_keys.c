#include "tests/support/rsa_keys.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <stdio.h>

#include "tests/support/assertions.h"
#include "tests/support/numbers.h"

static bool has_small_factor(const BIGNUM *x) {
    for (BN_ULONG divisor = 3; divisor < 4000; divisor += 2)
        if (BN_mod_word(x, divisor) == 0) return true;
    return false;
}

/* The first Fermat probable prime that suits e, from a seeded start with its top two bits set. */
static BIGNUM *find_prime(unsigned bits, const BIGNUM *e) {
    BN_CTX *ctx = BN_CTX_new();
    ml_word words[ML_WORDS(ML_RSA_LONGEST)];
    seeded_number(words, bits, PATTERN_RANDOM, 1);
    BIGNUM *prime = bn_from_words(words, ML_WORDS(bits)), *less = BN_new(), *t = BN_new();
    BN_set_bit(prime, (int)bits - 2);
    for (BN_set_bit(prime, 0);; BN_add_word(prime, 2)) {
        if (has_small_factor(prime)) continue;
        BN_sub(less, prime, BN_value_one());
        BN_mod_exp_mont_word(t, 2, less, prime, ctx, NULL);
        if (BN_is_one(t) && BN_gcd(t, less, e, ctx) && BN_is_one(t)) break;
    }
    BN_CTX_free(ctx);
    BN_free(less);
    BN_free(t);
    return prime;
}

struct seeded_rsa rsa_from_primes(BIGNUM *p, BIGNUM *q, const BIGNUM *e) {
    struct seeded_rsa rsa = {BN_new(), BN_dup(e), BN_new(), p, q, BN_new(), BN_new(), BN_new()};
    BN_CTX *ctx = BN_CTX_new();
    BIGNUM *p_less = BN_new(), *q_less = BN_new(), *phi = BN_new();
    assert_true(BN_mul(rsa.n, p, q, ctx) && BN_sub(p_less, p, BN_value_one()) && BN_sub(q_less, q, BN_value_one()) &&
                BN_mul(phi, p_less, q_less, ctx) && BN_mod_inverse(rsa.d, e, phi, ctx) &&
                BN_mod(rsa.dp, rsa.d, p_less, ctx) && BN_mod(rsa.dq, rsa.d, q_less, ctx) &&
                BN_mod_inverse(rsa.q_inverse, q, p, ctx));
    BN_free(p_less);
    BN_free(q_less);
    BN_free(phi);
    BN_CTX_free(ctx);
    return rsa;
}

struct seeded_rsa seeded_rsa_new(unsigned p_bits, unsigned q_bits, ml_word e) {
    BIGNUM *exponent = bn_from_words(&e, 1), *p = find_prime(p_bits, exponent), *q = find_prime(q_bits, exponent);
    struct seeded_rsa rsa = rsa_from_primes(p, q, exponent);
    BN_free(exponent);
    return rsa;
}

static BIGNUM *prime_of_group(const char *prefix, unsigned bits) {
    char name[32];
    (void)snprintf(name, sizeof name, "%s%u", prefix, bits);
    OSSL_PARAM group[] = {OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, name, 0), OSSL_PARAM_END};
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(NULL, "DH", NULL);
    EVP_PKEY *parameters = NULL;
    BIGNUM *prime = NULL;
    assert_true(EVP_PKEY_fromdata_init(ctx) && EVP_PKEY_fromdata(ctx, &parameters, EVP_PKEY_KEY_PARAMETERS, group) &&
                EVP_PKEY_get_bn_param(parameters, OSSL_PKEY_PARAM_FFC_P, &prime));
    EVP_PKEY_free(parameters);
    EVP_PKEY_CTX_free(ctx);
    return prime;
}

struct seeded_rsa rsa_from_rfc_primes(unsigned bits) {
    return rsa_from_primes(prime_of_group("ffdhe", bits / 2), prime_of_group("modp_", bits / 2), rsa_2048()->e);
}

const struct seeded_rsa *rsa_2048(void) {
    static struct seeded_rsa rsa;
    if (!rsa.n) rsa = seeded_rsa_new(1024, 1024, RSA_F4);
    return &rsa;
}

void seeded_rsa_free(struct seeded_rsa *rsa) {
    BIGNUM *all[] = {rsa->n, rsa->e, rsa->d, rsa->p, rsa->q, rsa->dp, rsa->dq, rsa->q_inverse};
    for (size_t i = 0; i < ML_COUNT(all); i++) BN_clear_free(all[i]);
}
