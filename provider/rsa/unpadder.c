#include "provider/rsa/unpadder.h"

#include <stdatomic.h>

#include "engine_src/core/memory.h"
#include "provider/number.h"
#include "provider/rsa/raw.h"

static RSA_METHOD *method;
static bool keeps_width;

/* A result trimmed to its length would tell the time of OpenSSL's next steps how many leading zeros it has. */
static int exponentiate(BIGNUM *out, const BIGNUM *in, RSA *unpadder, BN_CTX *ctx) {
    struct ml_rsa_state *state = ml_rsa_state_of(unpadder);
    struct ml_rsa_call *call = ml_rsa_call_new(state);
    bool done = call && BN_bn2binpad(in, call->in, (int)state->bytes) >= 0 && ml_rsa_raw_decrypt(call) &&
                ml_number_set_full_width(out, call->out, state->bytes, ctx);
    ml_free(call);
    return done;
}

bool ml_rsa_unpadder_start(void) {
    keeps_width = ml_number_full_width_works();
    method = RSA_meth_dup(RSA_PKCS1_OpenSSL());
    return method && RSA_meth_set_mod_exp(method, exponentiate) && RSA_meth_set_bn_mod_exp(method, NULL);
}

/* Implicit rejection needs d. The CRT values are zeros that are never read: OpenSSL calls `exponentiate` only if they
 * are present, or under RSA_FLAG_EXT_PKEY, which would turn implicit rejection off. */
static bool fill(RSA *unpadder, const RSA *rsa) {
    BIGNUM *n = BN_dup(RSA_get0_n(rsa)), *e = BN_dup(RSA_get0_e(rsa)), *d = BN_dup(RSA_get0_d(rsa));
    BIGNUM *crt[] = {BN_new(), BN_new(), BN_new(), BN_new(), BN_new()};
    if (n && e && d && crt[0] && crt[1] && crt[2] && crt[3] && crt[4])
        return RSA_set0_key(unpadder, n, e, d) && RSA_set0_factors(unpadder, crt[0], crt[1]) &&
               RSA_set0_crt_params(unpadder, crt[2], crt[3], crt[4]);
    BN_free(n);
    BN_free(e);
    BN_clear_free(d);
    for (size_t i = 0; i < ML_COUNT(crt); i++) BN_free(crt[i]);
    return false;
}

RSA *ml_rsa_unpadder(struct ml_rsa_state *state) {
    RSA *kept = state->unpadder;
    if (kept || !keeps_width) return kept;
    RSA *unpadder = ml_rsa_new_stock_key(state->provider);
    if (unpadder && RSA_set_method(unpadder, method) && RSA_set_app_data(unpadder, state) &&
        fill(unpadder, state->rsa)) {
        RSA_set_flags(unpadder, RSA_FLAG_NO_BLINDING);
        RSA_clear_flags(unpadder, RSA_FLAG_CACHE_PUBLIC);
        if (atomic_compare_exchange_strong(&state->unpadder, &kept, unpadder)) return unpadder;
    }
    RSA_free(unpadder);
    return kept;
}
