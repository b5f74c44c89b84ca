/* The names that users see, in counters and tuning files. */
#include "engine_src/stats/stats.h"

const char *ml_op_name(enum ml_op op) {
    static const char *const names[ML_OPS] = {
        [ML_OP_RSA_PRIVATE] = "rsa_private",
        [ML_OP_RSA_PUBLIC] = "rsa_public",
        [ML_OP_ECDSA_SIGN] = "ecdsa_sign",
        [ML_OP_ECDSA_VERIFY] = "ecdsa_verify",
        [ML_OP_ECDH] = "ecdh",
        [ML_OP_EC_KEYGEN] = "ec_keygen",
        [ML_OP_X25519] = "x25519",
        [ML_OP_X25519_KEYGEN] = "x25519",
        [ML_OP_DH] = "dh",
        [ML_OP_MODEXP] = "modexp",
        [ML_OP_MODMUL] = "modmul",
    };
    return names[op];
}

const char *ml_mode_name(enum ml_mode mode) {
    static const char *const names[ML_MODES] = {
        [ML_MODE_SINGLE] = "single",   [ML_MODE_BATCH] = "batch",
        [ML_MODE_THREADS] = "threads", [ML_MODE_MULTIPARTITE] = "multipartite",
        [ML_MODE_GPU] = "gpu",
    };
    return names[mode];
}

const char *ml_reason_name(enum ml_reason reason) {
    static const char *const names[ML_REASONS] = {
        [ML_REASON_FASTER] = "faster", [ML_REASON_KEY] = "key",     [ML_REASON_FEATURE] = "feature",
        [ML_REASON_INPUT] = "input",   [ML_REASON_ERROR] = "error",
    };
    return names[reason];
}

const char *ml_event_name(enum ml_event event) {
    static const char *const names[ML_EVENTS] = {
        [ML_EVENT_SELF_TEST_FAILED] = "self_test_failed",
        [ML_EVENT_FAULT_CHECK_FAILED] = "fault_check_failed",
        [ML_EVENT_GPU_FAILED] = "gpu_failed",
        [ML_EVENT_JOB_ABANDONED] = "job_abandoned",
    };
    return names[event];
}
