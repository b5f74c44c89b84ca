#include "engine_src/ec/der.h"

#include "engine_src/ec/ec.h"

enum {
    INTEGER = 0x02,
    SEQUENCE = 0x30,
    SHORT_LENGTHS = 0x80,   /* a length below this is one byte... */
    ONE_LENGTH_BYTE = 0x81, /* ...and one below 256 follows this */
    MOST_INTEGER_BYTES = 3 + ML_EC_MOST_BYTES,
    MOST_BYTES = 3 + 2 * MOST_INTEGER_BYTES
};

size_t ml_ecdsa_most_bytes(unsigned bits) {
    const size_t content = 2 * (2 + (size_t)bits / 8 + 1);
    return content + (content < SHORT_LENGTHS ? 2 : 3);
}

static size_t encode_integer(uint8_t *der, const uint8_t *number, size_t bytes) {
    for (; bytes > 1 && number[0] == 0; bytes--) number++;
    size_t padding = number[0] >> 7; /* a zero byte keeps the number positive */
    der[0] = INTEGER;
    der[1] = (uint8_t)(padding + bytes);
    der[2] = 0;
    memcpy(der + 2 + padding, number, bytes);
    return 2 + padding + bytes;
}

size_t ml_ecdsa_encode(uint8_t *der, const uint8_t *r, const uint8_t *s, size_t bytes) {
    uint8_t body[2 * MOST_INTEGER_BYTES];
    size_t length = encode_integer(body, r, bytes), head = 0;
    length += encode_integer(body + length, s, bytes);
    der[head++] = SEQUENCE;
    if (length >= SHORT_LENGTHS) der[head++] = ONE_LENGTH_BYTE;
    der[head++] = (uint8_t)length;
    memcpy(der + head, body, length);
    return head + length;
}

/* Takes the last `bytes` bytes of the element at *offset, whatever it is, and steps past it. */
static bool take_element(uint8_t *number, size_t bytes, const uint8_t *der, size_t length, size_t *offset) {
    if (*offset + 2 > length) return false;
    size_t content = der[*offset + 1], kept = ML_MIN(content, bytes);
    *offset += 2 + content;
    if (*offset > length) return false;
    memset(number, 0, bytes - kept);
    memcpy(number + bytes - kept, der + *offset - kept, kept);
    return true;
}

/* DER has one encoding of each value, so encoding the result again checks every tag, length and sign. */
bool ml_ecdsa_decode(uint8_t *r, uint8_t *s, size_t bytes, const uint8_t *der, size_t length) {
    uint8_t again[MOST_BYTES];
    size_t offset = length > 1 && der[1] == ONE_LENGTH_BYTE ? 3 : 2;
    return take_element(r, bytes, der, length, &offset) && take_element(s, bytes, der, length, &offset) &&
           ml_ecdsa_encode(again, r, s, bytes) == length && memcmp(again, der, length) == 0;
}
