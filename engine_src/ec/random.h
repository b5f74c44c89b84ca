/* Secret scalars from fresh randomness. Nothing is kept from one batch to the next. */
#ifndef ENGINE_EC_RANDOM_H
#define ENGINE_EC_RANDOM_H

#include "engine_src/ec/batch.h"

/* Sets the scalar of every task. The result lies in [0, n), and is within 2^-64 of uniform there. */
typedef enum ml_status ml_ec_scalar_source(struct ml_ec_batch *batch);

/* Private keys, straight from the generator. */
ml_ec_scalar_source ml_ec_random_keys;

/* Nonces for signing requests: SHA-512 of one fresh seed, the task's place, the key and the digest. A generator that
 * is stuck or repeats still gives different messages different nonces. */
ml_ec_scalar_source ml_ec_hedged_nonces;

#endif
