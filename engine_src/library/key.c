/* Keys from EVP_PKEYs, by way of the numbers that their providers export. */
#include "engine_src/library/key.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/objects.h>
#include <openssl/params.h>

#include "engine_src/core/memory.h"
#include "engine_src/library/der.h"
#include "engine_src/library/hash.h"

/* *number stays NULL if the key lacks it. False if memory ran out. */
static bool read_number(const OSSL_PARAM params[], const char *name, BIGNUM **number) {
    const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, name);
    return !param || OSSL_PARAM_get_BN(param, number);
}

static const char *read_text(const OSSL_PARAM params[], const char *name, const char *otherwise) {
    const char *text = NULL;
    return OSSL_PARAM_get_utf8_string_ptr(OSSL_PARAM_locate_const(params, name), &text) ? text : otherwise;
}

static const uint8_t *read_bytes(const OSSL_PARAM params[], const char *name, size_t *length) {
    const void *bytes = NULL;
    return OSSL_PARAM_get_octet_string_ptr(OSSL_PARAM_locate_const(params, name), &bytes, length) ? bytes : NULL;
}

/* A restricted key always exports its salt length, but leaves out hashes that are the default, SHA-1. */
static enum montlane_status import_restrictions(struct montlane_key *key, const OSSL_PARAM params[]) {
    const OSSL_PARAM *salt = OSSL_PARAM_locate_const(params, OSSL_PKEY_PARAM_RSA_PSS_SALTLEN);
    if (!salt) return MONTLANE_OK;
    key->only_hash = ml_hash_named(read_text(params, OSSL_PKEY_PARAM_RSA_DIGEST, "SHA1"));
    const bool served = key->only_hash && OSSL_PARAM_get_size_t(salt, &key->shortest_salt) &&
                        key->only_hash == ml_hash_named(read_text(params, OSSL_PKEY_PARAM_RSA_MGF1_DIGEST, "SHA1"));
    return served ? MONTLANE_OK : MONTLANE_UNSUPPORTED;
}

static enum montlane_status make_rsa(struct montlane_key *key, const struct ml_rsa_numbers *numbers,
                                     const OSSL_PARAM params[]) {
    if (!numbers->n || !numbers->e || (key->is_private && !OSSL_PARAM_locate_const(params, OSSL_PKEY_PARAM_RSA_D)))
        return MONTLANE_KEY_NOT_EXPORTABLE;
    if (!(key->is_private ? ml_rsa_serves_private : ml_rsa_serves_public)(numbers) ||
        (key->is_private && OSSL_PARAM_locate_const(params, OSSL_PKEY_PARAM_RSA_FACTOR3)))
        return MONTLANE_UNSUPPORTED;
    key->bits = (unsigned)BN_num_bits(numbers->n);
    key->bytes = ML_CEIL_DIV(key->bits, 8);
    key->has_public = true;
    key->rsa = ml_rsa_key_new(numbers);
    if (!key->rsa) return MONTLANE_NO_MEMORY;
    return key->type == ML_KEY_RSA_PSS ? import_restrictions(key, params) : MONTLANE_OK;
}

static enum montlane_status import_rsa(struct montlane_key *key, const OSSL_PARAM params[]) {
    enum { PUBLIC_NUMBERS = 2 };
    static const char *const names[] = {OSSL_PKEY_PARAM_RSA_N,           OSSL_PKEY_PARAM_RSA_E,
                                        OSSL_PKEY_PARAM_RSA_FACTOR1,     OSSL_PKEY_PARAM_RSA_FACTOR2,
                                        OSSL_PKEY_PARAM_RSA_EXPONENT1,   OSSL_PKEY_PARAM_RSA_EXPONENT2,
                                        OSSL_PKEY_PARAM_RSA_COEFFICIENT1};
    BIGNUM *x[ML_COUNT(names)] = {0};
    bool read = true;
    for (size_t i = 0; i < (key->is_private ? ML_COUNT(names) : PUBLIC_NUMBERS); i++)
        read = read && read_number(params, names[i], &x[i]);
    const struct ml_rsa_numbers numbers = {x[0], x[1], x[2], x[3], x[4], x[5], x[6]};
    const enum montlane_status status = read ? make_rsa(key, &numbers, params) : MONTLANE_NO_MEMORY;
    for (size_t i = 0; i < ML_COUNT(x); i++) BN_clear_free(x[i]);
    return status;
}

bool ml_key_read_point(const struct montlane_key *key, uint8_t *xy, const uint8_t *encoded, size_t length) {
    const size_t full_length = 1 + 2 * key->bytes;
    uint8_t full[1 + 2 * ML_EC_MOST_BYTES];
    if (length != full_length || encoded[0] != POINT_CONVERSION_UNCOMPRESSED) {
        EC_POINT *point = EC_POINT_new(key->group);
        const bool read = point && EC_POINT_oct2point(key->group, point, encoded, length, NULL) &&
                          EC_POINT_point2oct(key->group, point, POINT_CONVERSION_UNCOMPRESSED, full, sizeof full,
                                             NULL) == full_length;
        EC_POINT_free(point);
        if (!read) return false;
        encoded = full;
    }
    memcpy(xy, encoded + 1, 2 * key->bytes);
    return true;
}

