/* Which EVP_PKEYs become keys, and the error that each of the others gets. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/x509.h>

#include "tests/engine_src/library/support.h"

static const uint8_t digest[EVP_MAX_MD_SIZE] = "a digest";

/* Takes over `pkey`. An error that the caller had queued stays, and none joins it. */
static void assert_imports(EVP_PKEY *pkey, enum montlane_status as_private, enum montlane_status as_public) {
    assert_non_null(pkey);
    ERR_raise(ERR_LIB_USER, 1);
    for (int i = 0; i < 2; i++) {
        struct montlane_key *key = (struct montlane_key *)pkey;
        const enum montlane_status status = (i ? montlane_key_new_public : montlane_key_new_private)(pkey, &key);
        assert_int_equal(status, i ? as_public : as_private);
        assert_int_equal(key != NULL, status == MONTLANE_OK);
        montlane_key_free(key);
    }
    assert_int_equal(ERR_GET_LIB(ERR_get_error()), ERR_LIB_USER);
    assert_int_equal(ERR_get_error(), 0);
    EVP_PKEY_free(pkey);
}

static EVP_PKEY *generate(const char *type, const char *const settings[]) {
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
    EVP_PKEY *pkey = NULL;
    assert_int_equal(EVP_PKEY_keygen_init(ctx), 1);
    for (; *settings; settings += 2) assert_int_equal(EVP_PKEY_CTX_ctrl_str(ctx, settings[0], settings[1]), 1);
    assert_int_equal(EVP_PKEY_keygen(ctx, &pkey), 1);
    EVP_PKEY_CTX_free(ctx);
    return pkey;
}
#define GENERATE(type, ...) generate(type, (const char *const[]){__VA_ARGS__, NULL})

/* Takes over `pkey`. */
static EVP_PKEY *public_half(EVP_PKEY *pkey) {
    uint8_t *der = NULL;
    const int length = i2d_PUBKEY(pkey, &der);
    EVP_PKEY *half = d2i_PUBKEY(NULL, &(const uint8_t *){der}, length);
    OPENSSL_free(der);
    EVP_PKEY_free(pkey);
    return half;
}

