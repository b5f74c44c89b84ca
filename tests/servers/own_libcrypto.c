/* A host that carries a libcrypto of its own, as some Python wheels do. It signs and verifies, says who served, and
 * waits for the end of its input. */
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <stdio.h>

int main(void) {
    static const unsigned char message[] = "hello";
    unsigned char signature[80];
    size_t length = sizeof signature;
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    EVP_MD_CTX *ctx = EVP_MD_CTX_new();
    if (!key || !ctx || EVP_DigestSignInit(ctx, NULL, EVP_sha256(), NULL, key) != 1 ||
        EVP_DigestSign(ctx, signature, &length, message, sizeof message) != 1 || !EVP_MD_CTX_reset(ctx) ||
        EVP_DigestVerifyInit(ctx, NULL, EVP_sha256(), NULL, key) != 1 ||
        EVP_DigestVerify(ctx, signature, length, message, sizeof message) != 1)
        return 1;
    if (puts(OSSL_PROVIDER_get0_name(EVP_PKEY_get0_provider(key))) < 0 || fflush(stdout)) return 1;
    while (getchar() != EOF) continue;
    EVP_MD_CTX_free(ctx);
    EVP_PKEY_free(key);
    return 0;
}
