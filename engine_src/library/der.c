#include "engine_src/library/der.h"

#include "engine_src/ec/ec.h"

enum { INTEGER = 0x02, SEQUENCE = 0x30, SIGN_BIT = 0x80, LONG_FORM = 0x80, ONE_LENGTH_BYTE = LONG_FORM + 1 };

/* A sequence's header, then each integer's header and sign byte. */
enum { MOST_BYTES = 3 + 2 * (3 + ML_EC_MOST_BYTES) };

size_t ml_der_most_bytes(unsigned bits) {
    const size_t content = 2 * (2 + (size_t)bits / 8 + 1);
    return content + (content < LONG_FORM ? 2 : 3);
}

static size_t write_integer(uint8_t *out, const uint8_t *number, size_t bytes) {
    while (bytes > 1 && !*number) number++, bytes--;
    const size_t sign_bytes = *number >= SIGN_BIT;
    out[0] = INTEGER;
    out[1] = (uint8_t)(sign_bytes + bytes);
    out[2] = 0;
    memcpy(out + 2 + sign_bytes, number, bytes);
    return 2 + sign_bytes + bytes;
}

size_t ml_der_write(uint8_t *der, const uint8_t *pair, size_t bytes) {
    uint8_t content[MOST_BYTES];
    size_t length = write_integer(content, pair, bytes), header = 0;
    length += write_integer(content + length, pair + bytes, bytes);
    der[header++] = SEQUENCE;
    if (length >= LONG_FORM) der[header++] = ONE_LENGTH_BYTE;
    der[header++] = (uint8_t)length;
    memcpy(der + header, content, length);
    return header + length;
}

/* Takes the numbers from where they would be, and leaves every other check to a comparison with their encoding. */
bool ml_der_read(uint8_t *pair, size_t bytes, const uint8_t *der, size_t length) {
    size_t at = length > 1 && der[1] == ONE_LENGTH_BYTE ? 3 : 2;
    memset(pair, 0, 2 * bytes);
    for (size_t i = 1; i <= 2; i++) {
        if (at + 2 > length || der[at + 1] > length - at - 2) return false;
        const size_t kept = ML_MIN(der[at + 1], bytes);
        at += 2 + der[at + 1];
        memcpy(pair + i * bytes - kept, der + at - kept, kept);
    }
    uint8_t canonical[MOST_BYTES];
    return ml_der_write(canonical, pair, bytes) == length && !memcmp(canonical, der, length);
}
