/* NIST's RSA signature vectors, through EVP on every backend. */
#include <openssl/err.h>

#include "tests/support/evp_rsa.h"
#include "tests/support/nist_file.h"

/* e d - 1 is a multiple of the group's exponent, so halving it leads to a square root of 1 that splits n. */
static struct seeded_rsa with_primes_recovered(const struct seeded_rsa *rsa) {
    BN_CTX *ctx = BN_CTX_new();
    BIGNUM *odd = BN_new(), *root = BN_new(), *square = BN_new(), *p = BN_new(), *q = BN_new();
    assert_true(BN_mul(odd, rsa->e, rsa->d, ctx) && BN_sub_word(odd, 1) && BN_one(p));
    while (!BN_is_odd(odd)) BN_rshift1(odd, odd);
    for (BN_ULONG base = 2; BN_is_one(p) || BN_cmp(p, rsa->n) == 0; base++) {
        assert_true(base < 100 && BN_mod_exp_mont_word(root, base, odd, rsa->n, ctx, NULL));
        while (BN_mod_sqr(square, root, rsa->n, ctx) && !BN_is_one(square)) BN_copy(root, square);
        assert_true(BN_sub_word(root, 1) && BN_gcd(p, root, rsa->n, ctx));
    }
    assert_true(BN_div(q, NULL, rsa->n, p, ctx));
    BN_free(odd);
    BN_free(root);
    BN_free(square);
    BN_CTX_free(ctx);
    return rsa_from_primes(p, q, rsa->e);
}

struct sample {
    const EVP_MD *digest;
    struct evp_bytes hash, signature;
};

static struct sample read_sample(const struct nist_file *file) {
    struct sample sample = {.digest = EVP_get_digestbyname(nist_text(file, "SHAAlg"))};
    uint8_t message[1024];
    size_t length = nist_bytes(file, "Msg", message, sizeof message);
    assert_true(EVP_Digest(message, length, sample.hash.bytes, NULL, sample.digest, NULL));
    sample.hash.length = (size_t)EVP_MD_get_size(sample.digest);
    sample.signature.length = nist_bytes(file, "S", sample.signature.bytes, sizeof sample.signature.bytes);
    return sample;
}

static EVP_PKEY_CTX *start(OSSL_LIB_CTX *libctx, EVP_PKEY *key, int (*init)(EVP_PKEY_CTX *), int padding,
                           const EVP_MD *digest) {
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    assert_true(init(ctx) == 1 && EVP_PKEY_CTX_set_rsa_padding(ctx, padding) == 1 &&
                EVP_PKEY_CTX_set_signature_md(ctx, digest) == 1);
    return ctx;
}

static bool verifies(OSSL_LIB_CTX *libctx, EVP_PKEY *key, int padding, const struct sample *sample) {
    EVP_PKEY_CTX *ctx = start(libctx, key, EVP_PKEY_verify_init, padding, sample->digest);
    int result = EVP_PKEY_verify(ctx, sample->signature.bytes, sample->signature.length, sample->hash.bytes,
                                 sample->hash.length);
    EVP_PKEY_CTX_free(ctx);
    ERR_clear_error();
    return result == 1;
}

/* EVP takes no PSS salt, so the encoded message is recovered from the verified signature, and signed unpadded. */
static void assert_reproduced(OSSL_LIB_CTX *libctx, EVP_PKEY *key, int padding, const struct sample *sample) {
    struct evp_bytes encoded, signature = {.length = sizeof signature.bytes};
    assert_true(verifies(libctx, key, padding, sample));
    if (padding == RSA_PKCS1_PSS_PADDING) {
        assert_int_equal(evp_rsa_apply(libctx, key, EVP_RECOVER, RSA_NO_PADDING, &sample->signature, &encoded), 1);
        assert_int_equal(evp_rsa_apply(libctx, key, EVP_SIGN, RSA_NO_PADDING, &encoded, &signature), 1);
    } else {
        EVP_PKEY_CTX *ctx = start(libctx, key, EVP_PKEY_sign_init, padding, sample->digest);
        assert_int_equal(
            EVP_PKEY_sign(ctx, signature.bytes, &signature.length, sample->hash.bytes, sample->hash.length), 1);
        EVP_PKEY_CTX_free(ctx);
    }
    assert_int_equal(signature.length, sample->signature.length);
    assert_memory_equal(signature.bytes, sample->signature.bytes, signature.length);
}

