#include "provider/dh/power.h"

#include <openssl/obj_mac.h>

#include "engine_src/core/memory.h"
#include "engine_src/power/power.h"

enum { SHORTEST_PRIME = 512, LONGEST_PRIME = OPENSSL_DH_MAX_MODULUS_BITS, PROVIDER_SLOT = 0 };

static DH_METHOD *method;

/* The lengths of private keys are those of RFC 7919, appendix A, which OpenSSL uses for both kinds of group. */
static const struct named_group {
    int nid;
    unsigned private_bits;
} named_groups[] = {{NID_ffdhe2048, 225}, {NID_ffdhe3072, 275}, {NID_ffdhe4096, 325}, {NID_ffdhe6144, 375},
                    {NID_ffdhe8192, 400}, {NID_modp_1536, 200}, {NID_modp_2048, 225}, {NID_modp_3072, 275},
                    {NID_modp_4096, 325}, {NID_modp_6144, 375}, {NID_modp_8192, 400}};

static const struct named_group *named_group_of(const DH *dh) {
    for (size_t i = 0; i < ML_COUNT(named_groups); i++)
        if (named_groups[i].nid == DH_get_nid(dh)) return &named_groups[i];
    return NULL;
}

bool ml_dh_is_named_safe_prime(const DH *dh) { return named_group_of(dh) != NULL; }

/* A bound that tells no more than OpenSSL's own, which is the exponent's length in words. */
static unsigned exponent_bound(const DH *dh, const BIGNUM *exponent) {
    const struct named_group *group = named_group_of(dh);
    unsigned bits = (unsigned)BN_num_bits(exponent);
    return group && bits <= group->private_bits ? group->private_bits : 64 * ML_WORDS(bits);
}

struct call {
    struct ml_power_request request;
    struct ml_moduli moduli;
    uint8_t *bytes;  /* room for any of the numbers, and one byte more */
    ml_word words[]; /* the prime, the base (then the result), the exponent and those bytes */
};

static void read_number(const struct call *call, ml_word *words, size_t count, const BIGNUM *number) {
    BN_bn2binpad(number, call->bytes, (int)(8 * count));
    ml_words_from_bytes(words, count, call->bytes, 8 * count);
}

/* The exponent has no more words than the prime. */
static struct call *call_new(const DH *dh, const BIGNUM *base, const BIGNUM *exponent, const BIGNUM *prime) {
    unsigned bits = (unsigned)BN_num_bits(prime);
    size_t count = ML_WORDS(bits);
    struct call *call = ml_alloc(sizeof *call + (4 * count + 1) * sizeof(ml_word));
    if (!call) return NULL;
    ml_word *prime_words = call->words, *base_words = prime_words + count, *exponent_words = base_words + count;
    struct ml_power power = {&call->moduli,    {base_words}, {base_words},
                             {exponent_words}, {NULL},       exponent_bound(dh, exponent)};
    *call = (struct call){{{ML_OP_DH, bits, ML_PENDING}, power}, {.parts = 1}, (uint8_t *)(exponent_words + count)};
    read_number(call, prime_words, count, prime);
    read_number(call, base_words, count, base);
    read_number(call, exponent_words, ML_WORDS(power.exponent_bits), exponent);
    ml_secret(exponent_words, ML_WORDS(power.exponent_bits) * sizeof(ml_word));
    ml_modulus_init(&call->moduli.part[0], prime_words, bits);
    return call;
}

/* A leading 1 keeps BN_bin2bn() from skipping zero bytes. Clearing it trims whole words, as OpenSSL's own code does. */
static bool write_result(const struct call *call, BIGNUM *result) {
    size_t length = call->moduli.part[0].count * sizeof(ml_word);
    call->bytes[0] = 1;
    ml_words_to_bytes(call->bytes + 1, length, call->request.power.result[0]);
    ml_declassify(call->bytes, 1 + length, "the result leaves for OpenSSL");
    return BN_bin2bn(call->bytes, (int)(1 + length), result) && BN_clear_bit(result, (int)(8 * length));
}

static bool in_range(const BIGNUM *base, const BIGNUM *exponent, const BIGNUM *prime) {
    return !BN_is_negative(base) && BN_ucmp(base, prime) < 0 && !BN_is_negative(exponent) && !BN_is_zero(exponent) &&
           BN_num_bits(exponent) <= BN_num_bits(prime);
}

static int exponentiate(const DH *dh, BIGNUM *result, const BIGNUM *base, const BIGNUM *exponent, const BIGNUM *prime,
                        BN_CTX *ctx, BN_MONT_CTX *mont) {
    const struct ml_provider *provider = DH_get_ex_data(dh, PROVIDER_SLOT);
    struct ml_request outcome = {ML_OP_DH, (unsigned)BN_num_bits(prime), ML_BAD_INPUT};
    if (in_range(base, exponent, prime)) {
        struct call *call = call_new(dh, base, exponent, prime);
        outcome.status = call ? ml_provider_run(provider, &call->request.head) : ML_NO_MEMORY;
        bool written = outcome.status == ML_OK && write_result(call, result);
        if (call) ml_moduli_clear(&call->moduli);
        ml_free(call);
        if (outcome.status == ML_OK) return written;
    }
    ml_provider_count_refusal(provider, &outcome);
    return BN_mod_exp_mont_consttime(result, base, exponent, prime, ctx, mont);
}

/* No `init` hook: in early releases of OpenSSL 3.0, such as 3.0.2, the stock one erases the key's parameters. */
bool ml_dh_start(void) {
    method = DH_meth_dup(DH_OpenSSL());
    return method && DH_meth_set_bn_mod_exp(method, exponentiate) && DH_meth_set_init(method, NULL);
}

bool ml_dh_attach(DH *dh, const struct ml_provider *provider) {
    const BIGNUM *prime = DH_get0_p(dh);
    int bits = prime ? BN_num_bits(prime) : 0;
    if (bits < SHORTEST_PRIME || bits > LONGEST_PRIME || !BN_is_odd(prime) || BN_is_negative(prime) ||
        !DH_set_ex_data(dh, PROVIDER_SLOT, (void *)provider)) {
        ml_stats_delegated(provider->engine.stats, ML_OP_DH, (unsigned)bits, ML_REASON_KEY);
        return false;
    }
    DH_set_method(dh, method);
    DH_clear_flags(dh, DH_FLAG_CACHE_MONT_P); /* the engine has no use for that context */
    return true;
}
