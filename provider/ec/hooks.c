/* The hooks of our EC_KEY_METHOD. Each fills a request, and falls back on OpenSSL's own hook. */
#include "engine_src/core/memory.h"
#include "engine_src/ec/der.h"
#include "provider/ec/key.h"

/* A request with all that it reads and writes, as ml_provider_run() wants it. */
struct call {
    union {
        struct ml_request head;
        struct ml_ecdsa_sign_request sign;
        struct ml_ecdsa_verify_request verify;
        struct ml_ecdh_request derive;
        struct ml_ec_keygen_request generate;
    };
    struct ml_ec_key *state;
    size_t bytes; /* of a scalar or a coordinate */
    uint8_t private_key[ML_EC_MOST_BYTES], x[ML_EC_MOST_BYTES], y[ML_EC_MOST_BYTES], secret[ML_EC_MOST_BYTES];
    uint8_t digest[ML_EC_MOST_BYTES], r[ML_EC_MOST_BYTES], s[ML_EC_MOST_BYTES];
};

/* NULL, and counted as delegated, if the engine cannot have this operation. */
static struct call *new_call(const EC_KEY *key, enum ml_op op) {
    struct ml_ec_key *state = ml_ec_key_of(key);
    const struct ml_ec_curve *curve = ml_ec_curve_of(EC_KEY_get0_group(key));
    struct call *call = state && curve ? ml_alloc(sizeof *call) : NULL;
    if (!call) {
        ml_ec_count_delegated(key, op, curve ? ML_REASON_ERROR : ML_REASON_KEY);
        return NULL;
    }
    call->head = (struct ml_request){.op = op, .bits = curve->bits};
    call->state = state;
    call->bytes = ML_EC_BYTES(curve->bits);
    return call;
}

/* True if the engine gave an answer. Otherwise the operation is counted as delegated. */
static bool run(struct call *call, bool inputs_fit) {
    call->head.status = inputs_fit ? ml_provider_run(call->state->provider, &call->head) : ML_BAD_INPUT;
    if (call->head.status == ML_OK || call->head.status == ML_BAD_SIGNATURE) return true;
    ml_provider_count_refusal(call->state->provider, &call->head);
    return false;
}

/* ECDSA reads no more of a digest than the order's length. Returns the length kept. */
static size_t keep_digest(struct call *call, const unsigned char *digest, int bytes) {
    size_t kept = bytes > 0 ? ML_MIN((size_t)bytes, call->bytes) : 0;
    if (kept) memcpy(call->digest, digest, kept);
    return kept;
}

int ml_ec_sign(int type, const unsigned char *digest, int digest_bytes, unsigned char *signature, unsigned *length,
               const BIGNUM *nonce_inverse, const BIGNUM *r, EC_KEY *key) {
    struct call *call = signature && !nonce_inverse ? new_call(key, ML_OP_ECDSA_SIGN) : NULL;
    bool served = false;
    if (call) {
        size_t kept = keep_digest(call, digest, digest_bytes);
        call->sign =
            (struct ml_ecdsa_sign_request){call->head, call->private_key, call->digest, kept, call->r, call->s};
        served = run(call, digest_bytes >= 0 && ml_ec_read_private_key(key, call->private_key));
        if (served) *length = (unsigned)ml_ecdsa_encode(signature, call->r, call->s, call->bytes);
        ml_free(call);
    }
    if (served) return 1;
    __typeof__(&ml_ec_sign) stock = NULL;
    EC_KEY_METHOD_get_sign(EC_KEY_OpenSSL(), &stock, NULL, NULL);
    return stock(type, digest, digest_bytes, signature, length, nonce_inverse, r, key);
}

/* Signatures with a deterministic nonce arrive here, past ml_ec_sign() and with the multiplication already done. */
ECDSA_SIG *ml_ec_sign_with_nonce(const unsigned char *digest, int digest_bytes, const BIGNUM *nonce_inverse,
                                 const BIGNUM *r, EC_KEY *key) {
    if (nonce_inverse) ml_ec_count_delegated(key, ML_OP_ECDSA_SIGN, ML_REASON_FEATURE);
    __typeof__(&ml_ec_sign_with_nonce) stock = NULL;
    EC_KEY_METHOD_get_sign(EC_KEY_OpenSSL(), NULL, NULL, &stock);
    return stock(digest, digest_bytes, nonce_inverse, r, key);
}

int ml_ec_verify(int type, const unsigned char *digest, int digest_bytes, const unsigned char *signature, int length,
                 EC_KEY *key) {
    struct call *call = new_call(key, ML_OP_ECDSA_VERIFY);
    if (call) {
        size_t kept = keep_digest(call, digest, digest_bytes);
        call->verify = (struct ml_ecdsa_verify_request){call->head,   call->x, call->y, &call->state->cache,
                                                        call->digest, kept,    call->r, call->s};
        bool served =
            run(call, digest_bytes >= 0 && length > 0 &&
                          ml_ecdsa_decode(call->r, call->s, call->bytes, signature, (size_t)length) &&
                          ml_ec_read_point(EC_KEY_get0_group(key), EC_KEY_get0_public_key(key), call->x, call->y));
        bool valid = call->head.status == ML_OK;
        ml_free(call);
        if (served) return valid;
    }
    __typeof__(&ml_ec_verify) stock = NULL;
    EC_KEY_METHOD_get_verify(EC_KEY_OpenSSL(), &stock, NULL);
    return stock(type, digest, digest_bytes, signature, length, key);
}

/* Every served curve has cofactor 1, so cofactor mode changes nothing. */
int ml_ec_derive(unsigned char **secret, size_t *length, const EC_POINT *peer, const EC_KEY *key) {
    struct call *call = new_call(key, ML_OP_ECDH);
    if (call) {
        call->derive = (struct ml_ecdh_request){call->head, call->private_key, call->x, call->y, call->secret};
        bool served = run(call, ml_ec_read_private_key(key, call->private_key) &&
                                    ml_ec_read_point(EC_KEY_get0_group(key), peer, call->x, call->y));
        if (served) {
            *secret = OPENSSL_memdup(call->secret, call->bytes);
            *length = call->bytes;
        }
        ml_free(call);
        if (served) return *secret != NULL;
    }
    __typeof__(&ml_ec_derive) stock = NULL;
    EC_KEY_METHOD_get_compute_key(EC_KEY_OpenSSL(), &stock);
    return stock(secret, length, peer, key);
}

int ml_ec_generate(EC_KEY *key) {
    struct call *call = new_call(key, ML_OP_EC_KEYGEN);
    if (call) {
        call->generate = (struct ml_ec_keygen_request){call->head, call->private_key, call->x, call->y};
        bool served = run(call, true), written = served && ml_ec_write_pair(key, &call->generate);
        ml_free(call);
        if (served) return written;
    }
    __typeof__(&ml_ec_generate) stock = NULL;
    EC_KEY_METHOD_get_keygen(EC_KEY_OpenSSL(), &stock);
    return stock(key);
}
