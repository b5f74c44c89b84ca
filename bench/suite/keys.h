/* The kinds of key that the suite times. */
#ifndef BENCH_SUITE_KEYS_H
#define BENCH_SUITE_KEYS_H

#include <openssl/evp.h>
#include <stdbool.h>

#include "provider/cli/workload.h"

struct kind {
    const char *name, *type;
    const char *group; /* or, for RSA: */
    unsigned bits, exponent, primes;
    bool common; /* and so timed in every way */
};

/* Ends with one that has no name. */
extern const struct kind kinds[];
extern const char *const action_names[];

const struct kind *kind_named(const char *name);
bool kind_does(const struct kind *kind, enum action action);

/* A context that is ready to generate such keys. */
EVP_PKEY_CTX *kind_generator(const struct kind *kind, OSSL_LIB_CTX *libctx);
EVP_PKEY *key_generated_by(EVP_PKEY_CTX *generator);

/* A stock key, made on first need and kept. */
EVP_PKEY *kind_key(const struct kind *kind);

/* workload_run(), in the form that a race takes. */
void run_workload(void *work);

#endif
