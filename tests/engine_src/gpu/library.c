/* Batches through libmontlane on an OpenCL device, with keys that differ, checked by OpenSSL. */
#include <montlane.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>

#include "tests/engine_src/gpu/device.h"
#include "tests/support/evp_rsa.h"

enum { KEYS = 2 };

static struct montlane_context *context;

static int open_context(void **state) {
    start_engine(state);
    const struct montlane_options options = {.gpu = MONTLANE_GPU_ALWAYS, .stats_dir = counts_folder(counts)};
    return montlane_context_new(&options, &context);
}

static int close_context(void **state) {
    montlane_context_free(context);
    return stop_engine(state);
}

/* Takes the keys over. */
static void assert_signatures_verify(EVP_PKEY *pkeys[KEYS], enum montlane_scheme scheme) {
    struct montlane_sign_request requests[KEYS];
    unsigned char digests[KEYS][32] = {{1}, {2}}, signatures[KEYS][512];
    for (int i = 0; i < KEYS; i++) {
        requests[i] =
            (struct montlane_sign_request){NULL, scheme, MONTLANE_SHA256, digests[i], 32, signatures[i], 512, 0, 0};
        assert_int_equal(montlane_key_new_private(pkeys[i], &requests[i].key), MONTLANE_OK);
    }
    counts_reset(counts);
    assert_int_equal(montlane_sign(context, requests, KEYS), KEYS);
    assert_int_equal(COUNTED(counts, .mode = "gpu"), KEYS);
    for (int i = 0; i < KEYS; i++) {
        EVP_PKEY_CTX *verifier = EVP_PKEY_CTX_new(pkeys[i], NULL);
        assert_true(EVP_PKEY_verify_init(verifier) == 1 && EVP_PKEY_CTX_set_signature_md(verifier, EVP_sha256()) == 1);
        assert_int_equal(EVP_PKEY_verify(verifier, signatures[i], requests[i].signature_length, digests[i], 32), 1);
        EVP_PKEY_CTX_free(verifier);
        montlane_key_free(requests[i].key);
        EVP_PKEY_free(pkeys[i]);
    }
}

static void rsa_signatures_verify(void **state) {
    (void)state;
    for (unsigned bits = 1024; bits <= 4096; bits += 1024) {
        EVP_PKEY *pkeys[KEYS];
        for (unsigned i = 0; i < KEYS; i++) {
            struct seeded_rsa rsa =
                bits == 4096 ? rsa_from_rfc_primes(bits) : seeded_rsa_new(bits / 2, bits / 2, i ? 3 : 65537);
            pkeys[i] = evp_rsa_new(NULL, "RSA", &rsa);
            seeded_rsa_free(&rsa);
        }
        assert_signatures_verify(pkeys, MONTLANE_RSA_PKCS1);
    }
}

static void ecdsa_signatures_verify(void **state) {
    (void)state;
    EVP_PKEY *pkeys[KEYS] = {EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256"),
                             EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-224")};
    assert_signatures_verify(pkeys, MONTLANE_ECDSA);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rsa_signatures_verify),
                                       cmocka_unit_test(ecdsa_signatures_verify)};
    return cmocka_run_group_tests(tests, open_context, close_context);
}
