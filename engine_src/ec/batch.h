/* The compute step of every curve operation: a batch of scalar multiplications, in plain words. */
#ifndef ENGINE_EC_BATCH_H
#define ENGINE_EC_BATCH_H

#include "engine_src/ec/curve.h"
#include "engine_src/ec/ec.h"

/* scalar * (x, y). The scalar lies in [0, n), and the point is on the curve. On Curve25519
 * a task with no table is an x-only one, with the scalar and the coordinate of RFC 7748. */
struct ml_ec_task {
    struct ml_request *request;
    ml_number scalar, x, y;
    const void *table; /* of (x, y), or NULL */

    struct ml_multiple multiple; /* its point is the result */
    ml_word negated, is_one;     /* masks: the kernel's scalar is n - scalar; it would be 1 */
};

struct ml_ec_batch {
    const struct ml_engine *engine;
    const struct ml_route *route;
    const struct ml_curve *curve;
    const struct ml_curve_kernel *kernel;
    const void *generator_table; /* NULL on the GPU route, and until it is due */

    struct ml_ec_task *tasks;
    size_t count;
    ml_number *inverses, *spare; /* two of each for every task, free for the operation's use */
    void *scratch;
};

/* The three steps of one operation. Each may set a request's status, and leaves the others pending. */
struct ml_ec_steps {
    unsigned tasks_each; /* the most that `prepare` adds for a request */
    bool uses_generator, uses_ladder, on_curve25519;
    /* Adds tasks for the valid requests that are pending. Any status but ML_OK ends the batch. */
    enum ml_status (*prepare)(struct ml_ec_batch *batch, struct ml_request *const requests[], size_t count);
    void (*finish)(struct ml_ec_batch *batch);
};

/* An ml_operation made of these steps. A request that `finish` leaves pending goes round again. */
bool ml_ec_run(const struct ml_ec_steps *steps, const struct ml_engine *engine, const struct ml_route *route,
               struct ml_request *const requests[], size_t count);

/* Allocates for so many tasks, in a batch whose first three members are set. ml_free(batch->scratch) closes it. */
enum ml_status ml_ec_batch_open(struct ml_ec_batch *batch, const struct ml_ec_steps *steps, size_t tasks);

/* The next task, all zero but for its request. It joins the batch when `count` is raised. */
struct ml_ec_task *ml_ec_next_task(struct ml_ec_batch *batch, struct ml_request *request);

/* Makes the task's point the generator. */
void ml_ec_use_generator(const struct ml_ec_batch *batch, struct ml_ec_task *task);

/* Sets each task's x to that of its result, or to zero for infinity. It overwrites batch->inverses. */
enum ml_ec_wanted { ML_EC_X, ML_EC_X_AND_Y, ML_EC_X_AND_INVERSE /* the scalar becomes R / scalar, modulo n */ };
void ml_ec_make_affine(struct ml_ec_batch *batch, enum ml_ec_wanted wanted);

#endif
