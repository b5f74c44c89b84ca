/* ECDSA signatures in DER. OpenSSL's ECDSA_SIG would cost about as much as a batched signature, in allocations. */
#ifndef ENGINE_LIBRARY_DER_H
#define ENGINE_LIBRARY_DER_H

#include "kernels/common.h"

/* The longest signature on a curve of `bits` bits. */
size_t ml_der_most_bytes(unsigned bits);

/* `pair` is r then s, each of `bytes` bytes. Returns the length written. */
size_t ml_der_write(uint8_t *der, const uint8_t *pair, size_t bytes);

/* Accepts only what ml_der_write() can give. */
bool ml_der_read(uint8_t *pair, size_t bytes, const uint8_t *der, size_t length);

#endif
