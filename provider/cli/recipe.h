/* Writes the configuration that adds Montlane to another, and changes nothing else. */
#ifndef PROVIDER_CLI_RECIPE_H
#define PROVIDER_CLI_RECIPE_H

#include "provider/cli/cnf.h"

#define DROP_IN_NAME "montlane.cnf"

struct recipe {
    const char *base;      /* the configuration to add to */
    bool system_wide;      /* a drop-in that the base includes, instead of a file that includes the base */
    struct lines settings; /* lines for Montlane's section */
};

/* Adds a KEY=VALUE from the command line, or ends the program if it is bad. */
void recipe_set(struct recipe *recipe, const char *assignment);

/* The configuration's text, once it is shown to keep the base's policy. Otherwise it ends the program, saying why. */
const char *recipe_text(const struct recipe *recipe);

/* If `cnf` is, or includes, one of our per-service files: that file's base. Else NULL. */
const char *recipe_base_of(const struct cnf *cnf);

/* Whether the file itself is one of our per-service files. */
bool recipe_wrote(const char *path);

/* The file as it would be without the line that includes our drop-in. */
struct cnf recipe_read_without_drop_in(const char *path);

/* Ends the program if a base is broken. A machine may have no file, and an empty OPENSSL_CONF asks for none. */
void recipe_require_readable(const struct cnf *base);

#endif
