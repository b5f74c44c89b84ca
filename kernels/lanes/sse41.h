/* SSE4.1, whose only multiplier is the 32-bit one. plain.h says what each call does. */
#ifndef KERNELS_LANES_SSE41_H
#define KERNELS_LANES_SSE41_H

#include <smmintrin.h>

#define LANES 2
#define LANES_REGISTERS 16
#include "kernels/lanes/types.h"

#define LANES_PIN(x) ML_PIN("+x", x)

typedef ivec lane_mask;

ML_INLINE ivec lanes_shift(ivec below, ivec here, int lanes) {
    return lanes == 1 ? (ivec)_mm_alignr_epi8((__m128i)here, (__m128i)below, 8) : lanes == 0 ? here : below;
}

ML_INLINE ivec lanes_broadcast(const void *from, int group) {
    return (ivec)(group == 1 ? _mm_shuffle_epi32(_mm_loadl_epi64(from), 0x44) : _mm_loadu_si128(from));
}

ML_INLINE lane_mask lanes_equal(ivec a, ivec b) { return (ivec)_mm_cmpeq_epi64((__m128i)a, (__m128i)b); }

ML_INLINE ivec lanes_select(lane_mask mask, ivec yes, ivec no) { return no ^ ((yes ^ no) & mask); }

ML_INLINE ivec lanes_or_where(ivec so_far, lane_mask mask, ivec x) { return so_far | (x & mask); }

ML_INLINE ivec lanes_repeat(ivec x, int group, int index) {
    if (group == 2) return x;
    return (ivec)(index ? _mm_shuffle_epi32((__m128i)x, 0xee) : _mm_shuffle_epi32((__m128i)x, 0x44));
}

ML_INLINE ivec lanes_mul32(ivec a, ivec b) { return (ivec)_mm_mul_epi32((__m128i)a, (__m128i)b); }

#endif
