/* Checks the three-multiplier schedule against the ladder that ships, and times the two.
 * usage: bench_three_multipliers [SECONDS]    0 only checks */
#include <stdio.h>
#include <stdlib.h>

#include "bench/support/race.h"
#include "engine_src/core/backends.h"
#include "engine_src/core/memory.h"
#include "engine_src/ec/multiply.h"
#include "tests/support/numbers.h"

#define SCHEDULE(name, backend, bits) void name(struct ml_multiple *multiple);
EACH_SCHEDULE
#undef SCHEDULE

static const struct schedule {
    void (*run)(struct ml_multiple *multiple);
    enum ml_backend_id backend;
    unsigned bits;
} schedules[] = {
#define SCHEDULE(name, backend, bits) {name, backend, bits},
    EACH_SCHEDULE{0}};

enum { CHECKS = 120 };

/* The first task is the ladder's, and the second the schedule's. */
struct subject {
    const struct schedule *schedule;
    struct ml_ec_batch batch;
};

static void run_ladder(void *argument) {
    struct subject *s = argument;
    ml_ec_call_kernel(&s->batch, ml_ladder_for(s->batch.kernel, 1), &s->batch.tasks, 1);
}

static void run_schedule(void *argument) {
    struct subject *s = argument;
    struct ml_ec_task *task = &s->batch.tasks[1];
    memcpy(task->multiple.scalar, task->scalar, sizeof task->scalar);
    ml_ec_scale_point(s->batch.curve, s->batch.kernel, &task->multiple.point, task->x, task->y);
    s->schedule->run(&task->multiple);
}

/* Each check starts from the last one's result, and the last has a random scalar. */
static void check(struct subject *s) {
    struct ml_ec_task *tasks = s->batch.tasks;
    tasks[0] = (struct ml_ec_task){0};
    ml_ec_use_generator(&s->batch, &tasks[0]);
    s->batch.count = 2;
    for (int i = CHECKS; i--;) {
        seeded_number(tasks[0].scalar, s->schedule->bits - 1, i % PATTERNS, 29);
        tasks[1] = tasks[0];
        run_ladder(s);
        run_schedule(s);
        ml_ec_make_affine(&s->batch, ML_EC_X_AND_Y);
        require(ml_curve_holds(s->batch.curve, tasks[1].x, tasks[1].y) != 0, "a point on the curve");
        require(!memcmp(tasks[0].x, tasks[1].x, sizeof(ml_number)) &&
                    !memcmp(tasks[0].y, tasks[1].y, sizeof(ml_number)),
                "the ladder's point");
    }
}

int main(int argc, char **argv) {
    const double seconds = argc > 1 ? strtod(argv[1], NULL) : 0.2;
    int checked = 0;
    if (seconds > 0) printf("backend  curve  three multipliers, us  ladder, us\n");
    for (const struct schedule *schedule = schedules; schedule->run; schedule++) {
        const struct ml_route route = {.backend = ml_backend_supported(schedule->backend)};
        if (!route.backend) continue;
        struct subject s = {schedule, {.route = &route, .curve = ml_curve_of(schedule->bits)}};
        require(ml_ec_batch_open(&s.batch, &(struct ml_ec_steps){.uses_ladder = true}, 2) == ML_OK, "memory");
        check(&s);
        checked++;
        if (seconds > 0) {
            struct contender c[] = {{.call = run_schedule, .argument = &s}, {.call = run_ladder, .argument = &s}};
            race_on_one_thread(c, ML_COUNT(c), seconds);
            printf("%-8s P-%u %22.1f %11.1f  %.2fx\n", ml_backend_name(schedule->backend), schedule->bits, c[0].median,
                   c[1].median, c[0].median / c[1].median);
        }
        ml_free(s.batch.scratch);
    }
    return checked ? 0 : 77;
}
