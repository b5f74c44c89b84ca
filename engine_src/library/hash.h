/* The hashes that a signature can name. */
#ifndef ENGINE_LIBRARY_HASH_H
#define ENGINE_LIBRARY_HASH_H

#include <stdint.h>

#include "engine_src/include/montlane.h"

enum {
    ML_HASHES = MONTLANE_SHA3_512 + 1,
    ML_HASH_MOST_BYTES = 64,
    ML_DIGEST_INFO_MOST_BYTES = 19 + ML_HASH_MOST_BYTES
};

/* Zero if `hash` is none of them. The other calls take only a real one. */
size_t ml_hash_bytes(enum montlane_hash hash);

/* As OpenSSL fetches it. */
const char *ml_hash_name(enum montlane_hash hash);

/* The hash with this name or alias, or zero. */
enum montlane_hash ml_hash_named(const char *name);

/* Writes the DER DigestInfo of PKCS#1 v1.5, and returns its length. */
size_t ml_digest_info(uint8_t out[ML_DIGEST_INFO_MOST_BYTES], enum montlane_hash hash, const uint8_t *digest);

#endif
