#include "engine_src/ec/batch.h"

static enum ml_status prepare(struct ml_ec_batch *batch, struct ml_request *const requests[], size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct ml_ecdh_request *request = (struct ml_ecdh_request *)requests[i];
        struct ml_ec_task *task = ml_ec_next_task(batch, requests[i]);
        if (ml_curve_read_scalar(batch->curve, task->scalar, request->private_key) &&
            ml_curve_read_point(batch->curve, task->x, task->y, request->peer_x, request->peer_y))
            batch->count++;
        else
            request->head.status = ML_BAD_INPUT;
    }
    return ML_OK;
}

/* The group's order is prime, so the product is never infinity. */
static void finish(struct ml_ec_batch *batch) {
    ml_ec_make_affine(batch, ML_EC_X);
    for (size_t i = 0; i < batch->count; i++) {
        struct ml_ecdh_request *request = (struct ml_ecdh_request *)batch->tasks[i].request;
        if (request->head.status != ML_PENDING) continue;
        ml_words_to_bytes(request->secret, batch->curve->bytes, batch->tasks[i].x);
        request->head.status = ML_OK;
    }
}

bool ml_ecdh(const struct ml_engine *engine, const struct ml_route *route, struct ml_request *const requests[],
             size_t count) {
    static const struct ml_ec_steps steps = {
        .tasks_each = 1, .uses_ladder = true, .prepare = prepare, .finish = finish};
    return ml_ec_run(&steps, engine, route, requests, count);
}
