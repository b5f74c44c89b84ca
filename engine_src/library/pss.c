#include "engine_src/library/pss.h"

#include "engine_src/rsa/rsa.h"

enum { SEPARATOR = 0x01, TRAILER = 0xbc, LEADING_ZEROS = 8, COUNTER_BYTES = 4 };

/* A block is: a zero byte if bits - 1 is a multiple of 8; masked data; the salted hash; the trailer. */
struct layout {
    size_t data_at, data_bytes, hash_at, hash_bytes;
    uint8_t first_bits; /* those of the data's first byte that are in use */
};

static struct layout layout_of(unsigned bits, enum montlane_hash hash) {
    const size_t used = ML_CEIL_DIV(bits - 1, 8), skipped = ML_CEIL_DIV(bits, 8) - used;
    const size_t hash_bytes = ml_hash_bytes(hash), data_bytes = used - hash_bytes - 1;
    return (struct layout){skipped, data_bytes, skipped + data_bytes, hash_bytes, 0xff >> (8 * used - (bits - 1))};
}

bool ml_pss_fits(unsigned bits, enum montlane_hash hash, size_t salt_length) {
    return ml_hash_bytes(hash) + salt_length + 2 <= ML_CEIL_DIV(bits - 1, 8);
}

/* data ^= MGF1(seed), with the unused leading bits cleared. */
static enum montlane_status mask(struct ml_worker *worker, enum montlane_hash hash, const struct layout *layout,
                                 uint8_t *data, const uint8_t *seed) {
    const size_t step = layout->hash_bytes;
    uint8_t input[ML_HASH_MOST_BYTES + COUNTER_BYTES] = {0}, output[ML_HASH_MOST_BYTES];
    memcpy(input, seed, step);
    /* The longest modulus and the shortest hash count to 101, which fits the counter's last byte. */
    for (size_t at = 0; at < layout->data_bytes; at += step, input[step + COUNTER_BYTES - 1]++) {
        const enum montlane_status status = ml_worker_hash(worker, hash, output, input, step + COUNTER_BYTES);
        if (status != MONTLANE_OK) return status;
        for (size_t i = 0, count = ML_MIN(step, layout->data_bytes - at); i < count; i++) data[at + i] ^= output[i];
    }
    data[0] &= layout->first_bits;
    return MONTLANE_OK;
}

/* out = hash(zeros, digest, salt). The salt has room before it, which is overwritten. */
static enum montlane_status salted_hash(struct ml_worker *worker, enum montlane_hash hash, uint8_t *out,
                                        const uint8_t *digest, uint8_t *salt, size_t salt_length) {
    const size_t hash_bytes = ml_hash_bytes(hash), before = LEADING_ZEROS + hash_bytes;
    memset(salt - before, 0, LEADING_ZEROS);
    memcpy(salt - hash_bytes, digest, hash_bytes);
    return ml_worker_hash(worker, hash, out, salt - before, before + salt_length);
}

enum { ROOM = LEADING_ZEROS + ML_HASH_MOST_BYTES };

enum montlane_status ml_pss_encode(struct ml_worker *worker, uint8_t *block, unsigned bits, enum montlane_hash hash,
                                   const uint8_t *digest) {
    const struct layout layout = layout_of(bits, hash);
    const size_t salt_length = layout.hash_bytes, salt_at = layout.hash_at - salt_length;
    const uint8_t *salt = ml_worker_salt(worker, salt_length);
    if (!salt) return MONTLANE_NO_RANDOMNESS;
    memset(block, 0, salt_at - 1);
    block[salt_at - 1] = SEPARATOR;
    memcpy(block + salt_at, salt, salt_length);
    block[layout.hash_at + layout.hash_bytes] = TRAILER;

    uint8_t input[ROOM + ML_HASH_MOST_BYTES];
    memcpy(input + ROOM, salt, salt_length);
    const enum montlane_status status =
        salted_hash(worker, hash, block + layout.hash_at, digest, input + ROOM, salt_length);
    return status == MONTLANE_OK ? mask(worker, hash, &layout, block + layout.data_at, block + layout.hash_at) : status;
}

enum montlane_status ml_pss_check(struct ml_worker *worker, const uint8_t *block, unsigned bits,
                                  enum montlane_hash hash, const uint8_t *digest, size_t *salt_length) {
    const struct layout layout = layout_of(bits, hash);
    if ((layout.data_at && block[0]) || block[layout.data_at] & ~layout.first_bits ||
        block[layout.hash_at + layout.hash_bytes] != TRAILER)
        return MONTLANE_BAD_SIGNATURE;

    uint8_t buffer[ROOM + ML_RSA_LONGEST / 8], *data = buffer + ROOM, expected[ML_HASH_MOST_BYTES];
    memcpy(data, block + layout.data_at, layout.data_bytes);
    enum montlane_status status = mask(worker, hash, &layout, data, block + layout.hash_at);
    if (status != MONTLANE_OK) return status;
    size_t at = 0;
    while (at + 1 < layout.data_bytes && !data[at]) at++;
    if (data[at++] != SEPARATOR) return MONTLANE_BAD_SIGNATURE;

    *salt_length = layout.data_bytes - at;
    status = salted_hash(worker, hash, expected, digest, data + at, *salt_length);
    if (status != MONTLANE_OK) return status;
    return memcmp(expected, block + layout.hash_at, layout.hash_bytes) ? MONTLANE_BAD_SIGNATURE : MONTLANE_OK;
}
