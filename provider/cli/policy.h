/* What a configuration does to a program, apart from loading Montlane. */
#ifndef PROVIDER_CLI_POLICY_H
#define PROVIDER_CLI_POLICY_H

#include "provider/cli/cnf.h"

#define POLICY_FIPS "properties: FIPS is required"
#define POLICY_DEFAULT_PROVIDER "provider: default"
#define POLICY_ERROR "OpenSSL stops reading it: "

/* One line for each fact about providers, properties and TLS. They are gathered in a child process, since loading a
 * configuration cannot be undone. `cnf` must be for the default library context. */
struct lines policy_facts(const struct cnf *cnf);

/* "lost: FACT" and "new: FACT" for each difference. */
struct lines policy_changes(const struct lines *before, const struct lines *after);

#endif
