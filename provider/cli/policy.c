#include "provider/cli/policy.h"

#include <err.h>
#include <openssl/provider.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "provider/cli/escape.h"
#include "provider/cli/files.h"
#include "provider/params.h"

enum { MOST_DEPTH = 4 };
/* The child's last line. Its exit status is lost if SIGCHLD is ignored, and `run` must pass that on unchanged. */
#define FINISHED "finished"

static int output; /* in the child: the pipe to its parent */

static void state(const char *fact) { dprintf(output, "%s\n", for_terminal(fact)); }

/* A line and the sections under it, by the path of keys: the sections' names do not matter. */
static void state_tree(const struct cnf *cnf, const char *path, const char *value, int depth) {
    const CONF_VALUE *line;
    if (depth == MOST_DEPTH || !NCONF_get_section(cnf->conf, value))
        state(format("setting: %s = %s", path, value));
    else
        CNF_EACH (line, cnf, value) state_tree(cnf, format("%s/%s", path, line->name), line->value, depth + 1);
}

/* Covers what no getter shows, such as groups, signature algorithms and the random generator. */
static void state_settings(const struct cnf *cnf) {
    const CONF_VALUE *module, *line, *key;
    CNF_EACH (module, cnf, cnf->init)
        CNF_EACH (line, cnf, module->value) {
            if (!cnf_runs_module(module, "providers")) {
                if (strcmp(line->name, "default_properties") != 0)
                    state_tree(cnf, format("%s/%s", module->name, line->name), line->value, 1);
            } else if (!cnf->montlane || strcmp(line->value, cnf->montlane) != 0) {
                const char *name = cnf_provider_name(cnf, line);
                CNF_EACH (key, cnf, line->value)
                    if (strcmp(key->name, "activate") != 0)
                        state_tree(cnf, format("providers/%s/%s", name, key->name), key->value, 2);
            }
        }
}

static void state_properties(const struct cnf *cnf) {
    struct lines terms = split(cnf_properties(cnf, NULL), ",");
    for (size_t i = 0; i < terms.count; i++) {
        struct lines words = split(terms.at[i], " \t");
        const char *term = "";
        for (size_t j = 0; j < words.count; j++) term = format("%s%s", term, words.at[j]);
        if (strcasecmp(term, "?" ML_PROPERTY) != 0 && strcasecmp(term, "?provider=montlane") != 0)
            state(format("properties: %s", term));
    }
    if (EVP_default_properties_is_fips_enabled(NULL)) state(POLICY_FIPS);
}

static int state_provider(OSSL_PROVIDER *provider, void *montlane) {
    const char *name = OSSL_PROVIDER_get0_name(provider);
    if (!montlane || strcmp(name, montlane) != 0) state(format("provider: %s", name));
    return 1;
}

static void state_tls(const char *side, const SSL_METHOD *method) {
    SSL_CTX *context = SSL_CTX_new(method);
    if (!context) {
        state(format("TLS %s: cannot start", side));
        return;
    }
    state(format("TLS %s: lowest version %#06lx", side, SSL_CTX_get_min_proto_version(context)));
    state(format("TLS %s: highest version %#06lx", side, SSL_CTX_get_max_proto_version(context)));
    state(format("TLS %s: security level %d", side, SSL_CTX_get_security_level(context)));
    state(format("TLS %s: options %#llx", side, (unsigned long long)SSL_CTX_get_options(context)));
    STACK_OF(SSL_CIPHER) *ciphers = SSL_CTX_get_ciphers(context);
    const char *names = "";
    for (int i = 0; i < sk_SSL_CIPHER_num(ciphers); i++)
        names = format("%s %s", names, SSL_CIPHER_get_name(sk_SSL_CIPHER_value(ciphers, i)));
    state(format("TLS %s: %d ciphers:%s", side, sk_SSL_CIPHER_num(ciphers), names));
    SSL_CTX_free(context);
}

static void state_all(const struct cnf *cnf) {
    const char *error = cnf_apply(cnf);
    if (error) state(format(POLICY_ERROR "%s", error));
    state_settings(cnf);
    state_properties(cnf);
    OSSL_PROVIDER_do_all(NULL, state_provider, (void *)cnf->provider);
    state_tls("server", TLS_server_method());
    state_tls("client", TLS_client_method());
}

struct lines policy_facts(const struct cnf *cnf) {
    int ends[2];
    pid_t child;
    if (pipe(ends) != 0 || (child = fork()) < 0) err(EXIT_FAILURE, "cannot start a process");
    if (child == 0) {
        output = ends[1];
        state_all(cnf);
        state(FINISHED);
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    const char *text = read_all(ends[0], NULL);
    close(ends[0]);
    waitpid(child, NULL, 0);
    struct lines facts = split(text ? text : "", "\n");
    if (!has_line(&facts, FINISHED)) errx(EXIT_FAILURE, "a process that loads %s crashes", cnf->path);
    return facts;
}

struct lines policy_changes(const struct lines *before, const struct lines *after) {
    struct lines changes = {0};
    for (size_t i = 0; i < before->count; i++)
        if (!has_line(after, before->at[i])) add_line(&changes, format("lost: %s", before->at[i]));
    for (size_t i = 0; i < after->count; i++)
        if (!has_line(before, after->at[i])) add_line(&changes, format("new: %s", after->at[i]));
    return changes;
}
