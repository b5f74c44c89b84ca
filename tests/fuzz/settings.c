/* The settings parser: a refused line changes nothing, and gets a message of one line. */
#include "provider/settings.h"

#include <stdlib.h>

#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct input input = {data, size};
    unsigned names = 0;
    while (ml_setting_name(names)) names++;
    const char *name = ml_setting_name(take_below(&input, names + 1));
    char *text = strndup(input.size ? (const char *)input.data : "", input.size), problem[ML_MESSAGE_BYTES] = "";
    struct ml_settings settings = ml_settings_default(), before;
    memcpy(&before, &settings, sizeof before);
    if (ml_settings_set(&settings, name ? name : text, text, problem))
        expect(!*problem && settings.policy.threads <= 1024, settings.policy.threads > 9);
    else
        expect(*problem && !strchr(problem, '\n') && memcmp(&before, &settings, sizeof before) == 0, false);
    free(text);
    return 0;
}
