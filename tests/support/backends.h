/* Every backend that this machine can run, the plain-C twins included. */
#ifndef TESTS_SUPPORT_BACKENDS_H
#define TESTS_SUPPORT_BACKENDS_H

#include "engine_src/core/backends.h"

/* A list that ends with NULL. MONTLANE_TEST_BACKENDS, a list of names with commas between, narrows it. */
const struct ml_backend *const *test_backends(void);

/* Twins are slow, so tests give them fewer cases. */
static inline bool is_twin(const struct ml_backend *backend) { return backend->id >= ML_BACKEND_AVX2_TWIN; }

/* The backends that emulate their lanes get fewer cases. */
static inline bool is_slow(const struct ml_backend *backend) {
    return is_twin(backend) || backend->id == ML_BACKEND_PORTABLE;
}

#endif
