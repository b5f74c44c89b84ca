/* The tuning file: rules that `montlane tune` measured on one kind of CPU. docs/dispatch.md gives its format. */
#ifndef ENGINE_DISPATCH_TUNING_H
#define ENGINE_DISPATCH_TUNING_H

#include <stdio.h>

#include "engine_src/dispatch/rules.h"

/* The first word of the file. */
#define ML_TUNING_FORMAT "montlane_tuning"

/* Reads a file for use under `policy`, whose backend it must match. If it is unreadable, damaged, of another version
 * or from another CPU, this returns NULL and writes one line that says so and what to do. free() the result. */
struct ml_tuning *ml_tuning_load(const char *path, const struct ml_policy *policy, char *problem, size_t problem_bytes);

/* Writes the file's text, as measured on this CPU. */
void ml_tuning_print(FILE *out, const struct ml_tuning *tuning);

#endif
