/* EVP, with a fresh key for each operation, so that no table is ever repaid; and parsing and encoding. */
#include <openssl/x509.h>

#include "bench/suite/cell.h"
#include "bench/suite/keys.h"
#include "bench/suite/message.h"
#include "kernels/common.h"

struct der {
    unsigned char *start;
    long length;
};

/* A key in the forms in which programs meet it. */
struct forms {
    OSSL_LIB_CTX *libctx;
    const char *type;
    EVP_PKEY *key, *parsed; /* in libctx: the provider holds the first, and OpenSSL's own decoder made the second */
    OSSL_PARAM *private_numbers, *public_numbers;
    struct der private, public, certificate;
    struct signature signature;
};

static EVP_PKEY *import(const struct forms *forms, int selection) {
    OSSL_PARAM *numbers = selection == EVP_PKEY_KEYPAIR ? forms->private_numbers : forms->public_numbers;
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(forms->libctx, forms->type, NULL);
    EVP_PKEY *key = NULL;
    require(EVP_PKEY_fromdata_init(ctx) > 0 && EVP_PKEY_fromdata(ctx, &key, selection, numbers) > 0, "importing");
    EVP_PKEY_CTX_free(ctx);
    return key;
}

static EVP_PKEY *parse_private_key(const struct forms *forms) {
    const unsigned char *cursor = forms->private.start;
    EVP_PKEY *key = d2i_AutoPrivateKey_ex(NULL, &cursor, forms->private.length, forms->libctx, NULL);
    require(key != NULL, "parsing");
    return key;
}

static void sign_and_free(struct forms *forms, EVP_PKEY *key) {
    sign_message(forms->libctx, key, &forms->signature);
    EVP_PKEY_free(key);
}

static void verify_and_free(const struct forms *forms, EVP_PKEY *key, int times) {
    for (int i = 0; i < times; i++) verify_message(forms->libctx, key, &forms->signature);
    EVP_PKEY_free(key);
}

static void parse(void *forms) { EVP_PKEY_free(parse_private_key(forms)); }
static void parse_and_sign(void *forms) { sign_and_free(forms, parse_private_key(forms)); }
static void import_and_sign(void *forms) { sign_and_free(forms, import(forms, EVP_PKEY_KEYPAIR)); }
static void import_and_verify(void *forms) { verify_and_free(forms, import(forms, EVP_PKEY_PUBLIC_KEY), 1); }

/* A curve's key earns a table at about this many uses, and is then dropped: the worst case. */
static void import_and_verify_nine(void *forms) { verify_and_free(forms, import(forms, EVP_PKEY_PUBLIC_KEY), 9); }

static void parse_and_verify(void *argument) {
    const struct forms *forms = argument;
    const unsigned char *cursor = forms->public.start;
    verify_and_free(forms, d2i_PUBKEY_ex(NULL, &cursor, forms->public.length, forms->libctx, NULL), 1);
}

static void check_certificate(void *argument) {
    const struct forms *forms = argument;
    const unsigned char *cursor = forms->certificate.start;
    X509 *certificate = X509_new_ex(forms->libctx, NULL);
    require(d2i_X509(&certificate, &cursor, forms->certificate.length) &&
                X509_verify(certificate, X509_get0_pubkey(certificate)) == 1,
            "verifying a certificate");
    X509_free(certificate);
}

static void encode_with(int (*encoder)(const EVP_PKEY *, unsigned char **), const EVP_PKEY *key) {
    unsigned char *der = NULL;
    require(encoder(key, &der) > 0, "encoding");
    OPENSSL_free(der);
}

static void encode_private(void *forms) { encode_with(i2d_PrivateKey, ((struct forms *)forms)->key); }
static void encode_public(void *forms) { encode_with(i2d_PUBKEY, ((struct forms *)forms)->key); }
static void encode_parsed(void *forms) { encode_with(i2d_PUBKEY, ((struct forms *)forms)->parsed); }

