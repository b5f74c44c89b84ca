/* What the engine and its OpenMP companion share. */
#ifndef ENGINE_THREADS_POOL_H
#define ENGINE_THREADS_POOL_H

#include <sched.h>

#include "engine_src/core/clock.h"
#include "engine_src/threads/threads.h"

/* Room for the 8,192 processors that Linux can have. */
struct ml_affinity {
    cpu_set_t sets[8];
};

static inline bool ml_affinity_get(struct ml_affinity *mask) { return !sched_getaffinity(0, sizeof *mask, mask->sets); }

/* Gives this thread the mask. It sets nothing if that is its mask already, since a sandbox may forbid the call. */
static inline void ml_affinity_take(const struct ml_affinity *mask) {
    struct ml_affinity now;
    if (ml_affinity_get(&now) && !CPU_EQUAL_S(sizeof now, now.sets, mask->sets))
        sched_setaffinity(0, sizeof *mask, mask->sets);
}

/* One turn of a loop that waits for another core. */
static inline void ml_spin(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

struct ml_job {
    ml_task *own_task, *helper_task;
    void *argument;
    size_t tasks;
    unsigned fewest_helpers, most_helpers;
    unsigned pool_limit; /* the pool does not grow past this for the job */
    struct ml_affinity affinity;
};

struct ml_pool {
    const char *version; /* an upgrade may have replaced the companion under a running program */
    bool (*run)(const struct ml_job *job);
};

#endif
