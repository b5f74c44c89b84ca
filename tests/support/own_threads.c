#include "tests/support/own_threads.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

unsigned count_helpers(void) {
    glob_t found;
    unsigned helpers = 0;
    if (glob("/proc/self/task/*/comm", 0, NULL, &found)) abort();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(found.gl_pathv[i], "r");
        if (!file) continue;
        helpers += fgets(name, sizeof name, file) && !strcmp(name, "montlane\n");
        (void)fclose(file);
    }
    globfree(&found);
    return helpers;
}

void keep_to_one_core(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (sched_setaffinity(0, sizeof one, &one)) abort();
}

bool limit_threads(unsigned threads) {
    const bool exact = !setuid(40000 + (uid_t)getpid() % 20000);
    if (setrlimit(RLIMIT_NPROC, &(struct rlimit){threads, threads})) abort();
    return exact;
}
