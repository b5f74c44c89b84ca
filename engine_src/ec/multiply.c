#include "engine_src/ec/multiply.h"

/* r = 2^scale_bits modulo p. */
static void find_scale(const struct ml_field *field, const struct ml_curve_kernel *kernel, ml_word *r) {
    ml_number low = {0}, high = {0};
    unsigned half = kernel->scale_bits / 2, rest = kernel->scale_bits - half;
    low[half / 64] = (ml_word)1 << half % 64;
    high[rest / 64] = (ml_word)1 << rest % 64;
    ml_field_raise(field, low, low);
    ml_field_mul(field, r, low, high);
}

static void scale_point(const struct ml_field *field, struct ml_point *r, const ml_word *x, const ml_word *y,
                        const ml_word *scale, const ml_word *raised_scale) {
    ml_field_mul(field, r->x, x, raised_scale);
    ml_field_mul(field, r->y, y, raised_scale);
    memcpy(r->z, scale, sizeof r->z);
}

void ml_ec_scale_point(const struct ml_curve *curve, const struct ml_curve_kernel *kernel, struct ml_point *r,
                       const ml_word *x, const ml_word *y) {
    ml_number scale = {0}, raised_scale;
    find_scale(&curve->field, kernel, scale);
    ml_field_raise(&curve->field, raised_scale, scale);
    scale_point(&curve->field, r, x, y, scale, raised_scale);
}

/* Gives the kernel the smaller of the scalar and n - scalar, which keeps it clear of the exceptional cases. */
static void fold_scalar(const struct ml_field *order, struct ml_ec_task *task) {
    ml_word *folded = task->multiple.scalar;
    ml_words_sub(folded, order->words, task->scalar, order->count);
    task->negated = ml_words_below(folded, task->scalar, order->count);
    ml_field_copy_if(order, folded, task->scalar, ~task->negated);
}

/* Adds n or 2n, so that the ladder starts from a set bit just above the order's length, and drops that bit. */
static void pad_scalar(const struct ml_field *order, struct ml_ec_task *task) {
    ml_word *scalar = task->multiple.scalar, *top = &scalar[order->count - 1];
    unsigned spare_bits = 64 * order->count - order->bits;
    task->is_one = ml_words_equal(scalar, (ml_number){1}, order->count);
    ml_word reached = ml_words_add(scalar, scalar, order->words, order->count);
    if (spare_bits) reached = *top >> (64 - spare_bits);
    ml_words_add_if(scalar, order->words, order->count, ~ml_mask(reached));
    *top &= ~(ml_word)0 >> spare_bits;
}

/* Undoes the fold, and supplies the multiples that the ladder cannot: the point itself, and infinity. */
static void unfold_point(const struct ml_field *field, struct ml_ec_task *task) {
    struct ml_point *point = &task->multiple.point;
    ml_field_copy_if(field, point->x, task->x, task->is_one);
    ml_field_copy_if(field, point->y, task->y, task->is_one);
    ml_field_copy_if(field, point->z, (ml_number){1}, task->is_one);
    ml_field_copy_if(field, point->z, (ml_number){0}, ml_words_zero(task->scalar, field->count));
    ml_number opposite;
    ml_field_sub(field, opposite, (ml_number){0}, point->y);
    ml_field_copy_if(field, point->y, opposite, task->negated);
}

void ml_ec_call_kernel(const struct ml_ec_batch *batch, const struct ml_ladder *ladder,
                       struct ml_ec_task *const tasks[], size_t count) {
    const struct ml_curve *curve = batch->curve;
    const struct ml_curve_kernel *kernel = batch->kernel;
    const bool x_only = ladder && curve->id == ML_CURVE25519;
    ml_number scale = {0}, raised_scale;
    if (ladder) {
        find_scale(&curve->field, kernel, scale);
        ml_field_raise(&curve->field, raised_scale, scale);
    }
    struct ml_multiple *multiples[ML_MOST_LANES];
    for (size_t i = 0; i < count; i++) {
        struct ml_ec_task *task = tasks[i];
        multiples[i] = &task->multiple;
        task->multiple.table = task->table;
        if (x_only) memcpy(task->multiple.scalar, task->scalar, sizeof task->scalar);
        if (!x_only) fold_scalar(&curve->order, task);
        if (ladder && !x_only) pad_scalar(&curve->order, task);
        if (ladder) scale_point(&curve->field, &task->multiple.point, task->x, task->y, scale, raised_scale);
    }
    (ladder ? ladder->run : kernel->comb)(multiples, count, batch->scratch);
    for (size_t i = 0; i < count && !x_only; i++) unfold_point(&curve->field, tasks[i]);
}

/* Runs up to a vector's worth of tasks, all with tables or all without. */
static enum ml_status run_group(const struct ml_ec_batch *batch, struct ml_ec_task *const tasks[], size_t count) {
    for (size_t done = 0, taken = 0; done < count; done += taken) {
        const struct ml_ladder *ladder = tasks[0]->table ? NULL : ml_ladder_for(batch->kernel, count - done);
        enum ml_status status = ml_ec_self_test(batch, ladder);
        if (status != ML_OK) return status;
        taken = ladder ? ML_MIN(ladder->most, count - done) : count;
        ml_ec_call_kernel(batch, ladder, tasks + done, taken);
    }
    return ML_OK;
}

enum ml_status ml_ec_multiply(struct ml_ec_batch *batch) {
    enum ml_status status = ML_OK;
    for (int tabled = 0; tabled < 2; tabled++) {
        struct ml_ec_task *group[ML_MOST_LANES];
        size_t held = 0;
        for (size_t i = 0; status == ML_OK && i < batch->count; i++) {
            if ((batch->tasks[i].table != NULL) == tabled) group[held++] = &batch->tasks[i];
            if (held == batch->route->backend->lanes || (held && i + 1 == batch->count)) {
                status = run_group(batch, group, held);
                held = 0;
            }
        }
    }
    return status;
}
