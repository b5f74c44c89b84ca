#include "bench/suite/cell.h"

#include <stdio.h>

#include "kernels/common.h"

struct suite suite;

enum { NAME_BYTES = 128 };

static const char *name_of(const struct cell *cell, char name[NAME_BYTES]) {
    const int length = snprintf(name, NAME_BYTES, "%s %s %s", cell->interface, cell->key, cell->operation);
    if (cell->batch) (void)snprintf(name + length, NAME_BYTES - (size_t)length, " x%zu", cell->batch);
    return name;
}

bool cell_is_wanted(const struct cell *cell) {
    char name[NAME_BYTES];
    return regexec(&suite.filter, name_of(cell, name), 0, NULL, 0) == 0;
}

void cell_time(const struct cell *cell, const struct entrant entrants[], size_t count) {
    static const char *const sides[] = {[STOCK] = "stock", [MONTLANE] = "montlane", [GMP] = "gmp"};
    struct contender all[ML_COUNT(sides)];
    for (size_t i = 0; i < count; i++)
        all[i] = (struct contender){.call = entrants[i].call, .argument = entrants[i].argument};
    (cell->threaded ? race : race_on_one_thread)(all, count, suite.seconds);

    char name[NAME_BYTES];
    printf("{\"name\": \"%s\"", name_of(cell, name));
    for (size_t i = 0; i < count; i++) {
        const double operations = (double)entrants[i].operations;
        printf(", \"%s\": [%.4f, %.4f, %.4f]", sides[i], all[i].lower_quartile / operations, all[i].median / operations,
               all[i].upper_quartile / operations);
    }
    printf("}\n");
    require(fflush(stdout) == 0, "writing");
}

void cell_time_call(const struct cell *cell, void (*call)(void *), void *stock, void *montlane) {
    cell_time(cell, (struct entrant[]){{call, stock, 1}, {call, montlane, 1}}, SIDES);
}
