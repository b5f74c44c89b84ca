#include "provider/cli/options.h"

#include <err.h>
#include <stdlib.h>

#include "provider/cli/cli.h"
#include "provider/cli/escape.h"
#include "provider/cli/text.h"

struct setting apply_setting(struct ml_settings *settings, const char *assignment) {
    char *value = format("%s", assignment), *key = strsep(&value, "="), problem[ML_MESSAGE_BYTES];
    if (!value) errx(2, "--set takes KEY=VALUE, not \"%s\"", for_terminal(assignment));
    if (!ml_settings_set(settings, key, value, problem)) errx(2, "%s", for_terminal(problem));
    return (struct setting){key, value};
}

double parse_seconds(const char *text, unsigned most) {
    char *end;
    const double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= most)) usage_error(format("--seconds takes a number up to %u", most));
    return seconds;
}
