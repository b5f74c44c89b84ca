/* Each step here guards against a way in which OpenSSL drops a whole configuration, policy and all, in silence: a
 * syntax error, an undefined variable, or a section that is named but absent. */
#include "provider/cli/recipe.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "provider/cli/escape.h"
#include "provider/cli/files.h"
#include "provider/cli/options.h"
#include "provider/cli/policy.h"
#include "provider/params.h"

#define PER_SERVICE_TITLE "# Written by `montlane config`. Name this file in a service's OPENSSL_CONF.\n"

static const unsigned char template[] = {
#include "template.inc"
};

/* Beside this program, in a build folder and in an installation alike. */
static const char *module_path(void) {
    const char *path = format("%s/montlane.so", program_folder());
    if (access(path, F_OK) != 0) err(EXIT_FAILURE, "%s", path);
    return path;
}

/* Links are kept: the system's file is often one, and may be pointed elsewhere later. */
static const char *absolute(const char *path) {
    return *path == '/' || !*path ? path : format("%s/%s", (char *)keep(get_current_dir_name()), path);
}

void recipe_set(struct recipe *recipe, const char *assignment) {
    struct ml_settings settings = ml_settings_default();
    const struct setting line = apply_setting(&settings, assignment);
    bool is_path = settings.stats_dir || settings.tuning_file;
    add_line(&recipe->settings, format("%s = %s", line.key, for_cnf(is_path ? absolute(line.value) : line.value)));
}

const char *recipe_base_of(const struct cnf *cnf) { return cnf_value(cnf, "montlane_base", "file"); }

bool recipe_wrote(const char *path) {
    const char *text = read_file(path, NULL);
    return text && starts_with(text, PER_SERVICE_TITLE);
}

static const char *text_without_drop_in(const char *path) {
    char *text = read_file(path, NULL);
    for (char *line = text; line && *line; line += strspn(line, "\n")) {
        size_t length = strcspn(line, "\n");
        if (starts_with(line + strspn(line, " \t"), ".include") &&
            memmem(line, length, DROP_IN_NAME, strlen(DROP_IN_NAME)))
            *line = '#';
        line += length;
    }
    return text;
}

struct cnf recipe_read_without_drop_in(const char *path) {
    struct cnf whole = cnf_read(path);
    return whole.problem || !whole.montlane ? whole : cnf_parse(path, text_without_drop_in(path), NULL);
}

/* The base's own property query replaces ours, so that it always wins. Where it has one, ours is appended to it. */
static const char *merged_properties(const struct cnf *base) {
    const char *section, *query = cnf_properties(base, &section);
    if (!section || strstr(query, ML_PROPERTY)) return "";
    if (!query[strspn(query, " \t")]) return format("[%s]\ndefault_properties = ?" ML_PROPERTY "\n\n", section);
    return format("# Adds to the system's properties. The first line stands in for them if they are ever removed.\n"
                  "default::default_properties = ?montlane.merged=yes\n"
                  "[%s]\ndefault_properties = ${default_properties},?" ML_PROPERTY "\n\n",
                  section);
}

static const char *montlane_sections(const struct recipe *recipe, const struct cnf *base, const char *init) {
    const char *start = (const char *)template, *marker = strstr(start, "@MODULE@");
    const char *text = format("%s[%s]\nproviders.montlane = montlane_providers\n\n%.*s%s%s", merged_properties(base),
                              init, (int)(marker - start), start, for_cnf(module_path()), marker + strlen("@MODULE@"));
    for (size_t i = 0; i < recipe->settings.count; i++) text = format("%s%s\n", text, recipe->settings.at[i]);
    return text;
}

static const char *per_service_text(const struct recipe *recipe, const struct cnf *base) {
    const char *init = base->init ? base->init : "montlane_init", *file = for_cnf(absolute(base->path));
    return format(PER_SERVICE_TITLE
                  "%smontlane_base::file = %s\n\n"
                  "# Before the include, so that the system's own properties, such as fips=yes, win.\n"
                  "[%s]\nalg_section.montlane = montlane_algorithms\n\n"
                  "[default]\n%s%s\n\n%s",
                  base->init ? "" : "openssl_conf = montlane_init\n", file, init, *base->path ? ".include " : "",
                  *base->path ? file : "", montlane_sections(recipe, base, init));
}

static const char *drop_in_text(const struct recipe *recipe, const struct cnf *base) {
    if (!base->init)
        errx(EXIT_FAILURE,
             "%s has no openssl_conf for a drop-in to add to: put \"openssl_conf = openssl_init\" on its first line, "
             "and \"[openssl_init]\" on its last",
             base->path);
    return format(
        "# Written by `montlane config --system-wide`. Save it as /etc/ssl/" DROP_IN_NAME ", and end the system's\n"
        "# openssl.cnf with the line\n#     .include /etc/ssl/" DROP_IN_NAME "\n"
        "# Deleting this file switches Montlane off and harms nothing.\n\n"
        "# The system's own alg_section, if it has one, is named again, so that it comes after ours and wins.\n"
        "default::alg_section = montlane_algorithms\n"
        "[%s]\nalg_section.montlane = montlane_algorithms\nalg_section = ${alg_section}\n\n%s",
        base->init, montlane_sections(recipe, base, base->init));
}

static void refuse_unless_it_can_serve(const struct cnf *base, const struct lines *facts) {
    for (size_t i = 0; i < facts->count; i++)
        if (starts_with(facts->at[i], POLICY_ERROR)) errx(EXIT_FAILURE, "mend %s first. %s", base->path, facts->at[i]);
    if (has_line(facts, POLICY_FIPS))
        errx(EXIT_FAILURE, "%s sets a FIPS policy, and Montlane is not a FIPS module: it must stay off", base->path);
    if (!has_line(facts, POLICY_DEFAULT_PROVIDER))
        errx(
            EXIT_FAILURE,
            "%s lists providers without the default one, which Montlane needs: activate it there if your policy allows",
            base->path);
}

void recipe_require_readable(const struct cnf *base) {
    bool may_be_absent = !*base->path || strcmp(base->path, cnf_system_path()) == 0;
    if (base->problem && !(base->absent && may_be_absent)) errx(EXIT_FAILURE, "%s", for_terminal(base->problem));
}

const char *recipe_text(const struct recipe *recipe) {
    struct cnf base = recipe->system_wide ? recipe_read_without_drop_in(recipe->base) : cnf_read(recipe->base);
    recipe_require_readable(&base);
    struct lines before = policy_facts(&base);
    refuse_unless_it_can_serve(&base, &before);

    const char *text = recipe->system_wide ? drop_in_text(recipe, &base) : per_service_text(recipe, &base);
    const char *whole = recipe->system_wide ? format("%s\n%s", text_without_drop_in(base.path), text) : text;
    struct cnf result = cnf_parse("the new configuration", whole, NULL);
    if (result.problem) errx(EXIT_FAILURE, "%s", for_terminal(result.problem));
    struct lines after = policy_facts(&result), changes = policy_changes(&before, &after);
    for (size_t i = 0; i < changes.count; i++) warnx("%s", changes.at[i]);
    if (changes.count) errx(EXIT_FAILURE, "Montlane cannot be added to %s without changing the above", base.path);
    return text;
}
