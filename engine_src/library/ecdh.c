/* Key agreement on the NIST curves and X25519. */
#include "engine_src/library/batch.h"
#include "engine_src/library/key.h"

/* `numbers` holds the secret, then the peer's two coordinates. */
struct slot {
    union {
        struct ml_ecdh_request ecdh;
        struct ml_x25519_request x25519;
    };
    uint8_t numbers[];
};

static enum montlane_status admit(const void *argument, struct ml_demand *demand) {
    const struct montlane_ecdh_request *request = argument;
    const struct montlane_key *key = request->key;
    if (!key || !request->peer || !request->secret) return MONTLANE_BAD_INPUT;
    if (key->rsa || !key->is_private) return MONTLANE_WRONG_KEY;
    if (key->type == ML_KEY_X25519 && request->peer_length != ML_X25519_BYTES) return MONTLANE_BAD_INPUT;
    if (request->secret_size < key->bytes) return MONTLANE_SHORT_BUFFER;
    *demand = (struct ml_demand){key->type == ML_KEY_X25519 ? ML_OP_X25519 : ML_OP_ECDH, key->bits,
                                 sizeof(struct slot) + 3 * key->bytes, 0};
    return MONTLANE_OK;
}

static enum montlane_status prepare(struct ml_worker *worker, const void *argument, void *memory) {
    (void)worker;
    const struct montlane_ecdh_request *request = argument;
    const struct montlane_key *key = request->key;
    struct slot *slot = memory;
    if (key->type == ML_KEY_X25519) {
        slot->x25519 = (struct ml_x25519_request){slot->x25519.head, key->scalar, request->peer, slot->numbers};
        return MONTLANE_OK;
    }
    uint8_t *peer = slot->numbers + key->bytes;
    slot->ecdh = (struct ml_ecdh_request){slot->ecdh.head, key->scalar, peer, peer + key->bytes, slot->numbers};
    return ml_key_read_point(key, peer, request->peer, request->peer_length) ? MONTLANE_OK : MONTLANE_BAD_INPUT;
}

static enum montlane_status finish(struct ml_worker *worker, void *argument, const void *memory) {
    (void)worker;
    const struct montlane_ecdh_request *request = argument;
    memcpy(request->secret, ((const struct slot *)memory)->numbers, request->key->bytes);
    ml_declassify(request->secret, request->key->bytes, "the secret is the caller's");
    return MONTLANE_OK;
}

static void settle(void *argument, enum montlane_status status) {
    struct montlane_ecdh_request *request = argument;
    request->secret_length = status == MONTLANE_OK ? request->key->bytes : 0;
    request->status = status;
}

size_t montlane_ecdh(const struct montlane_context *context, struct montlane_ecdh_request requests[], size_t count) {
    static const struct ml_kind kind = {sizeof *requests, admit, prepare, finish, settle};
    return ml_batch_run(context, &kind, requests, count);
}
