/* montlane status: loads the configuration, and says what keeps Montlane from serving. */
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine_src/dispatch/tuning.h"
#include "engine_src/gpu/gpu.h"
#include "provider/cli/cnf.h"
#include "provider/cli/findings.h"
#include "provider/params.h"

#define USE_CONFIG "`montlane config` prints a configuration that works"

static void explain_absence(struct findings *findings, const struct cnf *cnf) {
    bool has_section = false;
    STACK_OF(OPENSSL_CSTRING) *sections = NCONF_get_section_names(cnf->conf);
    for (int i = 0; i < sk_OPENSSL_CSTRING_num(sections); i++)
        has_section |= strcasestr(sk_OPENSSL_CSTRING_value(sections, i), "montlane") != NULL;
    sk_OPENSSL_CSTRING_free(sections);

    const char *why = "does not name Montlane: set OPENSSL_CONF to the file that `montlane config` prints, or use "
                      "`montlane run -- COMMAND`";
    if (has_section && !cnf->init)
        why = "has a section for Montlane, but no openssl_conf line before its first section: " USE_CONFIG;
    else if (has_section)
        why = format("has a section for Montlane, but no providers list in [%s] leads to it: " USE_CONFIG, cnf->init);
    add_line(&findings->problems, format("%s %s", cnf->path, why));
}

static void check_stats_dir(struct findings *findings, const char *folder) {
    struct stat status;
    bool exists = lstat(folder, &status) == 0; /* if not, the provider makes it */
    const char *why = NULL;
    if (*folder != '/')
        why = "it depends on each program's working folder";
    else if (exists && !S_ISDIR(status.st_mode))
        why = S_ISLNK(status.st_mode) ? "it is a symbolic link" : "it is not a folder";
    else if (access(exists ? folder : dirname(format("%s", folder)), W_OK | X_OK) != 0)
        why = strerror(errno);
    if (why)
        add_line(&findings->warnings, format("this user's programs may not count in stats_dir: %s. Give the full path "
                                             "of a folder that the server can write",
                                             why));
}

/* The provider cannot list its keys, so only this finds a misspelt one. */
static void check_settings(struct findings *findings, const struct cnf *cnf) {
    struct lines openssl_keys = split("module activate identity soft_load", " ");
    struct ml_settings settings = ml_settings_default();
    const CONF_VALUE *line;
    CNF_EACH (line, cnf, cnf->montlane) {
        char problem[ML_MESSAGE_BYTES];
        bool known = false;
        for (size_t i = 0; ml_setting_name(i); i++) known |= strcmp(line->name, ml_setting_name(i)) == 0;
        if (has_line(&openssl_keys, line->name)) continue;
        if (!ml_settings_set(&settings, line->name, line->value, problem))
            add_line(known ? &findings->problems : &findings->warnings,
                     format(known ? "%s" : "%s, in lower case; this line is ignored", problem));
        else if (NCONF_get_section(cnf->conf, line->value))
            add_line(&findings->warnings,
                     format("%s is ignored, since its value names a section: rename [%s]", line->name, line->value));
    }
    if (settings.stats_dir) {
        settings.stats_dir = format("%s", settings.stats_dir); /* before cnf_apply() blanks it */
        check_stats_dir(findings, settings.stats_dir);
    }
    findings->settings = settings;
}

/* OpenSSL keeps quiet about a provider that does not load. */
static const char *why_not_loaded(const struct cnf *cnf, const char *module) {
    const char *activate = cnf_value(cnf, cnf->montlane, "activate");
    if (!activate) return format("[%s] does not activate Montlane: add activate = 1", cnf->montlane);
    if (access(module, R_OK) != 0)
        return format("cannot read the module %s: %s. Correct the module line in [%s]; " USE_CONFIG, module,
                      strerror(errno), cnf->montlane);
    void *handle = dlopen(module, RTLD_NOW);
    if (!handle) return format("cannot load the module: %s. Install the Montlane built for this system", dlerror());
    if (!dlsym(handle, "OSSL_provider_init")) return format("the module %s is no provider: " USE_CONFIG, module);
    if (strcmp(activate, "1") != 0) return format("[%s] has activate = %s: set it to 1", cnf->montlane, activate);
    return format("the module %s failed to start: reinstall it", module);
}

static const char *module_path(const struct cnf *cnf) {
    const char *path = cnf_value(cnf, cnf->montlane, "module"), *folder = getenv("OPENSSL_MODULES");
    if (!path) path = format("%s.so", cnf->provider);
    return *path == '/' ? path : format("%s/%s", folder ? folder : OPENSSL_info(OPENSSL_INFO_MODULES_DIR), path);
}

static const char *parameter(const OSSL_PROVIDER *provider, const char *name) {
    char *value = NULL;
    OSSL_PARAM query[] = {OSSL_PARAM_utf8_ptr(name, &value, 0), OSSL_PARAM_END};
    return OSSL_PROVIDER_get_params(provider, query) && value && *value ? format("%s", value) : NULL;
}

struct search {
    const char *name;
    const OSSL_PROVIDER *found;
};

static int match_provider(OSSL_PROVIDER *provider, void *argument) {
    struct search *search = argument;
    if (strcmp(OSSL_PROVIDER_get0_name(provider), search->name) == 0) search->found = provider;
    return 1;
}

