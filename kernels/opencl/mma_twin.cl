/* mma.cl in plain OpenCL C, so that any device can test the tensor-core layout. The work-group is one warp. */

ML_INLINE int dot_bytes(int a, int b) {
    int4 products = convert_int4(as_char4(a)) * convert_int4(as_char4(b));
    return products.x + products.y + products.z + products.w;
}

/* Adds the product of a 16 by 32 and a 32 by 8 matrix of signed bytes. Member t of team g holds:
 * - of the left one, columns 4t to 4t + 3 of rows g and g + 8, then the same 16 columns further on;
 * - of the right one, rows 4t to 4t + 3 of column g, then the same 16 rows further down;
 * - of the sums, columns 2t and 2t + 1 of row g, then of row g + 8. */
ML_INLINE void mma(const struct team *team, int sums[4], const int left[4], int right_low, int right_high) {
    __local int4 *lefts = team->exchange, *rights = team->exchange + GROUP;
    lefts[get_local_id(0)] = (int4)(left[0], left[1], left[2], left[3]);
    rights[get_local_id(0)] = (int4)(right_low, right_high, 0, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    ML_LOOP(term, 8) {
        int column = term / 4, holder = term % 4;
        int4 a = lefts[4 * team->index + holder], b = rights[4 * (2 * team->member + column) + holder];
        sums[column] += dot_bytes(a.x, b.x) + dot_bytes(a.z, b.y);
        sums[2 + column] += dot_bytes(a.y, b.x) + dot_bytes(a.w, b.y);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

ML_INLINE int team_sum(const struct team *team, int x) {
    team->exchange[get_local_id(0)].x = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = 0;
    ML_LOOP(member, 4) sum += team->exchange[4 * team->index + member].x;
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum;
}

ML_INLINE void forget_matrix(void) {}
