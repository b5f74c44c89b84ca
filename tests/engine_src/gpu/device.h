/* An engine that takes any OpenCL device, and seeded powers for it. */
#ifndef TESTS_ENGINE_GPU_DEVICE_H
#define TESTS_ENGINE_GPU_DEVICE_H

#include "engine_src/gpu/kernel.h"
#include "tests/support/assertions.h"
#include "tests/support/counts.h"
#include "tests/support/power_case.h"

/* Set by start_engine(), a CMocka setup, and freed by stop_engine(). */
extern struct ml_engine engine;
extern struct counts *counts;
int start_engine(void **state);
int stop_engine(void **state);
#define TEST(name) cmocka_unit_test_setup_teardown(name, start_engine, stop_engine)

/* Runs the cases as ML_OP_MODEXP requests, and says whether every result is right. */
bool modexp_is_right(struct power_case *const cases[], size_t count);
bool seeded_modexp_is_right(size_t count, unsigned bits, unsigned exponent_bits);

/* Builds the kernel's shape on the first device, outside the engine. */
void build_kernel(struct ml_gpu_kernel *kernel);

/* Runs seeded powers on a built kernel. */
enum ml_status run_seeded_powers(const struct ml_gpu_kernel *kernel, size_t count, unsigned exponent_bits,
                                 struct ml_gpu_problem *problem);

#endif
