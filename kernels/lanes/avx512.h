/* AVX-512 without IFMA: Skylake, Cascade Lake and Cooper Lake. plain.h says what each call does. */
#ifndef KERNELS_LANES_AVX512_H
#define KERNELS_LANES_AVX512_H

#define LANES_HAVE_FMA 1
#include "kernels/lanes/avx512_base.h"

ML_INLINE dvec lanes_fma(dvec a, dvec b, dvec c) { return _mm512_fmadd_pd(a, b, c); }

#include "kernels/lanes/fma_split.h"

#endif
