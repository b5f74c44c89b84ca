/* The warp-wide steps of the tensor-core extension, for NVIDIA's sm_80 and later. mma_twin.cl spells them out. */

ML_INLINE void mma(const struct team *team, int sums[4], const int left[4], int right_low, int right_high) {
    __asm__ volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                     : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right_low), "r"(right_high));
}

ML_INLINE int team_sum(const struct team *team, int x) {
    ML_EACH (step, 2) {
        int other;
        __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(x), "r"(1 << step));
        x += other;
    }
    return x;
}

/* Stops the compilers from keeping a matrix in registers between two extensions, which makes everything else spill. */
ML_INLINE void forget_matrix(void) { __asm__ volatile("bar.warp.sync -1;" : : : "memory"); }
