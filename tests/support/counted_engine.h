/* Runs a group of tests on an engine that counts in a temporary folder. */
#ifndef TESTS_SUPPORT_COUNTED_ENGINE_H
#define TESTS_SUPPORT_COUNTED_ENGINE_H

#include "engine_src/core/engine.h"
#include "tests/support/counts.h"

static struct counts *counts;
static struct ml_engine engine;

static inline int counted_engine_set_up(void **state) {
    (void)state;
    counts = counts_new();
    engine.stats = ml_stats_open(counts_folder(counts));
    return engine.stats == NULL;
}

static inline int counted_engine_tear_down(void **state) {
    (void)state;
    ml_stats_close(engine.stats);
    counts_free(counts);
    return 0;
}

#endif
