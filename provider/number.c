#include "provider/number.h"

#include "kernels/common.h"

bool ml_number_set_full_width(BIGNUM *out, const uint8_t *bytes, size_t length, BN_CTX *ctx) {
    if (length == 0 || length > ML_NUMBER_MOST_BYTES) return false;
    /* A leading 1, in a word of its own, keeps BN_bin2bn() from skipping zeros. */
    int words = (int)ML_CEIL_DIV(length, BN_BYTES);
    size_t guarded_length = 1 + (size_t)words * BN_BYTES;
    uint8_t guarded[1 + ML_NUMBER_MOST_BYTES];
    memset(guarded, 0, guarded_length - length);
    guarded[0] = 1;
    memcpy(guarded + guarded_length - length, bytes, length);

    BN_CTX_start(ctx);
    BIGNUM *wide = BN_CTX_get(ctx);
    BN_zero(out);
    bool done = wide && BN_bin2bn(guarded, (int)guarded_length, wide) && BN_set_bit(out, words * BN_BITS2 - 1);
    if (done) {
        /* The first swap moves the words and the lengths. The second moves the lengths back. */
        BN_consttime_swap(1, out, wide, words);
        BN_consttime_swap(1, out, wide, 0);
    }
    BN_CTX_end(ctx);
    ml_wipe(guarded, guarded_length);
    return done;
}

/* BN_num_bits() starts from the top word, so it shows the width. */
bool ml_number_full_width_works(void) {
    const uint8_t value[3 * BN_BYTES] = {[3 * BN_BYTES - 2] = 0x12, 0x34};
    uint8_t back[sizeof value];
    BN_CTX *ctx = BN_CTX_new();
    BIGNUM *number = BN_new();
    bool works = ctx && number && ml_number_set_full_width(number, value, sizeof value, ctx) &&
                 BN_num_bits(number) == 2 * BN_BITS2 && BN_bn2binpad(number, back, sizeof back) == sizeof back &&
                 memcmp(back, value, sizeof value) == 0;
    BN_free(number);
    BN_CTX_free(ctx);
    return works;
}
