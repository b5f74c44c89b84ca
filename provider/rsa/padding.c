/* PSS, OAEP and the TLS premaster check are done above us, and arrive as RSA_NO_PADDING. */
#include "provider/rsa/padding.h"

#include <openssl/err.h>

#include "engine_src/core/memory.h"
#include "provider/rsa/raw.h"
#include "provider/rsa/unpadder.h"

static bool is_signature_padding(int padding) {
    return padding == RSA_PKCS1_PADDING || padding == RSA_NO_PADDING || padding == RSA_X931_PADDING;
}

static bool fits(const struct ml_rsa_state *state, int length) { return length > 0 && (size_t)length <= state->bytes; }

/* Counts a call that goes to OpenSSL whole, and gives OpenSSL's method. */
static const RSA_METHOD *delegate(const struct ml_rsa_state *state, enum ml_op op, enum ml_reason reason) {
    ml_stats_delegated(state->provider->engine.stats, op, state->bits, reason);
    return RSA_PKCS1_OpenSSL();
}

/* A ciphertext or signature may come without its leading zeros. */
static struct ml_rsa_call *call_with_number(struct ml_rsa_state *state, const unsigned char *from, int length) {
    struct ml_rsa_call *call = ml_rsa_call_new(state);
    if (!call) return NULL;
    size_t zeros = state->bytes - (size_t)length;
    memset(call->in, 0, zeros);
    memcpy(call->in + zeros, from, (size_t)length);
    return call;
}

/* Frees the call, and hands out its output if it was computed. */
static int deliver(struct ml_rsa_call *call, bool computed, unsigned char *to) {
    int length = computed ? (int)call->state->bytes : -1;
    if (computed) memcpy(to, call->out, call->state->bytes);
    ml_free(call);
    return length;
}

/* X9.31 works up to sign. This puts n - out in `in`. Both are public. */
static bool negate_output(struct ml_rsa_call *call) {
    int bytes = (int)call->state->bytes;
    BIGNUM *number = BN_bin2bn(call->out, bytes, NULL);
    bool done = number && BN_sub(number, RSA_get0_n(call->state->rsa), number) &&
                BN_bn2binpad(number, call->in, bytes) == bytes;
    BN_free(number);
    return done;
}

int ml_rsa_sign(int length, const unsigned char *from, unsigned char *to, RSA *rsa, int padding) {
    struct ml_rsa_state *state = ml_rsa_state_of(rsa);
    if (!is_signature_padding(padding) || !state->bytes)
        return RSA_meth_get_priv_enc(delegate(state, ML_OP_RSA_PRIVATE, ML_REASON_INPUT))(length, from, to, rsa,
                                                                                          padding);
    struct ml_rsa_call *call = ml_rsa_call_new(state);
    if (!call) return -1;
    int bytes = (int)state->bytes;
    int padded = padding == RSA_PKCS1_PADDING  ? RSA_padding_add_PKCS1_type_1(call->in, bytes, from, length)
                 : padding == RSA_X931_PADDING ? RSA_padding_add_X931(call->in, bytes, from, length)
                                               : RSA_padding_add_none(call->in, bytes, from, length);
    bool computed = padded > 0 && ml_rsa_raw_sign(call);
    if (computed && padding == RSA_X931_PADDING) {
        computed = negate_output(call);
        if (memcmp(call->in, call->out, state->bytes) < 0) call->out = call->in;
    }
    return deliver(call, computed, to);
}

static int strip_signature_padding(struct ml_rsa_call *call, unsigned char *to, int padding) {
    enum { X931_LAST_NIBBLE = 12 };
    int bytes = (int)call->state->bytes;
    if (padding == RSA_PKCS1_PADDING) return RSA_padding_check_PKCS1_type_1(to, bytes, call->out, bytes, bytes);
    if (call->out[bytes - 1] % 16 == X931_LAST_NIBBLE)
        return RSA_padding_check_X931(to, bytes, call->out, bytes, bytes);
    return negate_output(call) ? RSA_padding_check_X931(to, bytes, call->in, bytes, bytes) : -1;
}

int ml_rsa_recover(int length, const unsigned char *from, unsigned char *to, RSA *rsa, int padding) {
    struct ml_rsa_state *state = ml_rsa_state_of(rsa);
    if (!state->serves_public || !is_signature_padding(padding) || !fits(state, length)) {
        const RSA_METHOD *stock =
            delegate(state, ML_OP_RSA_PUBLIC, state->serves_public ? ML_REASON_INPUT : ML_REASON_KEY);
        return RSA_meth_get_pub_dec(stock)(length, from, to, rsa, padding);
    }
    struct ml_rsa_call *call = call_with_number(state, from, length);
    if (!call) return -1;
    bool computed = ml_rsa_raw_public(call);
    if (!computed || padding == RSA_NO_PADDING) return deliver(call, computed, to);
    int recovered = strip_signature_padding(call, to, padding);
    if (recovered < 0) ERR_raise(ERR_LIB_RSA, RSA_R_PADDING_CHECK_FAILED);
    ml_free(call);
    return recovered;
}

/* OpenSSL exports this padding only in a form that draws on the thread's default library context. */
static int add_random_padding(struct ml_rsa_call *call, const unsigned char *from, int length) {
    OSSL_LIB_CTX *previous = OSSL_LIB_CTX_set0_default(call->state->provider->engine.libctx);
    if (!previous) return 0;
    int padded = RSA_padding_add_PKCS1_type_2(call->in, (int)call->state->bytes, from, length);
    OSSL_LIB_CTX_set0_default(previous);
    return padded;
}

int ml_rsa_encrypt(int length, const unsigned char *from, unsigned char *to, RSA *rsa, int padding) {
    struct ml_rsa_state *state = ml_rsa_state_of(rsa);
    if (!state->serves_public || (padding != RSA_PKCS1_PADDING && padding != RSA_NO_PADDING)) {
        const RSA_METHOD *stock =
            delegate(state, ML_OP_RSA_PUBLIC, state->serves_public ? ML_REASON_INPUT : ML_REASON_KEY);
        return RSA_meth_get_pub_enc(stock)(length, from, to, rsa, padding);
    }
    struct ml_rsa_call *call = ml_rsa_call_new(state);
    if (!call) return -1;
    int padded = padding == RSA_PKCS1_PADDING ? add_random_padding(call, from, length)
                                              : RSA_padding_add_none(call->in, (int)state->bytes, from, length);
    return deliver(call, padded > 0 && ml_rsa_raw_public(call), to);
}

int ml_rsa_decrypt(int length, const unsigned char *from, unsigned char *to, RSA *rsa, int padding) {
    struct ml_rsa_state *state = ml_rsa_state_of(rsa);
    enum ml_reason reason = ML_REASON_KEY;
    if (state->serves_private && !fits(state, length)) {
        reason = ML_REASON_INPUT;
    } else if (state->serves_private && padding == RSA_NO_PADDING) {
        struct ml_rsa_call *call = call_with_number(state, from, length);
        return call ? deliver(call, ml_rsa_raw_decrypt(call), to) : -1;
    } else if (state->serves_private) {
        RSA *unpadder = ml_rsa_unpadder(state);
        if (unpadder) return RSA_private_decrypt(length, from, to, unpadder, padding);
        reason = ML_REASON_FEATURE;
    }
    return RSA_meth_get_priv_dec(delegate(state, ML_OP_RSA_PRIVATE, reason))(length, from, to, rsa, padding);
}
