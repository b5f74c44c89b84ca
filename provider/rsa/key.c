/* Where RSA keys are born. Only this file knows that the default provider's key data is an `RSA *`. */
#include "provider/rsa/key.h"

#include <openssl/core_names.h>
#include <openssl/params.h>
#include <pthread.h>
#include <stdatomic.h>

#include "provider/async/pause.h"
#include "provider/generator.h"
#include "provider/rsa/copy.h"
#include "provider/rsa/padding.h"
#include "provider/rsa/unpadder.h"

static const OSSL_DISPATCH *stock_rsa, *stock_pss, *stock_signature;
static RSA_METHOD *method; /* shared by every provider, for the life of the process */

static struct ml_rsa_numbers numbers_of(const RSA *rsa) {
    struct ml_rsa_numbers numbers = {.n = RSA_get0_n(rsa), .e = RSA_get0_e(rsa)};
    if (RSA_get_multi_prime_extra_count(rsa) > 0) return numbers;
    RSA_get0_factors(rsa, &numbers.p, &numbers.q);
    RSA_get0_crt_params(rsa, &numbers.dp, &numbers.dq, &numbers.q_inverse);
    return numbers;
}

struct ml_rsa_key *ml_rsa_engine_key(struct ml_rsa_state *state) {
    struct ml_rsa_key *kept = state->engine_key;
    if (kept) return kept;
    struct ml_rsa_numbers numbers = numbers_of(state->rsa);
    struct ml_rsa_key *key = ml_rsa_key_new(&numbers);
    if (!key || atomic_compare_exchange_strong(&state->engine_key, &kept, key)) return key;
    ml_rsa_key_free(key);
    return kept;
}

static void forget_numbers(struct ml_rsa_state *state) {
    if (state->engine_key) ml_rsa_key_free(state->engine_key);
    RSA_free(state->unpadder);
    *state = (struct ml_rsa_state){.provider = state->provider, .rsa = state->rsa};
}

static void note_numbers(struct ml_rsa_state *state) {
    forget_numbers(state);
    struct ml_rsa_numbers numbers = numbers_of(state->rsa);
    if (!numbers.n || !numbers.e) return;
    state->bits = (unsigned)BN_num_bits(numbers.n);
    state->bytes = ML_CEIL_DIV(state->bits, 8);
    state->serves_public = ml_rsa_serves_public(&numbers);
    state->serves_private = state->serves_public && ml_rsa_serves_private(&numbers);
}

static int finish(RSA *rsa) {
    struct ml_rsa_state *state = ml_rsa_state_of(rsa);
    forget_numbers(state);
    OPENSSL_free(state);
    return RSA_meth_get_finish(RSA_PKCS1_OpenSSL())(rsa);
}

RSA *ml_rsa_new_stock_key(const struct ml_provider *provider) {
    return ML_FUNCTION(stock_rsa, keymgmt_new, KEYMGMT_NEW)(provider->provctx);
}

/* The only place where a key gets our method: on a key that has been used, RSA_set_method() leaves dangling pointers.
 * A method that the application made the default stays. Applications see only copies of key data, so the slot for
 * application data is free. */
static RSA *new_key(const OSSL_DISPATCH *stock, const struct ml_provider *provider) {
    RSA *rsa = ML_FUNCTION(stock, keymgmt_new, KEYMGMT_NEW)(provider->provctx);
    if (!rsa || RSA_get_method(rsa) != RSA_PKCS1_OpenSSL()) return rsa;
    struct ml_rsa_state *state = OPENSSL_zalloc(sizeof *state);
    if (!state || !RSA_set_app_data(rsa, state)) {
        OPENSSL_free(state);
        RSA_free(rsa);
        return NULL;
    }
    state->provider = provider;
    state->rsa = rsa;
    RSA_set_method(rsa, method);
    return rsa;
}

static bool is_ours(const RSA *rsa) { return rsa && RSA_get_method(rsa) == method; }

static const OSSL_DISPATCH *stock_for(const RSA *rsa) {
    return rsa && RSA_test_flags(rsa, RSA_FLAG_TYPE_MASK) == RSA_FLAG_TYPE_RSASSAPSS ? stock_pss : stock_rsa;
}

static int import(void *rsa, int selection, const OSSL_PARAM params[]) {
    int imported = ML_FUNCTION(stock_for(rsa), keymgmt_import, KEYMGMT_IMPORT)(rsa, selection, params);
    if (is_ours(rsa)) note_numbers(ml_rsa_state_of(rsa));
    return imported;
}

static int import_restrictions(const OSSL_PARAM params[], void *rsa) {
    return import(rsa, OSSL_KEYMGMT_SELECT_OTHER_PARAMETERS, params);
}

/* PSS restrictions are copied whatever the selection, as the stock dup does. */
static RSA *copy_key(RSA *rsa, int selection, const struct ml_provider *provider) {
    RSA *copy = new_key(stock_for(rsa), provider);
    if (copy && ml_rsa_copy_numbers(copy, rsa, selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) &&
        ML_FUNCTION(stock_for(rsa), keymgmt_export, KEYMGMT_EXPORT)(rsa, OSSL_KEYMGMT_SELECT_OTHER_PARAMETERS,
                                                                    import_restrictions, copy))
        return copy;
    RSA_free(copy);
    return NULL;
}

/* The stock dup refuses any key that has a method of its own. */
static void *duplicate(const void *rsa, int selection) {
    if (!is_ours(rsa) || !(selection & OSSL_KEYMGMT_SELECT_KEYPAIR))
        return ML_FUNCTION(stock_for(rsa), keymgmt_dup, KEYMGMT_DUP)(rsa, selection);
    const struct ml_rsa_state *state = ml_rsa_state_of(rsa);
    return copy_key(state->rsa, selection, state->provider);
}

