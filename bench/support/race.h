/* Interleaved timing: contenders take short turns, so that a noisy machine slows them all alike. */
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include <stddef.h>

struct contender {
    const char *name;
    void (*call)(void *argument);
    void *argument;
    /* Microseconds a call, over the turns: set by race(). */
    double median, lower_quartile, upper_quartile, best;
};

/* Times every contender for about `seconds` in all. */
void race(struct contender contenders[], size_t count, double seconds);

/* The same by this thread's own clock, which stops while others have its core. For work that never waits. */
void race_on_one_thread(struct contender contenders[], size_t count, double seconds);

/* A monotonic clock. */
double now_microseconds(void);

/* Ends the benchmark with a message unless `condition` holds: a wrong result must not be timed. */
void require(int condition, const char *what);

#endif
