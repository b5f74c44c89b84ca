/* What the provider adds to each RSA-2048 key's memory. */
#include <malloc.h>
#include <openssl/evp.h>
#include <openssl/x509.h>
#include <stdio.h>

#include "bench/support/race.h"

#define CONFIG BUILD_DIR "/openssl.cnf"

enum { KEYS = 64, LOADED = 0, SIGNED };

static void sign_with(OSSL_LIB_CTX *libctx, EVP_PKEY *key) {
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    unsigned char digest[32] = {0}, signature[256];
    size_t length = sizeof signature;
    require(EVP_PKEY_sign_init(ctx) == 1 && EVP_PKEY_sign(ctx, signature, &length, digest, sizeof digest) == 1,
            "signing");
    EVP_PKEY_CTX_free(ctx);
}

/* The first key is left out, with all that OpenSSL sets up on first use. */
static void weigh_keys(const char *config, const unsigned char *der, long length, double bytes[2]) {
    OSSL_LIB_CTX *libctx = OSSL_LIB_CTX_new();
    require(!config || OSSL_LIB_CTX_load_config(libctx, config), "loading openssl.cnf");
    EVP_PKEY *keys[1 + KEYS];
    size_t before = 0;
    for (size_t i = 0; i <= KEYS; i++) {
        const unsigned char *cursor = der;
        keys[i] = d2i_PrivateKey_ex(EVP_PKEY_RSA, NULL, &cursor, length, libctx, NULL);
        if (i > 0) continue;
        sign_with(libctx, keys[0]);
        before = mallinfo2().uordblks;
    }
    bytes[LOADED] = (double)(mallinfo2().uordblks - before) / KEYS;
    for (size_t i = 1; i <= KEYS; i++) sign_with(libctx, keys[i]);
    bytes[SIGNED] = (double)(mallinfo2().uordblks - before) / KEYS;
    for (size_t i = 0; i <= KEYS; i++) EVP_PKEY_free(keys[i]);
    OSSL_LIB_CTX_free(libctx);
}

int main(void) {
    printf("%-44s %9s %9s %9s\n", OpenSSL_version(OPENSSL_VERSION), "stock", "Montlane", "added");

    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)2048);
    unsigned char *der = NULL;
    long length = i2d_PrivateKey(key, &der);
    double stock[2], montlane[2];
    weigh_keys(NULL, der, length, stock);
    weigh_keys(CONFIG, der, length, montlane);
    const char *const labels[] = {"a loaded key, bytes", "a key that has signed, bytes"};
    for (int i = LOADED; i <= SIGNED; i++)
        printf("%-44s %9.0f %9.0f %+9.0f\n", labels[i], stock[i], montlane[i], montlane[i] - stock[i]);
    OPENSSL_free(der);
    EVP_PKEY_free(key);
    return 0;
}
