/* montlane status */
#include <inttypes.h>
#include <limits.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine_src/dispatch/table.h"
#include "provider/cli/cli.h"
#include "provider/cli/counters.h"
#include "provider/cli/escape.h"
#include "provider/cli/findings.h"

static uint64_t operations(const struct findings *findings, bool delegated) {
    uint64_t total = 0;
    EACH_ROW (row, &findings->counters)
        if (row->op[0] && (row->reason[0] != '\0') == delegated) total += row->count;
    return total;
}

static void print_field(const char *name, const char *value) {
    if (value) printf("  %-10s %s\n", name, for_terminal(value));
}

static void print_fields(const char *name, const struct lines *values) {
    for (size_t i = 0; i < values->count; i++) print_field(name, values->at[i]);
}

static void print_routes(const struct findings *findings, const char *before,
                         void (*print)(FILE *, const struct ml_machine *, const struct ml_policy *)) {
    if (findings->problems.count) return;
    struct ml_machine machine = ml_this_machine(&findings->settings.policy);
    fputs(before, stdout);
    print(stdout, &machine, &findings->settings.policy);
}

static void print_text(const struct findings *findings, pid_t pid) {
    printf("Montlane is %s%s.\n", findings->problems.count ? "inactive" : "active",
           pid ? format(" in process %d", pid) : "");
    print_fields("problem", &findings->problems);
    print_fields("warning", &findings->warnings);
    print_field("version", findings->version);
    print_field("backend", findings->backend);
    print_field("gpu", findings->gpu);
    print_field("module", findings->module);
    print_field("config", findings->config);
    print_field("stats_dir", findings->settings.stats_dir);
    if (!pid) {
        print_field("openssl", OpenSSL_version(OPENSSL_VERSION_STRING));
        print_routes(findings, "\n", ml_print_routes);
        return;
    }
    print_field("restart", findings->restart.count ? "needed" : findings->problems.count ? NULL : "not needed");
    print_fields("because", &findings->restart);
    if (!findings->counters.count) return;
    print_field("served", format("%" PRIu64, operations(findings, false)));
    print_field("delegated", format("%" PRIu64, operations(findings, true)));
    printf("\n");
    print_counters_table(&findings->counters);
}

static void print_member(const char *name, const char *value) {
    printf(",\n \"%s\": %s", name, value ? for_json(value) : "null");
}

static void print_array(const char *name, const struct lines *values) {
    printf(",\n \"%s\": [", name);
    for (size_t i = 0; i < values->count; i++) printf("%s%s", i ? ", " : "", for_json(values->at[i]));
    printf("]");
}

static void print_json(const struct findings *findings, pid_t pid) {
    printf("{\"active\": %s", findings->problems.count ? "false" : "true");
    print_array("problems", &findings->problems);
    print_array("warnings", &findings->warnings);
    print_member("version", findings->version);
    print_member("backend", findings->backend);
    print_member("module", findings->module);
    print_member("config", findings->config);
    if (pid) {
        printf(",\n \"pid\": %d,\n \"restart_needed\": %s", pid, findings->restart.count ? "true" : "false");
        print_array("restart_reasons", &findings->restart);
        printf(",\n \"served\": %" PRIu64 ",\n \"delegated\": %" PRIu64 ",\n ", operations(findings, false),
               operations(findings, true));
        print_counters_json(&findings->counters);
    } else {
        print_member("stats_dir", findings->settings.stats_dir);
        print_member("openssl", OpenSSL_version(OPENSSL_VERSION_STRING));
        print_member("gpu", findings->gpu);
        print_routes(findings, ",\n \"routes\": ", ml_print_routes_json);
    }
    printf("}\n");
}

static pid_t parse_pid(const char *text) {
    char *end;
    long pid = strtol(text, &end, 10);
    if (end[strspn(end, " \r\n")] || pid < 1 || pid > INT_MAX) usage_error("--pid takes one process number");
    return (pid_t)pid;
}

int command_status(int count, char *arguments[]) {
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"pid", required_argument, NULL, 'p'}, {0}};
    bool json = false;
    pid_t pid = 0;
    for (int option; (option = next_option(count, arguments, options)) != -1;) {
        if (option == 'j') json = true;
        if (option == 'p') pid = parse_pid(optarg);
    }
    if (optind < count) usage_error("too many arguments");

    struct findings findings = {0};
    if (pid)
        examine_process(&findings, pid);
    else
        examine_configuration(&findings);
    EACH_ROW (row, &findings.counters)
        if (strstr(row->event, "_failed") && row->count)
            add_line(&findings.warnings,
                     format("%s: %" PRIu64 ". No wrong result was released, but check the machine and its keys",
                            row->event, row->count));
    (json ? print_json : print_text)(&findings, pid);
    ml_stats_report_free(&findings.counters);
    return findings.problems.count ? EXIT_FAILURE : EXIT_SUCCESS;
}
