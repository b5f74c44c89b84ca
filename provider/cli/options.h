/* The values of options that several subcommands have. A bad one ends the program with status 2. */
#ifndef PROVIDER_CLI_OPTIONS_H
#define PROVIDER_CLI_OPTIONS_H

#include "provider/settings.h"

struct setting {
    const char *key, *value;
};

/* --set KEY=VALUE */
struct setting apply_setting(struct ml_settings *settings, const char *assignment);

/* --seconds N */
double parse_seconds(const char *text, unsigned most);

#endif
