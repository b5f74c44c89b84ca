/* Secret results handed to OpenSSL as BIGNUMs. */
#ifndef PROVIDER_NUMBER_H
#define PROVIDER_NUMBER_H

#include <openssl/bn.h>
#include <stdbool.h>
#include <stdint.h>

enum { ML_NUMBER_MOST_BYTES = 2048 };

/* Sets `out` from big-endian bytes without trimming its leading zero words, in a time that depends only on `length`.
 * Such a number is fit only for BN_bn2binpad(). */
bool ml_number_set_full_width(BIGNUM *out, const uint8_t *bytes, size_t length, BN_CTX *ctx);

/* That rests on BN_consttime_swap(), which OpenSSL exports but does not document. This tries it. */
bool ml_number_full_width_works(void);

#endif
