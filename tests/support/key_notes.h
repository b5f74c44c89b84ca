/* Notes on keys of any type, for differential tests. */
#ifndef TESTS_SUPPORT_KEY_NOTES_H
#define TESTS_SUPPORT_KEY_NOTES_H

#include <openssl/evp.h>

#include "tests/support/differential.h"

/* Everything that can be read of a key: its sizes, parameters, key share, encodings and checks. Takes NULL. */
void note_key(struct transcript *transcript, OSSL_LIB_CTX *libctx, EVP_PKEY *key);

/* The secret, or the errors, of an exchange. `params` may be NULL. */
void note_exchange(struct transcript *transcript, OSSL_LIB_CTX *libctx, EVP_PKEY *key, EVP_PKEY *peer,
                   const OSSL_PARAM params[]);

/* Encapsulates a secret to a key pair, and notes that it comes out again. */
void note_encapsulation(struct transcript *transcript, OSSL_LIB_CTX *libctx, EVP_PKEY *key);

/* The key that RFC 9180 derives from a fixed seed. It needs OpenSSL 3.2. */
EVP_PKEY *key_from_seed(OSSL_LIB_CTX *libctx, const char *type, const char *group);

/* Since the last reset, exactly `count` operations went to OpenSSL for this reason, or none if Montlane stands aside.
 */
void assert_delegated(const struct pair *pair, const char *op, const char *reason, uint64_t count);

/* The same key pair, written as PKCS#8 and read back in `libctx`. */
EVP_PKEY *reread_key(OSSL_LIB_CTX *libctx, const EVP_PKEY *key);

#endif
