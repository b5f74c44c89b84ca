/* The settings parser, and what a provider does with bad settings. */
#include "provider/settings.h"

#include "provider/params.h"
#include "tests/support/evp_rsa.h"

static struct ml_settings parsed(const char *key, const char *value) {
    struct ml_settings settings = ml_settings_default();
    char problem[ML_MESSAGE_BYTES];
    assert_true(ml_settings_set(&settings, key, value, problem));
    return settings;
}

static void good_values_are_read_in_any_case(void **state) {
    (void)state;
    assert_false(parsed("enabled", "OFF").enabled);
    assert_true(parsed("enabled", "On").enabled);
    assert_false(parsed("batching", "off").batching);
    assert_int_equal(parsed("backend", "Portable").policy.backend->id, ML_BACKEND_PORTABLE);
    assert_null(parsed("backend", "AUTO").policy.backend);
    assert_int_equal(parsed("threads", "1024").policy.threads, 1024);
    assert_int_equal(parsed("threads", "auto").policy.threads, 0);
    assert_int_equal(parsed("split", "primes").policy.split, ML_SPLIT_PRIMES);
    assert_int_equal(parsed("split", "MultiPartite").policy.split, ML_SPLIT_MULTIPARTITE);
    assert_int_equal(parsed("gpu", "always").policy.gpu, ML_GPU_ALWAYS);
    assert_int_equal(parsed("gpu", "off").policy.gpu, ML_GPU_OFF);
    assert_int_equal(parsed("gpu_device", "2").policy.gpu_device, 2);
    assert_string_equal(parsed("stats_dir", "/A b").stats_dir, "/A b");
    assert_null(parsed("stats_dir", "").stats_dir);
    assert_string_equal(parsed("tuning_file", "T").tuning_file, "T");
}

static void bad_lines_are_named_and_change_nothing(void **state) {
    (void)state;
    const char *const lines[][3] = {
        {"enabled", "yes", "on or off"},        {"enabled", "", "on or off"},         {"batching", "only", "on or off"},
        {"backend", "avx3", "portable"},        {"backend", "avx2_twin", "portable"}, {"threads", "0", "1 to 1024"},
        {"threads", "-1", "1 to 1024"},         {"threads", "2x", "1 to 1024"},       {"threads", "1025", "1 to 1024"},
        {"threads", "4294967297", "1 to 1024"}, {"split", "both", "multipartite"},    {"gpu", "on", "always"},
        {"bakend", "auto", "backend batching"}};
    for (size_t i = 0; i < ML_COUNT(lines); i++) {
        struct ml_settings settings = parsed("threads", "3");
        char problem[ML_MESSAGE_BYTES];
        assert_false(ml_settings_set(&settings, lines[i][0], lines[i][1], problem));
        assert_non_null(strstr(problem, lines[i][0]));
        assert_non_null(strstr(problem, lines[i][2]));
        assert_true(settings.enabled && settings.batching && settings.policy.threads == 3);
    }
}

static void the_provider_stands_aside_and_says_why(void **state) {
    (void)state;
    const char *const cases[][2] = {{"enabled = off", "enabled = off"}, {"gpu = maybe", "\"maybe\" for gpu"}};
    for (size_t i = 0; i < ML_COUNT(cases); i++) {
        struct pair *pair = pair_new(cases[i][0]);
        assert_string_equal(pair->backend, "");
        assert_non_null(strstr(pair_param(pair, ML_PARAM_ASIDE), cases[i][1]));
        assert_same(pair, play_rsa_operations, rsa_2048());
        assert_work(pair, "rsa_private", 0, 0);
        assert_null(EVP_KEYMGMT_fetch(pair->montlane, "RSA", "provider=montlane"));
        pair_free(pair);
    }
}

static void a_folder_that_cannot_be_written_is_only_a_warning(void **state) {
    (void)state;
    struct pair *pair = pair_new("stats_dir = /dev/null/stats");
    assert_string_equal(pair_param(pair, ML_PARAM_ASIDE), "");
    assert_non_null(strstr(pair_param(pair, ML_PARAM_WARNING), "/dev/null/stats"));
    assert_string_equal(pair_param(pair, "version"), MONTLANE_VERSION);
    assert_same(pair, play_rsa_operations, rsa_2048());
    pair_free(pair);
}

static void a_missing_tuning_file_is_only_a_warning(void **state) {
    (void)state;
    struct pair *pair = pair_with_best_backend("tuning_file = /dev/null/tuning");
    assert_non_null(strstr(pair_param(pair, ML_PARAM_WARNING), "/dev/null/tuning"));
    assert_same(pair, play_rsa_operations, rsa_2048());
    assert_work(pair, "rsa_private", 2, 0);
    pair_free(pair);
}

static int give_answer(const OSSL_PARAM group[], void *answer) {
    (void)group;
    return *(const int *)answer;
}

static void a_listener_that_fails_is_reported(void **state) {
    (void)state;
    struct pair *pair = pair_with_best_backend("");
    OSSL_PROVIDER *provider = OSSL_PROVIDER_try_load(pair->montlane, "montlane", 1);
    for (int answer = 0; answer <= 1; answer++)
        assert_int_equal(OSSL_PROVIDER_get_capabilities(provider, "TLS-GROUP", give_answer, &answer), answer);
    assert_int_equal(OSSL_PROVIDER_get_capabilities(provider, "unknown", give_answer, &(int){0}), 1);
    OSSL_PROVIDER_unload(provider);
    pair_free(pair);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(good_values_are_read_in_any_case),
        cmocka_unit_test(bad_lines_are_named_and_change_nothing),
        cmocka_unit_test(the_provider_stands_aside_and_says_why),
        cmocka_unit_test(a_missing_tuning_file_is_only_a_warning),
        cmocka_unit_test(a_folder_that_cannot_be_written_is_only_a_warning),
        cmocka_unit_test(a_listener_that_fails_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
