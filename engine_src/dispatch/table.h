/* The routes in force, as a table for people. It is found by asking the dispatcher, so it cannot differ from it. */
#ifndef ENGINE_DISPATCH_TABLE_H
#define ENGINE_DISPATCH_TABLE_H

#include <stdio.h>

#include "engine_src/dispatch/dispatch.h"

/* A heading, then a line for each operation and range of lengths. Give it ml_this_machine(policy).
 * Plain arithmetic, which only the library offers, is listed if the policy never delegates. */
void ml_print_routes(FILE *out, const struct ml_machine *machine, const struct ml_policy *policy);

/* The same as a JSON array:
 * [{"op": "dh", "from_bits": 512, "to_bits": 2048, "routes": [{"from": 1, "route": "single", "threads": 1}]}]
 * `from` is the batch size at which a route takes over. A route is a mode of the counters, or "delegated". */
void ml_print_routes_json(FILE *out, const struct ml_machine *machine, const struct ml_policy *policy);

#endif
