/* lanes_fma_split() for an instruction set that has defined lanes_fma(). plain.h says what it does. */
#ifndef KERNELS_LANES_FMA_SPLIT_H
#define KERNELS_LANES_FMA_SPLIT_H

/* Offered a memory operand, clang takes it even if it must store the register first. */
#ifdef __clang__
#define FMA_FACTOR "v"
#else
#define FMA_FACTOR "vm"
#endif

/* Written in C, the x86 compilers interleave neighbouring steps until they run out of registers. */
ML_INLINE void lanes_fma_split(dvec *high, dvec *low, dvec a, dvec b) {
#if defined(__x86_64__) && ML_ASSEMBLY
    dvec lost;
    __asm__("vmovapd %[high], %[lost]\n\t"
            "vfmadd231pd %[a], %[b], %[high]\n\t"
            "vsubpd %[high], %[lost], %[lost]\n\t"
            "vfmadd231pd %[a], %[b], %[lost]\n\t"
            "vaddpd %[lost], %[low], %[low]"
            : [lost] "=&v"(lost), [high] "+&v"(*high), [low] "+v"(*low)
            : [a] FMA_FACTOR(a), [b] "v"(b));
#else
    const dvec rounded = lanes_fma(a, b, *high);
    *low += lanes_fma(a, b, *high - rounded);
    *high = rounded;
#endif
}

#endif
