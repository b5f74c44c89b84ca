/* The constants, as the host lays them out and the kernels read them. Valid as C and as OpenCL C.
 *
 * The first base has primes m_i and product M; the second has primes p_j and product P. With R = 2^32, a number x is
 * held as x R modulo each m_i, and as its digits x s_j modulo each p_j, where s_j = (P / p_j)^-1.
 * All residues are signed. docs/gpu.md derives the multiplication. */
#ifndef KERNELS_OPENCL_TABLES_H
#define KERNELS_OPENCL_TABLES_H

struct ml_rns_prime {
    int value;
    int negative_inverse; /* modulo R */
};

struct __attribute__((aligned(16))) ml_rns_channel {
    struct ml_rns_prime first, second;
    int rescale;          /* R^2 / (M s_j) */
    int cofactor_inverse; /* -(M / m_i)^-1 */
    int enter_first;      /* R^(WORDS + 2) */
    int enter_second;     /* R^(WORDS + 1) s_j */
};

/* A digit's share of the overflow estimate leaves out this many low bits, so that the sum fits in a word. */
enum { ML_RNS_DROPPED_BITS = 8 };

/* The steps that raise z to p - 2. Each multiplies a power that starts as z: by itself, by z, or by a saved power
 * whose exponent is a run of ones. Lengthening the run also saves the product. */
enum ml_chain_step { ML_CHAIN_END, ML_CHAIN_SQUARE, ML_CHAIN_TIMES_BASE, ML_CHAIN_TIMES_RUN, ML_CHAIN_LENGTHEN_RUN };
enum { ML_CHAIN_LONGEST = 1024 };

#endif
