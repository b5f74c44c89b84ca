/* Signs a batch of messages with an RSA key and a P-256 key, and verifies the signatures.
 *
 *     cc sign_batch.c $(pkg-config --cflags --libs montlane) */
#include <montlane.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>

enum { MESSAGES = 100 };

static void check(enum montlane_status status) {
    if (status == MONTLANE_OK) return;
    (void)fprintf(stderr, "sign_batch: %s\n", montlane_status_text(status));
    exit(EXIT_FAILURE);
}

static struct montlane_key *import(EVP_PKEY *pkey) {
    struct montlane_key *key = NULL;
    check(montlane_key_new_private(pkey, &key));
    EVP_PKEY_free(pkey); /* the key is a copy */
    return key;
}

int main(void) {
    struct montlane_context *context = NULL;
    check(montlane_context_new(&(struct montlane_options){.threads = 4}, &context));
    struct montlane_key *rsa = import(EVP_RSA_gen(2048)), *p256 = import(EVP_EC_gen("P-256"));

    static unsigned char digests[MESSAGES][SHA256_DIGEST_LENGTH], signatures[MESSAGES][256];
    static struct montlane_sign_request to_sign[MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        char message[32];
        int length = snprintf(message, sizeof message, "message %d", i);
        SHA256((unsigned char *)message, (size_t)length, digests[i]);
        to_sign[i] = (struct montlane_sign_request){.key = i % 2 ? rsa : p256,
                                                    .scheme = i % 2 ? MONTLANE_RSA_PSS : MONTLANE_ECDSA,
                                                    .hash = MONTLANE_SHA256,
                                                    .digest = digests[i],
                                                    .digest_length = sizeof digests[i],
                                                    .signature = signatures[i],
                                                    .signature_size = sizeof signatures[i]};
    }
    montlane_sign(context, to_sign, MESSAGES);

    static struct montlane_verify_request to_verify[MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        check(to_sign[i].status);
        to_verify[i] = (struct montlane_verify_request){.key = to_sign[i].key,
                                                        .scheme = to_sign[i].scheme,
                                                        .hash = MONTLANE_SHA256,
                                                        .digest = digests[i],
                                                        .digest_length = sizeof digests[i],
                                                        .signature = signatures[i],
                                                        .signature_length = to_sign[i].signature_length};
    }
    size_t verified = montlane_verify(context, to_verify, MESSAGES);
    printf("%zu of %d signatures verify, on %s\n", verified, MESSAGES, montlane_context_backend(context));

    montlane_key_free(rsa);
    montlane_key_free(p256);
    montlane_context_free(context);
    return verified == MESSAGES ? EXIT_SUCCESS : EXIT_FAILURE;
}
