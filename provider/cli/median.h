/* The median of a few timings. */
#ifndef PROVIDER_CLI_MEDIAN_H
#define PROVIDER_CLI_MEDIAN_H

#include <stdlib.h>

static inline int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Leaves the times sorted. */
static inline double median_of(double times[], size_t count) {
    qsort(times, count, sizeof *times, compare_times);
    return times[count / 2];
}

#endif
