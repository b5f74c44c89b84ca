#include "provider/rsa/raw.h"

#include <openssl/err.h>

#include "engine_src/core/memory.h"

struct ml_rsa_call *ml_rsa_call_new(struct ml_rsa_state *state) {
    struct ml_rsa_call *call = ml_alloc(sizeof *call + 2 * state->bytes);
    if (!call) {
        ERR_raise(ERR_LIB_RSA, ERR_R_MALLOC_FAILURE);
        return NULL;
    }
    *call = (struct ml_rsa_call){.state = state, .in = call->buffers, .out = call->buffers + state->bytes};
    return call;
}

/* False leaves the operation to OpenSSL, and counts it as such. */
static bool run_on_engine(struct ml_rsa_call *call, enum ml_op op) {
    struct ml_rsa_state *state = call->state;
    if (!(op == ML_OP_RSA_PRIVATE ? state->serves_private : state->serves_public)) {
        ml_stats_delegated(state->provider->engine.stats, op, state->bits, ML_REASON_KEY);
        return false;
    }
    call->request =
        (struct ml_rsa_request){{op, state->bits, ML_NO_MEMORY}, ml_rsa_engine_key(state), call->in, call->out};
    if (call->request.key && ml_provider_run(state->provider, &call->request.head) == ML_OK) return true;
    ml_provider_count_refusal(state->provider, &call->request.head);
    return false;
}

typedef int stock_operation(int length, const unsigned char *from, unsigned char *to, RSA *rsa, int padding);

/* Nothing pauses in here: OpenSSL's blinding belongs to the thread, and would be mixed up between jobs. */
static bool run_on_stock(struct ml_rsa_call *call, stock_operation *operation) {
    return operation((int)call->state->bytes, call->in, call->out, call->state->rsa, RSA_NO_PADDING) >= 0;
}

bool ml_rsa_raw_public(struct ml_rsa_call *call) {
    return run_on_engine(call, ML_OP_RSA_PUBLIC) || run_on_stock(call, RSA_meth_get_pub_dec(RSA_PKCS1_OpenSSL()));
}

bool ml_rsa_raw_decrypt(struct ml_rsa_call *call) {
    return run_on_engine(call, ML_OP_RSA_PRIVATE) || run_on_stock(call, RSA_meth_get_priv_dec(RSA_PKCS1_OpenSSL()));
}

/* Not inlined, so that its buffer stays off the stack of every other signature. */
static ML_NOINLINE bool engine_verifies(const struct ml_rsa_call *call) {
    struct ml_rsa_state *state = call->state;
    if (!state->serves_public) return false;
    uint8_t recovered[ML_RSA_LONGEST / 8];
    struct ml_rsa_request request = {
        {ML_OP_RSA_PUBLIC, state->bits, ML_PENDING}, ml_rsa_engine_key(state), call->out, recovered};
    struct ml_engine uncounted = state->provider->engine;
    uncounted.stats = NULL;
    return request.key && ml_run_one(&uncounted, &request.head) == ML_OK &&
           CRYPTO_memcmp(recovered, call->in, state->bytes) == 0;
}

/* By plain arithmetic, because OpenSSL signs with keys that its public operation refuses as too large. */
static bool stock_verifies(const struct ml_rsa_call *call) {
    const RSA *rsa = call->state->rsa;
    BN_CTX *ctx = BN_CTX_new_ex(call->state->provider->engine.libctx);
    if (!ctx) return false;
    BN_CTX_start(ctx);
    BIGNUM *message = BN_CTX_get(ctx), *signature = BN_CTX_get(ctx), *recovered = BN_CTX_get(ctx);
    bool verifies = recovered && BN_bin2bn(call->in, (int)call->state->bytes, message) &&
                    BN_bin2bn(call->out, (int)call->state->bytes, signature) &&
                    BN_mod_exp_mont(recovered, signature, RSA_get0_e(rsa), RSA_get0_n(rsa), ctx, NULL) &&
                    BN_cmp(recovered, message) == 0;
    BN_CTX_end(ctx);
    BN_CTX_free(ctx);
    return verifies;
}

/* OpenSSL checks a CRT result, but not what it then computes from d, which a damaged key gets wrong. */
bool ml_rsa_raw_sign(struct ml_rsa_call *call) {
    if (run_on_engine(call, ML_OP_RSA_PRIVATE)) return true;
    if (!run_on_stock(call, RSA_meth_get_priv_enc(RSA_PKCS1_OpenSSL()))) return false;
    if (engine_verifies(call) || stock_verifies(call)) return true;
    if (call->request.head.status != ML_FAULT) /* or the engine has counted it */
        ml_stats_event(call->state->provider->engine.stats, ML_EVENT_FAULT_CHECK_FAILED);
    ERR_raise_data(ERR_LIB_RSA, RSA_R_PAIRWISE_TEST_FAILURE, "the signature does not verify: the key is inconsistent");
    return false;
}
