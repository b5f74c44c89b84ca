/* AVX-512 with IFMA. plain.h says what each call does. */
#ifndef KERNELS_LANES_IFMA_H
#define KERNELS_LANES_IFMA_H

#define LANES_HAVE_IFMA 1
#include "kernels/lanes/avx512_base.h"

ML_INLINE uvec lanes_add_low52(uvec sum, uvec a, uvec b) {
    return (uvec)_mm512_madd52lo_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}

ML_INLINE uvec lanes_add_high52(uvec sum, uvec a, uvec b) {
    return (uvec)_mm512_madd52hi_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}

ML_INLINE uint64_t lanes_above(uvec a, uvec b) { return _mm512_cmpgt_epi64_mask((__m512i)a, (__m512i)b); }

ML_INLINE uvec lanes_increment(uvec a, uint64_t bits) {
    return (uvec)_mm512_mask_sub_epi64((__m512i)a, (__mmask8)bits, (__m512i)a, _mm512_set1_epi64(-1));
}

#endif
