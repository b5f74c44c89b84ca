/* What we keep beside each RSA key. The key itself keeps OpenSSL's flags and its private exponentiation, so OpenSSL's
 * own code, blinding included, can always be run on it. */
#ifndef PROVIDER_RSA_KEY_H
#define PROVIDER_RSA_KEY_H

#include <openssl/rsa.h>

#include "engine_src/rsa/rsa.h"
#include "provider/provider.h"

struct ml_rsa_state {
    const struct ml_provider *provider;
    RSA *rsa;
    unsigned bits;
    size_t bytes;
    bool serves_public, serves_private;
    /* Made on first need. Threads that race each make one, and one is kept. */
    struct ml_rsa_key *_Atomic engine_key;
    RSA *_Atomic unpadder;
};

static inline struct ml_rsa_state *ml_rsa_state_of(const RSA *rsa) { return RSA_get_app_data(rsa); }

/* NULL if memory ran out. */
struct ml_rsa_key *ml_rsa_engine_key(struct ml_rsa_state *state);

/* An empty key of the default provider's, in the provider's library context. */
RSA *ml_rsa_new_stock_key(const struct ml_provider *provider);

#endif
