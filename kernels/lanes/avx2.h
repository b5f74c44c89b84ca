/* AVX2 with FMA. plain.h says what each call does. */
#ifndef KERNELS_LANES_AVX2_H
#define KERNELS_LANES_AVX2_H

#include <immintrin.h>

#define LANES 4
#define LANES_REGISTERS 16
#define LANES_HAVE_FMA 1
#include "kernels/lanes/types.h"

#define LANES_PIN(x) ML_PIN("+x", x)

typedef ivec lane_mask;

ML_INLINE ivec lanes_shift(ivec below, ivec here, int lanes) {
    __m256d middle = _mm256_permute2f128_pd((__m256d)below, (__m256d)here, 0x21);
    if (lanes == 1) return (ivec)_mm256_shuffle_pd(middle, (__m256d)here, 5);
    if (lanes == 3) return (ivec)_mm256_shuffle_pd((__m256d)below, middle, 5);
    return lanes == 2 ? (ivec)middle : lanes == 0 ? here : below;
}

ML_INLINE ivec lanes_broadcast(const void *from, int group) {
    if (group == 1) return (ivec)_mm256_broadcastq_epi64(_mm_loadl_epi64(from));
    return (ivec)(group == 2 ? _mm256_broadcastsi128_si256(_mm_loadu_si128(from)) : _mm256_loadu_si256(from));
}

ML_INLINE lane_mask lanes_equal(ivec a, ivec b) { return (ivec)_mm256_cmpeq_epi64((__m256i)a, (__m256i)b); }

ML_INLINE ivec lanes_select(lane_mask mask, ivec yes, ivec no) {
    return (ivec)_mm256_blendv_pd((__m256d)no, (__m256d)yes, (__m256d)mask);
}

ML_INLINE ivec lanes_or_where(ivec so_far, lane_mask mask, ivec x) { return so_far | (x & mask); }

ML_INLINE ivec lanes_repeat(ivec x, int group, int index) {
    if (index) return lanes_broadcast((const int64_t *)&x + (ptrdiff_t)group * index, group);
    if (group == 1) return (ivec)_mm256_broadcastq_epi64(_mm256_castsi256_si128((__m256i)x));
    return (ivec)_mm256_permute2x128_si256((__m256i)x, (__m256i)x, 0);
}

ML_INLINE ivec lanes_mul32(ivec a, ivec b) { return (ivec)_mm256_mul_epi32((__m256i)a, (__m256i)b); }

ML_INLINE dvec lanes_fma(dvec a, dvec b, dvec c) { return _mm256_fmadd_pd(a, b, c); }

#include "kernels/lanes/fma_split.h"

#endif
