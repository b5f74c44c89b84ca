#include "provider/cli/counters.h"

#include <inttypes.h>
#include <stdio.h>

#include "provider/cli/escape.h"
#include "provider/cli/text.h"

void print_counters_table(const struct ml_stats_report *report) {
    const char *program = NULL;
    bool headed = false;
    EACH_ROW (row, report) {
        if (!program || strcmp(program, row->program) != 0) {
            printf("%s%s\n", program ? "\n" : "", for_terminal(row->program));
            program = row->program;
            headed = false;
        }
        if (row->version[0]) printf("  %-20s%s\n", "version", for_terminal(row->version));
        if (row->event[0]) printf("  %-20s%" PRIu64 "\n", for_terminal(row->event), row->count);
        if (!row->op[0]) continue;
        if (!headed)
            printf("  %-13s %6s  %-10s %-13s %12s %12s\n", "op", "bits", "backend", "mode/reason", "count", "batches");
        headed = true;
        printf("  %-13s %6" PRIu64 "  %-10s %-13s %12" PRIu64 " %12" PRIu64 "\n", for_terminal(row->op), row->bits,
               for_terminal(row->backend), for_terminal(row->reason[0] ? row->reason : row->mode), row->count,
               row->batches);
    }
}

/* One program's object, from its rows. */
static void print_program_json(const struct ml_stats_report *report, const char *program) {
    const char *versions = "", *events = "";
    EACH_ROW (row, report) {
        if (strcmp(row->program, program) != 0) continue;
        if (row->version[0]) versions = format("%s%s%s", versions, *versions ? ", " : "", for_json(row->version));
        if (row->event[0]) events = format("%s, %s: %" PRIu64, events, for_json(row->event), row->count);
    }
    printf("{\"program\": %s, \"versions\": [%s]%s}", for_json(program), versions, events);
}

void print_counters_json(const struct ml_stats_report *report) {
    const char *separator = "";
    printf("\"rows\": [");
    EACH_ROW (row, report) {
        if (!row->op[0]) continue;
        printf("%s\n  {\"program\": %s, \"op\": %s, \"bits\": %" PRIu64 ", \"backend\": %s, \"mode\": %s, ", separator,
               for_json(row->program), for_json(row->op), row->bits, for_json(row->backend), for_json(row->mode));
        if (row->reason[0]) printf("\"reason\": %s, ", for_json(row->reason));
        printf("\"count\": %" PRIu64 ", \"batches\": %" PRIu64 "}", row->count, row->batches);
        separator = ",";
    }
    printf("],\n \"programs\": [");
    EACH_ROW (row, report) {
        if (row != report->rows && strcmp(row->program, row[-1].program) == 0) continue;
        printf("%s\n  ", row == report->rows ? "" : ",");
        print_program_json(report, row->program);
    }
    printf("]");
}

static const char *route_labels(const struct ml_stats_row *row) {
    return format("op=%s,bits=\"%" PRIu64 "\",backend=%s,mode=%s%s", for_prometheus(row->op), row->bits,
                  for_prometheus(row->backend), for_prometheus(row->mode),
                  row->reason[0] ? format(",reason=%s", for_prometheus(row->reason)) : "");
}

static const char *print_metric(const char *name, const char *type, const char *help) {
    printf("# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
    return name;
}

static void print_sample(const char *name, const struct ml_stats_row *row, const char *labels, uint64_t value) {
    printf("%s{program=%s,%s} %" PRIu64 "\n", name, for_prometheus(row->program), labels, value);
}

void print_counters_prometheus(const struct ml_stats_report *report) {
    const char *name = print_metric("montlane_version_info", "gauge", "The versions that each program has loaded.");
    EACH_ROW (row, report)
        if (row->version[0]) print_sample(name, row, format("version=%s", for_prometheus(row->version)), 1);
    name = print_metric("montlane_operations_total", "counter", "Operations, those delegated to OpenSSL included.");
    EACH_ROW (row, report)
        if (row->op[0]) print_sample(name, row, route_labels(row), row->count);
    name = print_metric("montlane_batches_total", "counter", "The batches in which those operations ran.");
    EACH_ROW (row, report)
        if (row->op[0]) print_sample(name, row, route_labels(row), row->batches);
    name = print_metric("montlane_failures_total", "counter", "Failed checks and GPU calls, and abandoned jobs.");
    EACH_ROW (row, report)
        if (row->event[0]) print_sample(name, row, format("event=%s", for_prometheus(row->event)), row->count);
}
