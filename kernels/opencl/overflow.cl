/* Kawamura's estimate of how many times P must come off the sum of a number's digits times their cofactors.
 * That count is the sum of digit / p_j, rounded; each p_j is close enough to 2^CHANNEL_BITS to stand in for it. */

ML_INLINE int overflow_share(int digit) { return digit >> ML_RNS_DROPPED_BITS; }

ML_INLINE int overflow_count(int sum_of_shares) {
    const int point = CHANNEL_BITS - ML_RNS_DROPPED_BITS;
    return (sum_of_shares + (1 << (point - 1))) >> point;
}
