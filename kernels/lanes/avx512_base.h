/* What AVX-512 has with or without IFMA. plain.h says what each call does. */
#ifndef KERNELS_LANES_AVX512_BASE_H
#define KERNELS_LANES_AVX512_BASE_H

#include <immintrin.h>

#define LANES 8
#define LANES_REGISTERS 32
#include "kernels/lanes/types.h"

#define LANES_PIN(x) ML_PIN("+v", x)

typedef __mmask8 lane_mask;

ML_INLINE ivec lanes_shift(ivec below, ivec here, int lanes) {
#define SHIFT_BY(n) lanes == (n) ? (ivec)_mm512_alignr_epi64((__m512i)here, (__m512i)below, LANES - (n))
    if (lanes == 0) return here;
    return SHIFT_BY(1) : SHIFT_BY(2) : SHIFT_BY(3) : SHIFT_BY(4) : SHIFT_BY(5) : SHIFT_BY(6) : SHIFT_BY(7) : below;
#undef SHIFT_BY
}

ML_INLINE ivec lanes_broadcast(const void *from, int group) {
    if (group == 1) return (ivec)_mm512_broadcastq_epi64(_mm_loadl_epi64(from));
    return (ivec)(group == 2 ? _mm512_broadcast_i32x4(_mm_loadu_si128(from)) : _mm512_loadu_si512(from));
}

ML_INLINE lane_mask lanes_equal(ivec a, ivec b) { return _mm512_cmpeq_epi64_mask((__m512i)a, (__m512i)b); }

/* `yes` is pinned in a register: a masked load could skip the memory that a secret mask leaves out. */
ML_INLINE ivec lanes_select(lane_mask mask, ivec yes, ivec no) {
    ML_OPAQUE("+v", yes);
    return (ivec)_mm512_mask_mov_epi64((__m512i)no, mask, (__m512i)yes);
}

ML_INLINE ivec lanes_or_where(ivec so_far, lane_mask mask, ivec x) { return lanes_select(mask, x, so_far); }

ML_INLINE ivec lanes_repeat(ivec x, int group, int index) {
#define PAIR(n) (ivec) _mm512_shuffle_i64x2((__m512i)x, (__m512i)x, 0x55 * (n))
    if (group == 1) return (ivec)_mm512_permutexvar_epi64(_mm512_set1_epi64(index), (__m512i)x);
    return index == 0 ? PAIR(0) : index == 1 ? PAIR(1) : index == 2 ? PAIR(2) : PAIR(3);
#undef PAIR
}

ML_INLINE ivec lanes_mul32(ivec a, ivec b) { return (ivec)_mm512_mul_epi32((__m512i)a, (__m512i)b); }

#endif
