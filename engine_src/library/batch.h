/* Runs a caller's array in chunks, over as many threads as it is worth. Each chunk is one call to ml_run(). */
#ifndef ENGINE_LIBRARY_BATCH_H
#define ENGINE_LIBRARY_BATCH_H

#include "engine_src/library/worker.h"

/* What a sound request asks of the engine. */
struct ml_demand {
    enum ml_op op;
    unsigned bits;
    size_t slot_bytes;      /* for the engine's request, which starts the slot, and its numbers */
    unsigned exponent_bits; /* of ML_OP_MODEXP */
};

/* One kind of public request. */
struct ml_kind {
    size_t request_bytes;
    /* Checks pointers, lengths and the key. It is cheap, and may be called more than once. */
    enum montlane_status (*admit)(const void *request, struct ml_demand *demand);
    /* Fills the slot, whose struct ml_request has been set. */
    enum montlane_status (*prepare)(struct ml_worker *worker, const void *request, void *slot);
    /* Called if the engine has served the slot, to deliver its result. */
    enum montlane_status (*finish)(struct ml_worker *worker, void *request, const void *slot);
    /* Stores the final status. */
    void (*settle)(void *request, enum montlane_status status);
};

/* Returns the number of requests that ended as MONTLANE_OK. */
size_t ml_batch_run(const struct montlane_context *context, const struct ml_kind *kind, void *requests, size_t count);

#endif
