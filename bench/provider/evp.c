/* RSA and Diffie-Hellman through EVP, with and without the provider, on keys in use and on keys used once.
 * Each figure is the best of its turns.
 * Usage: bench_provider_evp [TEXT], for only the lines that contain TEXT. */
#include <openssl/dh.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <stdio.h>

#include "bench/support/race.h"
#include "kernels/common.h"
#include "provider/cli/workload.h"

enum { STOCK, MONTLANE, SIDES };
static OSSL_LIB_CTX *contexts[SIDES];
static const char *wanted = "";

static bool is_wanted(char label[64], const char *key_name, const char *operation) {
    (void)snprintf(label, 64, "%s %s", key_name, operation);
    return strstr(label, wanted) != NULL;
}

static void report(const char *label, void (*call)(void *), void *stock, void *montlane) {
    struct contender sides[] = {{.call = call, .argument = stock}, {.call = call, .argument = montlane}};
    race_on_one_thread(sides, SIDES, 0.4);
    printf("%-44s %9.1f %9.1f %6.2fx\n", label, sides[STOCK].best, sides[MONTLANE].best,
           sides[STOCK].best / sides[MONTLANE].best);
}

static void repeat(void *work) { workload_run(work); }

static void time_in_use(const char *key_name, const char *operation, enum action action, EVP_PKEY *key) {
    char label[64];
    struct workload work[SIDES];
    if (!is_wanted(label, key_name, operation)) return;
    for (int side = 0; side < SIDES; side++) workload_start(&work[side], action, key, contexts[side], contexts[STOCK]);
    report(label, repeat, &work[STOCK], &work[MONTLANE]);
    for (int side = 0; side < SIDES; side++) workload_end(&work[side]);
}

struct bytes {
    unsigned char *start;
    long length;
};

/* A key in the forms in which programs meet it. */
struct forms {
    OSSL_LIB_CTX *libctx;
    EVP_PKEY *key;
    struct bytes private, public, certificate;
    unsigned char signature[WORKLOAD_BYTES];
    size_t signature_length;
};

static const unsigned char message[] = "a message";

static void sign_with(struct forms *forms, EVP_PKEY *key) {
    EVP_MD_CTX *ctx = EVP_MD_CTX_new();
    forms->signature_length = sizeof forms->signature;
    require(EVP_DigestSignInit_ex(ctx, NULL, "SHA256", forms->libctx, NULL, key, NULL) == 1 &&
                EVP_DigestSign(ctx, forms->signature, &forms->signature_length, message, sizeof message) == 1,
            "signing");
    EVP_MD_CTX_free(ctx);
}

static void load_and_sign(void *argument) {
    struct forms *forms = argument;
    const unsigned char *cursor = forms->private.start;
    EVP_PKEY *key = d2i_PrivateKey_ex(EVP_PKEY_RSA, NULL, &cursor, forms->private.length, forms->libctx, NULL);
    sign_with(forms, key);
    EVP_PKEY_free(key);
}

static void parse_key_and_verify(void *argument) {
    const struct forms *forms = argument;
    const unsigned char *cursor = forms->public.start;
    EVP_PKEY *key = d2i_PUBKEY_ex(NULL, &cursor, forms->public.length, forms->libctx, NULL);
    EVP_MD_CTX *ctx = EVP_MD_CTX_new();
    require(EVP_DigestVerifyInit_ex(ctx, NULL, "SHA256", forms->libctx, NULL, key, NULL) == 1 &&
                EVP_DigestVerify(ctx, forms->signature, forms->signature_length, message, sizeof message) == 1,
            "verifying");
    EVP_MD_CTX_free(ctx);
    EVP_PKEY_free(key);
}

static void parse_certificate_and_verify(void *argument) {
    const struct forms *forms = argument;
    const unsigned char *cursor = forms->certificate.start;
    X509 *certificate = X509_new_ex(forms->libctx, NULL);
    require(d2i_X509(&certificate, &cursor, forms->certificate.length) &&
                X509_verify(certificate, X509_get0_pubkey(certificate)) == 1,
            "verifying a certificate");
    X509_free(certificate);
}

static EVP_PKEY *key_like(const struct forms *forms) {
    EVP_PKEY_CTX *generator = EVP_PKEY_CTX_new_from_pkey(forms->libctx, forms->key, NULL);
    EVP_PKEY *key = NULL;
    require(EVP_PKEY_keygen_init(generator) == 1 && EVP_PKEY_keygen(generator, &key) == 1, "generating");
    EVP_PKEY_CTX_free(generator);
    return key;
}

