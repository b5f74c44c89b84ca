#include "provider/cli/cnf.h"

#include <err.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "provider/cli/files.h"

const char *cnf_system_path(void) { return format("%s/openssl.cnf", X509_get_default_cert_area()); }

const char *cnf_present_path(void) {
    const char *path = getenv("OPENSSL_CONF");
    return path ? path : cnf_system_path();
}

const CONF_VALUE *cnf_line(const struct cnf *cnf, const char *section, int index) {
    STACK_OF(CONF_VALUE) *lines = section ? NCONF_get_section(cnf->conf, section) : NULL;
    return index < sk_CONF_VALUE_num(lines) ? sk_CONF_VALUE_value(lines, index) : NULL;
}

const char *cnf_value(const struct cnf *cnf, const char *section, const char *key) {
    const CONF_VALUE *line;
    CNF_EACH (line, cnf, section)
        if (strcmp(line->name, key) == 0) return line->value;
    return NULL;
}

bool cnf_runs_module(const CONF_VALUE *line, const char *name) {
    return starts_with(line->name, name) && (line->name[strlen(name)] == '\0' || line->name[strlen(name)] == '.');
}

const char *cnf_provider_name(const struct cnf *cnf, const CONF_VALUE *line) {
    const char *identity = cnf_value(cnf, line->value, "identity"), *dot = strchr(line->name, '.');
    return identity ? identity : dot ? dot + 1 : line->name;
}

const char *cnf_properties(const struct cnf *cnf, const char **section) {
    const char *query = "";
    const CONF_VALUE *module;
    if (section) *section = NULL;
    CNF_EACH (module, cnf, cnf->init) {
        const char *value = cnf_value(cnf, module->value, "default_properties");
        if (!value || !cnf_runs_module(module, "alg_section")) continue;
        query = value;
        if (section) *section = module->value;
    }
    return query;
}

static void find_montlane(struct cnf *cnf) {
    const CONF_VALUE *module, *line;
    CNF_EACH (module, cnf, cnf->init)
        CNF_EACH (line, cnf, cnf_runs_module(module, "providers") ? module->value : NULL) {
            const char *name = cnf_provider_name(cnf, line), *file = cnf_value(cnf, line->value, "module");
            if (strcasecmp(name, "montlane") != 0 && !(file && strcmp(base_name(file), "montlane.so") == 0)) continue;
            /* OpenSSL loads the first that is activated. */
            if (cnf_value(cnf, cnf->montlane, "activate")) return;
            cnf->montlane = line->value;
            cnf->provider = name;
        }
}

static CONF *parse(const char *text, size_t length, OSSL_LIB_CTX *libctx) {
    CONF *conf = keep(NCONF_new_ex(libctx, NULL));
    BIO *in = BIO_new_mem_buf(text, (int)length);
    bool parsed = in && NCONF_load_bio(conf, in, NULL) > 0;
    BIO_free(in);
    return parsed ? conf : NULL;
}

static struct cnf parse_bytes(const char *path, const char *text, size_t length, OSSL_LIB_CTX *libctx) {
    ERR_clear_error();
    struct cnf cnf = {.path = path, .conf = parse(text, length, libctx)};
    if (!cnf.conf) {
        cnf.problem = format("%s, or a file that it includes, does not parse: %s", path, openssl_errors());
        if (strstr(cnf.problem, "\xef\xbb\xbf"))
            cnf.problem = format(
                "%s. OpenSSL cannot include a file that starts with a byte order mark: save it without", cnf.problem);
        cnf.conf = parse("", 0, libctx);
        if (!cnf.conf) errx(EXIT_FAILURE, "%s", openssl_errors());
    }
    if (ERR_peek_error()) add_line(&cnf.warnings, format("OpenSSL skips an .include: %s", openssl_errors()));
    cnf.init = cnf_value(&cnf, "default", "openssl_conf");
    find_montlane(&cnf);
    return cnf;
}

struct cnf cnf_parse(const char *path, const char *text, OSSL_LIB_CTX *libctx) {
    return parse_bytes(path, text, strlen(text), libctx);
}

struct cnf cnf_read(const char *path) {
    size_t length;
    const char *text = read_file(path, &length);
    int error = errno;
    struct cnf cnf = parse_bytes(path, text ? text : "", text ? length : 0, NULL);
    if (!text) {
        cnf.absent = error == ENOENT;
        cnf.problem = format("cannot read %s: %s", *path ? path : "the file with an empty name", strerror(error));
    } else if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff")) {
        cnf.problem = format("%s is in UTF-16, which OpenSSL does not read: save it as UTF-8", path);
    } else if (strchr(text, '\r') && !strchr(text, '\n')) {
        cnf.problem = format("%s ends its lines with CR alone, so OpenSSL reads it as one: save it with LF", path);
    }
    return cnf;
}

const char *cnf_apply(const struct cnf *cnf) {
    ERR_clear_error();
    const CONF_VALUE *line;
    CNF_EACH (line, cnf, cnf->montlane)
        if (strcmp(line->name, "stats_dir") == 0) line->value[0] = '\0';
    return CONF_modules_load(cnf->conf, NULL, 0) > 0 ? NULL : openssl_errors();
}