/* The generator's own test may have used the key, so a copy gets our method. */
static void *generate(void *genctx, OSSL_CALLBACK *progress, void *argument) {
    const struct ml_generator *generator = genctx;
    RSA *rsa = generator ? ml_generator_run(generator, progress, argument) : NULL;
    if (!rsa || RSA_get_method(rsa) != RSA_PKCS1_OpenSSL()) return rsa;
    RSA *copy = copy_key(rsa, OSSL_KEYMGMT_SELECT_ALL, generator->provider);
    RSA_free(rsa);
    return copy;
}

static void *new_rsa(void *provctx) { return new_key(stock_rsa, ml_provider_of(provctx)); }
static void *new_pss(void *provctx) { return new_key(stock_pss, ml_provider_of(provctx)); }

static void *new_rsa_generator(void *provctx, int selection, const OSSL_PARAM params[]) {
    return ml_generator_new(stock_rsa, provctx, selection, params);
}

static void *new_pss_generator(void *provctx, int selection, const OSSL_PARAM params[]) {
    return ml_generator_new(stock_pss, provctx, selection, params);
}

static int add_to_message(void *signer, const unsigned char *data, size_t length) {
    ml_note_message_to_sign(data, length);
    return ML_FUNCTION(stock_signature, signature_digest_sign_update, SIGNATURE_DIGEST_SIGN_UPDATE)(signer, data,
                                                                                                    length);
}

static void make_methods(void) {
    method = ml_rsa_unpadder_start() ? RSA_meth_dup(RSA_PKCS1_OpenSSL()) : NULL;
    if (!method) return;
    RSA_meth_set_priv_enc(method, ml_rsa_sign);
    RSA_meth_set_priv_dec(method, ml_rsa_decrypt);
    RSA_meth_set_pub_enc(method, ml_rsa_encrypt);
    RSA_meth_set_pub_dec(method, ml_rsa_recover);
    RSA_meth_set_finish(method, finish);
}

/* Numbers put in through the key manager must come out through the RSA calls. */
static bool key_data_is_rsa(const struct ml_provider *provider) {
    unsigned n = 3233, e = 17;
    OSSL_PARAM numbers[] = {OSSL_PARAM_uint(OSSL_PKEY_PARAM_RSA_N, &n), OSSL_PARAM_uint(OSSL_PKEY_PARAM_RSA_E, &e),
                            OSSL_PARAM_END};
    RSA *rsa = ml_rsa_new_stock_key(provider);
    if (!rsa) return false;
    bool is_rsa =
        !RSA_get0_n(rsa) && !RSA_get0_e(rsa) &&
        ML_FUNCTION(stock_rsa, keymgmt_import, KEYMGMT_IMPORT)(rsa, OSSL_KEYMGMT_SELECT_PUBLIC_KEY, numbers) &&
        RSA_get0_n(rsa) && RSA_get0_e(rsa) && BN_is_word(RSA_get0_n(rsa), n) && BN_is_word(RSA_get0_e(rsa), e);
    ML_FUNCTION(stock_rsa, keymgmt_free, KEYMGMT_FREE)(rsa);
    return is_rsa;
}

static bool prepare(struct ml_provider *provider) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return pthread_once(&once, make_methods) == 0 && method && key_data_is_rsa(provider);
}

/* RSA keys never change, so those from files can be imported at their first use, and we need no decoders. */
static const OSSL_DISPATCH rsa_overrides[] = {
    ML_ENTRY(OSSL_FUNC_KEYMGMT_NEW, new_rsa),          ML_ENTRY(OSSL_FUNC_KEYMGMT_IMPORT, import),
    ML_ENTRY(OSSL_FUNC_KEYMGMT_DUP, duplicate),        ML_ENTRY(OSSL_FUNC_KEYMGMT_LOAD, NULL),
    ML_GENERATOR_ENTRIES(new_rsa_generator, generate), {0, NULL}};

static const OSSL_DISPATCH pss_overrides[] = {
    ML_ENTRY(OSSL_FUNC_KEYMGMT_NEW, new_pss),          ML_ENTRY(OSSL_FUNC_KEYMGMT_IMPORT, import),
    ML_ENTRY(OSSL_FUNC_KEYMGMT_DUP, duplicate),        ML_ENTRY(OSSL_FUNC_KEYMGMT_LOAD, NULL),
    ML_GENERATOR_ENTRIES(new_pss_generator, generate), {0, NULL}};

static const OSSL_DISPATCH signature_overrides[] = {ML_ENTRY(OSSL_FUNC_SIGNATURE_DIGEST_SIGN_UPDATE, add_to_message),
                                                    {0, NULL}};

static const struct ml_algorithm algorithms[] = {
    {.operation = OSSL_OP_KEYMGMT, .name = "RSA", .overrides = rsa_overrides, .stock = &stock_rsa},
    {.operation = OSSL_OP_KEYMGMT, .name = "RSA-PSS", .overrides = pss_overrides, .stock = &stock_pss},
    {.operation = OSSL_OP_ENCODER, .name = "RSA"},
    {.operation = OSSL_OP_ENCODER, .name = "RSA-PSS"},
    {.operation = OSSL_OP_SIGNATURE, .name = "RSA", .overrides = signature_overrides, .stock = &stock_signature},
    {.operation = OSSL_OP_SIGNATURE, .name = "RSA-"},
    {.operation = OSSL_OP_ASYM_CIPHER, .name = "RSA"},
    {.operation = OSSL_OP_KEM, .name = "RSA"},
    {0}};

const struct ml_family ml_family_rsa = {.algorithms = algorithms, .prepare = prepare};