static enum montlane_status import_scalar(struct montlane_key *key, const OSSL_PARAM params[]) {
    BIGNUM *scalar = NULL;
    enum montlane_status status = MONTLANE_OK;
    if (!read_number(params, OSSL_PKEY_PARAM_PRIV_KEY, &scalar))
        status = MONTLANE_NO_MEMORY;
    else if (!scalar)
        status = MONTLANE_KEY_NOT_EXPORTABLE;
    else if (BN_bn2binpad(scalar, key->scalar, (int)key->bytes) < 0)
        status = MONTLANE_BAD_INPUT;
    BN_clear_free(scalar);
    return status;
}

static enum montlane_status import_ec(struct montlane_key *key, const OSSL_PARAM params[]) {
    static const int curves[] = {NID_X9_62_prime192v1, NID_secp224r1, NID_X9_62_prime256v1, NID_secp384r1,
                                 NID_secp521r1};
    const char *name = read_text(params, OSSL_PKEY_PARAM_GROUP_NAME, "");
    const int nid = EC_curve_nist2nid(name) != NID_undef ? EC_curve_nist2nid(name) : OBJ_sn2nid(name);
    bool served = false;
    for (size_t i = 0; i < ML_COUNT(curves); i++) served |= nid == curves[i];
    if (!served) return MONTLANE_UNSUPPORTED;
    key->group = EC_GROUP_new_by_curve_name(nid);
    if (!key->group) return MONTLANE_NO_MEMORY;
    key->bits = (unsigned)EC_GROUP_get_degree(key->group);
    key->bytes = ML_EC_BYTES(key->bits);

    size_t length = 0;
    const uint8_t *point = read_bytes(params, OSSL_PKEY_PARAM_PUB_KEY, &length);
    key->has_public = point != NULL;
    if (point && !ml_key_read_point(key, key->point, point, length)) return MONTLANE_BAD_INPUT;
    if (key->is_private) return import_scalar(key, params);
    return point ? MONTLANE_OK : MONTLANE_KEY_NOT_EXPORTABLE;
}

static enum montlane_status import_x25519(struct montlane_key *key, const OSSL_PARAM params[]) {
    key->bits = ML_X25519_BITS;
    key->bytes = ML_X25519_BYTES;
    if (!key->is_private) return MONTLANE_OK;
    size_t length = 0;
    const uint8_t *scalar = read_bytes(params, OSSL_PKEY_PARAM_PRIV_KEY, &length);
    if (!scalar || length != ML_X25519_BYTES) return MONTLANE_KEY_NOT_EXPORTABLE;
    memcpy(key->scalar, scalar, length);
    return MONTLANE_OK;
}

static const struct {
    const char *name;
    enum montlane_status (*import)(struct montlane_key *key, const OSSL_PARAM params[]);
} types[] = {
    [ML_KEY_RSA] = {"RSA", import_rsa},
    [ML_KEY_RSA_PSS] = {"RSA-PSS", import_rsa},
    [ML_KEY_EC] = {"EC", import_ec},
    [ML_KEY_X25519] = {"X25519", import_x25519},
};

struct import {
    struct montlane_key *key;
    enum montlane_status status;
};

static int receive(const OSSL_PARAM params[], void *argument) {
    struct import *import = argument;
    import->status = types[import->key->type].import(import->key, params);
    return 1;
}

static enum montlane_status make(const EVP_PKEY *pkey, bool is_private, struct montlane_key **key) {
    enum ml_key_type type = 0;
    while (type < ML_COUNT(types) && !EVP_PKEY_is_a(pkey, types[type].name)) type++;
    if (type == ML_COUNT(types)) return MONTLANE_UNSUPPORTED;
    struct import import = {ml_alloc(sizeof(struct montlane_key)), MONTLANE_KEY_NOT_EXPORTABLE};
    if (!import.key) return MONTLANE_NO_MEMORY;
    *import.key = (struct montlane_key){.type = type, .is_private = is_private};
    EVP_PKEY_export(pkey, is_private ? EVP_PKEY_KEYPAIR : EVP_PKEY_PUBLIC_KEY, receive, &import);
    if (import.status == MONTLANE_OK)
        *key = import.key;
    else
        montlane_key_free(import.key);
    return import.status;
}

static enum montlane_status new_key(const EVP_PKEY *pkey, bool is_private, struct montlane_key **key) {
    if (key) *key = NULL;
    if (!key || !pkey) return MONTLANE_BAD_INPUT;
    ERR_set_mark();
    const enum montlane_status status = make(pkey, is_private, key);
    ERR_pop_to_mark();
    return status;
}

enum montlane_status montlane_key_new_private(const EVP_PKEY *pkey, struct montlane_key **key) {
    return new_key(pkey, true, key);
}

enum montlane_status montlane_key_new_public(const EVP_PKEY *pkey, struct montlane_key **key) {
    return new_key(pkey, false, key);
}

void montlane_key_free(struct montlane_key *key) {
    if (!key) return;
    ml_rsa_key_free(key->rsa);
    EC_GROUP_free(key->group);
    ml_ec_key_cache_clear(&key->cache);
    ml_free(key);
}

size_t montlane_key_output_size(const struct montlane_key *key) {
    if (!key) return 0;
    return key->type == ML_KEY_EC ? ml_der_most_bytes(key->bits) : key->bytes;
}
