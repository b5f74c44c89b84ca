/* Measures where each route starts to win, for one operation and length. */
#ifndef PROVIDER_CLI_CROSSOVERS_H
#define PROVIDER_CLI_CROSSOVERS_H

#include "engine_src/dispatch/rules.h"

struct crossovers {
    struct ml_rule rule;
    /* Microseconds a request; 0 where there is no such route, or it was not timed. */
    double openssl, single, batch, threads, gpu;
};

/* All but the GPU's, with at most `threads` threads. It takes about `seconds`, or a few runs of each route. */
struct crossovers measure_cpu(const struct ml_backend *backend, unsigned threads, enum ml_op op, unsigned bits,
                              double seconds);

/* Adds the GPU's, against that many cores. The first call for each kernel compiles it. */
void measure_gpu(struct crossovers *found, const struct ml_policy *policy, unsigned cores, enum ml_op op,
                 unsigned bits);

#endif
