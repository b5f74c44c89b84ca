/* The contract between the engine and a CPU backend.
 *
 * Every call is constant-time in all but lengths, unless its name ends in _var. Kernels allocate nothing, keep no
 * state and use at most 8 KiB of stack. They run only between ml_float_enter() and ml_float_leave(). */
#ifndef KERNELS_BACKEND_H
#define KERNELS_BACKEND_H

#include "kernels/ring.h"

/* Stats files hold names, not these numbers. The twins are linked only into tests. */
enum ml_backend_id {
    ML_BACKEND_PORTABLE,
    ML_BACKEND_SSE41,
    ML_BACKEND_AVX2,
    ML_BACKEND_AVX512,
    ML_BACKEND_IFMA,
    ML_BACKEND_NEON,
    ML_BACKEND_AVX2_TWIN,
    ML_BACKEND_IFMA_TWIN,
    ML_BACKEND_MUL32_TWIN,
    ML_BACKENDS
};

struct ml_curve_kernels; /* kernels/curve.h */
struct ml_long_kernels;  /* kernels/long.h */

struct ml_backend {
    enum ml_backend_id id;
    unsigned lanes;
    /* Describes the ring for moduli of up to `bits` bits, or declines that size by returning false. */
    bool (*plan_ring)(struct ml_ring *ring, enum ml_layout layout, unsigned bits);
    const struct ml_curve_kernels *curves;
    const struct ml_long_kernels *longs;
};

extern const struct ml_backend ml_backend_portable, ml_backend_sse41, ml_backend_avx2, ml_backend_avx512,
    ml_backend_ifma, ml_backend_neon, ml_backend_avx2_twin, ml_backend_ifma_twin, ml_backend_mul32_twin;

/* In kernels/cpu/, the name of one backend's copy of a symbol: ML_SYMBOL(curves) is ml_curves_avx2, and so on. */
#define ML_SYMBOL(name) ML_SYMBOL_FOR(name, ML_BACKEND)
#define ML_SYMBOL_FOR(name, backend) ML_SYMBOL_PASTE(name, backend)
#define ML_SYMBOL_PASTE(name, backend) ml_##name##_##backend

#endif
