#include "tests/support/differential.h"

#include <openssl/bio.h>
#include <openssl/err.h>
#include <openssl/params.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine_src/core/backends.h"
#include "provider/params.h"

struct whole_pair {
    struct pair pair;
    enum ml_backend_id next_backend;
    char config[32];
};

static bool can_serve(void) { return OPENSSL_version_major() == 3; }

static void write_config(struct whole_pair *whole, const char *settings) {
    (void)snprintf(whole->config, sizeof whole->config, "/tmp/montlane-XXXXXX");
    FILE *file = fdopen(mkstemp(whole->config), "w");
    assert_non_null(file);
    (void)fprintf(file,
                  "openssl_conf = init\n"
                  "[init]\nproviders = providers\nalg_section = algorithms\n"
                  "[algorithms]\ndefault_properties = ?" ML_PROPERTY "\n"
                  "[providers]\ndefault = default_sect\nmontlane = montlane_sect\n"
                  "[default_sect]\nactivate = 1\n"
                  "[montlane_sect]\nmodule = \"%s/montlane.so\"\nactivate = 1\nstats_dir = \"%s\"\n%s\n",
                  BUILD_DIR, counts_folder(whole->pair.counts), settings);
    assert_int_equal(fclose(file), 0);
}

struct pair *pair_new(const char *settings) {
    struct whole_pair *whole = calloc(1, sizeof *whole);
    assert_non_null(whole);
    struct pair *pair = &whole->pair;
    *pair = (struct pair){OSSL_LIB_CTX_new(), OSSL_LIB_CTX_new(), counts_new(), ""};
    write_config(whole, settings);
    assert_true(OSSL_LIB_CTX_load_config(pair->montlane, whole->config));
    (void)snprintf(pair->backend, sizeof pair->backend, "%s", pair_param(pair, ML_PARAM_BACKEND));
    return pair;
}

void pair_free(struct pair *pair) {
    if (!pair) return;
    OSSL_LIB_CTX_free(pair->stock);
    OSSL_LIB_CTX_free(pair->montlane);
    counts_free(pair->counts);
    unlink(pair_config(pair));
    free(pair);
}

struct pair *pair_next_backend(struct pair *previous) {
    enum ml_backend_id id = previous ? ((struct whole_pair *)previous)->next_backend : 0;
    pair_free(previous);
    while (id < ML_BACKENDS && !ml_backend_supported(id)) id++;
    if (id == ML_BACKENDS) return NULL;
    char settings[64];
    (void)snprintf(settings, sizeof settings, "backend = %s", ml_backend_name(id));
    struct pair *pair = pair_new(settings);
    assert_string_equal(pair->backend, can_serve() ? ml_backend_name(id) : "");
    ((struct whole_pair *)pair)->next_backend = can_serve() ? id + 1 : ML_BACKENDS;
    return pair;
}

struct pair *pair_with_best_backend(const char *settings) {
    char lines[256];
    (void)snprintf(lines, sizeof lines, "backend = %s\n%s", ml_backend_name(ml_backend_best()->id), settings);
    return pair_new(lines);
}

int pair_set_up(void **state) {
    *state = pair_with_best_backend("");
    return 0;
}

int pair_tear_down(void **state) {
    pair_free(*state);
    return 0;
}

static int ask_montlane(OSSL_PROVIDER *provider, void *params) {
    return strcmp(OSSL_PROVIDER_get0_name(provider), "montlane") != 0 || OSSL_PROVIDER_get_params(provider, params);
}

const char *pair_param(const struct pair *pair, const char *name) {
    char *text = NULL;
    OSSL_PARAM params[] = {OSSL_PARAM_utf8_ptr(name, &text, 0), OSSL_PARAM_END};
    assert_true(OSSL_PROVIDER_do_all(pair->montlane, ask_montlane, params));
    assert_non_null(text);
    return text;
}

const char *pair_config(const struct pair *pair) { return ((const struct whole_pair *)pair)->config; }

struct transcript {
    FILE *file;
    char *text;
    size_t length;
};

static void end_line(struct transcript *transcript) {
    for (unsigned long error = 0; (error = ERR_get_error());) {
        const char *reason = ERR_reason_error_string(error);
        (void)fprintf(transcript->file, " [%d:%d %s]", ERR_GET_LIB(error), ERR_GET_REASON(error), reason ? reason : "");
    }
    (void)fputc('\n', transcript->file);
}

long note_value(struct transcript *transcript, const char *label, long value) {
    (void)fprintf(transcript->file, "%s: %ld", label, value);
    end_line(transcript);
    return value;
}

void note_bytes(struct transcript *transcript, const char *label, const void *bytes, size_t length) {
    (void)fprintf(transcript->file, "%s: ", label);
    for (size_t i = 0; i < length; i++) (void)fprintf(transcript->file, "%02x", ((const uint8_t *)bytes)[i]);
    end_line(transcript);
}

static char *record(OSSL_LIB_CTX *libctx, differential_play *play, const void *argument) {
    struct transcript transcript = {0};
    transcript.file = open_memstream(&transcript.text, &transcript.length);
    assert_non_null(transcript.file);
    ERR_clear_error();
    play(libctx, &transcript, argument);
    assert_true(ftell(transcript.file) > 0);
    note_value(&transcript, "end", 0);
    assert_int_equal(fclose(transcript.file), 0);
    return transcript.text;
}

void assert_same(struct pair *pair, differential_play *play, const void *argument) {
    counts_reset(pair->counts);
    char *stock = record(pair->stock, play, argument), *ours = record(pair->montlane, play, argument);
    for (size_t at = 0, line = 1; stock[at] || ours[at]; line++) {
        size_t length = strcspn(stock + at, "\n");
        if (strncmp(stock + at, ours + at, length + 1) != 0)
            fail_msg("note %zu differs\n   stock: %.*s\nmontlane: %.*s\n", line, (int)ML_MIN(length, 400), stock + at,
                     (int)ML_MIN(strcspn(ours + at, "\n"), 400), ours + at);
        at += length + 1;
    }
    free(stock);
    free(ours);
}

void assert_work_at(const struct pair *pair, const char *op, uint64_t served, uint64_t delegated, const char *file,
                    int line) {
    if (!can_serve()) served = delegated = 0;
    unsigned long by_any = COUNTED(pair->counts, .op = op, .backend = "served");
    unsigned long by_ours = by_any ? COUNTED(pair->counts, .op = op, .backend = pair->backend) : 0;
    unsigned long by_stock = COUNTED(pair->counts, .op = op, .backend = "delegated");
    if (by_any != served || by_ours != served || by_stock != delegated)
        fail_msg("%s:%d: %s: %lu served (%lu by %s) and %lu delegated, not %lu and %lu", file, line, op, by_any,
                 by_ours, pair->backend, by_stock, (unsigned long)served, (unsigned long)delegated);
}
