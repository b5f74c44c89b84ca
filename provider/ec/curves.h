/* The curves that the engine serves, as OpenSSL names and stores them. */
#ifndef PROVIDER_EC_CURVES_H
#define PROVIDER_EC_CURVES_H

#include <openssl/ec.h>

#include "engine_src/ec/ec.h"
#include "provider/provider.h"

struct ml_ec_curve {
    int nid;
    unsigned bits;
    int security_bits, signature_bytes; /* as EVP_PKEY_get_security_bits() and EVP_PKEY_get_size() give them */
    const char *name, *nist_name;
};

/* The served curve of a group, or NULL. OpenSSL names explicit parameters only if every value matches. */
const struct ml_ec_curve *ml_ec_curve_of(const EC_GROUP *group);

/* The served curve that a "group" parameter names in one of the two usual spellings, or NULL. */
const struct ml_ec_curve *ml_ec_curve_named(const OSSL_PARAM *name);

/* A key that holds only the curve's group, or NULL. The provider keeps it, since copying a group takes a twentieth of
 * the time of making one. */
EC_KEY *ml_ec_domain(const struct ml_provider *provider, const struct ml_ec_curve *curve);
bool ml_ec_groups_prepare(struct ml_provider *provider);
void ml_ec_groups_release(struct ml_provider *provider);

/* A point's affine coordinates, in ML_EC_BYTES(bits) bytes each. False for infinity or NULL. */
bool ml_ec_read_point(const EC_GROUP *group, const EC_POINT *point, uint8_t *x, uint8_t *y);

/* The private key, in ML_EC_BYTES(bits) bytes. False if there is none, or it does not fit. */
bool ml_ec_read_private_key(const EC_KEY *key, uint8_t *private_key);

/* A BIGNUM for a private key on this curve, wide enough that filling it reveals no length. */
BIGNUM *ml_ec_new_scalar(const struct ml_ec_curve *curve);

/* Gives a key the pair that the engine generated for its curve. */
bool ml_ec_write_pair(EC_KEY *key, const struct ml_ec_keygen_request *pair);

#endif
