#include "tests/engine_src/library/support.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <stdlib.h>

#include "tests/support/backends.h"

struct test_key test_key_of(EVP_PKEY *pkey) {
    struct test_key key = {.pkey = pkey};
    assert_int_equal(montlane_key_new_private(pkey, &key.private_key), MONTLANE_OK);
    assert_int_equal(montlane_key_new_public(pkey, &key.public_key), MONTLANE_OK);
    return key;
}

struct test_key test_key_new(const char *name) {
    if (name[0] == 'P') return test_key_of(EVP_EC_gen(name));
    if (name[0] == 'X') return test_key_of(EVP_PKEY_Q_keygen(NULL, NULL, name));
    const unsigned bits = (unsigned)strtoul(name + strlen("rsa"), NULL, 10);
    struct seeded_rsa numbers =
        bits < 4096 ? seeded_rsa_new(bits - bits / 2, bits / 2, RSA_F4) : rsa_from_rfc_primes(bits);
    const struct test_key key = test_key_of(evp_rsa_new(NULL, "RSA", &numbers));
    seeded_rsa_free(&numbers);
    return key;
}

void test_key_free(struct test_key *key) {
    EVP_PKEY_free(key->pkey);
    montlane_key_free(key->private_key);
    montlane_key_free(key->public_key);
}

struct counted counted_new(struct montlane_options options) {
    struct counted counted = {.counts = counts_new()};
    options.stats_dir = counts_folder(counted.counts);
    assert_int_equal(montlane_context_new(&options, &counted.context), MONTLANE_OK);
    assert_null(montlane_context_warning(counted.context));
    if (options.backend) assert_string_equal(montlane_context_backend(counted.context), options.backend);
    return counted;
}

void counted_free(struct counted *counted) {
    montlane_context_free(counted->context);
    counts_free(counted->counts);
}

int context_set_up(void **state) { return montlane_context_new(NULL, (struct montlane_context **)state); }

int context_tear_down(void **state) {
    montlane_context_free(*state);
    return 0;
}

const char *next_backend(const char *previous) {
    for (const struct ml_backend *const *backend = test_backends(); *backend && !is_twin(*backend); backend++) {
        if (!previous) return ml_backend_name((*backend)->id);
        if (previous == ml_backend_name((*backend)->id)) previous = NULL;
    }
    return NULL;
}

const EVP_MD *digest_of(enum montlane_hash hash) {
    static const char *const names[] = {"",           "SHA1",       "SHA224",   "SHA256",   "SHA384",   "SHA512",
                                        "SHA512-224", "SHA512-256", "SHA3-224", "SHA3-256", "SHA3-384", "SHA3-512"};
    return EVP_get_digestbyname(names[hash]);
}

struct montlane_sign_request sign_request(struct montlane_key *key, enum montlane_scheme scheme,
                                          enum montlane_hash hash, const uint8_t *digest, struct evp_bytes *signature) {
    return (struct montlane_sign_request){.key = key,
                                          .scheme = scheme,
                                          .hash = hash,
                                          .digest = digest,
                                          .digest_length = (size_t)EVP_MD_get_size(digest_of(hash)),
                                          .signature = signature->bytes,
                                          .signature_size = sizeof signature->bytes};
}

struct montlane_verify_request verify_request(struct montlane_key *key,
                                              const struct montlane_sign_request *signed_one) {
    return (struct montlane_verify_request){.key = key,
                                            .scheme = signed_one->scheme,
                                            .hash = signed_one->hash,
                                            .digest = signed_one->digest,
                                            .digest_length = signed_one->digest_length,
                                            .signature = signed_one->signature,
                                            .signature_length = signed_one->signature_length};
}

enum montlane_status sign_one(const struct montlane_context *context, struct montlane_sign_request *request) {
    const size_t served = montlane_sign(context, request, 1);
    assert_int_equal(served, request->status == MONTLANE_OK);
    assert_int_equal(ERR_peek_error(), 0);
    return request->status;
}

enum montlane_status verify_one(const struct montlane_context *context, struct montlane_verify_request request) {
    const size_t served = montlane_verify(context, &request, 1);
    assert_int_equal(served, request.status == MONTLANE_OK);
    assert_int_equal(ERR_peek_error(), 0);
    return request.status;
}

static EVP_PKEY_CTX *start(EVP_PKEY *pkey, int (*init)(EVP_PKEY_CTX *), enum montlane_scheme scheme,
                           enum montlane_hash hash, int salt_length) {
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new(pkey, NULL);
    assert_int_equal(init(ctx), 1);
    if (scheme < MONTLANE_ECDSA) assert_int_equal(EVP_PKEY_CTX_set_signature_md(ctx, digest_of(hash)), 1);
    if (scheme == MONTLANE_RSA_PSS || scheme == MONTLANE_RSA_PSS_ANY_SALT)
        assert_true(EVP_PKEY_CTX_set_rsa_padding(ctx, RSA_PKCS1_PSS_PADDING) == 1 &&
                    EVP_PKEY_CTX_set_rsa_pss_saltlen(ctx, salt_length) == 1);
    return ctx;
}

void openssl_sign(EVP_PKEY *pkey, struct montlane_sign_request *request, int salt_length) {
    EVP_PKEY_CTX *ctx = start(pkey, EVP_PKEY_sign_init, request->scheme, request->hash, salt_length);
    request->signature_length = request->signature_size;
    assert_int_equal(
        EVP_PKEY_sign(ctx, request->signature, &request->signature_length, request->digest, request->digest_length), 1);
    EVP_PKEY_CTX_free(ctx);
}

bool openssl_verifies(EVP_PKEY *pkey, struct montlane_verify_request request) {
    uint8_t *der = NULL;
    if (request.scheme == MONTLANE_ECDSA_RAW) {
        const int half = (int)request.signature_length / 2;
        ECDSA_SIG *pair = ECDSA_SIG_new();
        ECDSA_SIG_set0(pair, BN_bin2bn(request.signature, half, NULL), BN_bin2bn(request.signature + half, half, NULL));
        request.signature_length = (size_t)i2d_ECDSA_SIG(pair, &der);
        request.signature = der;
        ECDSA_SIG_free(pair);
    }
    EVP_PKEY_CTX *ctx = start(pkey, EVP_PKEY_verify_init, request.scheme, request.hash,
                              request.scheme == MONTLANE_RSA_PSS ? (int)request.digest_length : RSA_PSS_SALTLEN_AUTO);
    const int answer =
        EVP_PKEY_verify(ctx, request.signature, request.signature_length, request.digest, request.digest_length);
    EVP_PKEY_CTX_free(ctx);
    OPENSSL_free(der);
    ERR_clear_error();
    return answer == 1;
}

struct evp_bytes encoded_point(EVP_PKEY *pkey) {
    struct evp_bytes point;
    assert_true(EVP_PKEY_get_octet_string_param(pkey, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, point.bytes,
                                                sizeof point.bytes, &point.length));
    return point;
}

struct evp_bytes openssl_derive(EVP_PKEY *own, EVP_PKEY *peer) {
    struct evp_bytes secret = {.length = sizeof secret.bytes};
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new(own, NULL);
    assert_true(EVP_PKEY_derive_init(ctx) == 1 && EVP_PKEY_derive_set_peer_ex(ctx, peer, 0) == 1 &&
                EVP_PKEY_derive(ctx, secret.bytes, &secret.length) == 1);
    EVP_PKEY_CTX_free(ctx);
    return secret;
}
