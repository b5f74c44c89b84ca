/* A cell is one operation on one kind of key through one interface, timed on stock OpenSSL and on Montlane. */
#ifndef BENCH_SUITE_CELL_H
#define BENCH_SUITE_CELL_H

#include <openssl/types.h>
#include <regex.h>
#include <stdbool.h>

#include "bench/support/race.h"

enum side { STOCK, MONTLANE, SIDES, GMP = SIDES };

extern struct suite {
    OSSL_LIB_CTX *libctx[SIDES];
    const char *backend; /* the library's; NULL for the best */
    regex_t filter;
    double seconds; /* for each cell */
} suite;

struct cell {
    const char *interface, *key, *operation;
    size_t batch;  /* jobs or requests at once, where the interface has them */
    bool threaded; /* so timed by the wall clock */
};

/* Whether the filter matches its name, such as "ASYNC RSA-2048 sign x16". */
bool cell_is_wanted(const struct cell *cell);

/* A call, and the number of operations that it does. */
struct entrant {
    void (*call)(void *argument);
    void *argument;
    size_t operations;
};

/* Races them, in the order of enum side, and prints a line of JSON. */
void cell_time(const struct cell *cell, const struct entrant entrants[], size_t count);

/* The same for one operation, with an argument for each side. */
void cell_time_call(const struct cell *cell, void (*call)(void *), void *stock, void *montlane);

/* The families of cells, a file each. */
void time_keys_in_use(void);
void time_keys_used_once(void);
void time_keys_in_rotation(void);
void time_jobs(void);
void time_batches(void);
void time_arithmetic(void);

#endif
