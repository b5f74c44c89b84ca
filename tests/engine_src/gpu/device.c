#include "tests/engine_src/gpu/device.h"

#include "engine_src/core/backends.h"

enum { MOST_CASES = 64 };

struct ml_engine engine;
struct counts *counts;

int start_engine(void **state) {
    (void)state;
    counts = counts_new();
    engine = (struct ml_engine){.stats = ml_stats_open(counts_folder(counts)),
                                .policy = {.never_delegate = true, .gpu = ML_GPU_ALWAYS}};
    return !engine.stats;
}

int stop_engine(void **state) {
    (void)state;
    ml_stats_close(engine.stats);
    counts_free(counts);
    return 0;
}

bool modexp_is_right(struct power_case *const cases[], size_t count) {
    struct ml_power_request requests[MOST_CASES];
    struct ml_request *heads[MOST_CASES] = {0};
    for (size_t i = 0; i < count; i++) {
        requests[i] =
            (struct ml_power_request){{ML_OP_MODEXP, cases[i]->moduli.part[0].bits, ML_PENDING}, cases[i]->power};
        heads[i] = &requests[i].head;
    }
    ml_run(&engine, heads, count);
    bool right = true;
    for (size_t i = 0; i < count; i++) right &= requests[i].head.status == ML_OK && power_case_right(cases[i]);
    return right;
}

bool seeded_modexp_is_right(size_t count, unsigned bits, unsigned exponent_bits) {
    struct power_case *cases[MOST_CASES] = {0};
    for (size_t i = 0; i < count; i++) cases[i] = power_case_new(1, bits, exponent_bits, 29);
    bool right = modexp_is_right(cases, count);
    for (size_t i = 0; i < count; i++) power_case_free(cases[i]);
    return right;
}

void build_kernel(struct ml_gpu_kernel *kernel) {
    static struct ml_gpu_device *device;
    struct ml_gpu_problem problem;
    kernel->driver = ml_gpu_load_driver(&problem);
    kernel->patience_seconds = 300;
    if (kernel->driver && !device) device = kernel->driver->open(1, &problem);
    if (!device || !ml_gpu_build(kernel, device, &problem)) fail_msg("%s", problem.text);
}

enum ml_status run_seeded_powers(const struct ml_gpu_kernel *kernel, size_t count, unsigned exponent_bits,
                                 struct ml_gpu_problem *problem) {
    struct power_case *cases[MOST_CASES];
    struct ml_power powers[MOST_CASES] = {0};
    for (size_t i = 0; i < count; i++) {
        cases[i] = power_case_new(1, kernel->shape.bits, exponent_bits, 29);
        powers[i] = cases[i]->power;
    }
    enum ml_status status = ml_gpu_run_powers(kernel, NULL, NULL, powers, count, problem);
    for (size_t i = 0; i < count; i++) {
        if (status == ML_OK && !power_case_right(cases[i])) status = ML_FAULT;
        power_case_free(cases[i]);
    }
    return status;
}
