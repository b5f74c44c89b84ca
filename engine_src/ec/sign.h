/* ECDSA signing in its steps, so that known-answer tests can put their own nonces in. */
#ifndef ENGINE_EC_SIGN_H
#define ENGINE_EC_SIGN_H

#include "engine_src/ec/batch.h"

/* Adds a task, with no scalar yet, for each pending request whose key is valid. */
void ml_ecdsa_sign_admit(struct ml_ec_batch *batch, struct ml_request *const requests[], size_t count);

extern const struct ml_ec_steps ml_ecdsa_sign_steps;

#endif