static void check_preference(struct findings *findings, const struct cnf *cnf, const OSSL_PROVIDER *provider) {
    const char *query = cnf_properties(cnf, NULL);
    EVP_KEYMGMT *keys = EVP_KEYMGMT_fetch(NULL, "RSA", NULL);
    EVP_MD *digest = EVP_MD_fetch(NULL, "SHA256", NULL);
    /* Without a preference the winner is an accident of order, which differs between programs. */
    if (!keys || EVP_KEYMGMT_get0_provider(keys) != provider || !strcasestr(query, "montlane"))
        add_line(&findings->problems,
                 format("Montlane is loaded but not preferred: default_properties is \"%s\". It needs ?" ML_PROPERTY
                        ", and nothing that demands another provider; " USE_CONFIG,
                        query));
    else if (!digest && OSSL_PROVIDER_available(NULL, "default"))
        add_line(&findings->problems, format("default_properties is \"%s\", which rules out every other algorithm: "
                                             "use ?" ML_PROPERTY ", with the question mark",
                                             query));
    EVP_KEYMGMT_free(keys);
    EVP_MD_free(digest);
}

static void check_provider(struct findings *findings, const struct cnf *cnf, const OSSL_PROVIDER *provider) {
    const char *aside = parameter(provider, ML_PARAM_ASIDE), *warning = parameter(provider, ML_PARAM_WARNING);
    const char *activate = cnf_value(cnf, cnf->montlane, "activate");
    findings->version = parameter(provider, OSSL_PROV_PARAM_VERSION);
    findings->backend = parameter(provider, ML_PARAM_BACKEND);
    if (warning) add_line(&findings->warnings, warning);
    if (activate && (strchr("0nNfF", *activate) || strcasecmp(activate, "off") == 0))
        add_line(&findings->warnings, format("this OpenSSL reads activate = %s as on: use enabled = off", activate));
    if (aside && !has_line(&findings->problems, aside)) add_line(&findings->problems, aside);
    if (!aside && !findings->backend)
        add_line(&findings->problems, format("the module %s is not Montlane: " USE_CONFIG, findings->module));
    else if (!aside)
        check_preference(findings, cnf, provider);
}

static bool assume_a_gpu(const struct ml_policy *policy, enum ml_op op, unsigned bits) {
    (void)policy;
    return ml_gpu_serves(op, bits);
}

/* Tries the device on the first usual operation that would go there. */
static void check_gpu(struct findings *findings) {
    static const struct ml_request usual[] = {{.op = ML_OP_RSA_PRIVATE, .bits = 2048}, {.op = ML_OP_ECDH, .bits = 256}};
    const struct ml_engine engine = {.policy = findings->settings.policy};
    struct ml_machine machine = ml_this_machine(&engine.policy);
    machine.has_gpu = assume_a_gpu;
    for (size_t i = 0; i < ML_COUNT(usual); i++) {
        if (ml_dispatch_on(&machine, &engine.policy, usual[i].op, usual[i].bits, INT_MAX, 0).mode != ML_MODE_GPU)
            continue;
        bool ready = ml_gpu_prepare(&engine, usual[i].op, usual[i].bits) == ML_GPU_READY;
        struct ml_gpu_report report;
        ml_gpu_report(&engine.policy, &report);
        if (ready) findings->gpu = format("%s%s", report.device, report.tensor_cores ? ", with tensor cores" : "");
        if (!ready || report.problem[0])
            add_line(&findings->warnings,
                     format("%s: %s", ready ? "the GPU runs a slower kernel" : "the CPU does the GPU's work",
                            report.problem));
        return;
    }
}

/* The provider has already warned of a tuning file that it cannot use. */
static void check_routes(struct findings *findings) {
    struct ml_settings *settings = &findings->settings;
    char problem[ML_MESSAGE_BYTES];
    struct ml_tuning *tuning = settings->tuning_file
                                   ? ml_tuning_load(settings->tuning_file, &settings->policy, problem, sizeof problem)
                                   : NULL;
    if (tuning) settings->policy.tuning = keep(tuning);
    check_gpu(findings);
}

void examine_configuration(struct findings *findings) {
    struct cnf cnf = cnf_read(cnf_present_path());
    findings->config = cnf.path;
    findings->warnings = cnf.warnings;
    if (cnf.problem) {
        add_line(&findings->problems,
                 format("%s. Programs run with no configuration at all, TLS policy included: %s", cnf.problem,
                        cnf.absent ? "set OPENSSL_CONF to the file that `montlane config` prints" : "mend the file"));
        return;
    }
    check_settings(findings, &cnf);
    const char *error = cnf_apply(&cnf);
    if (error)
        add_line(
            &findings->problems,
            format("OpenSSL stops partway through the configuration, so its TLS policy may be lost: %s. Mend that line",
                   error));
    if (!cnf.montlane) {
        explain_absence(findings, &cnf);
        return;
    }
    findings->module = module_path(&cnf);
    struct search search = {.name = cnf.provider};
    OSSL_PROVIDER_do_all(NULL, match_provider, &search);
    if (search.found)
        check_provider(findings, &cnf, search.found);
    else if (!error)
        add_line(&findings->problems, why_not_loaded(&cnf, findings->module));
    if (!OSSL_PROVIDER_available(NULL, "default") && !EVP_default_properties_is_fips_enabled(NULL))
        add_line(&findings->problems, "the default provider is not activated, so programs have no hashes or ciphers: "
                                      "list it beside Montlane, with activate = 1; " USE_CONFIG);
    if (!findings->problems.count) check_routes(findings);
}
