/* The inside of a context. */
#ifndef ENGINE_LIBRARY_CONTEXT_H
#define ENGINE_LIBRARY_CONTEXT_H

#include "engine_src/core/engine.h"
#include "engine_src/library/hash.h"

struct montlane_context {
    struct ml_engine engine;
    struct ml_tuning *tuning;
    char warning[512];
    EVP_MD *digests[ML_HASHES]; /* NULL where the library context has none */
};

#endif
