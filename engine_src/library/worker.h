/* What one thread keeps for the length of one call, so that a request costs no allocation and touches nothing shared.
 */
#ifndef ENGINE_LIBRARY_WORKER_H
#define ENGINE_LIBRARY_WORKER_H

#include "engine_src/library/context.h"

/* Start it with the context, and the rest at zero. */
struct ml_worker {
    const struct montlane_context *context;
    size_t requests_left; /* in this chunk, the present one included */
    void *memory;
    size_t memory_bytes;
    EVP_MD_CTX *hashers[ML_HASHES];
    size_t random_left;
    uint8_t random[2048];
};

void ml_worker_clear(struct ml_worker *worker);

/* Memory that lasts until the next such call, or NULL. */
void *ml_worker_memory(struct ml_worker *worker, size_t bytes);

/* out = hash(data). */
enum montlane_status ml_worker_hash(struct ml_worker *worker, enum montlane_hash hash, uint8_t *out,
                                    const uint8_t *data, size_t length);

/* Up to ML_HASH_MOST_BYTES fresh public random bytes, or NULL. */
const uint8_t *ml_worker_salt(struct ml_worker *worker, size_t length);

#endif
