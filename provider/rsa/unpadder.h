/* PKCS#1 v1.5 decryption. OpenSSL's constant-time unpadding and implicit rejection can be reached only through its own
 * decryption, so that runs on a stand-in for the key, whose exponentiation is the real key's raw operation.
 * Only the stand-in has OpenSSL's blinding off, and it cannot compute by itself. */
#ifndef PROVIDER_RSA_UNPADDER_H
#define PROVIDER_RSA_UNPADDER_H

#include "provider/rsa/key.h"

/* Once for the process. False if memory ran out. */
bool ml_rsa_unpadder_start(void);

/* The key's stand-in, or NULL if this OpenSSL or the memory left does not allow one. */
RSA *ml_rsa_unpadder(struct ml_rsa_state *state);

#endif
