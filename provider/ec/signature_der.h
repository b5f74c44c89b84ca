/* ECDSA signatures in DER: a SEQUENCE of the INTEGERs r and s, which are big-endian numbers of `bytes` bytes here. */
#ifndef PROVIDER_EC_SIGNATURE_DER_H
#define PROVIDER_EC_SIGNATURE_DER_H

#include "kernels/common.h"

/* Returns the length written, which is at most ECDSA_size() if r and s are below the order. */
size_t ml_ecdsa_encode(uint8_t *der, const uint8_t *r, const uint8_t *s, size_t bytes);

/* True only for exactly what ml_ecdsa_encode() writes. */
bool ml_ecdsa_decode(uint8_t *r, uint8_t *s, size_t bytes, const uint8_t *der, size_t length);

#endif