/* The files give n, e and d. Each key signs its first sample that way too, which OpenSSL does for us. */
static void check_generation(struct pair *pair, const char *name, int padding) {
    struct nist_file *file = nist_open(name);
    struct seeded_rsa given = {0};
    EVP_PKEY *key = NULL;
    uint64_t samples = 0, keys = 0;
    counts_reset(pair->counts);
    for (; nist_next(file, "S"); samples++) {
        struct sample sample = read_sample(file);
        BIGNUM *n = nist_number(file, "n");
        if (!given.n || BN_cmp(n, given.n) != 0) {
            seeded_rsa_free(&given);
            EVP_PKEY_free(key);
            given = (struct seeded_rsa){.n = BN_dup(n), .e = nist_number(file, "e"), .d = nist_number(file, "d")};
            key = evp_rsa_new(pair->montlane, "RSA", &given);
            assert_reproduced(pair->montlane, key, padding, &sample);
            EVP_PKEY_free(key);
            struct seeded_rsa whole = with_primes_recovered(&given);
            key = evp_rsa_new(pair->montlane, "RSA", &whole);
            seeded_rsa_free(&whole);
            keys++;
        }
        assert_reproduced(pair->montlane, key, padding, &sample);
        BN_free(n);
    }
    assert_true(samples >= 80);
    assert_work(pair, "rsa_private", samples, keys);
    seeded_rsa_free(&given);
    EVP_PKEY_free(key);
    nist_close(file);
}

static void check_verification(struct pair *pair, const char *name, int padding) {
    struct nist_file *file = nist_open(name);
    uint64_t whole = 0, served = 0; /* OpenSSL refuses a short signature before it asks for any arithmetic */
    counts_reset(pair->counts);
    while (nist_next(file, "Result")) {
        struct sample sample = read_sample(file);
        struct seeded_rsa numbers = {.n = nist_number(file, "n"), .e = nist_number(file, "e")};
        BIGNUM *signature = nist_number(file, "S");
        bool is_whole = sample.signature.length == (size_t)BN_num_bytes(numbers.n);
        whole += is_whole;
        served += is_whole && BN_is_odd(numbers.e) && BN_cmp(signature, numbers.n) < 0;
        EVP_PKEY *key = evp_rsa_new(pair->montlane, "RSA", &numbers);
        assert_int_equal(verifies(pair->montlane, key, padding, &sample), nist_text(file, "Result")[0] == 'P');
        EVP_PKEY_free(key);
        BN_free(signature);
        seeded_rsa_free(&numbers);
    }
    assert_true(served >= 200);
    assert_work(pair, "rsa_public", served, whole - served);
    nist_close(file);
}

static void every_backend_gives_nist_s_answers(void **state) {
    (void)state;
    nist_close(nist_open("rsa-pkcs1-siggen.txt")); /* to skip before anything is allocated */
    for (struct pair *pair = NULL; (pair = pair_next_backend(pair));) {
        check_generation(pair, "rsa-pkcs1-siggen.txt", RSA_PKCS1_PADDING);
        check_generation(pair, "rsa-pss-siggen.txt", RSA_PKCS1_PSS_PADDING);
        check_verification(pair, "rsa-pkcs1-sigver.rsp", RSA_PKCS1_PADDING);
        check_verification(pair, "rsa-pss-sigver.rsp", RSA_PKCS1_PSS_PADDING);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_backend_gives_nist_s_answers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
