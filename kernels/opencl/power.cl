/* result = base^exponent * factor modulo N, by fixed windows of WINDOW bits.
 *
 * An input record is N, M^2 modulo N, the base, the factor, then the exponent. An output record is the result, then
 * two words of which the first is non-zero if N shares a prime with the first base. */

#define ENTRIES (1 << WINDOW)
#define OUTPUT_WORDS (WORDS + 2)

/* An entry of the table of powers is a whole number. Where extension is cheap and memory is the limit, it is only
 * the digits. */
#define ENTRY_WORDS (TABLE_IS_HALVED ? HELD : 2 * HELD)
#define ENTRY_PAIRS ((ENTRY_WORDS + 1) / 2)

typedef struct {
    int at[2 * HELD];
} entry_words;

/* A group's workspace is its table, interleaved by work-item, then the scratch space of store_number(). */
#define TABLE_PAIRS (ENTRIES * ENTRY_PAIRS * GROUP)
#define GROUP_PAIRS (TABLE_PAIRS + TEAMS * ROWS * CHANNELS)

ML_INLINE entry_words entry_of(number x) {
    entry_words words;
    ML_EACH (i, HELD) {
        words.at[i] = x.second.at[i];
        words.at[HELD + i] = x.first.at[i];
    }
    return words;
}

ML_INLINE entry_words entry_of_zeros(void) {
    entry_words words;
    ML_EACH (i, 2 * HELD) words.at[i] = 0;
    return words;
}

ML_INLINE void store_entry(__global int2 *table, int entry, entry_words words) {
    ML_EACH (i, ENTRY_PAIRS) {
        int2 pair;
        pair.x = words.at[2 * i];
        pair.y = words.at[2 * i + 1];
        table[(entry * ENTRY_PAIRS + i) * GROUP] = pair;
    }
}

/* Reads the first `count` entries, and keeps the one that each row wants. */
ML_INLINE number select_entry(const struct team *team, const __global int2 *table, int count, per_row wanted) {
    entry_words words = entry_of_zeros();
    _Pragma("unroll 2") for (int entry = 0; entry < count; entry++) {
        per_row masks;
        ML_EACH (row, ROWS) masks.at[row] = mask_of(team, ((uint)(wanted.at[row] ^ entry) - 1) >> 31);
        ML_EACH (i, ENTRY_PAIRS) {
            int2 pair = table[(entry * ENTRY_PAIRS + i) * GROUP];
            words.at[2 * i] |= pair.x & masks.at[2 * i % ROWS];
            words.at[2 * i + 1] |= pair.y & masks.at[(2 * i + 1) % ROWS];
        }
    }
    number x;
    ML_EACH (i, HELD) {
        x.second.at[i] = words.at[i];
        x.first.at[i] = words.at[HELD + i];
    }
    return TABLE_IS_HALVED ? from_digits(team, x.second) : x;
}

/* WINDOW bits of each row's exponent, from bit `at`. The record has a zero word after the exponent. */
ML_INLINE per_row window_at(const __global uint *exponent, uint stride, uint at) {
    per_row window;
    ML_EACH (row, ROWS) {
        const __global uint *words = exponent + row * stride + at / 32;
        window.at[row] = (int)(((ulong)words[1] << 32 | words[0]) >> at % 32) & (ENTRIES - 1);
    }
    return window;
}

ML_INLINE void report_shared_primes(const struct team *team, const struct modulus *modulus, __global uint *flags) {
    if (team->member == 0)
        ML_EACH (row, ROWS) flags[row * OUTPUT_WORDS] = flags[row * OUTPUT_WORDS + 1] = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    ML_EACH (row, ROWS) {
        uint shared = 0;
        ML_EACH (slot, SLOTS) shared |= modulus->quotient_factor.at[slot * ROWS + row] == 0;
        atomic_or(flags + row * OUTPUT_WORDS, shared);
    }
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void run(const __global struct tables *tables,
                                                                     const __global uint *input, __global uint *output,
                                                                     __global int2 *workspace, uint stride,
                                                                     uint exponent_bits, uint zero) {
    __local struct group group;
    struct team team;
    join_team(&team, tables, &group, zero);
    const __global uint *record = input + (size_t)operation_of(&team, 0) * stride;
    __global uint *result = output + (size_t)operation_of(&team, 0) * OUTPUT_WORDS;
    workspace += get_group_id(0) * GROUP_PAIRS;
    __global int2 *table = workspace + get_local_id(0);

    struct modulus modulus = modulus_of(&team, load_number(&team, record, stride));
    report_shared_primes(&team, &modulus, result + WORDS);

    /* Entry 1 is M^2 at first, and then the base times M: each entry is its product with 1, the base, or the one
     * before. */
    store_entry(table, 0, entry_of_zeros());
    store_entry(table, 1, entry_of(load_number(&team, record + WORDS, stride)));
    number x;
    ML_LOOP(entry, ENTRIES) {
        if (entry < 2) x = from_words(&team, record + 2 * WORDS, stride, entry * WORDS);
        x = multiply(&team, &modulus, x, select_entry(&team, table, 2, all_rows(1)));
        store_entry(table, entry, entry_of(x));
    }

    const __global uint *exponent = record + 4 * WORDS;
    int windows = (int)(exponent_bits + WINDOW - 1) / WINDOW;
    x = select_entry(&team, table, ENTRIES, window_at(exponent, stride, (windows - 1) * WINDOW));
    ML_LOOP(done, windows - 1) {
        ML_LOOP(square, WINDOW) x = multiply(&team, &modulus, x, x);
        per_row window = window_at(exponent, stride, (windows - 2 - done) * WINDOW);
        x = multiply(&team, &modulus, x, select_entry(&team, table, ENTRIES, window));
    }
    ML_LOOP(entry, ENTRIES) store_entry(table, entry, entry_of_zeros());

    /* The factor is plain, so this also divides M out. */
    x = multiply(&team, &modulus, x, load_number(&team, record + 3 * WORDS, stride));
    __global int *scratch = (__global int *)(workspace + TABLE_PAIRS) + team.index * ROWS * CHANNELS;
    store_number(&team, result, OUTPUT_WORDS, x, record, stride, scratch);
    leave_team(&team);
}
