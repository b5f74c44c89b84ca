/* However an RSA key is born, it reaches the engine and behaves as a stock key does. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/core_names.h>
#include <openssl/encoder.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/store.h>

#include "tests/support/evp_rsa.h"

static EVP_PKEY *from_numbers(OSSL_LIB_CTX *libctx) { return evp_rsa_new(libctx, "RSA", rsa_2048()); }

static BIO *encode(EVP_PKEY *key, int selection, const char *format, const char *structure) {
    BIO *bio = BIO_new(BIO_s_mem());
    OSSL_ENCODER_CTX *encoder = OSSL_ENCODER_CTX_new_for_pkey(key, selection, format, structure, NULL);
    assert_true(OSSL_ENCODER_to_bio(encoder, bio));
    OSSL_ENCODER_CTX_free(encoder);
    return bio;
}

static BIO *key_file(const char *format, const char *structure) {
    EVP_PKEY *key = from_numbers(NULL);
    BIO *bio = encode(key, EVP_PKEY_KEYPAIR, format, structure);
    EVP_PKEY_free(key);
    return bio;
}

static EVP_PKEY *from_pem(OSSL_LIB_CTX *libctx) {
    BIO *bio = key_file("PEM", "PrivateKeyInfo");
    EVP_PKEY *key = PEM_read_bio_PrivateKey_ex(bio, NULL, NULL, NULL, libctx, NULL);
    BIO_free(bio);
    return key;
}

static EVP_PKEY *from_der(OSSL_LIB_CTX *libctx) {
    BIO *bio = key_file("DER", "type-specific");
    EVP_PKEY *key = d2i_PrivateKey_ex_bio(bio, NULL, libctx, NULL);
    BIO_free(bio);
    return key;
}

static EVP_PKEY *from_store(OSSL_LIB_CTX *libctx) {
    BIO *bio = key_file("PEM", "type-specific");
    OSSL_STORE_CTX *store = OSSL_STORE_attach(bio, "file", libctx, NULL, NULL, NULL, NULL, NULL, NULL);
    OSSL_STORE_INFO *info = OSSL_STORE_load(store);
    EVP_PKEY *key = OSSL_STORE_INFO_get1_PKEY(info);
    OSSL_STORE_INFO_free(info);
    OSSL_STORE_close(store);
    BIO_free(bio);
    return key;
}

/* PKCS12_parse() takes no library context. */
static EVP_PKEY *from_pkcs12(OSSL_LIB_CTX *libctx) {
    EVP_PKEY *original = from_numbers(NULL), *key = NULL;
    PKCS12 *bundle = PKCS12_create("password", NULL, original, NULL, NULL, 0, 0, 1, 1, 0);
    OSSL_LIB_CTX *previous = OSSL_LIB_CTX_set0_default(libctx);
    assert_true(PKCS12_parse(bundle, "password", &key, NULL, NULL));
    OSSL_LIB_CTX_set0_default(previous);
    PKCS12_free(bundle);
    EVP_PKEY_free(original);
    return key;
}

static EVP_PKEY *from_legacy_key(OSSL_LIB_CTX *libctx) {
    EVP_PKEY *original = from_numbers(libctx), *key = EVP_PKEY_new();
    assert_true(EVP_PKEY_assign_RSA(key, EVP_PKEY_get1_RSA(original)));
    EVP_PKEY_free(original);
    return key;
}

static EVP_PKEY *copy_and_free(EVP_PKEY *original) {
    EVP_PKEY *key = EVP_PKEY_dup(original);
    EVP_PKEY_free(original);
    return key;
}

static EVP_PKEY *from_copy(OSSL_LIB_CTX *libctx) { return copy_and_free(from_numbers(libctx)); }
static EVP_PKEY *from_copy_of_file(OSSL_LIB_CTX *libctx) { return copy_and_free(from_pem(libctx)); }

static EVP_PKEY *from_another_context(OSSL_LIB_CTX *libctx) {
    (void)libctx;
    return from_numbers(NULL);
}

