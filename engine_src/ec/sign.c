#include "engine_src/ec/sign.h"

#include "engine_src/ec/random.h"

void ml_ecdsa_sign_admit(struct ml_ec_batch *batch, struct ml_request *const requests[], size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct ml_ecdsa_sign_request *request = (struct ml_ecdsa_sign_request *)requests[i];
        if (request->head.status != ML_PENDING) continue;
        ml_number key;
        if (!ml_curve_read_scalar(batch->curve, key, request->private_key)) {
            request->head.status = ML_BAD_INPUT;
            continue;
        }
        ml_ec_use_generator(batch, ml_ec_next_task(batch, requests[i]));
        batch->count++;
    }
}

static enum ml_status prepare(struct ml_ec_batch *batch, struct ml_request *const requests[], size_t count) {
    ml_ecdsa_sign_admit(batch, requests, count);
    return ml_ec_hedged_nonces(batch);
}

/* r = x modulo n, and s = (e + r d) / k. */
static void finish(struct ml_ec_batch *batch) {
    const struct ml_curve *curve = batch->curve;
    const struct ml_field *order = &curve->order;
    ml_ec_make_affine(batch, ML_EC_X_AND_INVERSE);
    for (size_t i = 0; i < batch->count; i++) {
        struct ml_ecdsa_sign_request *request = (struct ml_ecdsa_sign_request *)batch->tasks[i].request;
        if (request->head.status != ML_PENDING) continue;
        ml_word *r = batch->tasks[i].x;
        ml_number s, e, key;
        ml_curve_reduce_once(curve, r);
        ml_curve_read_digest(curve, e, request->digest, request->digest_bytes);
        ml_words_from_bytes(key, order->count, request->private_key, curve->bytes);
        ml_field_raise(order, s, r);
        ml_field_mul(order, s, s, key);
        ml_field_add(order, s, s, e);
        ml_field_mul(order, s, s, batch->tasks[i].scalar);
        ml_declassify(r, sizeof(ml_number), "the signature is public");
        ml_declassify(s, sizeof s, "the signature is public");
        if (ml_words_zero(r, order->count) | ml_words_zero(s, order->count)) continue;
        ml_words_to_bytes(request->r, curve->bytes, r);
        ml_words_to_bytes(request->s, curve->bytes, s);
        request->head.status = ML_OK;
    }
}

const struct ml_ec_steps ml_ecdsa_sign_steps = {
    .tasks_each = 1, .uses_generator = true, .prepare = prepare, .finish = finish};

bool ml_ecdsa_sign(const struct ml_engine *engine, const struct ml_route *route, struct ml_request *const requests[],
                   size_t count) {
    return ml_ec_run(&ml_ecdsa_sign_steps, engine, route, requests, count);
}
