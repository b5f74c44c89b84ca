/* RSA without padding: by the engine where it serves, and by OpenSSL otherwise. */
#ifndef PROVIDER_RSA_RAW_H
#define PROVIDER_RSA_RAW_H

#include "provider/rsa/key.h"

/* One operation's memory, in the form that ml_provider_run() asks for. Free it with ml_free(). */
struct ml_rsa_call {
    struct ml_rsa_request request;
    struct ml_rsa_state *state;
    uint8_t *in, *out; /* state->bytes each */
    uint8_t buffers[];
};

/* NULL, with an error raised, if memory ran out. */
struct ml_rsa_call *ml_rsa_call_new(struct ml_rsa_state *state);

/* Each turns `in` into `out` and counts it, or returns false with OpenSSL's own errors raised. */
bool ml_rsa_raw_public(struct ml_rsa_call *call);
bool ml_rsa_raw_decrypt(struct ml_rsa_call *call);

/* This one also refuses to give a signature that does not verify, whoever computed it. */
bool ml_rsa_raw_sign(struct ml_rsa_call *call);

#endif
