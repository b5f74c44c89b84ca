/* Signing and verifying: the schemes' encodings around the engine's raw operations. */
#include <openssl/rsa.h>

#include "engine_src/ec/der.h"
#include "engine_src/library/batch.h"
#include "engine_src/library/key.h"
#include "engine_src/library/pss.h"

/* `number` is an RSA block, or r and s. */
struct slot {
    union {
        struct ml_rsa_request rsa;
        struct ml_ecdsa_sign_request sign;
        struct ml_ecdsa_verify_request verify;
    };
    uint8_t number[];
};

static bool is_ecdsa(enum montlane_scheme scheme) { return scheme == MONTLANE_ECDSA || scheme == MONTLANE_ECDSA_RAW; }

static size_t number_bytes(const struct montlane_key *key) { return key->rsa ? key->bytes : 2 * key->bytes; }

/* What signing and verifying both ask. */
static enum montlane_status check_scheme(const struct montlane_key *key, enum montlane_scheme scheme,
                                         enum montlane_hash hash, const uint8_t *digest, size_t digest_length) {
    if (!key || !digest || !digest_length || digest_length != ml_hash_bytes(hash) || scheme < MONTLANE_RSA_PKCS1 ||
        scheme > MONTLANE_ECDSA_RAW)
        return MONTLANE_BAD_INPUT;
    bool suits = key->type == (is_ecdsa(scheme) ? ML_KEY_EC : ML_KEY_RSA);
    if (scheme == MONTLANE_RSA_PSS || scheme == MONTLANE_RSA_PSS_ANY_SALT)
        suits = key->rsa && (!key->only_hash || key->only_hash == hash) && ml_pss_fits(key->bits, hash, 0);
    return suits ? MONTLANE_OK : MONTLANE_WRONG_KEY;
}

/* False if the modulus is too short for the hash. */
static bool pkcs1_encode(uint8_t *block, size_t bytes, enum montlane_hash hash, const uint8_t *digest) {
    uint8_t info[ML_DIGEST_INFO_MOST_BYTES];
    const size_t length = ml_digest_info(info, hash, digest);
    return RSA_padding_add_PKCS1_type_1(block, (int)bytes, info, (int)length) > 0;
}

static enum montlane_status admit_sign(const void *argument, struct ml_demand *demand) {
    const struct montlane_sign_request *request = argument;
    const struct montlane_key *key = request->key;
    const enum montlane_status status =
        check_scheme(key, request->scheme, request->hash, request->digest, request->digest_length);
    if (status != MONTLANE_OK) return status;
    if (!request->signature) return MONTLANE_BAD_INPUT;
    if (!key->is_private) return MONTLANE_WRONG_KEY;
    if (request->signature_size <
        (request->scheme == MONTLANE_ECDSA ? ml_ecdsa_most_bytes(key->bits) : number_bytes(key)))
        return MONTLANE_SHORT_BUFFER;
    *demand = (struct ml_demand){key->rsa ? ML_OP_RSA_PRIVATE : ML_OP_ECDSA_SIGN, key->bits,
                                 sizeof(struct slot) + number_bytes(key), 0};
    return MONTLANE_OK;
}

static enum montlane_status prepare_sign(struct ml_worker *worker, const void *argument, void *memory) {
    const struct montlane_sign_request *request = argument;
    const struct montlane_key *key = request->key;
    struct slot *slot = memory;
    if (is_ecdsa(request->scheme)) {
        slot->sign = (struct ml_ecdsa_sign_request){slot->sign.head,        key->scalar,  request->digest,
                                                    request->digest_length, slot->number, slot->number + key->bytes};
        return MONTLANE_OK;
    }
    slot->rsa = (struct ml_rsa_request){slot->rsa.head, key->rsa, slot->number, slot->number};
    if (request->scheme == MONTLANE_RSA_PKCS1)
        return pkcs1_encode(slot->number, key->bytes, request->hash, request->digest) ? MONTLANE_OK
                                                                                      : MONTLANE_WRONG_KEY;
    if (!ml_pss_fits(key->bits, request->hash, request->digest_length) || request->digest_length < key->shortest_salt)
        return MONTLANE_WRONG_KEY;
    return ml_pss_encode(worker, slot->number, key->bits, request->hash, request->digest);
}

