#include "engine_src/library/worker.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include "engine_src/core/memory.h"

void ml_worker_clear(struct ml_worker *worker) {
    ml_free(worker->memory);
    for (size_t i = 0; i < ML_HASHES; i++) EVP_MD_CTX_free(worker->hashers[i]);
}

void *ml_worker_memory(struct ml_worker *worker, size_t bytes) {
    if (bytes <= worker->memory_bytes) return worker->memory;
    ml_free(worker->memory);
    worker->memory = ml_alloc(bytes);
    worker->memory_bytes = worker->memory ? bytes : 0;
    return worker->memory;
}

enum montlane_status ml_worker_hash(struct ml_worker *worker, enum montlane_hash hash, uint8_t *out,
                                    const uint8_t *data, size_t length) {
    const EVP_MD *digest = worker->context->digests[hash];
    if (!digest) return MONTLANE_UNSUPPORTED;
    if (!worker->hashers[hash]) worker->hashers[hash] = EVP_MD_CTX_new();
    EVP_MD_CTX *hasher = worker->hashers[hash];
    const bool hashed = hasher && EVP_DigestInit_ex2(hasher, digest, NULL) && EVP_DigestUpdate(hasher, data, length) &&
                        EVP_DigestFinal_ex(hasher, out, NULL);
    return hashed ? MONTLANE_OK : MONTLANE_NO_MEMORY;
}

const uint8_t *ml_worker_salt(struct ml_worker *worker, size_t length) {
    if (worker->random_left < length) {
        const size_t wanted = ML_MIN(length * worker->requests_left, sizeof worker->random);
        worker->random_left = RAND_bytes_ex(worker->context->engine.libctx, worker->random, wanted, 0) > 0 ? wanted : 0;
        if (!worker->random_left) return NULL;
    }
    worker->random_left -= length;
    return worker->random + worker->random_left;
}
