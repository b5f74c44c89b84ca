#include "provider/settings.h"

#include <stdio.h>

#include "engine_src/core/backends.h"
#include "engine_src/dispatch/word.h"

enum { MOST_COUNT = 1024 };

static bool parse_switch(bool *on, const char *value) {
    *on = ml_same_word(value, "on");
    return *on || ml_same_word(value, "off");
}

/* The position of `value` among three words, or -1. */
static int parse_choice(const char *value, const char *first, const char *second, const char *third) {
    return ml_same_word(value, first) ? 0 : ml_same_word(value, second) ? 1 : ml_same_word(value, third) ? 2 : -1;
}

/* "auto" is 0. */
static bool parse_count(unsigned *count, const char *value) {
    *count = 0;
    if (ml_same_word(value, "auto")) return true;
    for (; *value >= '0' && *value <= '9' && *count <= MOST_COUNT; value++) *count = *count * 10 + (*value - '0');
    return *value == '\0' && *count >= 1 && *count <= MOST_COUNT;
}

static bool set_enabled(struct ml_settings *to, const char *value) { return parse_switch(&to->enabled, value); }
static bool set_batching(struct ml_settings *to, const char *value) { return parse_switch(&to->batching, value); }
static bool set_threads(struct ml_settings *to, const char *value) { return parse_count(&to->policy.threads, value); }

static bool set_gpu_device(struct ml_settings *to, const char *value) {
    return parse_count(&to->policy.gpu_device, value);
}

static bool set_backend(struct ml_settings *to, const char *value) {
    to->policy.backend = ml_backend_named(value);
    return to->policy.backend || ml_same_word(value, "auto");
}

static bool set_split(struct ml_settings *to, const char *value) {
    static const enum ml_split splits[] = {ML_SPLIT_AUTO, ML_SPLIT_PRIMES, ML_SPLIT_MULTIPARTITE};
    int choice = parse_choice(value, "auto", "primes", "multipartite");
    if (choice >= 0) to->policy.split = splits[choice];
    return choice >= 0;
}

static bool set_gpu(struct ml_settings *to, const char *value) {
    static const enum ml_gpu_use uses[] = {ML_GPU_AUTO, ML_GPU_OFF, ML_GPU_ALWAYS};
    int choice = parse_choice(value, "auto", "off", "always");
    if (choice >= 0) to->policy.gpu = uses[choice];
    return choice >= 0;
}

static bool set_stats_dir(struct ml_settings *to, const char *value) {
    to->stats_dir = *value ? value : NULL;
    return true;
}

static bool set_tuning_file(struct ml_settings *to, const char *value) {
    to->tuning_file = *value ? value : NULL;
    return true;
}

static const struct setting {
    const char *name;
    bool (*set)(struct ml_settings *to, const char *value);
    const char *allowed;
} table[] = {
    {"enabled", set_enabled, "on or off"},
    {"backend", set_backend, "auto, or one that this machine has:"},
    {"batching", set_batching, "on or off"},
    {"threads", set_threads, "auto, or a number from 1 to 1024"},
    {"split", set_split, "auto, primes or multipartite"},
    {"gpu", set_gpu, "auto, off or always"},
    {"gpu_device", set_gpu_device, "auto, or a number from 1 to 1024"},
    {"stats_dir", set_stats_dir, "a folder"},
    {"tuning_file", set_tuning_file, "a file"},
};

const char *ml_setting_name(size_t index) { return index < ML_COUNT(table) ? table[index].name : NULL; }

struct ml_settings ml_settings_default(void) {
    return (struct ml_settings){.enabled = true, .batching = true};
}

static void append_word(char message[ML_MESSAGE_BYTES], const char *word) {
    size_t used = strlen(message);
    (void)snprintf(message + used, ML_MESSAGE_BYTES - used, " %s", word);
}

static void describe_bad_value(char problem[ML_MESSAGE_BYTES], const struct setting *setting, const char *value) {
    (void)snprintf(problem, ML_MESSAGE_BYTES, "bad value \"%.100s\" for %s: use %s", value, setting->name,
                   setting->allowed);
    for (enum ml_backend_id id = 0; setting->set == set_backend && id < ML_BACKENDS; id++)
        if (ml_backend_supported(id)) append_word(problem, ml_backend_name(id));
}

/* The user's text goes into a log, where a control character could forge a line. */
static bool refuse(char *problem) {
    for (; *problem; problem++)
        if ((unsigned char)*problem < ' ' || *problem == '\x7f') *problem = '?';
    return false;
}

bool ml_settings_set(struct ml_settings *settings, const char *key, const char *value, char problem[ML_MESSAGE_BYTES]) {
    for (size_t i = 0; i < ML_COUNT(table); i++) {
        if (strcmp(key, table[i].name) != 0) continue;
        struct ml_settings changed = *settings;
        if (!table[i].set(&changed, value)) {
            describe_bad_value(problem, &table[i], value);
            return refuse(problem);
        }
        *settings = changed;
        return true;
    }
    (void)snprintf(problem, ML_MESSAGE_BYTES, "unknown key \"%.100s\": the keys are", key);
    for (size_t i = 0; i < ML_COUNT(table); i++) append_word(problem, table[i].name);
    return refuse(problem);
}
