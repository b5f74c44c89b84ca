#include "bench/support/race.h"

#include <stdio.h>
#include <stdlib.h>

#include "provider/cli/clock.h"
#include "provider/cli/median.h"

enum { FEWEST_TURNS = 5, MOST_TURNS = 4096, TURN_MICROSECONDS = 300 };

double now_microseconds(void) { return 1e6 * seconds_on(CLOCK_MONOTONIC); }

void require(int condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
}

static double take_turn(const struct contender *contender, size_t calls, clockid_t clock) {
    double start = 1e6 * seconds_on(clock);
    for (size_t i = 0; i < calls; i++) contender->call(contender->argument);
    return (1e6 * seconds_on(clock) - start) / (double)calls;
}

static void race_by(clockid_t clock, struct contender contenders[], size_t count, double seconds) {
    struct {
        size_t calls;
        double times[MOST_TURNS];
    } *log = calloc(count, sizeof *log);
    require(log != NULL, "memory for the timings");
    for (size_t i = 0; i < count; i++) {
        take_turn(&contenders[i], 1, clock);
        log[i].calls = 1 + (size_t)(TURN_MICROSECONDS / (take_turn(&contenders[i], 1, clock) + 0.01));
    }
    size_t turns = 0;
    double end = now_microseconds() + seconds * 1e6;
    for (; turns < MOST_TURNS && (turns < FEWEST_TURNS || now_microseconds() < end); turns++)
        for (size_t i = 0; i < count; i++) log[i].times[turns] = take_turn(&contenders[i], log[i].calls, clock);
    for (size_t i = 0; i < count; i++) {
        contenders[i].median = median_of(log[i].times, turns);
        contenders[i].best = log[i].times[0];
        contenders[i].lower_quartile = log[i].times[turns / 4];
        contenders[i].upper_quartile = log[i].times[3 * turns / 4];
    }
    free(log);
}

void race(struct contender contenders[], size_t count, double seconds) {
    race_by(CLOCK_MONOTONIC, contenders, count, seconds);
}

void race_on_one_thread(struct contender contenders[], size_t count, double seconds) {
    race_by(one_thread_clock(), contenders, count, seconds);
}
