/* NIST's ECDSA and ECDH vectors through EVP, on every backend. */

#include "tests/provider/ec/support.h"
#include "tests/support/nist_file.h"

static EVP_PKEY *read_key(OSSL_LIB_CTX *libctx, const struct nist_file *vectors, const char *x, const char *y,
                          const char *d) {
    char curve[sizeof "P-256"];
    (void)snprintf(curve, sizeof curve, "%.5s", nist_section(vectors));
    int bytes = (int)ML_CEIL_DIV(strtol(curve + strlen("P-"), NULL, 10), 8);
    BIGNUM *numbers[] = {nist_number(vectors, x), nist_number(vectors, y), d ? nist_number(vectors, d) : NULL};
    struct bytes point = {{POINT_CONVERSION_UNCOMPRESSED}, 1 + 2 * (size_t)bytes};
    assert_true(BN_bn2binpad(numbers[0], point.data + 1, bytes) > 0 &&
                BN_bn2binpad(numbers[1], point.data + 1 + bytes, bytes) > 0);
    EVP_PKEY *key = import_key(libctx, by_name(curve), numbers[2], &point);
    assert_non_null(key);
    for (size_t i = 0; i < ML_COUNT(numbers); i++) BN_free(numbers[i]);
    return key;
}

static struct bytes read_digest(const struct nist_file *vectors) {
    struct bytes message, digest;
    message.length = nist_bytes(vectors, "Msg", message.data, ROOM);
    const char *hash = strchr(nist_section(vectors), ',') + 1;
    assert_true(EVP_Q_digest(NULL, hash, NULL, message.data, message.length, digest.data, &digest.length));
    return digest;
}

static int verify_vector(OSSL_LIB_CTX *libctx, EVP_PKEY *key, const struct nist_file *vectors) {
    BIGNUM *r = nist_number(vectors, "R"), *s = nist_number(vectors, "S");
    struct bytes digest = read_digest(vectors), signature = encode_signature(r, s);
    BN_free(r);
    BN_free(s);
    return verify_digest(libctx, key, &digest, &signature);
}

static void check_verification(const struct pair *pair, const struct nist_file *vectors) {
    EVP_PKEY *key = read_key(pair->montlane, vectors, "Qx", "Qy", NULL);
    assert_int_equal(verify_vector(pair->montlane, key, vectors), nist_text(vectors, "Result")[0] == 'P');
    EVP_PKEY_free(key);
}

/* EVP takes no nonce, so NIST's signature must verify, and so must ours with the same key. */
static void check_signing(const struct pair *pair, const struct nist_file *vectors) {
    EVP_PKEY *key = read_key(pair->montlane, vectors, "Qx", "Qy", "d");
    struct bytes digest = read_digest(vectors), signature;
    assert_int_equal(verify_vector(pair->montlane, key, vectors), 1);
    assert_int_equal(sign_digest(pair->montlane, key, &digest, &signature), 1);
    assert_int_equal(verify_digest(pair->stock, key, &digest, &signature), 1);
    EVP_PKEY_free(key);
}

static void check_exchange(const struct pair *pair, const struct nist_file *vectors) {
    EVP_PKEY *key = read_key(pair->montlane, vectors, "QIUTx", "QIUTy", "dIUT");
    EVP_PKEY *peer = read_key(pair->montlane, vectors, "QCAVSx", "QCAVSy", NULL);
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(pair->montlane, key, NULL);
    struct bytes secret = {.length = ROOM}, expected;
    expected.length = nist_bytes(vectors, "ZIUT", expected.data, ROOM);
    assert_true(EVP_PKEY_derive_init(ctx) > 0 && EVP_PKEY_derive_set_peer(ctx, peer) > 0 &&
                EVP_PKEY_derive(ctx, secret.data, &secret.length) > 0);
    assert_int_equal(secret.length, expected.length);
    assert_memory_equal(secret.data, expected.data, expected.length);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(key);
    EVP_PKEY_free(peer);
}

struct suite {
    const char *file, *last_field, *op;
    void (*check)(const struct pair *pair, const struct nist_file *vectors);
    unsigned count;
};

static void run_suite(void **state) {
    const struct suite *suite = *state;
    nist_close(nist_open(suite->file)); /* skips before there is anything to free */
    for (struct pair *pair = NULL; (pair = pair_next_backend(pair));) {
        struct nist_file *vectors = nist_open(suite->file);
        while (nist_next(vectors, suite->last_field)) suite->check(pair, vectors);
        nist_close(vectors);
        assert_work(pair, suite->op, suite->count, 0);
    }
}

int main(void) {
    static struct suite verification = {"ecdsa-sigver.rsp", "Result", "ecdsa_verify", check_verification, 300};
    static struct suite signing = {"ecdsa-siggen.txt", "S", "ecdsa_sign", check_signing, 240};
    static struct suite exchange = {"ecdh-primitive.txt", "ZIUT", "ecdh", check_exchange, 125};
    const struct CMUnitTest tests[] = {{"verification", run_suite, NULL, NULL, &verification},
                                       {"signing", run_suite, NULL, NULL, &signing},
                                       {"exchange", run_suite, NULL, NULL, &exchange}};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
