/* An OpenSSL configuration, parsed by OpenSSL and walked the way that OpenSSL walks it. */
#ifndef PROVIDER_CLI_CNF_H
#define PROVIDER_CLI_CNF_H

#include <openssl/conf.h>

#include "provider/cli/text.h"

struct cnf {
    const char *path;
    CONF *conf;            /* empty if there is a problem */
    const char *problem;   /* why OpenSSL would ignore the whole file, or NULL */
    bool absent;           /* the problem is that there is no such file */
    struct lines warnings; /* includes that OpenSSL skips */
    const char *init;      /* the section that openssl_conf names, or NULL */
    const char *montlane;  /* the section that the providers list gives for Montlane, or NULL */
    const char *provider;  /* the name that it is loaded under */
};

/* The file that programs started from here would read, and the one that they read without OPENSSL_CONF. */
const char *cnf_present_path(void);
const char *cnf_system_path(void);

/* cnf_apply() will take effect in the default library context, or in `libctx` if there is one. */
struct cnf cnf_read(const char *path);
struct cnf cnf_parse(const char *path, const char *text, OSSL_LIB_CTX *libctx);

/* Loads its providers and policy. Returns NULL, or OpenSSL's complaint.
 * It blanks stats_dir first, so that this program leaves nothing in a server's folder. */
const char *cnf_apply(const struct cnf *cnf);

/* A section's lines in order, then NULL. An absent or NULL section has none. */
const CONF_VALUE *cnf_line(const struct cnf *cnf, const char *section, int index);
#define CNF_EACH(line, cnf, section)                                                                                   \
    for (int line##_index = 0; ((line) = cnf_line(cnf, section, line##_index)); line##_index++)

/* A key's value in that very section, or NULL. */
const char *cnf_value(const struct cnf *cnf, const char *section, const char *key);

/* Whether a line of the init section runs the module `name`, as both "providers" and "providers.2" do. */
bool cnf_runs_module(const CONF_VALUE *line, const char *name);

/* The name under which a line of a providers list loads its provider. */
const char *cnf_provider_name(const struct cnf *cnf, const CONF_VALUE *line);

/* The default property query that results, or "", and the section that sets it, or NULL. */
const char *cnf_properties(const struct cnf *cnf, const char **section);

#endif
