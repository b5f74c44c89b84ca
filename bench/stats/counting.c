/* bench_counting FOLDER: the time that counting one operation takes. */
#include <stdio.h>

#include "bench/support/race.h"
#include "engine_src/stats/stats.h"

enum { CALLS = 100 };

static void count(void *stats) {
    for (int i = 0; i < CALLS; i++) ml_stats_served(stats, ML_OP_RSA_PUBLIC, 2048, ML_BACKEND_AVX2, ML_MODE_SINGLE, 1);
}

int main(int arguments, char *argument[]) {
    require(arguments == 2, "name a folder for the counters");
    struct ml_stats *in_memory = ml_stats_open_anonymous(), *in_a_file = ml_stats_open(argument[1]);
    require(in_memory && in_a_file, "the counters open");
    struct contender contenders[] = {{.name = "without stats_dir", .call = count, .argument = in_memory},
                                     {.name = "with stats_dir", .call = count, .argument = in_a_file}};
    race(contenders, ML_COUNT(contenders), 0.5);
    for (size_t i = 0; i < ML_COUNT(contenders); i++)
        printf("%-18s %5.1f ns an operation\n", contenders[i].name, contenders[i].median * 1000 / CALLS);
    ml_stats_close(in_memory);
    ml_stats_close(in_a_file);
    return 0;
}
