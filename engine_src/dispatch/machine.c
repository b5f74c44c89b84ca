/* What this machine has. */
#include "engine_src/core/backends.h"
#include "engine_src/gpu/gpu.h"
#include "engine_src/threads/threads.h"

static bool has_gpu(const struct ml_policy *policy, enum ml_op op, unsigned bits) {
    return ml_gpu_state(policy, op, bits) != ML_GPU_FAILED;
}

struct ml_machine ml_this_machine(const struct ml_policy *policy) {
    const struct ml_backend *backend = policy->backend ? policy->backend : ml_backend_best();
    return (struct ml_machine){backend && !ml_backend_failed(backend) ? backend : NULL, ml_cores, has_gpu};
}

struct ml_route ml_dispatch(const struct ml_policy *policy, enum ml_op op, unsigned bits, size_t count,
                            unsigned barred_modes) {
    const struct ml_machine machine = ml_this_machine(policy);
    return ml_dispatch_on(&machine, policy, op, bits, count, barred_modes);
}