/* One side of a handshake: a fresh key, the peer's check, and the secret. */
static void exchange(void *argument) {
    const struct forms *forms = argument;
    EVP_PKEY_CTX *generator = EVP_PKEY_CTX_new_from_pkey(forms->libctx, forms->key, NULL);
    require(EVP_PKEY_keygen_init(generator) == 1, "preparing to generate");
    EVP_PKEY *key = key_generated_by(generator);
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(forms->libctx, key, NULL);
    unsigned char secret[WORKLOAD_BYTES];
    require(EVP_PKEY_derive_init(ctx) == 1 && EVP_PKEY_derive_set_peer(ctx, forms->key) == 1 &&
                EVP_PKEY_derive(ctx, secret, &(size_t){sizeof secret}) == 1,
            "deriving");
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_CTX_free(generator);
    EVP_PKEY_free(key);
}

static void certify(struct der *der, EVP_PKEY *key) {
    X509 *certificate = X509_new();
    require(X509_gmtime_adj(X509_getm_notBefore(certificate), 0) &&
                X509_gmtime_adj(X509_getm_notAfter(certificate), 1) && X509_set_pubkey(certificate, key) &&
                X509_sign(certificate, key, EVP_sha256()),
            "making a certificate");
    der->length = i2d_X509(certificate, &der->start);
    X509_free(certificate);
}

static void forms_start(struct forms *forms, const struct kind *kind, OSSL_LIB_CTX *libctx) {
    EVP_PKEY *key = kind_key(kind);
    *forms = (struct forms){.libctx = libctx, .type = kind->type};
    require(EVP_PKEY_todata(key, EVP_PKEY_KEYPAIR, &forms->private_numbers) &&
                EVP_PKEY_todata(key, EVP_PKEY_PUBLIC_KEY, &forms->public_numbers),
            "exporting");
    forms->key = import(forms, EVP_PKEY_KEYPAIR);
    forms->private.length = i2d_PrivateKey(key, &forms->private.start);
    forms->public.length = i2d_PUBKEY(key, &forms->public.start);
    forms->parsed = parse_private_key(forms);
    if (!kind_does(kind, SIGN)) return;
    certify(&forms->certificate, key);
    sign_message(NULL, key, &forms->signature);
}

static void forms_end(struct forms *forms) {
    EVP_PKEY_free(forms->key);
    EVP_PKEY_free(forms->parsed);
    OSSL_PARAM_free(forms->private_numbers);
    OSSL_PARAM_free(forms->public_numbers);
    OPENSSL_free(forms->private.start);
    OPENSSL_free(forms->public.start);
    OPENSSL_free(forms->certificate.start);
}

void time_keys_used_once(void) {
    static const struct {
        const char *interface, *operation;
        void (*call)(void *forms);
        enum action needs;
    } tasks[] = {{"fresh-key", "import and sign", import_and_sign, SIGN},
                 {"fresh-key", "parse and sign", parse_and_sign, SIGN},
                 {"fresh-key", "import and verify", import_and_verify, VERIFY},
                 {"fresh-key", "import and verify 9 times", import_and_verify_nine, VERIFY},
                 {"fresh-key", "parse and verify", parse_and_verify, VERIFY},
                 {"fresh-key", "check a certificate", check_certificate, VERIFY},
                 {"fresh-key", "exchange", exchange, DERIVE},
                 {"formats", "parse private", parse, GENERATE},
                 {"formats", "encode private", encode_private, GENERATE},
                 {"formats", "encode public", encode_public, GENERATE},
                 {"formats", "encode a parsed key", encode_parsed, GENERATE}};
    for (const struct kind *kind = kinds; kind->name; kind++) {
        for (size_t i = 0; i < ML_COUNT(tasks); i++) {
            const struct cell cell = {tasks[i].interface, kind->name, .operation = tasks[i].operation};
            if (!kind->common || !kind_does(kind, tasks[i].needs) || !cell_is_wanted(&cell)) continue;
            struct forms forms[SIDES];
            for (int side = 0; side < SIDES; side++) forms_start(&forms[side], kind, suite.libctx[side]);
            cell_time_call(&cell, tasks[i].call, &forms[STOCK], &forms[MONTLANE]);
            for (int side = 0; side < SIDES; side++) forms_end(&forms[side]);
        }
    }
}