static void note_and_free(struct transcript *transcript, const char *label, BIO *bio) {
    char *bytes = NULL;
    long length = BIO_get_mem_data(bio, &bytes);
    note_bytes(transcript, label, bytes, (size_t)length);
    BIO_free(bio);
}

static void note_formats(struct transcript *transcript, EVP_PKEY *key) {
    BIO *text = BIO_new(BIO_s_mem());
    assert_true(PEM_write_bio_PrivateKey(text, key, NULL, NULL, 0, NULL, NULL) && i2d_PUBKEY_bio(text, key));
    NOTE(transcript, EVP_PKEY_print_private(text, key, 0, NULL));
    NOTE(transcript, EVP_PKEY_print_params(text, key, 0, NULL));
    note_and_free(transcript, "text", text);
    NOTE(transcript, EVP_PKEY_get_base_id(key));
    NOTE(transcript, EVP_PKEY_get_security_bits(key));
}

struct birth {
    EVP_PKEY *(*make)(OSSL_LIB_CTX *libctx);
};

static void play_birth(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    EVP_PKEY *key = ((const struct birth *)argument)->make(libctx), *twin = from_numbers(libctx);
    assert_non_null(key);
    note_rsa_operations(libctx, transcript, key);
    note_formats(transcript, key);
    NOTE(transcript, EVP_PKEY_eq(key, twin));
    EVP_PKEY_free(twin);
    EVP_PKEY_free(key);
}

static void every_birth_reaches_the_engine(void **state) {
    static const struct birth births[] = {{from_numbers},   {from_pem},  {from_der},          {from_store},
                                          {from_pkcs12},    {from_copy}, {from_copy_of_file}, {from_another_context},
                                          {from_legacy_key}};
    for (size_t i = 0; i < ML_COUNT(births); i++) {
        assert_same(*state, play_birth, &births[i]);
        assert_work(*state, "rsa_private", 2, 0);
        assert_work(*state, "rsa_public", 2, 0);
    }
}

static void play_certificate(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    (void)argument;
    EVP_PKEY *key = from_pem(libctx);
    X509 *issued = X509_new_ex(libctx, NULL), *parsed = X509_new_ex(libctx, NULL);
    assert_true(ASN1_TIME_set(X509_getm_notBefore(issued), 0) && ASN1_TIME_set(X509_getm_notAfter(issued), 1));
    NOTE(transcript, X509_set_pubkey(issued, key));
    NOTE(transcript, X509_sign(issued, key, EVP_sha256()));
    BIO *der = BIO_new(BIO_s_mem());
    assert_true(i2d_X509_bio(der, issued) && d2i_X509_bio(der, &parsed) && i2d_X509_bio(der, parsed));
    note_and_free(transcript, "certificate", der);
    assert_int_equal(NOTE(transcript, X509_verify(parsed, X509_get0_pubkey(parsed))), 1);
    NOTE(transcript, X509_check_private_key(parsed, key));
    X509_free(issued);
    X509_free(parsed);
    EVP_PKEY_free(key);
}

static void a_certificate_s_key_reaches_the_engine(void **state) {
    assert_same(*state, play_certificate, NULL);
    assert_work(*state, "rsa_private", 1, 0);
    assert_work(*state, "rsa_public", 1, 0);
}

static int count_progress(EVP_PKEY_CTX *ctx) { return ++*(int *)EVP_PKEY_CTX_get_app_data(ctx) > 0; }

