/* EC key and parameter generation. */
#include "tests/provider/ec/support.h"

static struct pair *pair;

/* Notes all but the random part of a key, checks that with stock's arithmetic, and frees it. */
static void note_generated(struct transcript *transcript, OSSL_LIB_CTX *libctx, EVP_PKEY *key) {
    if (!NOTE(transcript, key != NULL)) return;
    OSSL_PARAM *params = NULL;
    assert_true(EVP_PKEY_todata(key, EVP_PKEY_KEYPAIR, &params));
    for (const OSSL_PARAM *param = params; param->key; param++) {
        bool random = !strcmp(param->key, OSSL_PKEY_PARAM_PUB_KEY) || !strcmp(param->key, OSSL_PKEY_PARAM_PRIV_KEY);
        if (random) note_value(transcript, param->key, (long)param->data_size);
        if (!random) note_bytes(transcript, param->key, param->data, param->data_size);
    }
    OSSL_PARAM_free(params);
    NOTE(transcript, EVP_PKEY_get_size(key));
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    NOTE(transcript, EVP_PKEY_pairwise_check(ctx));
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(key);
}

static void note_next(struct transcript *transcript, OSSL_LIB_CTX *libctx, EVP_PKEY_CTX *ctx) {
    EVP_PKEY *key = NULL;
    NOTE(transcript, EVP_PKEY_generate(ctx, &key));
    note_generated(transcript, libctx, key);
}

/* By name, and as a TLS server does: parameters by name, then a key like them. */
static void play_plain(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    EVP_PKEY *first = EVP_PKEY_Q_keygen(libctx, NULL, "EC", curve), *parameters = NULL, *second = NULL;
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(libctx, "EC", NULL);
    assert_true(EVP_PKEY_paramgen_init(ctx) > 0 && EVP_PKEY_CTX_set_group_name(ctx, curve) > 0 &&
                EVP_PKEY_paramgen(ctx, &parameters) > 0);
    EVP_PKEY_CTX_free(ctx);
    ctx = EVP_PKEY_CTX_new_from_pkey(libctx, parameters, NULL);
    assert_true(EVP_PKEY_keygen_init(ctx) > 0 && EVP_PKEY_keygen(ctx, &second) > 0);
    EVP_PKEY_CTX_free(ctx);
    assert_int_equal(EVP_PKEY_eq(first, second), 0);
    note_signing(transcript, libctx, second, &some_digest);
    note_generated(transcript, libctx, first);
    note_generated(transcript, libctx, second);
    note_generated(transcript, libctx, parameters);
}

static void every_backend_generates_on_every_curve(void **state) {
    (void)state;
    for (struct pair *each = NULL; (each = pair_next_backend(each));)
        for (size_t i = 0; i < SERVED_CURVES; i++) {
            assert_same(each, play_plain, served_curves[i]);
            assert_work(each, "ec_keygen", 2, 0);
            assert_work(each, "ecdsa_sign", 1, 0);
        }
}

static void other_curves_are_delegated(void **state) {
    (void)state;
    for (size_t i = 0; i < OTHER_CURVES; i++) {
        assert_same(pair, play_plain, other_curves[i]);
        assert_work(pair, "ec_keygen", 0, 2);
    }
}

/* Steps are pairs of an option and its text, in which "generate" makes a key. */
struct script {
    const char *steps[10];
    const char *template_curve;
    unsigned served;
};

static void play_script(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    const struct script *script = argument;
    EVP_PKEY *template = script->template_curve ? key_pair(libctx, script->template_curve, 3) : NULL;
    EVP_PKEY_CTX *ctx =
        template ? EVP_PKEY_CTX_new_from_pkey(libctx, template, NULL) : EVP_PKEY_CTX_new_from_name(libctx, "EC", NULL);
    assert_int_equal(EVP_PKEY_keygen_init(ctx), 1);
    for (const char *const *step = script->steps; *step; step += 2) {
        if (strcmp(*step, "generate") == 0)
            note_next(transcript, libctx, ctx);
        else
            NOTE(transcript, EVP_PKEY_CTX_ctrl_str(ctx, step[0], step[1]));
    }
    note_next(transcript, libctx, ctx);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(template);
}

static void options_act_as_in_stock(void **state) {
    (void)state;
    static const struct script scripts[] = {
        {{NULL}, NULL, 0},
        {{"group", "P-257"}, NULL, 0},
        {{"group", "P-257", "group", "P-256"}, NULL, 1},
        {{"group", "P-384", "group", "P-256"}, NULL, 1},
        {{"group", "Prime256V1"}, NULL, 1},
        {{"group", "P-256", "encoding", "explicit"}, NULL, 1},
        {{"encoding", "named_curve", "group", "P-256"}, NULL, 1},
        {{"group", "P-256", "encoding", "implicit"}, NULL, 0},
        {{"group", "P-256", "point-format", "compressed"}, NULL, 1},
        {{"group", "P-256", "group-check", "named"}, NULL, 1},
        {{"group", "P-256", "use-cofactor-flag", "1"}, NULL, 1},
        {{"group", "P-256", "generate", "", "group", "P-384"}, NULL, 2},
        {{"group", "P-256", "generate", "", "encoding", "explicit"}, NULL, 2},
        {{"group", "P-384"}, "P-256", 1},
        {{"encoding", "explicit"}, "P-256", 1},
    };
    for (size_t i = 0; i < ML_COUNT(scripts); i++) {
        assert_same(pair, play_script, &scripts[i]);
        assert_work(pair, "ec_keygen", scripts[i].served, 0);
    }
}

static void play_explicit(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *multiple) {
    OSSL_PARAM_BLD *builder = by_values("P-256", *(const int *)multiple);
    OSSL_PARAM *params = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(libctx, "EC", NULL);
    assert_true(EVP_PKEY_keygen_init(ctx) > 0 && EVP_PKEY_CTX_set_params(ctx, params) > 0);
    note_next(transcript, libctx, ctx);
    EVP_PKEY_CTX_free(ctx);
    OSSL_PARAM_free(params);
    OSSL_PARAM_BLD_free(builder);
}

static void explicit_parameters_are_served_only_if_every_value_matches(void **state) {
    (void)state;
    assert_same(pair, play_explicit, &(int){1});
    assert_work(pair, "ec_keygen", 1, 0);
    assert_same(pair, play_explicit, &(int){2});
    assert_work(pair, "ec_keygen", 0, 1);
}

static void play_seeded(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *curve) {
    EVP_PKEY *key = key_from_seed(libctx, "EC", curve);
    note_key(transcript, libctx, key);
    note_encapsulation(transcript, libctx, key);
    EVP_PKEY_free(key);
}

static void a_key_from_a_seed_is_delegated(void **state) {
    (void)state;
    if (OpenSSL_version_num() < 0x30200000) skip();
    assert_same(pair, play_seeded, "P-256");
    assert_delegated(pair, "ec_keygen", "feature", 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_backend_generates_on_every_curve),
        cmocka_unit_test(other_curves_are_delegated),
        cmocka_unit_test(options_act_as_in_stock),
        cmocka_unit_test(explicit_parameters_are_served_only_if_every_value_matches),
        cmocka_unit_test(a_key_from_a_seed_is_delegated),
    };
    pair = pair_with_best_backend("");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pair_free(pair);
    return failures;
}
