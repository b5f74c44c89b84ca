/* The FMA kernels need round-to-nearest and masked exceptions. The host's mode and flags are put back afterwards. */
#ifndef KERNELS_FLOAT_MODE_H
#define KERNELS_FLOAT_MODE_H

#include <stdint.h>

#if defined(__x86_64__)

typedef uint32_t ml_float_mode;

static inline void ml_float_leave(ml_float_mode host) { __asm__ volatile("ldmxcsr %0" : : "m"(host) : "memory"); }

static inline ml_float_mode ml_float_enter(void) {
    enum { NEAREST_AND_MASKED = 0x1f80, INEXACT_FLAG = 0x20 };
    ml_float_mode host;
    __asm__ volatile("stmxcsr %0" : "=m"(host) : : "memory");
    ml_float_leave(NEAREST_AND_MASKED | INEXACT_FLAG);
    return host;
}

#elif defined(__aarch64__)

typedef struct {
    uint64_t control, status;
} ml_float_mode;

static inline void ml_float_leave(ml_float_mode host) {
    __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(host.control), "r"(host.status) : "memory");
}

static inline ml_float_mode ml_float_enter(void) {
    ml_float_mode host;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(host.control), "=r"(host.status) : : "memory");
    ml_float_leave((ml_float_mode){0, 0});
    return host;
}

#else

/* Only integer kernels are built for other processors. */
typedef int ml_float_mode;
static inline void ml_float_leave(ml_float_mode host) { (void)host; }
static inline ml_float_mode ml_float_enter(void) { return 0; }

#endif

#endif
