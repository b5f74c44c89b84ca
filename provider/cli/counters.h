/* Prints counters, for `stats` and for `status --pid`. */
#ifndef PROVIDER_CLI_COUNTERS_H
#define PROVIDER_CLI_COUNTERS_H

#include "engine_src/stats/report.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH_ROW(row, report)                                                                                          \
    for (const struct ml_stats_row *row = (report)->rows; row && row < (report)->rows + (report)->count; row++)
/* NOLINTEND(bugprone-macro-parentheses) */

void print_counters_table(const struct ml_stats_report *report);

/* The members "rows" and "programs" of a JSON object. */
void print_counters_json(const struct ml_stats_report *report);

void print_counters_prometheus(const struct ml_stats_report *report);

#endif
