/* Base extension on int8 tensor cores, for teams of four.
 *
 * A warp's 8 or 16 operations are the rows of the left matrix, and a digit is four signed bytes of a row. The right
 * matrix has a row for each byte of each digit, and a column for each byte of each result. Its rows and columns are
 * ordered so that a member supplies its own digits and receives its own results: nothing moves between work-items.
 * Each of the STEPS takes two slots: the digits, then the overflow count. */

/* The four signed bytes that make up x. */
ML_INLINE int signed_bytes(int x) { return (int)(((uint)x + 0x808080) ^ 0x808080); }

/* The digits times the matrix, whose entries are already divided by R. Otherwise as in extend_portable.cl. */
ML_INLINE residues extend(const struct team *team, bool to_first, residues digits, per_row shares) {
    int left[4 * STEPS];
    ML_EACH (i, 4 * STEPS) left[i] = 0;
    ML_EACH (i, HELD) left[i / ROWS * 2 + i % ROWS] = signed_bytes(digits.at[i]);
    if (to_first) {
        per_row sums = team_sum(team, shares);
        ML_EACH (row, ROWS) left[2 * SLOTS + row] = signed_bytes(overflow_count(sums.at[row]));
    }
    begin_products(team, left);

    const MATRIX_SPACE int4 *matrix = to_first ? team->to_first : team->to_second;
    residues result;
    ML_EACH (slot, SLOTS) {
        int low[4] = {0, 0, 0, 0}, high[4] = {0, 0, 0, 0};
        ML_EACH (step, (SLOTS + to_first + 1) / 2) {
            add_products(team, low, high, left, step, matrix + (slot * STEPS + step) * 32);
        }
        struct ml_rns_channel channel = channel_of(team, slot * ROWS);
        uint prime = (to_first ? channel.first : channel.second).value;
        ML_EACH (row, ROWS) {
            /* The sum is bottom + 2^16 top. The prime is so near 2^CHANNEL_BITS that a shift gives a quotient which
             * leaves less than a word. */
            int bottom = low[2 * row] + 256 * low[2 * row + 1], top = high[2 * row] + 256 * high[2 * row + 1];
            int quotient = top >> (CHANNEL_BITS - 16);
            result.at[slot * ROWS + row] = (int)((uint)bottom + ((uint)top << 16) - quotient * prime);
        }
    }
    return result;
}
