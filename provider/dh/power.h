/* Diffie-Hellman's exponentiation, as a DH_METHOD. OpenSSL's own code still draws the private key, and checks the
 * parameters and the secret. */
#ifndef PROVIDER_DH_POWER_H
#define PROVIDER_DH_POWER_H

#include <openssl/dh.h>

#include "provider/provider.h"

/* Once for the process. False if memory ran out. */
bool ml_dh_start(void);

/* Gives our method to a key that has never been used, if the engine serves its prime. Otherwise counts one operation
 * as delegated, and returns false. */
bool ml_dh_attach(DH *dh, const struct ml_provider *provider);

/* Gives the key OpenSSL's method again. */
void ml_dh_detach(DH *dh);

/* True for the groups of RFC 3526 and RFC 7919. */
bool ml_dh_is_named_safe_prime(const DH *dh);

/* Applications see only copies of key data, so the slot for application data is free to name a key's provider. */
static inline const struct ml_provider *ml_dh_provider(const DH *dh) { return DH_get_ex_data(dh, 0); }
static inline bool ml_dh_set_provider(DH *dh, const struct ml_provider *provider) {
    return DH_set_ex_data(dh, 0, (void *)provider);
}

#endif
