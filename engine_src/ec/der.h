/* ECDSA signatures in DER: a SEQUENCE of the INTEGERs r and s, which are big-endian numbers of `bytes` bytes here.
 * OpenSSL's ECDSA_SIG would cost about as much as a batched signature, in allocations. */
#ifndef ENGINE_EC_DER_H
#define ENGINE_EC_DER_H

#include "kernels/common.h"

/* The longest signature on a curve of `bits` bits. */
size_t ml_ecdsa_most_bytes(unsigned bits);

/* Returns the length written, which is at most that if r and s are below the order. */
size_t ml_ecdsa_encode(uint8_t *der, const uint8_t *r, const uint8_t *s, size_t bytes);

/* True only for exactly what ml_ecdsa_encode() writes. */
bool ml_ecdsa_decode(uint8_t *r, uint8_t *s, size_t bytes, const uint8_t *der, size_t length);

#endif
