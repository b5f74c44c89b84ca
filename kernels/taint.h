/* Marks secrets as undefined memory in an ML_TAINT build, so that Valgrind or MemorySanitizer reports every branch
 * and address that depends on one. In other builds these do nothing. */
#ifndef KERNELS_TAINT_H
#define KERNELS_TAINT_H

#include <stddef.h>

#if defined(ML_TAINT) && defined(__has_feature)
#if __has_feature(memory_sanitizer)
#include <sanitizer/msan_interface.h>
#define ML_TAINT_BY_SANITIZER
#define ML_TAINT_SET __msan_poison
#define ML_TAINT_CLEAR __msan_unpoison
#endif
#endif
#if defined(ML_TAINT) && !defined(ML_TAINT_SET)
#include <valgrind/memcheck.h>
#define ML_TAINT_SET(memory, bytes) (void)VALGRIND_MAKE_MEM_UNDEFINED(memory, bytes)
#define ML_TAINT_CLEAR(memory, bytes) (void)VALGRIND_MAKE_MEM_DEFINED(memory, bytes)
#endif
#ifndef ML_TAINT
#define ML_TAINT_SET(memory, bytes) ((void)(memory), (void)(bytes))
#define ML_TAINT_CLEAR(memory, bytes) ((void)(memory), (void)(bytes))
#endif

/* Called where a secret is born: fresh random bytes, or an imported key. */
static inline void ml_secret(const void *memory, size_t bytes) { ML_TAINT_SET(memory, bytes); }

/* The only way by which a value that depends on a secret may come to steer a branch or an address. */
static inline void ml_declassify(const void *memory, size_t bytes, const char *reason) {
    (void)reason;
    ML_TAINT_CLEAR(memory, bytes);
}

#endif
