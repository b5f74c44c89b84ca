/* A temporary stats folder, and what has been counted in it.
 *
 *     struct counts *counts = counts_new();
 *     engine.stats = ml_stats_open(counts_folder(counts));    or the provider's stats_dir
 *     ...
 *     assert_int_equal(COUNTED(counts, .op = "rsa_private", .backend = "avx2", .mode = "single"), 1);
 */
#ifndef TESTS_SUPPORT_COUNTS_H
#define TESTS_SUPPORT_COUNTS_H

#include <stdbool.h>
#include <stdint.h>

struct counts;

/* Names are those of `montlane stats`. A member that is left out matches everything. */
struct count_filter {
    const char *program, *op, *mode, *reason;
    const char *backend; /* a backend, "delegated", or "served" for any but that */
    const char *event;   /* such as "fault_check_failed": counts that instead of operations */
    unsigned bits;
    bool batches; /* counts batches instead of operations */
};

struct counts *counts_new(void);
/* Removes the folder. Takes NULL. */
void counts_free(struct counts *counts);
const char *counts_folder(const struct counts *counts);

/* What any process has counted in the folder since counts_new() or the last counts_reset(). */
uint64_t counts_get(const struct counts *counts, struct count_filter filter);
#define COUNTED(counts, ...) counts_get(counts, (struct count_filter){__VA_ARGS__})
void counts_reset(struct counts *counts);

#endif
