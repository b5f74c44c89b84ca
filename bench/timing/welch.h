/* A leak test in the manner of dudect (Reparaz, Balasch and Verbauwhede): time two classes of input in random order,
 * and ask by Welch's t whether they differ. */
#ifndef BENCH_TIMING_WELCH_H
#define BENCH_TIMING_WELCH_H

#include <stdbool.h>
#include <stddef.h>

struct experiment {
    /* Chooses an input of one class. It must do the same work for both. */
    void (*prepare)(void *argument, bool second_class);
    void (*run)(void *argument);
    void *argument;
};

struct verdict {
    double t;           /* the largest in magnitude, over several cut-offs for slow samples */
    double nanoseconds; /* the difference of the means there */
    double median_microseconds;
};

/* Beyond this, chance is no explanation. */
static const double LEAK_THRESHOLD = 4.5;

struct verdict compare_classes(const struct experiment *experiment, size_t samples);

#endif
