/* The inside of a key. */
#ifndef ENGINE_LIBRARY_KEY_H
#define ENGINE_LIBRARY_KEY_H

#include "engine_src/ec/ec.h"
#include "engine_src/include/montlane.h"
#include "engine_src/rsa/rsa.h"

enum ml_key_type { ML_KEY_RSA, ML_KEY_RSA_PSS, ML_KEY_EC, ML_KEY_X25519 };

struct montlane_key {
    enum ml_key_type type;
    unsigned bits;
    size_t bytes; /* of the modulus, or of a coordinate */
    bool is_private, has_public;

    struct ml_rsa_key *rsa;
    /* An RSA-PSS key may allow only one hash, and set a shortest salt. Zeros if it does not. */
    enum montlane_hash only_hash;
    size_t shortest_salt;

    int curve; /* OpenSSL's NID */
    uint8_t scalar[ML_EC_MOST_BYTES], point[2 * ML_EC_MOST_BYTES];
    _Alignas(ML_ALIGN) struct ml_ec_key_cache cache; /* written in use, so kept off the lines that are only read */
};

/* xy = the two coordinates of an encoded point on the key's curve. Only the engine checks an uncompressed one. */
bool ml_key_read_point(const struct montlane_key *key, uint8_t *xy, const uint8_t *encoded, size_t length);

#endif
