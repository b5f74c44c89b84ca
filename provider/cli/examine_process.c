#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "provider/cli/cnf.h"
#include "provider/cli/findings.h"
#include "provider/presence.h"

#define DELETED " (deleted)"
enum { MOST_DATA_BYTES = 16 << 20 };

struct process {
    pid_t pid;
    int memory;
    bool has_libcrypto, module_replaced, libcrypto_replaced;
    struct ml_presence_anchor anchor; /* zeros until it is found */
};

static _Noreturn void cannot_read(pid_t pid) {
    if (errno == ENOENT || errno == ESRCH) errx(2, "there is no process %d", pid);
    err(2, "cannot look into process %d (root can)", pid);
}

static void find_anchor(struct process *process, uint64_t start, uint64_t end) {
    size_t bytes = ML_MIN(end - start, MOST_DATA_BYTES);
    const char *data = keep(malloc(bytes));
    if (pread(process->memory, (void *)data, bytes, (off_t)start) != (ssize_t)bytes) cannot_read(process->pid);
    const char *found = memmem(data, bytes, ML_PRESENCE_MAGIC, sizeof ML_PRESENCE_MAGIC);
    if (found && found + sizeof process->anchor <= data + bytes)
        memcpy(&process->anchor, found, sizeof process->anchor);
}

static void read_mappings(struct findings *findings, struct process *process) {
    const char *maps = read_file(format("/proc/%d/maps", process->pid));
    if (!maps) cannot_read(process->pid);
    struct lines lines = split(maps, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *rest, *path = strchr(lines.at[i], '/');
        if (!path) continue;
        uint64_t start = strtoull(lines.at[i], &rest, 16), end = strtoull(rest + 1, &rest, 16);
        char *deleted = strstr(base_name(path), DELETED);
        if (deleted) *deleted = '\0';
        if (starts_with(base_name(path), "libcrypto.so.")) {
            process->has_libcrypto = true;
            process->libcrypto_replaced |= deleted != NULL;
        }
        /* A package manager may have renamed the file before it deleted it. */
        if (!starts_with(base_name(path), "montlane") || !strstr(base_name(path), ".so") || !starts_with(rest, " rw") ||
            process->anchor.format)
            continue;
        find_anchor(process, start, end);
        if (!process->anchor.format) continue;
        findings->module = path;
        process->module_replaced = deleted != NULL;
    }
}

static bool read_presence(const struct process *process, struct ml_presence *presence) {
    for (size_t i = 0; i < ML_PRESENCE_SLOTS; i++) {
        uintptr_t address = (uintptr_t)process->anchor.loaded[i];
        if (address && pread(process->memory, presence, sizeof *presence, (off_t)address) == sizeof *presence)
            return true;
    }
    return false;
}

#define TEXT(field) format("%.*s", (int)sizeof(field), field)

/* A relative path is the process's, not ours. */
static struct cnf read_its_config(pid_t pid, const char *path) {
    return cnf_read(*path == '/' ? path : format("/proc/%d/cwd/%s", pid, path), NULL);
}

static void compare_with_config(struct findings *findings, pid_t pid, const char *loaded_settings) {
    struct cnf cnf = read_its_config(pid, findings->config);
    if (cnf.problem) {
        add_line(&findings->warnings,
                 format("%s. Mend that before a restart, or the process will lose its TLS policy", cnf.problem));
        return;
    }
    const char *settings = "";
    for (size_t i = 0; ml_setting_name(i); i++) {
        const char *value = cnf_value(&cnf, cnf.montlane, ml_setting_name(i));
        if (value) settings = format("%s%s=%s\n", settings, ml_setting_name(i), value);
    }
    const char *module = cnf_value(&cnf, cnf.montlane, "module");
    char *file = module && *module == '/' ? realpath(module, NULL) : NULL;
    if (!cnf.montlane)
        add_line(&findings->restart, "its configuration no longer names Montlane");
    else if (strncmp(settings, loaded_settings, ML_PRESENCE_SETTINGS_BYTES - 1) != 0)
        add_line(&findings->restart, "Montlane's settings have changed since it started");
    if (file && !starts_with(findings->module, file))
        add_line(&findings->restart, format("its configuration now names the module %s", module));
    free(file);
}

/* A server that shows its state in `ps`, as nginx does, has overwritten this. */
static const char *config_in_environment(pid_t pid) {
    FILE *environment = fopen(format("/proc/%d/environ", pid), "re");
    if (!environment) return NULL;
    char *entry = NULL, *path = NULL;
    for (size_t size = 0; !path && getdelim(&entry, &size, '\0', environment) > 0;)
        if (starts_with(entry, "OPENSSL_CONF=")) path = format("%s", strchr(entry, '=') + 1);
    free(entry);
    fclose(environment);
    return path;
}

static void explain_absence(struct findings *findings, const struct process *process) {
    if (!process->has_libcrypto) {
        add_line(&findings->problems, "the process has not loaded a shared libcrypto, so it cannot use Montlane");
        return;
    }
    findings->config = config_in_environment(process->pid);
    const char *config = findings->config ? findings->config : cnf_system_path();
    if (read_its_config(process->pid, config).montlane)
        add_line(&findings->restart, format("%s names Montlane; if a restart does not load it, `montlane status` with "
                                            "that file as OPENSSL_CONF says why",
                                            config));
    add_line(&findings->problems, "the process has not loaded Montlane: restart it with OPENSSL_CONF set to the file "
                                  "that `montlane config` prints. A reload is not enough for nginx");
}

void examine_process(struct findings *findings, pid_t pid) {
    struct process process = {.pid = pid, .memory = open(format("/proc/%d/mem", pid), O_RDONLY | O_CLOEXEC)};
    if (process.memory < 0) cannot_read(pid);
    read_mappings(findings, &process);
    if (process.anchor.format && process.anchor.format != ML_PRESENCE_FORMAT)
        errx(2, "process %d runs a Montlane that this version cannot read: restart it", pid);
    if (process.module_replaced) add_line(&findings->restart, "its montlane.so has been replaced or removed");
    if (process.libcrypto_replaced) add_line(&findings->restart, "its libcrypto has been replaced");

    struct ml_presence presence;
    if (read_presence(&process, &presence)) {
        findings->config = TEXT(presence.config);
        findings->version = TEXT(presence.version);
        if (presence.aside[0])
            add_line(&findings->problems, TEXT(presence.aside));
        else
            findings->backend = TEXT(presence.backend);
        if (presence.warning[0]) add_line(&findings->warnings, TEXT(presence.warning));
        if (presence.counters &&
            ml_stats_read(&findings->counters, process.memory, (off_t)(uintptr_t)presence.counters))
            add_line(&findings->warnings, "its stats file has been overwritten: it counts again after a restart");
        compare_with_config(findings, pid, TEXT(presence.settings));
    } else {
        explain_absence(findings, &process);
    }
    close(process.memory);
}
