/* The default provider's decoders, wrapped so that a key from a file or a certificate is born ours.
 *
 * A key of another provider's reaches us as a copy, and libcrypto goes on using that copy after the key has changed.
 * So each family whose keys can change, as by EVP_PKEY_set1_encoded_public_key(), must list its decoders. */
#ifndef PROVIDER_DECODER_H
#define PROVIDER_DECODER_H

#include "provider/family.h"

/* The overrides for one stock decoder of `key_type`, valid until the next call. NULL if there are too many. */
const OSSL_DISPATCH *ml_decoder_overrides(const OSSL_DISPATCH *stock, const char *key_type);

/* Whose decoder is handing a key to OSSL_FUNC_KEYMGMT_LOAD, which is not told. */
const struct ml_provider *ml_decoding_provider(void);

#endif
