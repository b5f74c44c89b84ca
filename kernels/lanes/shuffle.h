/* Moves between lanes, and sums in some lanes only. Include it after lanes.h. */
#ifndef KERNELS_LANES_SHUFFLE_H
#define KERNELS_LANES_SHUFFLE_H

#include "kernels/lanes/lanes.h"

/* Lane i is lane from[i] of `low` followed by `high`. `from` is public, and one instruction if it is a constant. */
ML_INLINE ivec lanes_shuffle(ivec low, ivec high, ivec from) {
#ifdef __clang__
    ivec r = {0};
    ML_EACH (i, LANES) r[i] = from[i] < LANES ? low[from[i]] : high[from[i] - LANES];
    return r;
#else
    return __builtin_shuffle(low, high, from);
#endif
}

/* 0, 1, 2 and so on. */
ML_INLINE ivec lanes_index(void) {
    static const int64_t counting[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    ivec r;
    memcpy(&r, counting, sizeof r);
    return r;
}

/* All ones where a equals b, as a vector that the optimiser cannot turn back into a condition. */
ML_INLINE ivec lanes_where_equal(ivec a, ivec b) { return lanes_select(lanes_equal(a, b), ~(ivec){0}, (ivec){0}); }

/* a + b and a - b in the lanes where `mask` is all ones, and a in those where it is zero. */
#if LANES == 8 && defined(__AVX512DQ__)
#include <immintrin.h>

/* b is pinned in a register: a masked load could skip the memory that a secret mask leaves out. */
ML_INLINE ivec lanes_add_where(ivec mask, ivec a, ivec b) {
    __asm__("" : "+v"(b));
    return (ivec)_mm512_mask_add_epi64((__m512i)a, _mm512_movepi64_mask((__m512i)mask), (__m512i)a, (__m512i)b);
}

ML_INLINE ivec lanes_sub_where(ivec mask, ivec a, ivec b) {
    __asm__("" : "+v"(b));
    return (ivec)_mm512_mask_sub_epi64((__m512i)a, _mm512_movepi64_mask((__m512i)mask), (__m512i)a, (__m512i)b);
}
#else
ML_INLINE ivec lanes_add_where(ivec mask, ivec a, ivec b) { return (ivec)((uvec)a + (uvec)(b & mask)); }
ML_INLINE ivec lanes_sub_where(ivec mask, ivec a, ivec b) { return (ivec)((uvec)a - (uvec)(b & mask)); }
#endif

#endif
