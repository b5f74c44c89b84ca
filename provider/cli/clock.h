/* Clocks for timing. */
#ifndef PROVIDER_CLI_CLOCK_H
#define PROVIDER_CLI_CLOCK_H

#include <time.h>

static inline double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double seconds_now(void) { return seconds_on(CLOCK_MONOTONIC); }

/* For work that stays on this thread: its own clock, which stops while others have its core. Some sandboxes, such as
 * gVisor, move that one only every 10 ms, and are left with the wall clock. */
static inline clockid_t one_thread_clock(void) {
    const double first = seconds_on(CLOCK_THREAD_CPUTIME_ID), step = seconds_on(CLOCK_THREAD_CPUTIME_ID) - first;
    return step > 0 && step < 1e-4 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
}

#endif
