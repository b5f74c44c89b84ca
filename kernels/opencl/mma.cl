/* The warp-wide steps of the tensor-core extension, for NVIDIA's sm_80 and later. mma_twin.cl spells them out. */

#define STEPS (SLOTS / 2 + 1)

ML_INLINE per_row team_sum(const struct team *team, per_row x) {
    ML_EACH (i, 2 * ROWS) {
        int other;
        __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(x.at[i / 2]), "r"(1 << i % 2));
        x.at[i / 2] += other;
    }
    return x;
}

/* This stops the compilers from keeping a matrix in registers between extensions, which makes all else spill. */
ML_INLINE void begin_products(const struct team *team, const int left[4 * STEPS]) {
    __asm__ volatile("bar.warp.sync -1;" : : : "memory");
}

ML_INLINE void mma(int sums[4], const int left[4], int right_low, int right_high) {
    __asm__ volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                     : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right_low), "r"(right_high));
}

ML_INLINE void add_products(const struct team *team, int low[4], int high[4], const int left[4 * STEPS], int step,
                            const MATRIX_SPACE int4 *rights) {
    int4 right = rights[get_local_id(0) % 32];
    mma(low, left + 4 * step, right.x, right.y);
    mma(high, left + 4 * step, right.z, right.w);
}
