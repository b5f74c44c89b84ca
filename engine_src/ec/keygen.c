#include "engine_src/ec/batch.h"
#include "engine_src/ec/random.h"

static enum ml_status prepare(struct ml_ec_batch *batch, struct ml_request *const requests[], size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (requests[i]->status != ML_PENDING) continue;
        ml_ec_use_generator(batch, ml_ec_next_task(batch, requests[i]));
        batch->count++;
    }
    return ml_ec_random_keys(batch);
}

static void finish(struct ml_ec_batch *batch) {
    const struct ml_curve *curve = batch->curve;
    ml_ec_make_affine(batch, ML_EC_X_AND_Y);
    for (size_t i = 0; i < batch->count; i++) {
        const struct ml_ec_task *task = &batch->tasks[i];
        struct ml_ec_keygen_request *request = (struct ml_ec_keygen_request *)task->request;
        ml_declassify(task->x, sizeof task->x, "the public key");
        ml_declassify(task->y, sizeof task->y, "the public key");
        /* No point has y = 0, so that stands for a zero key. */
        if (request->head.status != ML_PENDING || ml_words_zero(task->y, curve->field.count)) continue;
        ml_words_to_bytes(request->private_key, curve->bytes, task->scalar);
        ml_words_to_bytes(request->x, curve->bytes, task->x);
        ml_words_to_bytes(request->y, curve->bytes, task->y);
        request->head.status = ML_OK;
    }
}

bool ml_ec_keygen(const struct ml_engine *engine, const struct ml_route *route, struct ml_request *const requests[],
                  size_t count) {
    static const struct ml_ec_steps steps = {
        .tasks_each = 1, .uses_generator = true, .prepare = prepare, .finish = finish};
    return ml_ec_run(&steps, engine, route, requests, count);
}
