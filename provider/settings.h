/* The keys of [montlane_sect] in openssl.cnf. The provider and the montlane command share this parser. */
#ifndef PROVIDER_SETTINGS_H
#define PROVIDER_SETTINGS_H

#include "engine_src/dispatch/dispatch.h"

enum { ML_MESSAGE_BYTES = 512 };

struct ml_settings {
    bool enabled;
    bool batching;
    struct ml_policy policy;
    const char *stats_dir, *tuning_file; /* NULL for none. They point into the text that was parsed. */
};

/* The keys in turn, then NULL. OpenSSL's own keys (module, activate, identity, soft_load) are not among them. */
const char *ml_setting_name(size_t index);

struct ml_settings ml_settings_default(void);

/* Applies one line. For an unknown key, a bad value or a backend that this machine lacks, it changes nothing,
 * returns false and writes one line that says what is allowed. */
bool ml_settings_set(struct ml_settings *settings, const char *key, const char *value, char problem[ML_MESSAGE_BYTES]);

#endif
