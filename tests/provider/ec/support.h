/* Keys and signatures that are the same on both sides of a differential test. */
#ifndef TESTS_PROVIDER_EC_SUPPORT_H
#define TESTS_PROVIDER_EC_SUPPORT_H

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/param_build.h>

#include "kernels/common.h"
#include "tests/support/key_notes.h"

enum { SERVED_CURVES = 5, OTHER_CURVES = 3, ROOM = 200 };
extern const char *const served_curves[SERVED_CURVES], *const other_curves[OTHER_CURVES];

struct bytes {
    uint8_t data[ROOM];
    size_t length;
};

EC_GROUP *group_named(const char *curve);

/* `small` modulo the order, so that -1 is n - 1. Zero stands for a fixed number of full length. */
BIGNUM *scalar_of(const EC_GROUP *group, int small);

/* The encoding of scalar * G. */
struct bytes public_point(const EC_GROUP *group, const BIGNUM *scalar, point_conversion_form_t form);

/* Imports what `builder` holds, with either half of a key that is not NULL, and frees it. NULL if OpenSSL refuses. */
EVP_PKEY *import_key(OSSL_LIB_CTX *libctx, OSSL_PARAM_BLD *builder, const BIGNUM *scalar, const struct bytes *point);

/* Builders for it. The second gives every value of the curve, with `multiple` * G for its generator. */
OSSL_PARAM_BLD *by_name(const char *curve);
OSSL_PARAM_BLD *by_values(const char *curve, int multiple);

/* The key pair whose private key is scalar_of(small). */
EVP_PKEY *key_pair(OSSL_LIB_CTX *libctx, const char *curve, int small);

/* What EVP_PKEY_sign() and EVP_PKEY_verify() return. */
int sign_digest(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const struct bytes *digest, struct bytes *signature);
int verify_digest(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const struct bytes *digest, const struct bytes *signature);

struct bytes encode_signature(const BIGNUM *r, const BIGNUM *s);

/* Signs in `libctx`, and has stock OpenSSL and `libctx` verify: one signature and one verification. */
void note_signing(struct transcript *transcript, OSSL_LIB_CTX *libctx, EVP_PKEY *key, const struct bytes *digest);

extern const struct bytes some_digest;

#endif