static void kinds_that_are_not_served_are_unsupported(void **state) {
    (void)state;
    assert_imports(EVP_EC_gen("secp256k1"), MONTLANE_UNSUPPORTED, MONTLANE_UNSUPPORTED);
    assert_imports(EVP_EC_gen("brainpoolP256r1"), MONTLANE_UNSUPPORTED, MONTLANE_UNSUPPORTED);
    assert_imports(EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"), MONTLANE_UNSUPPORTED, MONTLANE_UNSUPPORTED);
    assert_imports(EVP_PKEY_new(), MONTLANE_UNSUPPORTED, MONTLANE_UNSUPPORTED);
    assert_imports(GENERATE("RSA", "rsa_keygen_bits", "1024", "rsa_keygen_primes", "3"), MONTLANE_UNSUPPORTED,
                   MONTLANE_OK);
    assert_imports(GENERATE("RSA", "rsa_keygen_bits", "1024", "rsa_keygen_pubexp", "0x10000000000000001"),
                   MONTLANE_UNSUPPORTED, MONTLANE_UNSUPPORTED);
    const struct seeded_rsa *rsa = rsa_2048();
    assert_imports(evp_rsa_new(NULL, "RSA", &(struct seeded_rsa){.n = rsa->n, .e = rsa->e, .d = rsa->d}),
                   MONTLANE_UNSUPPORTED, MONTLANE_OK);
    struct montlane_key *key = NULL;
    assert_int_equal(montlane_key_new_private(NULL, &key), MONTLANE_BAD_INPUT);
}

/* A token in miniature: its RSA keys tell their public numbers, and no more. */
static void *token_key_new(void *provctx) { return provctx; }
static void token_key_free(void *key) { (void)key; }
static int token_key_has(const void *key, int selection) { return key && selection; }
static int token_key_import(void *key, int selection, const OSSL_PARAM params[]) { return key && selection && params; }

static const OSSL_PARAM *token_key_params(void) {
    static const OSSL_PARAM params[] = {OSSL_PARAM_BN("n", NULL, 0), OSSL_PARAM_BN("e", NULL, 0), OSSL_PARAM_END};
    return params;
}

static int token_key_get_params(void *key, OSSL_PARAM params[]) {
    (void)key;
    OSSL_PARAM *n = OSSL_PARAM_locate(params, "n"), *e = OSSL_PARAM_locate(params, "e");
    return (!n || OSSL_PARAM_set_BN(n, rsa_2048()->n)) && (!e || OSSL_PARAM_set_BN(e, rsa_2048()->e));
}

#define ENTRY(id, function)                                                                                            \
    { OSSL_FUNC_##id, (void (*)(void))(function) }

static const OSSL_ALGORITHM *token_query(void *provctx, int operation, int *no_cache) {
    static const OSSL_DISPATCH functions[] = {ENTRY(KEYMGMT_NEW, token_key_new),
                                              ENTRY(KEYMGMT_FREE, token_key_free),
                                              ENTRY(KEYMGMT_HAS, token_key_has),
                                              ENTRY(KEYMGMT_IMPORT, token_key_import),
                                              ENTRY(KEYMGMT_IMPORT_TYPES, token_key_params),
                                              ENTRY(KEYMGMT_GET_PARAMS, token_key_get_params),
                                              ENTRY(KEYMGMT_GETTABLE_PARAMS, token_key_params),
                                              {0, NULL}};
    static const OSSL_ALGORITHM algorithms[] = {{"RSA", "provider=token", functions, NULL}, {NULL, NULL, NULL, NULL}};
    (void)provctx;
    *no_cache = 0;
    return operation == OSSL_OP_KEYMGMT ? algorithms : NULL;
}

static int token_init(const OSSL_CORE_HANDLE *handle, const OSSL_DISPATCH *in, const OSSL_DISPATCH **out,
                      void **provctx) {
    static const OSSL_DISPATCH functions[] = {ENTRY(PROVIDER_QUERY_OPERATION, token_query), {0, NULL}};
    (void)in;
    *out = functions;
    *provctx = (void *)handle;
    return 1;
}

static void a_key_that_keeps_its_numbers_back_has_an_error_of_its_own(void **state) {
    (void)state;
    OSSL_LIB_CTX *libctx = OSSL_LIB_CTX_new();
    assert_true(OSSL_PROVIDER_add_builtin(libctx, "token", token_init));
    OSSL_PROVIDER *token = OSSL_PROVIDER_load(libctx, "token");
    assert_imports(evp_rsa_new(libctx, "RSA", rsa_2048()), MONTLANE_KEY_NOT_EXPORTABLE, MONTLANE_OK);
    OSSL_PROVIDER_unload(token);
    OSSL_LIB_CTX_free(libctx);

    assert_imports(public_half(evp_rsa_new(NULL, "RSA", rsa_2048())), MONTLANE_KEY_NOT_EXPORTABLE, MONTLANE_OK);
    assert_imports(public_half(EVP_EC_gen("P-256")), MONTLANE_KEY_NOT_EXPORTABLE, MONTLANE_OK);
    assert_imports(public_half(EVP_PKEY_Q_keygen(NULL, NULL, "X25519")), MONTLANE_KEY_NOT_EXPORTABLE, MONTLANE_OK);
}

/* Takes over `pkey`. */
static void assert_signs(const struct montlane_context *context, EVP_PKEY *pkey, enum montlane_scheme scheme) {
    struct test_key key = test_key_of(pkey);
    struct evp_bytes signature;
    struct montlane_sign_request request = sign_request(key.private_key, scheme, MONTLANE_SHA256, digest, &signature);
    assert_int_equal(sign_one(context, &request), MONTLANE_OK);
    assert_true(openssl_verifies(key.pkey, verify_request(NULL, &request)));
    EVP_PKEY_free(key.pkey);
    key.pkey = NULL;
    assert_int_equal(verify_one(context, verify_request(key.public_key, &request)), MONTLANE_OK);
    assert_int_equal(verify_one(context, verify_request(key.private_key, &request)), MONTLANE_OK);
    test_key_free(&key);
}

static void keys_work_however_they_were_made(void **state) {
    assert_signs(*state, GENERATE("EC", "group", "P-384", "point-format", "compressed"), MONTLANE_ECDSA);
    assert_signs(*state, GENERATE("EC", "group", "P-256", "encoding", "explicit"), MONTLANE_ECDSA);
    assert_signs(*state, GENERATE("RSA", "rsa_keygen_bits", "1024", "rsa_keygen_pubexp", "3"), MONTLANE_RSA_PKCS1);
    assert_signs(*state, GENERATE("RSA-PSS", "rsa_keygen_bits", "1024"), MONTLANE_RSA_PSS);

    EVP_PKEY *modern[] = {evp_rsa_new(NULL, "RSA", rsa_2048()), EVP_EC_gen("P-521")};
    EVP_PKEY *legacy[] = {EVP_PKEY_new(), EVP_PKEY_new()};
    assert_true(EVP_PKEY_assign_RSA(legacy[0], EVP_PKEY_get1_RSA(modern[0])));
    assert_true(EVP_PKEY_assign_EC_KEY(legacy[1], EVP_PKEY_get1_EC_KEY(modern[1])));
    for (int i = 0; i < 2; i++) {
        EVP_PKEY_free(modern[i]);
        assert_signs(*state, legacy[i], i ? MONTLANE_ECDSA : MONTLANE_RSA_PKCS1);
    }
}

static EVP_PKEY *restricted_key(const char *mask_hash, const char *shortest_salt) {
    return GENERATE("RSA-PSS", "rsa_keygen_bits", "1024", "rsa_pss_keygen_md", "SHA256", "rsa_pss_keygen_mgf1_md",
                    mask_hash, "rsa_pss_keygen_saltlen", shortest_salt);
}

static void a_pss_key_s_restrictions_hold(void **state) {
    assert_imports(restricted_key("SHA1", "32"), MONTLANE_UNSUPPORTED, MONTLANE_UNSUPPORTED);
    assert_signs(*state, restricted_key("SHA256", "32"), MONTLANE_RSA_PSS);

    struct test_key key = test_key_of(restricted_key("SHA256", "40"));
    struct evp_bytes signature;
    struct montlane_sign_request requests[] = {
        sign_request(key.private_key, MONTLANE_RSA_PKCS1, MONTLANE_SHA256, digest, &signature),
        sign_request(key.private_key, MONTLANE_RSA_PSS, MONTLANE_SHA384, digest, &signature),
        sign_request(key.private_key, MONTLANE_RSA_PSS_ANY_SALT, MONTLANE_SHA256, digest, &signature)};
    for (size_t i = 0; i < ML_COUNT(requests); i++)
        assert_int_equal(sign_one(*state, &requests[i]), MONTLANE_WRONG_KEY);

    EVP_PKEY *assigned = EVP_PKEY_new();
    assert_true(EVP_PKEY_assign(assigned, EVP_PKEY_RSA_PSS, EVP_PKEY_get1_RSA(key.pkey)));
    struct test_key legacy = test_key_of(assigned);
    requests[1].key = legacy.private_key;
    assert_int_equal(sign_one(*state, &requests[1]), MONTLANE_WRONG_KEY);
    test_key_free(&legacy);

    EVP_PKEY *unrestricted = EVP_PKEY_new();
    uint8_t *der = NULL;
    const int length = i2d_RSAPrivateKey(EVP_PKEY_get0_RSA(key.pkey), &der);
    assert_true(EVP_PKEY_assign_RSA(unrestricted, d2i_RSAPrivateKey(NULL, &(const uint8_t *){der}, length)));
    for (int salt = 39; salt <= 40; salt++) {
        requests[2].signature_size = sizeof signature.bytes;
        openssl_sign(unrestricted, &requests[2], salt);
        assert_int_equal(verify_one(*state, verify_request(key.public_key, &requests[2])),
                         salt == 40 ? MONTLANE_OK : MONTLANE_BAD_SIGNATURE);
    }
    OPENSSL_free(der);
    EVP_PKEY_free(unrestricted);
    test_key_free(&key);
}

static void a_key_with_a_type_but_no_data_is_refused(void **state) {
    (void)state;
    static const int types[] = {EVP_PKEY_RSA, EVP_PKEY_RSA_PSS, EVP_PKEY_EC, EVP_PKEY_X25519};
    for (size_t i = 0; i < ML_COUNT(types); i++) {
        EVP_PKEY *empty = EVP_PKEY_new();
        struct montlane_key *key = NULL;
        assert_int_equal(EVP_PKEY_set_type(empty, types[i]), 1);
        assert_int_equal(montlane_key_new_private(empty, &key), MONTLANE_KEY_NOT_EXPORTABLE);
        assert_int_equal(montlane_key_new_public(empty, &key), MONTLANE_KEY_NOT_EXPORTABLE);
        EVP_PKEY_free(empty);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kinds_that_are_not_served_are_unsupported),
        cmocka_unit_test(a_key_that_keeps_its_numbers_back_has_an_error_of_its_own),
        cmocka_unit_test(keys_work_however_they_were_made),
        cmocka_unit_test(a_pss_key_s_restrictions_hold),
        cmocka_unit_test(a_key_with_a_type_but_no_data_is_refused),
    };
    return cmocka_run_group_tests(tests, context_set_up, context_tear_down);
}
