#include "provider/cli/workload.h"

#include <err.h>
#include <openssl/x509.h>
#include <stdlib.h>
#include <string.h>

#include "provider/cli/text.h"

static const unsigned char message[32] = "a digest, or a session's secret";

static void must(bool succeeded) {
    if (!succeeded) errx(EXIT_FAILURE, "an operation failed: %s", openssl_errors());
}

/* By way of DER, as a server gets its key. */
static EVP_PKEY *copy_into(OSSL_LIB_CTX *libctx, EVP_PKEY *key) {
    unsigned char *der = NULL;
    int length = i2d_PrivateKey(key, &der);
    const unsigned char *cursor = der;
    EVP_PKEY *copy = length > 0 ? d2i_AutoPrivateKey_ex(NULL, &cursor, length, libctx, NULL) : NULL;
    OPENSSL_free(der);
    must(copy != NULL);
    return copy;
}

static int (*const initialisers[])(EVP_PKEY_CTX *) = {
    [SIGN] = EVP_PKEY_sign_init,       [VERIFY] = EVP_PKEY_verify_init, [DECRYPT] = EVP_PKEY_decrypt_init,
    [ENCRYPT] = EVP_PKEY_encrypt_init, [DERIVE] = EVP_PKEY_derive_init, [GENERATE] = EVP_PKEY_keygen_init,
};

static void prepare(struct workload *work, enum action action, EVP_PKEY *key, OSSL_LIB_CTX *libctx) {
    EVP_PKEY *own = copy_into(libctx, key);
    /* Keys are generated from names, as TLS does it: a template key would bring its own provider. */
    *work = (struct workload){.action = action,
                              .context = action == GENERATE
                                             ? EVP_PKEY_CTX_new_from_name(libctx, EVP_PKEY_get0_type_name(key), NULL)
                                             : EVP_PKEY_CTX_new_from_pkey(libctx, own, NULL)};
    must(work->context && initialisers[action](work->context) > 0);
    if (action == DERIVE) must(EVP_PKEY_derive_set_peer(work->context, own) > 0);
    char group[32];
    if (action == GENERATE && EVP_PKEY_is_a(key, "EC"))
        must(EVP_PKEY_get_group_name(key, group, sizeof group, NULL) &&
             EVP_PKEY_CTX_set_group_name(work->context, group) > 0);
    EVP_PKEY_free(own);
}

void workload_start(struct workload *work, enum action action, EVP_PKEY *key, OSSL_LIB_CTX *libctx,
                    OSSL_LIB_CTX *maker) {
    prepare(work, action, key, libctx);
    if (action == VERIFY || action == DECRYPT) {
        struct workload source;
        prepare(&source, action == VERIFY ? SIGN : ENCRYPT, key, maker);
        workload_run(&source);
        memcpy(work->input, source.output, source.output_length);
        work->input_length = source.output_length;
        workload_end(&source);
    }
    workload_run(work);
    if (action == DECRYPT)
        must(work->output_length == sizeof message && memcmp(work->output, message, sizeof message) == 0);
}

void workload_run(struct workload *work) {
    EVP_PKEY_CTX *context = work->context;
    EVP_PKEY *key = NULL;
    size_t *length = &work->output_length;
    *length = sizeof work->output;
    switch (work->action) {
    case SIGN:
        must(EVP_PKEY_sign(context, work->output, length, message, sizeof message) > 0);
        break;
    case VERIFY:
        must(EVP_PKEY_verify(context, work->input, work->input_length, message, sizeof message) > 0);
        break;
    case DECRYPT:
        must(EVP_PKEY_decrypt(context, work->output, length, work->input, work->input_length) > 0);
        break;
    case ENCRYPT:
        must(EVP_PKEY_encrypt(context, work->output, length, message, sizeof message) > 0);
        break;
    case DERIVE:
        must(EVP_PKEY_derive(context, work->output, length) > 0);
        break;
    case GENERATE:
        must(EVP_PKEY_keygen(context, &key) > 0);
        EVP_PKEY_free(key);
        *length = 0;
        break;
    }
}

void workload_end(struct workload *work) { EVP_PKEY_CTX_free(work->context); }
