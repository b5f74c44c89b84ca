/* montlane stats */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "provider/cli/cli.h"
#include "provider/cli/counters.h"
#include "provider/cli/escape.h"

static void warn_of_skipped(const char *name, const char *why) { warnx("skipped %s: %s", for_terminal(name), why); }

int command_stats(int count, char *arguments[]) {
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"prometheus", no_argument, NULL, 'p'}, {0}};
    int form = 0;
    for (int option; (option = next_option(count, arguments, options)) != -1; form = option)
        if (form && form != option) usage_error("choose one form");
    if (count - optind != 1) usage_error("name one folder: the configuration's stats_dir");

    const char *folder = arguments[optind];
    struct ml_stats_report report = {0};
    if (!ml_stats_read_folder(&report, folder, warn_of_skipped)) err(EXIT_FAILURE, "%s", for_terminal(folder));
    if (form == 'p') {
        print_counters_prometheus(&report);
    } else if (form == 'j') {
        printf("{");
        print_counters_json(&report);
        printf("}\n");
    } else if (report.count) {
        print_counters_table(&report);
    } else {
        printf("Nothing has been counted in %s. `montlane status --pid PID` says why.\n", for_terminal(folder));
    }
    ml_stats_report_free(&report);
    return EXIT_SUCCESS;
}
