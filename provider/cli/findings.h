/* What `montlane status` finds out, about a configuration or about a running process. */
#ifndef PROVIDER_CLI_FINDINGS_H
#define PROVIDER_CLI_FINDINGS_H

#include "engine_src/stats/report.h"
#include "provider/cli/text.h"
#include "provider/settings.h"

/* Text is NULL where it is not known. Every problem and warning says what to change. */
struct findings {
    const char *config, *module, *version, *backend;
    struct lines problems; /* Montlane is active if there are none */
    struct lines warnings;
    /* For a configuration: */
    struct ml_settings settings;
    const char *gpu; /* the device, if a route leads there and it passes its test */
    /* For a process: */
    struct lines restart; /* what a restart would change */
    struct ml_stats_report counters;
};

/* Loads the present configuration into this process, as any program would, and looks at the result. */
void examine_configuration(struct findings *findings);

/* Reads another process's memory without stopping it. Ends the program if that is not permitted. */
void examine_process(struct findings *findings, pid_t pid);

#endif
