/* Moves between lanes, and sums in some lanes only. A mask is all ones or zero in each lane. Lane numbers are public.
 * Plain C says what each call does; AVX-512 names its instructions, since compilers choose slower ones. */
#ifndef KERNELS_LANES_SHUFFLE_H
#define KERNELS_LANES_SHUFFLE_H

#include "kernels/lanes/lanes.h"

/* 0, 1, 2 and so on. */
ML_INLINE ivec lanes_index(void) {
#if LANES == 8
    return (ivec){0, 1, 2, 3, 4, 5, 6, 7};
#elif LANES == 4
    return (ivec){0, 1, 2, 3};
#else
    return (ivec){0, 1};
#endif
}

/* The mask of a == b, which the optimiser cannot turn back into a condition. */
ML_INLINE ivec lanes_where_equal(ivec a, ivec b) { return lanes_select(lanes_equal(a, b), ~(ivec){0}, (ivec){0}); }

/* Lane i is lane from[i] of `low` followed by `high`. */
ML_INLINE ivec lanes_shuffle(ivec low, ivec high, ivec from) {
#ifdef __clang__
    ivec r = {0};
    ML_EACH (i, LANES) r[i] = (from[i] < LANES ? low : high)[from[i] % LANES];
    return r;
#else
    return __builtin_shuffle(low, high, from);
#endif
}

#if LANES == 8 && defined(__AVX512DQ__)
#include <immintrin.h>

ML_INLINE __mmask8 mask_bits(ivec mask) {
    if (!__builtin_constant_p(mask[0])) return _mm512_movepi64_mask((__m512i)mask);
    unsigned bits = 0;
    ML_EACH (i, LANES) bits |= (unsigned)(mask[i] & 1) << i;
    return (__mmask8)bits;
}

ML_INLINE ivec lanes_permute(ivec a, ivec from) { return (ivec)_mm512_permutexvar_epi64((__m512i)from, (__m512i)a); }

ML_INLINE ivec lanes_swap_neighbours(ivec a) { return (ivec)_mm512_shuffle_epi32((__m512i)a, _MM_PERM_BADC); }

ML_INLINE ivec lanes_blend(ivec mask, ivec yes, ivec no) {
    return (ivec)_mm512_mask_mov_epi64((__m512i)no, mask_bits(mask), (__m512i)yes);
}

/* b is held in a register: a masked load could skip the memory that a secret mask leaves out. */
ML_INLINE ivec lanes_add_where(ivec mask, ivec a, ivec b) {
    ML_OPAQUE("+v", b);
    return (ivec)_mm512_mask_add_epi64((__m512i)a, mask_bits(mask), (__m512i)a, (__m512i)b);
}

#else

/* Lane i is lane from[i] of a. */
ML_INLINE ivec lanes_permute(ivec a, ivec from) { return lanes_shuffle(a, a, from); }

/* Each even lane changes places with the next. */
ML_INLINE ivec lanes_swap_neighbours(ivec a) { return lanes_permute(a, lanes_index() ^ 1); }

/* `yes` under a public mask, and `no` elsewhere. */
ML_INLINE ivec lanes_blend(ivec mask, ivec yes, ivec no) {
    return lanes_shuffle(no, yes, lanes_index() + (mask & LANES));
}

/* a + b under a mask that may be secret. The other lanes keep a. */
ML_INLINE ivec lanes_add_where(ivec mask, ivec a, ivec b) { return (ivec)((uvec)a + (uvec)(b & mask)); }

#endif

#endif
