/* Keys from files: they decode as in stock, and a change to one that has been used takes effect. */
#include <openssl/decoder.h>
#include <openssl/encoder.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <string.h>

#include "kernels/common.h"
#include "tests/support/differential.h"
#include "tests/support/evp.h"

struct family {
    const char *type, *group, *op;
};

static const struct family families[] = {
    {"DH", "ffdhe2048", "dh"}, {"EC", "P-256", "ecdh"}, {"X25519", NULL, "x25519"}, {"EC", "sect233k1", NULL}};

static const struct form {
    int selection;
    const char *structure;
} forms[] = {{EVP_PKEY_PUBLIC_KEY, "SubjectPublicKeyInfo"},
             {EVP_PKEY_KEYPAIR, "PrivateKeyInfo"},
             {EVP_PKEY_KEYPAIR, "type-specific"},
             {EVP_PKEY_KEY_PARAMETERS, "type-specific"}};

struct file {
    unsigned char *bytes;
    size_t length;
    const struct form *form;
};

static EVP_PKEY *generate(OSSL_LIB_CTX *libctx, const struct family *family) {
    return evp_generate(libctx, family->type, family->group);
}

/* Empty if this kind of key has no such form. */
static struct file encode(EVP_PKEY *key, const struct form *form, const char *format) {
    struct file file = {.form = form};
    OSSL_ENCODER_CTX *encoder = OSSL_ENCODER_CTX_new_for_pkey(key, form->selection, format, form->structure, NULL);
    if (!OSSL_ENCODER_to_data(encoder, &file.bytes, &file.length)) ERR_clear_error();
    OSSL_ENCODER_CTX_free(encoder);
    return file;
}

static EVP_PKEY *decode(OSSL_LIB_CTX *libctx, struct file file, const char *type) {
    EVP_PKEY *key = NULL;
    const unsigned char *next = file.bytes;
    OSSL_DECODER_CTX *decoder = OSSL_DECODER_CTX_new_for_pkey(&key, NULL, NULL, type, 0, libctx, NULL);
    (void)OSSL_DECODER_from_data(decoder, &next, &file.length);
    OSSL_DECODER_CTX_free(decoder);
    return key;
}

static struct secret { unsigned char bytes[256]; } derive(OSSL_LIB_CTX *libctx, EVP_PKEY *key, EVP_PKEY *peer) {
    struct secret secret = {{0}};
    size_t length = sizeof secret.bytes;
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    assert_true(EVP_PKEY_derive_init(ctx) == 1 && EVP_PKEY_derive_set_peer(ctx, peer) == 1 &&
                EVP_PKEY_derive(ctx, secret.bytes, &length) == 1);
    EVP_PKEY_CTX_free(ctx);
    return secret;
}

/* One key object stands for two peers in turn: four derivations. */
static void assert_follows_each_peer(struct pair *pair, const struct family *family, EVP_PKEY *own, EVP_PKEY *object) {
    for (int turn = 0; turn < 2; turn++) {
        EVP_PKEY *peer = generate(pair->montlane, family);
        unsigned char *share = NULL;
        size_t length = EVP_PKEY_get1_encoded_public_key(peer, &share);
        assert_int_equal(EVP_PKEY_set1_encoded_public_key(object, share, length), 1);
        struct secret ours = derive(pair->montlane, own, object), theirs = derive(pair->montlane, peer, own);
        assert_memory_equal(&ours, &theirs, sizeof ours);
        assert_int_equal(EVP_PKEY_eq(object, peer), 1);
        OPENSSL_free(share);
        EVP_PKEY_free(peer);
    }
}

static void a_used_key_takes_a_new_public_key(void **state) {
    struct pair *pair = *state;
    for (const struct family *family = families; family < families + ML_COUNT(families); family++) {
        EVP_PKEY *own = generate(pair->montlane, family);
        for (size_t i = 0; i < 2 * ML_COUNT(forms); i++) {
            struct file file = encode(own, &forms[i / 2], i % 2 ? "PEM" : "DER");
            if (!file.length) continue;
            EVP_PKEY *key = decode(pair->montlane, file, family->type), *copy = EVP_PKEY_dup(key);
            assert_non_null(copy);
            counts_reset(pair->counts);
            assert_follows_each_peer(pair, family, own, key);
            assert_follows_each_peer(pair, family, own, copy);
            /* Only EC counts its generations apart from its derivations. */
            if (family->op) assert_work(pair, family->op, strcmp(family->op, "ecdh") == 0 ? 8 : 12, 0);
            EVP_PKEY_free(key);
            EVP_PKEY_free(copy);
            OPENSSL_free(file.bytes);
        }
        EVP_PKEY_free(own);
    }
}

static void note_decoding(struct transcript *transcript, OSSL_LIB_CTX *libctx, struct file file) {
    EVP_PKEY *key = decode(libctx, file, NULL);
    if (!NOTE(transcript, key != NULL)) return;
    const char *type = EVP_PKEY_get0_type_name(key);
    note_bytes(transcript, "type", type, strlen(type));
    struct file again = encode(key, file.form, "DER");
    note_bytes(transcript, file.form->structure, again.bytes, again.length);
    OPENSSL_free(again.bytes);
    EVP_PKEY_free(key);
}

/* The file whole, cut short, and with its last byte changed. */
static void play_file(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    const struct file *file = argument;
    note_decoding(transcript, libctx, *file);
    note_decoding(transcript, libctx, (struct file){file->bytes, file->length - 1, file->form});
    file->bytes[file->length - 1] ^= 1;
    note_decoding(transcript, libctx, *file);
    file->bytes[file->length - 1] ^= 1;
}

static void files_decode_as_in_stock(void **state) {
    struct pair *pair = *state;
    static const struct family sm2 = {"SM2", NULL, NULL};
    for (size_t i = 0; i <= ML_COUNT(families); i++) {
        EVP_PKEY *key = generate(pair->stock, i < ML_COUNT(families) ? &families[i] : &sm2);
        for (size_t j = 0; j < ML_COUNT(forms); j++) {
            struct file file = encode(key, &forms[j], "DER");
            if (file.length) assert_same(pair, play_file, &file);
            OPENSSL_free(file.bytes);
        }
        EVP_PKEY_free(key);
    }
}

static void no_key_is_ours_where_another_provider_is_preferred(void **state) {
    (void)state;
    struct pair *pair = pair_new("");
    assert_true(EVP_set_default_properties(pair->montlane, "?provider=default"));
    for (size_t i = 0; i < ML_COUNT(families); i++) {
        EVP_PKEY *original = generate(pair->stock, &families[i]);
        struct file file = encode(original, forms, "PEM");
        EVP_PKEY *key = decode(pair->montlane, file, NULL);
        assert_string_equal(OSSL_PROVIDER_get0_name(EVP_PKEY_get0_provider(key)), "default");
        EVP_PKEY_free(key);
        EVP_PKEY_free(original);
        OPENSSL_free(file.bytes);
    }
    pair_free(pair);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_used_key_takes_a_new_public_key),
        cmocka_unit_test(files_decode_as_in_stock),
        cmocka_unit_test(no_key_is_ours_where_another_provider_is_preferred),
    };
    return cmocka_run_group_tests(tests, pair_set_up, pair_tear_down);
}
