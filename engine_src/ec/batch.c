#include "engine_src/ec/batch.h"

#include "engine_src/core/memory.h"
#include "engine_src/ec/multiply.h"
#include "engine_src/ec/tables.h"

/* A round fails only if a random scalar, r or s is zero. A second failure means that something is broken. */
enum { MOST_ROUNDS = 2 };

struct ml_ec_task *ml_ec_next_task(struct ml_ec_batch *batch, struct ml_request *request) {
    struct ml_ec_task *task = &batch->tasks[batch->count];
    *task = (struct ml_ec_task){.request = request};
    return task;
}

void ml_ec_use_generator(const struct ml_ec_batch *batch, struct ml_ec_task *task) {
    memcpy(task->x, batch->curve->generator_x, sizeof task->x);
    memcpy(task->y, batch->curve->generator_y, sizeof task->y);
    task->table = batch->generator_table;
}

void ml_ec_make_affine(struct ml_ec_batch *batch, enum ml_ec_wanted wanted) {
    const struct ml_field *field = &batch->curve->field, *const fields[] = {field, &batch->curve->order};
    ml_number *const scalars = batch->inverses + batch->count;
    for (size_t i = 0; i < batch->count; i++) {
        memcpy(batch->inverses[i], batch->tasks[i].multiple.point.z, sizeof(ml_number));
        if (wanted == ML_EC_X_AND_INVERSE) memcpy(scalars[i], batch->tasks[i].scalar, sizeof(ml_number));
    }
    ml_field_invert_all(fields, wanted == ML_EC_X_AND_INVERSE ? 2 : 1, batch->inverses, batch->count, batch->spare);
    for (size_t i = 0; i < batch->count; i++) {
        struct ml_ec_task *task = &batch->tasks[i];
        ml_field_mul(field, task->x, task->multiple.point.x, batch->inverses[i]);
        if (wanted == ML_EC_X_AND_Y) ml_field_mul(field, task->y, task->multiple.point.y, batch->inverses[i]);
        if (wanted == ML_EC_X_AND_INVERSE) memcpy(task->scalar, scalars[i], sizeof(ml_number));
    }
}

enum ml_status ml_ec_batch_open(struct ml_ec_batch *batch, const struct ml_ec_steps *steps, size_t tasks) {
    const struct ml_backend *backend = batch->route->backend;
    const struct ml_curve_kernel *kernel = batch->kernel = backend->curves->of[batch->curve->id];
    size_t scratch = 0;
    if (batch->route->mode != ML_MODE_GPU) {
        const bool tabled = steps->uses_generator && ml_ec_generator_table_is_due(batch->curve, tasks);
        if (tabled) batch->generator_table = ml_ec_generator_table(backend, batch->curve);
        if (tabled && !batch->generator_table) return ML_NO_MEMORY;
        if (tabled) scratch = kernel->comb_bytes + ML_MIN(tasks, backend->lanes) * kernel->comb_bytes_each;
        if (steps->uses_ladder || !tabled) scratch = ML_MAX(scratch, ml_ladder_for(kernel, tasks)->bytes);
    }
    batch->scratch = ml_alloc(scratch + tasks * (sizeof(struct ml_ec_task) + 4 * sizeof(ml_number)));
    if (!batch->scratch) return ML_NO_MEMORY;
    batch->tasks = (struct ml_ec_task *)((char *)batch->scratch + scratch);
    batch->inverses = (ml_number *)(batch->tasks + tasks);
    batch->spare = batch->inverses + 2 * tasks;
    return ML_OK;
}

static bool any_pending(struct ml_request *const requests[], size_t count) {
    for (size_t i = 0; i < count; i++)
        if (requests[i]->status == ML_PENDING) return true;
    return false;
}

bool ml_ec_run(const struct ml_ec_steps *steps, const struct ml_engine *engine, const struct ml_route *route,
               struct ml_request *const requests[], size_t count) {
    struct ml_ec_batch batch = {.engine = engine, .route = route, .curve = ml_curve_of(requests[0]->bits)};
    if (!batch.curve || (batch.curve->id == ML_CURVE25519) != steps->on_curve25519)
        return ml_settle(requests, count, ML_BAD_INPUT);
    if (route->mode == ML_MODE_GPU && steps->on_curve25519) return ml_settle(requests, count, ML_DELEGATE);

    enum ml_status status = ml_ec_batch_open(&batch, steps, count * steps->tasks_each);
    for (int round = 0; status == ML_OK && round < MOST_ROUNDS && any_pending(requests, count); round++) {
        batch.count = 0;
        status = steps->prepare(&batch, requests, count);
        if (status == ML_OK)
            status = route->mode == ML_MODE_GPU ? ml_ec_multiply_on_gpu(&batch) : ml_ec_multiply(&batch);
        if (status == ML_OK) steps->finish(&batch);
    }
    ml_free(batch.scratch);
    return ml_settle(requests, count, status == ML_OK ? ML_FAULT : status);
}
