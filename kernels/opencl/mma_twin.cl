/* mma.cl in plain OpenCL C, so that any device can test the tensor-core layout. The work-group is one warp, and the
 * exchange holds a quad for each work-item and step, then one for each work-item's sums. */

#define STEPS (SLOTS / 2 + 1)

/* For each row, the sum over the team's four members. */
ML_INLINE per_row team_sum(const struct team *team, per_row x) {
    __local int4 *own_team = team->exchange + STEPS * GROUP + 4 * team->index;
    own_team[team->member] = (int4)(x.at[0], x.at[ROWS - 1], 0, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    int4 sum = own_team[0] + own_team[1] + own_team[2] + own_team[3];
    x.at[ROWS - 1] = sum.y;
    x.at[0] = sum.x;
    return x;
}

ML_INLINE void begin_products(const struct team *team, const int left[4 * STEPS]) {
    barrier(CLK_LOCAL_MEM_FENCE);
    ML_EACH (step, STEPS) team->exchange[step * GROUP + 4 * team->index + team->member] = vload4(step, left);
    barrier(CLK_LOCAL_MEM_FENCE);
}

ML_INLINE int dot_bytes(int a, int b) {
    char4 x = as_char4(a), y = as_char4(b);
    return x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
}

/* Adds two products of a 16 by 32 and a 32 by 8 matrix of signed bytes. Member t of team g holds:
 * - of the left one, columns 4t to 4t + 3 of rows g and g + 8, then the same 16 columns further on;
 * - of each right one, rows 4t to 4t + 3 of column g, then the same 16 rows further down;
 * - of the sums, columns 2t and 2t + 1 of row g, then of row g + 8. */
ML_INLINE void add_products(const struct team *team, int low[4], int high[4], const int left[4 * STEPS], int step,
                            const MATRIX_SPACE int4 *rights) {
    ML_EACH (term, 8) {
        int column = term / 4, holder = term % 4;
        int4 a = team->exchange[step * GROUP + 4 * team->index + holder];
        int4 b = rights[4 * (2 * team->member + column) + holder];
        low[column] += dot_bytes(a.x, b.x) + dot_bytes(a.z, b.y);
        low[2 + column] += dot_bytes(a.y, b.x) + dot_bytes(a.w, b.y);
        high[column] += dot_bytes(a.x, b.z) + dot_bytes(a.z, b.w);
        high[2 + column] += dot_bytes(a.y, b.z) + dot_bytes(a.w, b.w);
    }
}
