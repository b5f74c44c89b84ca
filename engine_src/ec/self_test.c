/* The known answer that each curve kernel gives before it serves. */
#include "engine_src/core/backends.h"
#include "engine_src/core/memory.h"
#include "engine_src/ec/multiply.h"

struct question {
    const struct ml_ec_batch *batch;
    const struct ml_ladder *ladder;
};

/* An even scalar, two bits shorter than the order, with no pattern in its windows. */
static void known_scalar(const struct ml_field *order, ml_word *scalar) {
    for (unsigned i = 0; i < order->count; i++) scalar[i] = 0x9e3779b97f4a7c16 * (i + 1);
    scalar[order->count - 1] &= ~(ml_word)0 >> (64 * order->count - order->bits + 2);
}

static enum ml_status test_kernel(const struct ml_backend *backend, const void *argument) {
    (void)backend;
    const struct question *question = argument;
    const struct ml_curve *curve = question->batch->curve;
    const struct ml_field *field = &curve->field;
    const bool comb = !question->ladder, x_only = !comb && curve->id == ML_CURVE25519;
    const size_t count = comb ? 2 : question->ladder->most;

    struct ml_ec_batch batch = {.engine = question->batch->engine, .route = question->batch->route, .curve = curve};
    const struct ml_ec_steps steps = {.uses_generator = comb, .uses_ladder = !comb};
    enum ml_status status = ml_ec_batch_open(&batch, &steps, count);
    if (status != ML_OK) return status;

    struct ml_ec_task *tasks[ML_MOST_LANES];
    for (; batch.count < count; batch.count++) {
        struct ml_ec_task *task = tasks[batch.count] = ml_ec_next_task(&batch, NULL);
        known_scalar(&curve->order, task->scalar);
        ml_ec_use_generator(&batch, task);
        if (x_only) ml_field_sub(field, task->x, task->x, curve->x_offset);
    }
    ml_ec_call_kernel(&batch, question->ladder, tasks, count);
    ml_ec_make_affine(&batch, ML_EC_X_AND_Y);
    for (size_t i = 0; i < count; i++) {
        if (x_only) ml_field_add(field, tasks[i]->x, tasks[i]->x, curve->x_offset);
        if (!ml_words_equal(tasks[i]->x, curve->known_x, field->count)) status = ML_FAULT;
        if (!x_only && !ml_words_equal(tasks[i]->y, curve->known_y, field->count)) status = ML_FAULT;
    }
    ml_free(batch.scratch);
    return status;
}

enum ml_status ml_ec_self_test(const struct ml_ec_batch *batch, const struct ml_ladder *ladder) {
    static struct ml_gate gates[ML_CURVES][1 + ML_MOST_LADDERS];
    const struct ml_backend *backend = batch->route->backend;
    const struct question question = {batch, ladder};
    struct ml_gate *gate = &gates[batch->curve->id][ladder ? 1 + (ladder - batch->kernel->ladders) : 0];
    if (ml_gate_pass(gate, backend, batch->engine->stats, test_kernel, &question)) return ML_OK;
    return ml_backend_failed(backend) ? ML_DELEGATE : ML_NO_MEMORY;
}
