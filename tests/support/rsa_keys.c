#include "tests/support/rsa_keys.h"

#include <stdlib.h>

#include "tests/support/numbers.h"

static bool has_small_factor(const BIGNUM *x) {
    for (BN_ULONG divisor = 3; divisor < 4000; divisor += 2)
        if (BN_mod_word(x, divisor) == 0) return true;
    return false;
}

/* The first Fermat probable prime that suits e, from a seeded start with its top two bits set. Also gives 1 / e
 * modulo the prime less 1. */
static BIGNUM *find_prime(unsigned bits, const BIGNUM *e, BIGNUM **exponent, BN_CTX *ctx) {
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
    *exponent = BN_mod_inverse(NULL, e, less, ctx);
    BN_free(less);
    BN_free(t);
    return prime;
}

struct seeded_rsa seeded_rsa_new(unsigned p_bits, unsigned q_bits, ml_word e) {
    BN_CTX *ctx = BN_CTX_new();
    struct seeded_rsa rsa = {.n = BN_new(), .e = bn_from_words(&e, 1)};
    rsa.p = find_prime(p_bits, rsa.e, &rsa.dp, ctx);
    rsa.q = find_prime(q_bits, rsa.e, &rsa.dq, ctx);
    rsa.q_inverse = BN_mod_inverse(NULL, rsa.q, rsa.p, ctx);
    BIGNUM *phi = BN_new();
    if (!BN_mul(rsa.n, rsa.p, rsa.q, ctx) || !BN_sub(phi, rsa.n, rsa.p) || !BN_sub(phi, phi, rsa.q) ||
        !BN_add_word(phi, 1) || !(rsa.d = BN_mod_inverse(NULL, rsa.e, phi, ctx)))
        abort();
    BN_free(phi);
    BN_CTX_free(ctx);
    return rsa;
}

void seeded_rsa_free(struct seeded_rsa *rsa) {
    BIGNUM *all[] = {rsa->n, rsa->e, rsa->d, rsa->p, rsa->q, rsa->dp, rsa->dq, rsa->q_inverse};
    for (size_t i = 0; i < ML_COUNT(all); i++) BN_clear_free(all[i]);
}
