/* One lane header's answers to the same questions, in a form that any other source can compare. */
#ifndef TESTS_KERNELS_LANES_PRIMITIVES_H
#define TESTS_KERNELS_LANES_PRIMITIVES_H

#include "kernels/backend.h"

struct operands {
    int64_t a[ML_MOST_LANES], b[ML_MOST_LANES], c[ML_MOST_LANES];
    double x[ML_MOST_LANES], y[ML_MOST_LANES], high[ML_MOST_LANES], low[ML_MOST_LANES];
};

enum { MOST_ANSWERS = 64 };

struct answers {
    unsigned lanes, count;
    struct answer {
        const char *call;
        int64_t lane[ML_MOST_LANES];
    } of[MOST_ANSWERS];
};

typedef void answer_function(struct answers *answers, const struct operands *operands);

#endif
