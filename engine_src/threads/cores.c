/* How many cores may be used: the affinity mask, and the CPU quota of cgroups of either version. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine_src/threads/pool.h"
#include "kernels/common.h"

/* Reads up to two numbers, and leaves alone what the file does not give. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char *path = NULL, text[64], *at = text, *end = NULL;
    if (asprintf(&path, "%s/%s", folder, name) < 0) return;
    FILE *file = fopen(path, "re");
    free(path);
    if (!file) return;
    for (int i = fgets(text, sizeof text, file) ? 0 : 2; i < 2; i++, at = end) {
        const long long number = strtoll(at, &end, 10);
        if (end == at) break;
        numbers[i] = number;
    }
    fclose(file);
}

/* Rounded down: a team that overdraws its quota is stopped in the middle of an operation. */
static unsigned quota_of(const char *folder) {
    long long quota_and_period[3] = {0};
    read_numbers(folder, "cpu.max", quota_and_period);
    read_numbers(folder, "cpu.cfs_quota_us", quota_and_period);
    read_numbers(folder, "cpu.cfs_period_us", quota_and_period + 1);
    if (quota_and_period[0] <= 0 || quota_and_period[1] <= 0) return ML_MOST_THREADS;
    const long long cores = quota_and_period[0] / quota_and_period[1];
    return (unsigned)ML_MAX(1, ML_MIN(cores, ML_MOST_THREADS));
}

/* A container may see its own cgroup at the mount's root, whatever the path says: the walk up ends there. */
static unsigned tightest_quota(const char *mount, const char *controller, const char *path) {
    char *folder = NULL;
    if (asprintf(&folder, "%s%s%s", mount, controller, path) < 0) return ML_MOST_THREADS;
    char *below_root = folder + strlen(mount) + strlen(controller);
    unsigned cores = ML_MOST_THREADS;
    for (char *cut = strchr(folder, '\0'); cut; cut = strrchr(below_root, '/')) {
        *cut = '\0';
        const unsigned quota = quota_of(folder);
        cores = ML_MIN(cores, quota);
    }
    free(folder);
    return cores;
}

static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (!strcmp(name, "cpu")) return true;
    return false;
}

unsigned ml_cgroup_cores(const char *membership, const char *mount) {
    unsigned cores = ML_MOST_THREADS;
    FILE *file = fopen(membership, "re");
    if (!file) return 0;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        /* number:controllers:path, with no controllers in version 2 */
        char *path = line;
        path[strcspn(path, "\n")] = '\0';
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (!path) continue;
        const bool unified = !*controllers;
        if (!unified && !lists_cpu(controllers)) continue;
        const unsigned quota = tightest_quota(mount, unified ? "" : "/cpu", path);
        cores = ML_MIN(cores, quota);
    }
    free(line);
    fclose(file);
    return cores;
}

unsigned ml_cores(void) {
    /* Read again each second, since a running container can be resized. After a chroot, the last reading stands. */
    static atomic_uint quota = ML_MOST_THREADS;
    static _Atomic int64_t stale_at;
    const int64_t now = ml_nanoseconds();
    if (now >= stale_at) {
        const unsigned reading = ml_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup");
        if (reading) quota = reading;
        stale_at = now + 1000000000;
    }
    struct ml_affinity mask;
    const unsigned allowed = ml_affinity_get(&mask) ? (unsigned)CPU_COUNT_S(sizeof mask, mask.sets) : 1, paid = quota;
    return ML_MIN(allowed, paid);
}
