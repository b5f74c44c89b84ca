/* Which backends this process can use, and the known-answer gate that each kernel passes before it serves. */
#ifndef ENGINE_CORE_BACKENDS_H
#define ENGINE_CORE_BACKENDS_H

#include <stdatomic.h>

#include "engine_src/stats/stats.h"
#include "kernels/backend.h"

/* The name in settings and counters, such as "avx2". */
const char *ml_backend_name(enum ml_backend_id id);

/* The backend, or NULL if this build, the CPU or the operating system lacks it. Never a twin. */
const struct ml_backend *ml_backend_supported(enum ml_backend_id id);

/* The same by its name, in any case. NULL for an unknown name too. */
const struct ml_backend *ml_backend_named(const char *name);

/* True once one of its kernels has failed a self-test. It then serves nothing more in this process. */
bool ml_backend_failed(const struct ml_backend *backend);

/* The fastest supported backend that has not failed, or NULL. */
const struct ml_backend *ml_backend_best(void);

/* One kernel's gate. Give it static storage. */
struct ml_gate {
    atomic_bool passed[ML_BACKENDS];
};

/* Runs `test` unless this backend has passed it already; threads that race all run it. ML_OK opens the gate.
 * ML_NO_MEMORY leaves it for next time. Anything else switches the backend off and is counted. */
bool ml_gate_pass(struct ml_gate *gate, const struct ml_backend *backend, struct ml_stats *stats,
                  enum ml_status (*test)(const struct ml_backend *backend, const void *argument), const void *argument);

#endif
