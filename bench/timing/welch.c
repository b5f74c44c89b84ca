#include "bench/timing/welch.h"

#include <math.h>
#include <stdlib.h>

#include "bench/support/race.h"
#include "tests/support/numbers.h"

struct sample {
    double microseconds;
    bool second_class;
};

static int ascending(const void *a, const void *b) {
    double x = ((const struct sample *)a)->microseconds, y = ((const struct sample *)b)->microseconds;
    return (x > y) - (x < y);
}

static struct verdict welch(const struct sample samples[], size_t count) {
    double n[2] = {0}, mean[2] = {0}, squares[2] = {0};
    for (size_t i = 0; i < count; i++) {
        const int c = samples[i].second_class;
        const double step = samples[i].microseconds - mean[c];
        mean[c] += step / ++n[c];
        squares[c] += step * (samples[i].microseconds - mean[c]);
    }
    const double error = sqrt(squares[0] / (n[0] - 1) / n[0] + squares[1] / (n[1] - 1) / n[1]);
    return (struct verdict){.t = (mean[1] - mean[0]) / error, .nanoseconds = (mean[1] - mean[0]) * 1e3};
}

struct verdict compare_classes(const struct experiment *experiment, size_t samples) {
    static const double kept_shares[] = {0.5, 0.75, 0.9, 0.99};
    enum { WARM_UP = 200 };
    struct sample *log = calloc(WARM_UP + samples, sizeof *log), *kept = log + WARM_UP;
    require(log != NULL, "memory for the samples");
    for (size_t i = 0; i < WARM_UP + samples; i++) {
        log[i].second_class = seeded_word() & 1;
        experiment->prepare(experiment->argument, log[i].second_class);
        const double start = now_microseconds();
        experiment->run(experiment->argument);
        log[i].microseconds = now_microseconds() - start;
    }
    qsort(kept, samples, sizeof *kept, ascending);
    struct verdict worst = {0};
    for (size_t i = 0; i < ML_COUNT(kept_shares); i++) {
        struct verdict verdict = welch(kept, (size_t)(kept_shares[i] * (double)samples));
        if (fabs(verdict.t) > fabs(worst.t)) worst = verdict;
    }
    worst.median_microseconds = kept[samples / 2].microseconds;
    free(log);
    return worst;
}