/* Generated keys differ, so only what their numbers do not decide is noted. */
static void play_generation(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *type) {
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(libctx, type, NULL);
    EVP_PKEY *key = NULL;
    int progress = 0;
    EVP_PKEY_CTX_set_app_data(ctx, &progress);
    EVP_PKEY_CTX_set_cb(ctx, count_progress);
    NOTE(transcript, EVP_PKEY_keygen_init(ctx));
    NOTE(transcript, EVP_PKEY_CTX_set_rsa_keygen_bits(ctx, 100));
    NOTE(transcript, EVP_PKEY_CTX_set_rsa_keygen_bits(ctx, 768));
    NOTE(transcript, EVP_PKEY_CTX_set_rsa_pss_keygen_md_name(ctx, "SHA256", NULL));
    NOTE(transcript, EVP_PKEY_CTX_set_rsa_pss_keygen_saltlen(ctx, 24));
    assert_int_equal(EVP_PKEY_generate(ctx, &key), 1);
    NOTE(transcript, progress > 0);
    for (int copies = 0; copies < 2; copies++, key = copy_and_free(key)) {
        struct evp_bytes signature;
        int salt = -1;
        NOTE(transcript, EVP_PKEY_get_bits(key));
        NOTE(transcript, EVP_PKEY_is_a(key, "RSA-PSS"));
        NOTE(transcript, EVP_PKEY_get_int_param(key, OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, &salt) ? salt : -1);
        assert_int_equal(evp_sign(libctx, key, "a message", &signature), 1);
        assert_int_equal(evp_verify(libctx, key, "a message", &signature), 1);
    }
    EVP_PKEY_CTX *checker = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    NOTE(transcript, EVP_PKEY_check(checker));
    EVP_PKEY_CTX_free(checker);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(key);
}

static void generated_keys_and_their_copies_reach_the_engine(void **state) {
    const char *const types[] = {"RSA", "RSA-PSS"};
    for (size_t i = 0; i < ML_COUNT(types); i++) {
        assert_same(*state, play_generation, types[i]);
        assert_work(*state, "rsa_private", 2, 0);
        assert_work(*state, "rsa_public", 2, 0);
    }
}

static void play_pss_file(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    (void)argument;
    EVP_PKEY *original = evp_rsa_new(libctx, "RSA-PSS", rsa_2048());
    BIO *file = encode(original, EVP_PKEY_KEYPAIR, "PEM", "PrivateKeyInfo");
    EVP_PKEY *key = PEM_read_bio_PrivateKey_ex(file, NULL, NULL, NULL, libctx, NULL);
    struct evp_bytes signature;
    note_formats(transcript, original);
    note_formats(transcript, key);
    assert_int_equal(evp_sign(libctx, key, "a message", &signature), 1);
    assert_int_equal(evp_verify(libctx, original, "a message", &signature), 1);
    NOTE(transcript, evp_rsa_apply(libctx, key, EVP_DECRYPT, RSA_NO_PADDING, &signature, &signature));
    BIO_free(file);
    EVP_PKEY_free(original);
    EVP_PKEY_free(key);
}

static void a_pss_key_from_a_file_reaches_the_engine(void **state) {
    assert_same(*state, play_pss_file, NULL);
    assert_work(*state, "rsa_private", 1, 0);
    assert_work(*state, "rsa_public", 1, 0);
}

static void play_empty_key(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    (void)argument;
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(libctx, "RSA", NULL);
    EVP_PKEY *key = NULL;
    OSSL_PARAM nothing[] = {OSSL_PARAM_END};
    NOTE(transcript, EVP_PKEY_fromdata_init(ctx));
    NOTE(transcript, EVP_PKEY_fromdata(ctx, &key, EVP_PKEY_KEYPAIR, nothing));
    NOTE(transcript, EVP_PKEY_fromdata(ctx, &key, EVP_PKEY_KEY_PARAMETERS, nothing));
    EVP_PKEY *copy = key ? EVP_PKEY_dup(key) : NULL;
    NOTE(transcript, copy != NULL);
    EVP_PKEY_free(copy);
    EVP_PKEY_free(key);
    EVP_PKEY_CTX_free(ctx);
}

static void a_key_with_no_numbers_gets_stock_errors(void **state) {
    assert_same(*state, play_empty_key, NULL);
    assert_work(*state, "rsa_private", 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_birth_reaches_the_engine),
        cmocka_unit_test(a_certificate_s_key_reaches_the_engine),
        cmocka_unit_test(generated_keys_and_their_copies_reach_the_engine),
        cmocka_unit_test(a_pss_key_from_a_file_reaches_the_engine),
        cmocka_unit_test(a_key_with_no_numbers_gets_stock_errors),
    };
    return cmocka_run_group_tests(tests, pair_set_up, pair_tear_down);
}
