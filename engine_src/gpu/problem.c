#include <stdarg.h>
#include <stdio.h>

#include "engine_src/gpu/driver.h"

void ml_gpu_describe_problem(struct ml_gpu_problem *problem, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    /* A compiler's log has many lines, and a report has one. */
    for (char *c = problem->text; *c; c++)
        if ((unsigned char)*c < ' ') *c = ' ';
}
