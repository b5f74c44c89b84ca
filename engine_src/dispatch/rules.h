/* The dispatcher's table: for each operation and band of lengths, the batch sizes at which each route starts to win. */
#ifndef ENGINE_DISPATCH_RULES_H
#define ENGINE_DISPATCH_RULES_H

#include "engine_src/dispatch/dispatch.h"

enum { ML_NEVER = 0 };

struct ml_rule {
    unsigned ours_from;  /* the fewest requests for which the CPU backend beats OpenSSL, or ML_NEVER */
    unsigned batch_from; /* the fewest for which a batch, its spare lanes wasted, beats single operations */
    unsigned gpu_from;   /* the fewest, from each thread, for which the GPU beats all the cores */
    unsigned threads;    /* the most that make one operation faster */
};

/* No table overrides these. A proven backend serves private RSA at the lengths in common use, and with
 * `threads = auto` only the host's own long key starts a thread. */
enum { ML_SHORTEST_COMMON_RSA = 2048, ML_LONGEST_COMMON_RSA = 4096, ML_SHORTEST_THREADED_RSA = 8192 };

enum { ML_MOST_BANDS = 12 };

/* The longest length in each of the operation's bands, rising, and then zero. Each curve is a band. */
const unsigned *ml_bands(enum ml_op op);

/* The band of a length. The last takes all that are longer. */
unsigned ml_band_of(enum ml_op op, unsigned bits);

/* Rules measured on one backend. A rule with no `threads` was not measured, and leaves the built-in one in force. */
struct ml_tuning {
    enum ml_backend_id backend;
    struct ml_rule rules[ML_OPS][ML_MOST_BANDS];
};

/* `tuning` may be NULL, or for another backend. */
struct ml_rule ml_rule_for(const struct ml_tuning *tuning, enum ml_backend_id backend, enum ml_op op, unsigned bits);

/* Whether it is a vector backend that has been timed, and beats OpenSSL nearly everywhere. */
bool ml_backend_is_proven(enum ml_backend_id backend);

/* As in the counters, except that making an X25519 key has a name of its own. */
const char *ml_rule_name(enum ml_op op);

static inline bool ml_is_curve_op(enum ml_op op) { return op >= ML_OP_ECDSA_SIGN && op <= ML_OP_X25519_KEYGEN; }

static inline bool ml_has_secret_exponent(enum ml_op op) {
    return op == ML_OP_RSA_PRIVATE || op == ML_OP_DH || op == ML_OP_MODEXP;
}

/* How many requests fill the lanes. The curves' code chooses a layout for what is left over by itself, so it is 1. */
static inline size_t ml_requests_in_lanes(const struct ml_backend *backend, enum ml_op op) {
    return ml_is_curve_op(op) ? 1 : backend->lanes / (op == ML_OP_RSA_PRIVATE ? 2 : 1);
}

#endif
