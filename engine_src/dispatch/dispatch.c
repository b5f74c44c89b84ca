#include "engine_src/dispatch/dispatch.h"

#include "engine_src/core/backends.h"

enum { LONGEST_BATCH_BITS = 4096, MOST_GPU_REQUESTS = 8192 };

static bool is_curve(enum ml_op op) { return op >= ML_OP_ECDSA_SIGN && op <= ML_OP_X25519_KEYGEN; }

static bool has_secret_exponent(enum ml_op op) {
    return op == ML_OP_RSA_PRIVATE || op == ML_OP_DH || op == ML_OP_MODEXP;
}

static const struct ml_backend *choose_backend(const struct ml_policy *policy) {
    if (policy->backend) return ml_backend_failed(policy->backend) ? NULL : policy->backend;
    const struct ml_backend *best = ml_backend_best();
    return best && (policy->never_delegate || best->id != ML_BACKEND_PORTABLE) ? best : NULL;
}

struct ml_route ml_dispatch(const struct ml_policy *policy, enum ml_op op, unsigned bits, size_t count,
                            unsigned barred_modes) {
    const struct ml_backend *backend = choose_backend(policy);
    if (!backend || barred_modes >> ML_MODE_SINGLE & 1) return (struct ml_route){.take = count};

    if (policy->gpu == ML_GPU_ALWAYS && !(barred_modes >> ML_MODE_GPU & 1) &&
        (has_secret_exponent(op) || (is_curve(op) && op < ML_OP_X25519)))
        return (struct ml_route){backend, ML_MODE_GPU, 1, ML_MIN(count, MOST_GPU_REQUESTS)};

    enum ml_mode split = policy->split == ML_SPLIT_PRIMES ? ML_MODE_THREADS : ML_MODE_MULTIPARTITE;
    if (policy->split != ML_SPLIT_AUTO && !(barred_modes >> split & 1) &&
        (has_secret_exponent(op) || op == ML_OP_MODMUL))
        return (struct ml_route){backend, split, policy->threads ? policy->threads : 2, 1};

    size_t parts = op == ML_OP_RSA_PRIVATE ? 2 : 1, full = backend->lanes / parts;
    if (count > 1 && 4 * count > 3 * full && bits <= parts * LONGEST_BATCH_BITS &&
        !(barred_modes >> ML_MODE_BATCH & 1)) {
        size_t take = count < full ? count : ML_MIN(count, 64) / full * full;
        return (struct ml_route){backend, ML_MODE_BATCH, 1, take};
    }
    return (struct ml_route){backend, ML_MODE_SINGLE, 1, 1};
}