static void generate(void *forms) { EVP_PKEY_free(key_like(forms)); }

/* One side of a handshake: a fresh key, the peer's check, and the secret. */
static void exchange(void *argument) {
    const struct forms *forms = argument;
    EVP_PKEY *key = key_like(forms);
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(forms->libctx, key, NULL);
    unsigned char secret[WORKLOAD_BYTES];
    size_t length = sizeof secret;
    require(EVP_PKEY_derive_init(ctx) == 1 && EVP_PKEY_derive_set_peer(ctx, forms->key) == 1 &&
                EVP_PKEY_derive(ctx, secret, &length) == 1,
            "deriving");
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(key);
}

static void time_once(const char *key_name, const char *operation, void (*call)(void *), struct forms forms[SIDES]) {
    char label[64];
    if (is_wanted(label, key_name, operation)) report(label, call, &forms[STOCK], &forms[MONTLANE]);
}

static void time_rsa(size_t bits) {
    char name[16];
    (void)snprintf(name, sizeof name, "rsa%zu", bits);
    if (strncmp(wanted, "ffdhe", strlen("ffdhe")) == 0) return;
    EVP_PKEY *key = EVP_PKEY_Q_keygen(contexts[STOCK], NULL, "RSA", bits);
    time_in_use(name, "sign", SIGN, key);
    time_in_use(name, "decrypt", DECRYPT, key);
    time_in_use(name, "verify", VERIFY, key);
    time_in_use(name, "encrypt", ENCRYPT, key);

    X509 *certificate = X509_new_ex(contexts[STOCK], NULL);
    require(X509_gmtime_adj(X509_getm_notBefore(certificate), 0) &&
                X509_gmtime_adj(X509_getm_notAfter(certificate), 1) && X509_set_pubkey(certificate, key) &&
                X509_sign(certificate, key, EVP_sha256()),
            "making a certificate");
    struct forms forms[SIDES] = {{.libctx = contexts[STOCK]}};
    forms->private.length = i2d_PrivateKey(key, &forms->private.start);
    forms->public.length = i2d_PUBKEY(key, &forms->public.start);
    forms->certificate.length = i2d_X509(certificate, &forms->certificate.start);
    sign_with(forms, key);
    forms[MONTLANE] = forms[STOCK];
    forms[MONTLANE].libctx = contexts[MONTLANE];
    time_once(name, "parse a key, verify once", parse_key_and_verify, forms);
    time_once(name, "parse a certificate, verify once", parse_certificate_and_verify, forms);
    time_once(name, "load a key, sign once", load_and_sign, forms);
    OPENSSL_free(forms->private.start);
    OPENSSL_free(forms->public.start);
    OPENSSL_free(forms->certificate.start);
    X509_free(certificate);
    EVP_PKEY_free(key);
}

static void time_dh(const char *group) {
    struct forms forms[SIDES];
    for (int side = 0; side < SIDES; side++) {
        forms[side] = (struct forms){.libctx = contexts[side]};
        EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(contexts[side], "DH", NULL);
        require(EVP_PKEY_keygen_init(ctx) == 1 && EVP_PKEY_CTX_set_group_name(ctx, group) == 1 &&
                    EVP_PKEY_keygen(ctx, &forms[side].key) == 1,
                "generating");
        EVP_PKEY_CTX_free(ctx);
    }
    time_once(group, "generate", generate, forms);
    time_in_use(group, "derive", DERIVE, forms[STOCK].key);
    time_once(group, "generate, check the peer, derive", exchange, forms);
    for (int side = 0; side < SIDES; side++) EVP_PKEY_free(forms[side].key);
}

int main(int count, char *arguments[]) {
    const char *const groups[] = {"ffdhe2048", "ffdhe3072", "ffdhe4096", "ffdhe6144", "ffdhe8192"};
    if (count > 1) wanted = arguments[1];
    for (int side = 0; side < SIDES; side++) contexts[side] = OSSL_LIB_CTX_new();
    require(OSSL_LIB_CTX_load_config(contexts[MONTLANE], BUILD_DIR "/openssl.cnf"), "loading openssl.cnf");
    printf("%-44s %9s %9s\n", OpenSSL_version(OPENSSL_VERSION), "stock us", "Montlane");
    for (size_t bits = 2048; bits <= 4096; bits += 1024) time_rsa(bits);
    for (size_t i = 0; i < ML_COUNT(groups); i++) time_dh(groups[i]);
    for (int side = 0; side < SIDES; side++) OSSL_LIB_CTX_free(contexts[side]);
    return 0;
}
