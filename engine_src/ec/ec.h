/* ECDSA, ECDH and key generation on P-192, P-224, P-256, P-384 and P-521. `head.bits` names the curve.
 * Scalars and coordinates are big-endian, in ML_EC_BYTES(bits) bytes. Results are written only for ML_OK. */
#ifndef ENGINE_EC_EC_H
#define ENGINE_EC_EC_H

#include "engine_src/core/engine.h"

#define ML_EC_BYTES(bits) ML_CEIL_DIV(bits, 8)
enum { ML_EC_MOST_BYTES = 66 };

/* Lets a public key that verifies again and again earn a table. Start it at zero; threads may share it.
 * It belongs to one point: clear it if the key changes. */
struct ml_ec_key_cache {
    _Atomic unsigned uses;
    struct ml_ec_key_table *_Atomic table;
};
void ml_ec_key_cache_clear(struct ml_ec_key_cache *cache);

/* ML_OP_ECDSA_SIGN. A private key outside [1, n) is ML_BAD_INPUT. */
struct ml_ecdsa_sign_request {
    struct ml_request head;
    const uint8_t *private_key;
    const uint8_t *digest;
    size_t digest_bytes;
    uint8_t *r, *s;
};

/* ML_OP_ECDSA_VERIFY. A point off the curve, or r or s outside [1, n), is ML_BAD_INPUT. */
struct ml_ecdsa_verify_request {
    struct ml_request head;
    const uint8_t *x, *y;
    struct ml_ec_key_cache *cache; /* or NULL */
    const uint8_t *digest;
    size_t digest_bytes;
    const uint8_t *r, *s;
};

/* ML_OP_ECDH. A peer off the curve, or a private key outside [1, n), is ML_BAD_INPUT. */
struct ml_ecdh_request {
    struct ml_request head;
    const uint8_t *private_key;
    const uint8_t *peer_x, *peer_y;
    uint8_t *secret;
};

/* ML_OP_EC_KEYGEN. */
struct ml_ec_keygen_request {
    struct ml_request head;
    uint8_t *private_key, *x, *y;
};

/* X25519, in the byte order of RFC 7748. ML_OP_X25519 multiplies `peer`, and an all-zero result is ML_BAD_INPUT.
 * ML_OP_X25519_KEYGEN ignores `peer`, and gives the public key of the caller's `private_key`. */
enum { ML_X25519_BITS = 253, ML_X25519_BYTES = 32 };
struct ml_x25519_request {
    struct ml_request head;
    const uint8_t *private_key, *peer;
    uint8_t *out;
};

#endif
