/* The tuning file: as written, as people save it, and damaged. */
#include "engine_src/dispatch/tuning.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine_src/core/backends.h"
#include "tests/support/differential.h"

static const struct ml_policy policy = {.backend = &ml_backend_portable};
static struct ml_tuning written = {.backend = ML_BACKEND_PORTABLE};
static char clean[8192], problem[512], path[] = "/tmp/montlane-tuning-XXXXXX";

/* Whether the text loads. If it does, it must give the rules that were written. */
static bool loads(const char *text, size_t length) {
    FILE *file = fopen(path, "w");
    assert_true(fwrite(text, 1, length, file) == length && fclose(file) == 0);
    problem[0] = '\0';
    struct ml_tuning *tuning = ml_tuning_load(path, &policy, problem, sizeof problem);
    const bool loaded = tuning != NULL;
    if (loaded) assert_memory_equal(tuning, &written, sizeof written);
    assert_int_equal(loaded, !strstr(problem, path));
    free(tuning);
    return loaded;
}

/* The same for the clean text, with each `old` replaced. */
static bool loads_with(const char *old, const char *replacement) {
    static char text[8 * sizeof clean];
    assert_non_null(strstr(clean, old));
    char *end = text;
    const char *from = clean;
    for (const char *at; (at = strstr(from, old)); from = at + strlen(old))
        end = stpcpy(mempcpy(end, from, (size_t)(at - from)), replacement);
    return loads(text, (size_t)(stpcpy(end, from) - text));
}

static void it_reads_as_people_save_it(void **state) {
    (void)state;
    assert_true(loads(clean, strlen(clean)));
    assert_true(loads(clean, strlen(clean) - 1));
    static const char *const changes[][2] = {
        {"\n", "\r\n"}, {"\n", "\r"},       {"\n", " \t\n\n  "}, {"\n", " # a note\n"},
        {" ", "\t"},    {"never", "Never"}, {"ecdh", "ECDH"},    {"# Measured", "\xef\xbb\xbf# Measured"},
    };
    for (size_t i = 0; i < ML_COUNT(changes); i++) assert_true(loads_with(changes[i][0], changes[i][1]));
}

static void a_damaged_file_is_reported_and_ignored(void **state) {
    (void)state;
    static const char *const damage[][3] = {
        {"montlane_tuning 1", "montlane_tuning 2", "line 2: its format is of another version"},
        {"montlane_tuning 1", "", "not a tuning file"},
        {"\ncpu", "\ncpu Imaginary", "line 3: it was measured on another CPU"},
        {"backend portable", "backend avx2", "line 4: it was measured on another backend"},
        {"rsa_private", "rsa_privat", "line 6: this is not the name of an operation"},
        {"rsa_public", "rsa_private", "already have a rule"},
        {" 512 ", " 513 ", "line 6: this is not one of the operation's lengths"},
        {"never", "-1", "a rule needs"},
        {"never", "1.5", "a rule needs"},
        {"never", "0", "a rule needs"},
        {"never", "4294967297", "a rule needs"},
        {"never", "", "a rule needs"},
        {"never", "2 2", "a rule needs"},
        {"\nend\n", "\nend\nmore\n", "after the end"},
    };
    for (size_t i = 0; i < ML_COUNT(damage); i++) {
        assert_false(loads_with(damage[i][0], damage[i][1]));
        if (!strstr(problem, damage[i][2])) fail_msg("\"%s\" does not say \"%s\"", problem, damage[i][2]);
    }
    for (size_t length = 0; length + 1 < strlen(clean); length += length < 300 ? 1 : 7)
        assert_false(loads(clean, length));
}

static void what_is_not_a_small_file_is_refused_at_once(void **state) {
    (void)state;
    assert_true(truncate(path, 1 << 30) == 0 && !ml_tuning_load(path, &policy, problem, sizeof problem));
    assert_non_null(strstr(problem, "too long"));
    assert_true(unlink(path) == 0 && !ml_tuning_load(path, &policy, problem, sizeof problem));
    assert_non_null(strstr(problem, "No such file"));
    assert_true(mkfifo(path, 0600) == 0 && !ml_tuning_load(path, &policy, problem, sizeof problem));
    assert_non_null(strstr(problem, "not a regular file"));
}

/* One rule in three is left out. */
static int set_up(void **state) {
    (void)state;
    for (enum ml_op op = 0; op < ML_OPS; op++)
        for (unsigned band = 0; ml_bands(op)[band]; band++)
            if (band % 3 != 2) written.rules[op][band] = (struct ml_rule){band % 2, op, 100 * band, 1 + op + band};
    FILE *out = fmemopen(clean, sizeof clean, "w");
    ml_tuning_print(out, &written);
    return fclose(out) || close(mkstemp(path));
}

static int tear_down(void **state) {
    (void)state;
    return unlink(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_reads_as_people_save_it),
                                       cmocka_unit_test(a_damaged_file_is_reported_and_ignored),
                                       cmocka_unit_test(what_is_not_a_small_file_is_refused_at_once)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
