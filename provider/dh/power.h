/* Diffie-Hellman's exponentiation, as a DH_METHOD. OpenSSL's own code still draws the private key, and checks the
 * parameters and the secret. */
#ifndef PROVIDER_DH_POWER_H
#define PROVIDER_DH_POWER_H

#include <openssl/dh.h>

#include "provider/provider.h"

/* Once for the process. False if memory ran out. */
bool ml_dh_start(void);

/* Gives our method to a key that has never been used, if the engine serves its prime. Otherwise counts one operation
 * as delegated, and returns false. OpenSSL cannot copy such a key, so it must stay ours. */
bool ml_dh_attach(DH *dh, const struct ml_provider *provider);

/* True for the groups of RFC 3526 and RFC 7919. */
bool ml_dh_is_named_safe_prime(const DH *dh);

#endif
