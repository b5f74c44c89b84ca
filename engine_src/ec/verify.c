/* ECDSA verification: is x of (e / s) G + (r / s) Q equal to r, modulo n? Everything here is public. */
#include "engine_src/ec/batch.h"
#include "engine_src/ec/tables.h"

/* Each request has two tasks, for Q and then for G. They start with the scalars r and e. */
static enum ml_status prepare(struct ml_ec_batch *batch, struct ml_request *const requests[], size_t count) {
    const struct ml_curve *curve = batch->curve;
    for (size_t i = 0; i < count; i++) {
        struct ml_ecdsa_verify_request *request = (struct ml_ecdsa_verify_request *)requests[i];
        struct ml_ec_task *task = ml_ec_next_task(batch, requests[i]);
        if (!ml_curve_read_scalar(curve, task->scalar, request->r) ||
            !ml_curve_read_scalar(curve, batch->inverses[batch->count / 2], request->s) ||
            !ml_curve_read_point(curve, task->x, task->y, request->x, request->y)) {
            request->head.status = ML_BAD_INPUT;
            continue;
        }
        if (request->cache && batch->generator_table)
            task->table = ml_ec_key_table(request->cache, batch->route->backend, curve, task->x, task->y);
        batch->count++;

        task = ml_ec_next_task(batch, requests[i]);
        ml_curve_read_digest(curve, task->scalar, request->digest, request->digest_bytes);
        ml_ec_use_generator(batch, task);
        batch->count++;
    }
    ml_field_invert_all((const struct ml_field *[]){&curve->order}, 1, batch->inverses, batch->count / 2, batch->spare);
    for (size_t i = 0; i < batch->count; i++)
        ml_field_mul(&curve->order, batch->tasks[i].scalar, batch->tasks[i].scalar, batch->inverses[i / 2]);
    return ML_OK;
}

/* x / z = the x coordinate of a + b, where `a` is finite; z = 0 at infinity. The formulas are homogeneous, so the
 * factors of 1 / R cancel. */
static void x_of_sum_var(const struct ml_field *field, ml_word *x, ml_word *z, const struct ml_point *a,
                         const struct ml_point *b) {
    if (ml_words_zero(b->z, field->count)) {
        memcpy(x, a->x, sizeof a->x);
        memcpy(z, a->z, sizeof a->z);
        return;
    }
    /* The slope is rise / run, and the two x coordinates add up to both / z. */
    ml_number rise, run, both, first;
    ml_field_mul(field, first, a->y, b->z);
    ml_field_mul(field, rise, b->y, a->z);
    ml_field_sub(field, rise, rise, first);
    ml_field_mul(field, first, a->x, b->z);
    ml_field_mul(field, both, b->x, a->z);
    ml_field_sub(field, run, both, first);
    ml_field_add(field, both, both, first);
    ml_field_mul(field, z, a->z, b->z);
    if (ml_words_zero(run, field->count) && ml_words_zero(rise, field->count)) {
        ml_field_add(field, first, a->x, a->z);
        ml_field_sub(field, rise, a->x, a->z);
        ml_field_mul(field, first, first, rise);
        ml_field_add(field, rise, first, first);
        ml_field_add(field, rise, rise, first); /* 3 (x^2 - z^2) */
        ml_field_mul(field, run, a->y, a->z);
        ml_field_add(field, run, run, run);
    }
    ml_field_mul(field, rise, rise, rise);
    ml_field_mul(field, run, run, run);
    ml_field_mul(field, rise, rise, z);
    ml_field_mul(field, both, both, run);
    ml_field_sub(field, x, rise, both);
    ml_field_mul(field, z, z, run);
}

/* Tries r, r + n and so on, while they are below p. That saves the division by z. */
static enum ml_status compare_var(const struct ml_curve *curve, const ml_word *x, ml_word *z, const uint8_t *r) {
    const struct ml_field *field = &curve->field;
    if (ml_words_zero(z, field->count)) return ML_BAD_INPUT;
    ml_number candidate, product;
    ml_words_from_bytes(candidate, field->count, r, curve->bytes);
    ml_field_raise(field, z, z);
    do {
        ml_field_mul(field, product, candidate, z);
        if (ml_words_equal(product, x, field->count)) return ML_OK;
    } while (!ml_words_add(candidate, candidate, curve->order.words, field->count) &&
             ml_words_below(candidate, field->words, field->count));
    return ML_BAD_SIGNATURE;
}

static void finish(struct ml_ec_batch *batch) {
    for (size_t i = 0; i < batch->count; i += 2) {
        const struct ml_ec_task *pair = &batch->tasks[i];
        struct ml_ecdsa_verify_request *request = (struct ml_ecdsa_verify_request *)pair->request;
        if (request->head.status != ML_PENDING) continue;
        ml_number x, z;
        x_of_sum_var(&batch->curve->field, x, z, &pair[0].multiple.point, &pair[1].multiple.point);
        request->head.status = compare_var(batch->curve, x, z, request->r);
    }
}

bool ml_ecdsa_verify(const struct ml_engine *engine, const struct ml_route *route, struct ml_request *const requests[],
                     size_t count) {
    static const struct ml_ec_steps steps = {
        .tasks_each = 2, .uses_generator = true, .uses_ladder = true, .prepare = prepare, .finish = finish};
    return ml_ec_run(&steps, engine, route, requests, count);
}