static enum montlane_status finish_sign(struct ml_worker *worker, void *argument, const void *memory) {
    (void)worker;
    struct montlane_sign_request *request = argument;
    const struct slot *slot = memory;
    if (request->scheme == MONTLANE_ECDSA) {
        const size_t bytes = request->key->bytes;
        request->signature_length = ml_ecdsa_encode(request->signature, slot->number, slot->number + bytes, bytes);
    } else {
        request->signature_length = number_bytes(request->key);
        memcpy(request->signature, slot->number, request->signature_length);
    }
    return MONTLANE_OK;
}

static void settle_sign(void *argument, enum montlane_status status) {
    struct montlane_sign_request *request = argument;
    if (status != MONTLANE_OK) request->signature_length = 0;
    request->status = status;
}

size_t montlane_sign(const struct montlane_context *context, struct montlane_sign_request requests[], size_t count) {
    static const struct ml_kind kind = {sizeof *requests, admit_sign, prepare_sign, finish_sign, settle_sign};
    return ml_batch_run(context, &kind, requests, count);
}

static enum montlane_status admit_verify(const void *argument, struct ml_demand *demand) {
    const struct montlane_verify_request *request = argument;
    const struct montlane_key *key = request->key;
    const enum montlane_status status =
        check_scheme(key, request->scheme, request->hash, request->digest, request->digest_length);
    if (status != MONTLANE_OK) return status;
    if (!request->signature && request->signature_length) return MONTLANE_BAD_INPUT;
    if (!key->has_public) return MONTLANE_WRONG_KEY;
    if (request->scheme != MONTLANE_ECDSA && request->signature_length != number_bytes(key))
        return MONTLANE_BAD_SIGNATURE;
    *demand = (struct ml_demand){key->rsa ? ML_OP_RSA_PUBLIC : ML_OP_ECDSA_VERIFY, key->bits,
                                 sizeof(struct slot) + number_bytes(key), 0};
    return MONTLANE_OK;
}

static enum montlane_status prepare_verify(struct ml_worker *worker, const void *argument, void *memory) {
    (void)worker;
    const struct montlane_verify_request *request = argument;
    struct montlane_key *key = request->key;
    struct slot *slot = memory;
    if (key->rsa) {
        slot->rsa = (struct ml_rsa_request){slot->rsa.head, key->rsa, request->signature, slot->number};
        return MONTLANE_OK;
    }
    const bool in_der = request->scheme == MONTLANE_ECDSA;
    if (in_der && !ml_ecdsa_decode(slot->number, slot->number + key->bytes, key->bytes, request->signature,
                                   request->signature_length))
        return MONTLANE_BAD_SIGNATURE;
    const uint8_t *pair = in_der ? slot->number : request->signature;
    slot->verify = (struct ml_ecdsa_verify_request){.head = slot->verify.head,
                                                    .x = key->point,
                                                    .y = key->point + key->bytes,
                                                    .cache = &key->cache,
                                                    .digest = request->digest,
                                                    .digest_bytes = request->digest_length,
                                                    .r = pair,
                                                    .s = pair + key->bytes};
    return MONTLANE_OK;
}

/* PKCS#1 v1.5 is compared whole with the one right block, so nothing of a signature is parsed. */
static enum montlane_status finish_verify(struct ml_worker *worker, void *argument, const void *memory) {
    const struct montlane_verify_request *request = argument;
    const struct montlane_key *key = request->key;
    const struct slot *slot = memory;
    if (is_ecdsa(request->scheme)) return MONTLANE_OK;
    if (request->scheme == MONTLANE_RSA_PKCS1) {
        uint8_t block[ML_RSA_LONGEST / 8];
        if (!pkcs1_encode(block, key->bytes, request->hash, request->digest)) return MONTLANE_WRONG_KEY;
        return memcmp(block, slot->number, key->bytes) ? MONTLANE_BAD_SIGNATURE : MONTLANE_OK;
    }
    size_t salt_length = 0;
    const enum montlane_status status =
        ml_pss_check(worker, slot->number, key->bits, request->hash, request->digest, &salt_length);
    if (status != MONTLANE_OK) return status;
    const bool allowed = request->scheme == MONTLANE_RSA_PSS_ANY_SALT || salt_length == request->digest_length;
    return allowed && salt_length >= key->shortest_salt ? MONTLANE_OK : MONTLANE_BAD_SIGNATURE;
}

static void settle_verify(void *argument, enum montlane_status status) {
    ((struct montlane_verify_request *)argument)->status = status;
}

size_t montlane_verify(const struct montlane_context *context, struct montlane_verify_request requests[],
                       size_t count) {
    static const struct ml_kind kind = {sizeof *requests, admit_verify, prepare_verify, finish_verify, settle_verify};
    return ml_batch_run(context, &kind, requests, count);
}
