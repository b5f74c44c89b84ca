/* Between residues and plain numbers of WORDS 32-bit words, least significant first. */

/* Each row's number lies `stride` words after the one before. A `count` of 0 in place of WORDS gives the number 1. */
ML_INLINE number from_words(const struct team *team, const __global uint *words, uint stride, int count) {
    number x;
    ML_EACH (i, HELD) x.first.at[i] = x.second.at[i] = 0;
    ML_LOOP(w, WORDS) {
        long word[ROWS];
        ML_EACH (row, ROWS) word[row] = w < count ? words[row * stride + w] : w == 0;
        ML_EACH (i, HELD) {
            struct ml_rns_channel channel = channel_of(team, i);
            x.first.at[i] = channel_reduce(x.first.at[i] + word[i % ROWS], channel.first);
            x.second.at[i] = channel_reduce(x.second.at[i] + word[i % ROWS], channel.second);
        }
    }
    ML_EACH (i, HELD) {
        struct ml_rns_channel channel = team->tables->channels[channel_index(team, i)];
        x.first.at[i] = channel_multiply(x.first.at[i], channel.enter_first, channel.first);
        x.second.at[i] = channel_multiply(x.second.at[i], channel.enter_second, channel.second);
    }
    return x;
}

ML_INLINE number load_number(const struct team *team, const __global uint *words, uint stride) {
    return from_words(team, words, stride, WORDS);
}

ML_INLINE number number_one(const struct team *team) { return from_words(team, 0, 0, 0); }

/* sum += factor * words, in two's complement. `words` has `count` words, and zeros after them. */
ML_INLINE void add_multiple(uint sum[WORDS + 1], const __global uint *words, int count, int factor) {
    long carry = 0;
    ML_EACH (w, WORDS + 1) {
        carry += (long)factor * (w < count ? words[w] : 0) + sum[w];
        sum[w] = (uint)carry;
        carry >>= 32;
    }
}

/* Writes the number with these digits, reduced into [0, N), and wipes the digits. */
ML_INLINE void digits_to_words(const struct team *team, __global uint *result, __global int *digits,
                               const __global uint *modulus) {
    uint sum[WORDS + 1];
    ML_EACH (w, WORDS + 1) sum[w] = 0;
    int shares = 0;
    ML_LOOP(j, CHANNELS + 1) {
        int digit = j < CHANNELS ? digits[j] : overflow_count(shares);
        shares += overflow_share(digit);
        add_multiple(sum, team->tables->cofactors[j], WORDS + 1, digit);
    }
    ML_LOOP(j, CHANNELS) digits[j] = 0;

    /* Non-restoring division: each step halves the range, down to [-N, N), and the last one lifts a negative sum. */
    ML_LOOP(step, SLACK_BITS + 1) {
        int negative = mask_of(team, sum[WORDS] >> 31), size = 1 << SLACK_BITS >> (step + 1);
        add_multiple(sum, modulus, WORDS, step < SLACK_BITS ? (negative & 2 * size) - size : negative & 1);
    }
    ML_EACH (w, WORDS) result[w] = sum[w];
}

/* One member converts each row. The digits reach it through `scratch`, CHANNELS words a row. */
ML_INLINE void store_number(const struct team *team, __global uint *result, uint result_stride, number x,
                            const __global uint *modulus, uint modulus_stride, __global int *scratch) {
    ML_EACH (i, HELD) scratch[i % ROWS * CHANNELS + channel_index(team, i)] = x.second.at[i];
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int row = team->member; row < ROWS; row += TEAM)
        digits_to_words(team, result + row * result_stride, scratch + row * CHANNELS, modulus + row * modulus_stride);
    barrier(CLK_GLOBAL_MEM_FENCE);
}
