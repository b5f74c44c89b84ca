#include "tests/support/counts.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine_src/stats/report.h"
#include "tests/support/temporary.h"

struct counts {
    char *folder;
    struct ml_stats_report baseline;
};

/* Not a CMocka assertion, since forked children and other threads count too. */
static void must(bool condition) {
    if (condition) return;
    perror("the temporary stats folder");
    abort();
}

struct counts *counts_new(void) {
    struct counts *counts = calloc(1, sizeof *counts);
    must(counts);
    counts->folder = temporary_folder();
    return counts;
}

void counts_free(struct counts *counts) {
    if (!counts) return;
    remove_temporary_folder(counts->folder);
    ml_stats_report_free(&counts->baseline);
    free(counts);
}

const char *counts_folder(const struct counts *counts) { return counts->folder; }

static bool accepts(const char *wanted, const char *found) { return !wanted || strcmp(wanted, found) == 0; }

static bool matches(const struct count_filter *filter, const struct ml_stats_row *row) {
    bool served = filter->backend && strcmp(filter->backend, "served") == 0;
    return accepts(filter->event ? filter->event : "", row->event) && accepts(filter->program, row->program) &&
           accepts(filter->op, row->op) && accepts(filter->mode, row->mode) && accepts(filter->reason, row->reason) &&
           (served ? !row->reason[0] : accepts(filter->backend, row->backend)) &&
           (!filter->bits || filter->bits == row->bits);
}

static uint64_t sum(const struct ml_stats_report *report, const struct count_filter *filter) {
    uint64_t total = 0;
    for (size_t i = 0; i < report->count; i++)
        if (matches(filter, &report->rows[i]))
            total += filter->batches ? report->rows[i].batches : report->rows[i].count;
    return total;
}

uint64_t counts_get(const struct counts *counts, struct count_filter filter) {
    struct ml_stats_report now = {0};
    must(ml_stats_read_folder(&now, counts->folder, NULL));
    uint64_t total = sum(&now, &filter) - sum(&counts->baseline, &filter);
    ml_stats_report_free(&now);
    return total;
}

void counts_reset(struct counts *counts) {
    ml_stats_report_free(&counts->baseline);
    must(ml_stats_read_folder(&counts->baseline, counts->folder, NULL));
}
