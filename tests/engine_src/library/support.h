/* Keys and contexts for the library's tests, and what stock OpenSSL makes of the same requests. */
#ifndef TESTS_LIBRARY_SUPPORT_H
#define TESTS_LIBRARY_SUPPORT_H

#include <montlane.h>

#include "tests/support/evp_rsa.h"
#include "tests/support/numbers.h"

struct test_key {
    EVP_PKEY *pkey;
    struct montlane_key *private_key, *public_key;
};

/* Takes over `pkey`. */
struct test_key test_key_of(EVP_PKEY *pkey);
/* "rsa1031", "P-256" or "X25519". */
struct test_key test_key_new(const char *name);
void test_key_free(struct test_key *key);

/* A context that counts in a folder of its own. */
struct counted {
    struct montlane_context *context;
    struct counts *counts;
};
struct counted counted_new(struct montlane_options options);
void counted_free(struct counted *counted);

/* CMocka fixtures that keep a default context in *state. */
int context_set_up(void **state);
int context_tear_down(void **state);

/* The name of this machine's next backend after `previous`, or its first after NULL; NULL after the last. */
const char *next_backend(const char *previous);

const EVP_MD *digest_of(enum montlane_hash hash);

/* A request on `digest`, which is as long as any hash, with all of `signature` for room. */
struct montlane_sign_request sign_request(struct montlane_key *key, enum montlane_scheme scheme,
                                          enum montlane_hash hash, const uint8_t *digest, struct evp_bytes *signature);
struct montlane_verify_request verify_request(struct montlane_key *key, const struct montlane_sign_request *signed_one);

/* One request as a batch, which must count it rightly. */
enum montlane_status sign_one(const struct montlane_context *context, struct montlane_sign_request *request);
enum montlane_status verify_one(const struct montlane_context *context, struct montlane_verify_request request);

/* Fills the request's signature. `salt_length` is as for EVP_PKEY_CTX_set_rsa_pss_saltlen(). Not for raw ECDSA. */
void openssl_sign(EVP_PKEY *pkey, struct montlane_sign_request *request, int salt_length);
bool openssl_verifies(EVP_PKEY *pkey, struct montlane_verify_request request);

struct evp_bytes encoded_point(EVP_PKEY *pkey);
struct evp_bytes openssl_derive(EVP_PKEY *own, EVP_PKEY *peer);

#endif
