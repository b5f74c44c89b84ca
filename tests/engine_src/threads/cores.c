/* CPU quotas, read from made-up cgroup trees, and the affinity mask. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine_src/threads/threads.h"
#include "kernels/common.h"
#include "tests/support/assertions.h"
#include "tests/support/own_threads.h"
#include "tests/support/temporary.h"

static void write_file(const char *path, const char *text) {
    char folder[256];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && !fclose(file));
}

/* `files` are paths and their contents in turn, up to a NULL. */
static unsigned cores_for(const char *membership, const char *const files[]) {
    char *folder = temporary_folder();
    assert_true(!chdir(folder));
    if (membership) write_file("membership", membership);
    for (; *files; files += 2) write_file(files[0], files[1]);
    const unsigned cores = ml_cgroup_cores("membership", "fs");
    assert_true(!chdir("/"));
    remove_temporary_folder(folder);
    return cores;
}

#define CORES(membership, ...) cores_for(membership, (const char *const[]){__VA_ARGS__, NULL})

static void the_tightest_quota_above_the_process_counts(void **state) {
    (void)state;
    assert_int_equal(CORES("0::/a/b\n", "fs/a/b/cpu.max", "400000 100000\n"), 4);
    assert_int_equal(CORES("0::/a/b\n", "fs/a/b/cpu.max", "max 100000\n", "fs/a/cpu.max", "150000 50000\n"), 3);
    assert_int_equal(CORES("0::/a/b\n", "fs/a/b/cpu.max", "200000 100000\n", "fs/a/cpu.max", "800000 100000\n"), 2);
    assert_int_equal(CORES("0::/a\n", "fs/b/cpu.max", "200000 100000\n"), ML_MOST_THREADS);
    assert_int_equal(CORES("0::/odd: name", "fs/odd: name/cpu.max", "200000 100000"), 2);
}

static void a_container_finds_its_quota_at_the_root(void **state) {
    (void)state;
    assert_int_equal(CORES("0::/\n", "fs/cpu.max", "200000 100000\n"), 2);
    assert_int_equal(CORES("0::/pods/1234\n", "fs/cpu.max", "200000 100000\n"), 2);
}

static void fractions_round_down_but_not_to_zero(void **state) {
    (void)state;
    assert_int_equal(CORES("0::/\n", "fs/cpu.max", "199000 100000\n"), 1);
    assert_int_equal(CORES("0::/\n", "fs/cpu.max", "1000 100000\n"), 1);
    assert_int_equal(CORES("0::/\n", "fs/cpu.max", "9000000000000000000 1\n"), ML_MOST_THREADS);
}

static void version_1_is_read(void **state) {
    (void)state;
    const char *membership = "5:cpuset:/other\n4:cpu,cpuacct:/job\n1:name=systemd:/other\n0::/\n";
    assert_int_equal(CORES(membership, "fs/cpu/job/cpu.cfs_quota_us", "600000\n", "fs/cpu/job/cpu.cfs_period_us",
                           "100000\n", "fs/cpu/other/cpu.cfs_quota_us", "100000\n", "fs/cpu/other/cpu.cfs_period_us",
                           "100000\n"),
                     6);
    assert_int_equal(
        CORES(membership, "fs/cpu/job/cpu.cfs_quota_us", "-1\n", "fs/cpu/job/cpu.cfs_period_us", "100000\n"),
        ML_MOST_THREADS);
}

static void what_cannot_be_understood_is_no_quota(void **state) {
    (void)state;
    const char *const texts[] = {"", "\n", "200000", "200000 0", "soon 100000"};
    for (size_t i = 0; i < ML_COUNT(texts); i++)
        assert_int_equal(CORES("\nnoise\n0::/\n", "fs/cpu.max", texts[i]), ML_MOST_THREADS);
    assert_int_equal(CORES(NULL, "fs/cpu.max", "200000 100000\n"), 0);
}

static void the_affinity_mask_counts(void **state) {
    (void)state;
    const unsigned quota = ml_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup");
    cpu_set_t mask;
    assert_int_equal(sched_getaffinity(0, sizeof mask, &mask), 0);
    assert_int_equal(ml_cores(), ML_MIN((unsigned)CPU_COUNT(&mask), quota ? quota : ML_MOST_THREADS));
    keep_to_one_core();
    assert_int_equal(ml_cores(), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_quota_above_the_process_counts),
        cmocka_unit_test(a_container_finds_its_quota_at_the_root),
        cmocka_unit_test(fractions_round_down_but_not_to_zero),
        cmocka_unit_test(version_1_is_read),
        cmocka_unit_test(what_cannot_be_understood_is_no_quota),
        cmocka_unit_test(the_affinity_mask_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
