/* SHA512_Init() needs no fetch and no allocation, which together would cost more than the hash. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include "engine_src/ec/random.h"

#include <openssl/rand.h>
#include <openssl/sha.h>

enum { SEED_BYTES = 32, DIGEST_WORDS = SHA512_DIGEST_LENGTH / sizeof(ml_word) };

/* Maps count + 1 random words to a scalar: their value over R, modulo n. */
static void reduce(const struct ml_field *order, ml_word *scalar, const ml_word *words) {
    ml_field_lower(order, scalar, words);
    ml_field_add(order, scalar, scalar, (ml_number){words[order->count]});
}

static bool draw(const struct ml_ec_batch *batch, void *bytes, size_t length) {
    if (RAND_priv_bytes_ex(batch->engine->libctx, bytes, length, 0) <= 0) return false;
    ml_secret(bytes, length);
    return true;
}

enum ml_status ml_ec_random_keys(struct ml_ec_batch *batch) {
    const struct ml_field *order = &batch->curve->order;
    const size_t each = order->count + 1;
    ml_word *words = (ml_word *)batch->inverses;
    if (batch->count && !draw(batch, words, batch->count * each * sizeof *words)) return ML_NO_RANDOMNESS;
    for (size_t i = 0; i < batch->count; i++) reduce(order, batch->tasks[i].scalar, words + i * each);
    return ML_OK;
}

enum ml_status ml_ec_hedged_nonces(struct ml_ec_batch *batch) {
    const struct ml_curve *curve = batch->curve;
    struct {
        uint8_t seed[SEED_BYTES];
        uint32_t task, block;
    } prefix;
    if (batch->count && !draw(batch, prefix.seed, sizeof prefix.seed)) return ML_NO_RANDOMNESS;
    for (prefix.task = 0; prefix.task < batch->count; prefix.task++) {
        struct ml_ec_task *task = &batch->tasks[prefix.task];
        const struct ml_ecdsa_sign_request *request = (const struct ml_ecdsa_sign_request *)task->request;
        ml_word words[2 * DIGEST_WORDS];
        for (prefix.block = 0; prefix.block * DIGEST_WORDS <= curve->order.count; prefix.block++) {
            SHA512_CTX hash;
            SHA512_Init(&hash);
            SHA512_Update(&hash, &prefix, sizeof prefix);
            SHA512_Update(&hash, request->private_key, curve->bytes);
            SHA512_Update(&hash, request->digest, ML_MIN(request->digest_bytes, curve->bytes));
            SHA512_Final((uint8_t *)&words[(size_t)prefix.block * DIGEST_WORDS], &hash);
        }
        ml_secret(words, (size_t)prefix.block * SHA512_DIGEST_LENGTH); /* libcrypto is not instrumented */
        reduce(&curve->order, task->scalar, words);
    }
    return ML_OK;
}
