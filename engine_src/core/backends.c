#include "engine_src/core/backends.h"

#include "engine_src/dispatch/word.h"

static const char *const names[ML_BACKENDS] = {
    [ML_BACKEND_PORTABLE] = "portable",   [ML_BACKEND_SSE41] = "sse41",         [ML_BACKEND_AVX2] = "avx2",
    [ML_BACKEND_AVX512] = "avx512",       [ML_BACKEND_IFMA] = "ifma",           [ML_BACKEND_NEON] = "neon",
    [ML_BACKEND_AVX2_TWIN] = "avx2-twin", [ML_BACKEND_IFMA_TWIN] = "ifma-twin", [ML_BACKEND_MUL32_TWIN] = "mul32-twin",
};

static atomic_bool failed[ML_BACKENDS];

const char *ml_backend_name(enum ml_backend_id id) { return names[id]; }

static const struct ml_backend *const built[ML_BACKENDS] = {
    [ML_BACKEND_PORTABLE] = &ml_backend_portable,
#ifdef ML_HAVE_SSE41
    [ML_BACKEND_SSE41] = &ml_backend_sse41,
#endif
#ifdef ML_HAVE_AVX2
    [ML_BACKEND_AVX2] = &ml_backend_avx2,
#endif
#ifdef ML_HAVE_AVX512
    [ML_BACKEND_AVX512] = &ml_backend_avx512,
#endif
#ifdef ML_HAVE_IFMA
    [ML_BACKEND_IFMA] = &ml_backend_ifma,
#endif
#ifdef ML_HAVE_NEON
    [ML_BACKEND_NEON] = &ml_backend_neon,
#endif
};

/* Whether the CPU has all that kernels/CMakeLists.txt lets the compiler use for this backend. */
static bool cpu_runs(enum ml_backend_id id) {
#ifdef __x86_64__
    /* The compiler's run-time check asks the operating system too, by XGETBV. */
#define HAS(feature) __builtin_cpu_supports(feature)
    const bool avx2 = HAS("avx2") && HAS("fma") && HAS("bmi2");
    const bool avx512 = avx2 && HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl");
    if (id == ML_BACKEND_SSE41) return HAS("ssse3") && HAS("sse4.1");
    if (id == ML_BACKEND_AVX2) return avx2;
    if (id == ML_BACKEND_AVX512) return avx512;
    if (id == ML_BACKEND_IFMA) return avx512 && HAS("avx512ifma");
#endif
    return id == ML_BACKEND_PORTABLE || id == ML_BACKEND_NEON; /* AArch64's Linux ABI requires NEON */
}

const struct ml_backend *ml_backend_supported(enum ml_backend_id id) { return cpu_runs(id) ? built[id] : NULL; }

const struct ml_backend *ml_backend_named(const char *name) {
    for (enum ml_backend_id id = 0; id < ML_BACKENDS; id++)
        if (ml_same_word(name, names[id])) return ml_backend_supported(id);
    return NULL;
}

bool ml_backend_failed(const struct ml_backend *backend) {
    return atomic_load_explicit(&failed[backend->id], memory_order_relaxed);
}

const struct ml_backend *ml_backend_best(void) {
    static const enum ml_backend_id fastest_first[] = {ML_BACKEND_IFMA, ML_BACKEND_AVX512, ML_BACKEND_AVX2,
                                                       ML_BACKEND_NEON, ML_BACKEND_SSE41,  ML_BACKEND_PORTABLE};
    for (size_t i = 0; i < ML_COUNT(fastest_first); i++) {
        const struct ml_backend *backend = ml_backend_supported(fastest_first[i]);
        if (backend && !ml_backend_failed(backend)) return backend;
    }
    return NULL;
}

bool ml_gate_pass(struct ml_gate *gate, const struct ml_backend *backend, struct ml_stats *stats,
                  enum ml_status (*test)(const struct ml_backend *backend, const void *argument),
                  const void *argument) {
    if (ml_backend_failed(backend)) return false;
    if (atomic_load_explicit(&gate->passed[backend->id], memory_order_relaxed)) return true;
    enum ml_status status = test(backend, argument);
    if (status == ML_OK) atomic_store(&gate->passed[backend->id], true);
    if (status != ML_OK && status != ML_NO_MEMORY && !atomic_exchange(&failed[backend->id], true))
        ml_stats_event(stats, ML_EVENT_SELF_TEST_FAILED);
    return status == ML_OK;
}
