/* The signature encodings, against OpenSSL's and NIST's. */
#include <openssl/err.h>
#include <stdlib.h>

#include "tests/engine_src/library/support.h"
#include "tests/support/nist_file.h"

static const uint8_t digest[EVP_MAX_MD_SIZE] = "sixty-four bytes that stand for the digest of some long message";

static void check_rsa(const struct montlane_context *context, const struct test_key *key, enum montlane_hash hash) {
    const size_t bits = (size_t)EVP_PKEY_get_bits(key->pkey), length = (size_t)EVP_MD_get_size(digest_of(hash));
    struct evp_bytes ours, theirs;
    struct montlane_sign_request request = sign_request(key->private_key, MONTLANE_RSA_PKCS1, hash, digest, &ours);
    struct montlane_sign_request stock = sign_request(NULL, MONTLANE_RSA_PKCS1, hash, digest, &theirs);
    const bool fits = 11 + (hash == MONTLANE_SHA1 ? 15 : 19) + length <= ML_CEIL_DIV(bits, 8);
    assert_int_equal(sign_one(context, &request), fits ? MONTLANE_OK : MONTLANE_WRONG_KEY);
    if (fits) {
        openssl_sign(key->pkey, &stock, 0);
        assert_int_equal(request.signature_length, stock.signature_length);
        assert_memory_equal(ours.bytes, theirs.bytes, stock.signature_length);
        assert_int_equal(verify_one(context, verify_request(key->public_key, &stock)), MONTLANE_OK);
    }

    const int longest_salt = (int)ML_CEIL_DIV(bits - 1, 8) - (int)length - 2;
    request.scheme = stock.scheme = MONTLANE_RSA_PSS;
    assert_int_equal(sign_one(context, &request), longest_salt >= (int)length ? MONTLANE_OK : MONTLANE_WRONG_KEY);
    if (request.status == MONTLANE_OK) assert_true(openssl_verifies(key->pkey, verify_request(NULL, &request)));
    const int salts[] = {0, (int)length, (int)length + 1, longest_salt};
    for (size_t i = 0; i < ML_COUNT(salts) && salts[i] <= longest_salt; i++) {
        openssl_sign(key->pkey, &stock, salts[i]);
        struct montlane_verify_request check = verify_request(key->public_key, &stock);
        assert_int_equal(verify_one(context, check), salts[i] == (int)length ? MONTLANE_OK : MONTLANE_BAD_SIGNATURE);
        check.scheme = MONTLANE_RSA_PSS_ANY_SALT;
        assert_int_equal(verify_one(context, check), MONTLANE_OK);
    }
}

static void rsa_agrees_with_openssl_on_every_hash_and_odd_lengths(void **state) {
    static const char *const names[] = {"rsa512", "rsa521", "rsa1024", "rsa1025", "rsa1026", "rsa1041", "rsa2047"};
    for (size_t i = 0; i < ML_COUNT(names); i++) {
        struct test_key key = test_key_new(names[i]);
        for (enum montlane_hash hash = MONTLANE_SHA1; hash <= MONTLANE_SHA3_512; hash++) check_rsa(*state, &key, hash);
        test_key_free(&key);
    }
}

static void the_longest_key_signs_with_the_shortest_hash(void **state) {
    struct test_key key = test_key_new("rsa16384");
    struct evp_bytes signature;
    struct montlane_sign_request request =
        sign_request(key.private_key, MONTLANE_RSA_PSS, MONTLANE_SHA1, digest, &signature);
    assert_int_equal(sign_one(*state, &request), MONTLANE_OK);
    assert_true(openssl_verifies(key.pkey, verify_request(NULL, &request)));
    assert_int_equal(verify_one(*state, verify_request(key.public_key, &request)), MONTLANE_OK);
    test_key_free(&key);
}

/* Signs each block that differs from a good one in a single byte. */
static void check_wrong_blocks(const struct montlane_context *context, const struct test_key *key,
                               enum montlane_scheme scheme) {
    struct evp_bytes signature, block;
    struct montlane_sign_request request = sign_request(key->private_key, scheme, MONTLANE_SHA256, digest, &signature);
    assert_int_equal(sign_one(context, &request), MONTLANE_OK);
    signature.length = request.signature_length;
    assert_int_equal(evp_rsa_apply(NULL, key->pkey, EVP_RECOVER, RSA_NO_PADDING, &signature, &block), 1);
    size_t tried = 0;
    for (size_t i = 0; i < block.length; i++) {
        struct evp_bytes wrong = block;
        wrong.bytes[i] ^= 1;
        const bool below_modulus = evp_rsa_apply(NULL, key->pkey, EVP_SIGN, RSA_NO_PADDING, &wrong, &signature) == 1;
        ERR_clear_error();
        if (!below_modulus) continue;
        assert_int_equal(verify_one(context, verify_request(key->public_key, &request)), MONTLANE_BAD_SIGNATURE);
        tried++;
    }
    assert_true(tried + 1 >= block.length);
}

static void every_byte_of_a_block_is_checked(void **state) {
    static const char *const names[] = {"rsa768", "rsa769", "rsa770"};
    for (size_t i = 0; i < ML_COUNT(names); i++) {
        struct test_key key = test_key_new(names[i]);
        for (enum montlane_scheme scheme = MONTLANE_RSA_PKCS1; scheme <= MONTLANE_RSA_PSS_ANY_SALT; scheme++)
            check_wrong_blocks(*state, &key, scheme);
        test_key_free(&key);
    }
}

static void salts_and_nonces_are_fresh_within_a_batch(void **state) {
    enum { COUNT = 300 };
    static struct evp_bytes signatures[COUNT];
    static struct montlane_sign_request requests[COUNT];
    struct test_key keys[] = {test_key_new("rsa768"), test_key_new("P-256")};
    for (size_t i = 0; i < COUNT; i++)
        requests[i] = sign_request(keys[i % 3 == 0].private_key, i % 3 ? MONTLANE_RSA_PSS : MONTLANE_ECDSA_RAW,
                                   i % 2 ? MONTLANE_SHA256 : MONTLANE_SHA1, digest, &signatures[i]);
    assert_int_equal(montlane_sign(*state, requests, COUNT), COUNT);
    for (size_t i = 0; i < COUNT; i++)
        for (size_t j = 0; j < i; j++) assert_memory_not_equal(signatures[i].bytes, signatures[j].bytes, 32);
    for (size_t i = 0; i < ML_COUNT(keys); i++) test_key_free(&keys[i]);
}

/* The signature lies at the end of its allocation, so that a sanitizer sees any read past it. */
static void assert_rejected(const struct montlane_context *context, struct montlane_verify_request request,
                            const uint8_t *signature, size_t length) {
    uint8_t *copy = malloc(length + 1);
    request.signature = memcpy(copy + 1, signature, length);
    request.signature_length = length;
    assert_int_equal(verify_one(context, request), MONTLANE_BAD_SIGNATURE);
    free(copy);
}

static void check_strict_der(const struct montlane_context *context, struct montlane_verify_request good) {
    const size_t length = good.signature_length, header = length > 129 ? 3 : 2;
    uint8_t der[256] = {0};
    memcpy(der, good.signature, length);
    for (size_t cut = 0; cut <= length + 1; cut++)
        if (cut != length) assert_rejected(context, good, der, cut);
    const size_t s_at = header + 2 + der[header + 1], marks[] = {0, 1, header - 1, header, header + 1, s_at, s_at + 1};
    for (size_t i = 0; i < 8 * ML_COUNT(marks); i++) {
        der[marks[i / 8]] ^= 1 << i % 8;
        assert_rejected(context, good, der, length);
        der[marks[i / 8]] ^= 1 << i % 8;
    }
    /* The same s, after one more byte: a needless zero, or a digit that does not fit. */
    memmove(der + s_at + 3, der + s_at + 2, length - s_at - 2);
    der[header - 1]++, der[s_at + 1]++;
    for (der[s_at + 2] = 0; der[s_at + 2] < 2; der[s_at + 2]++) assert_rejected(context, good, der, length + 1);
}

/* Enough signatures that some numbers are short, and some need a sign byte. */
static void ecdsa_agrees_with_openssl_and_reads_only_strict_der(void **state) {
    static const char *const names[] = {"P-192", "P-224", "P-256", "P-384", "P-521"};
    for (size_t i = 0; i < ML_COUNT(names); i++) {
        struct test_key key = test_key_new(names[i]);
        assert_int_equal(montlane_key_output_size(key.public_key), i < 4 ? EVP_PKEY_get_size(key.pkey) : 139);
        struct evp_bytes signature;
        struct montlane_sign_request request;
        for (unsigned round = 0; round < (i == 2 ? 1000 : 22); round++) {
            request = sign_request(key.private_key, MONTLANE_ECDSA, MONTLANE_SHA1 + round % 11, digest, &signature);
            request.signature_size = montlane_key_output_size(key.private_key);
            assert_int_equal(sign_one(*state, &request), MONTLANE_OK);
            assert_true(openssl_verifies(key.pkey, verify_request(NULL, &request)));
            request.signature_size = sizeof signature.bytes;
            openssl_sign(key.pkey, &request, 0);
            assert_int_equal(verify_one(*state, verify_request(key.public_key, &request)), MONTLANE_OK);
        }
        check_strict_der(*state, verify_request(key.public_key, &request));
        test_key_free(&key);
    }
}

static void check_nist(const struct montlane_context *context, const char *name, enum montlane_scheme scheme) {
    struct nist_file *file = nist_open(name);
    size_t checked = 0;
    while (nist_next(file, "Result")) {
        enum montlane_hash hash = MONTLANE_SHA1;
        while (digest_of(hash) != EVP_get_digestbyname(nist_text(file, "SHAAlg"))) hash++;
        uint8_t message[1024], hashed[EVP_MAX_MD_SIZE];
        assert_true(
            EVP_Digest(message, nist_bytes(file, "Msg", message, sizeof message), hashed, NULL, digest_of(hash), NULL));
        struct evp_bytes signature;
        struct montlane_sign_request sample = sign_request(NULL, scheme, hash, hashed, &signature);
        sample.signature_length = nist_bytes(file, "S", signature.bytes, sizeof signature.bytes);

        struct seeded_rsa numbers = {.n = nist_number(file, "n"), .e = nist_number(file, "e")};
        EVP_PKEY *pkey = evp_rsa_new(NULL, "RSA", &numbers);
        struct montlane_key *key = NULL;
        const bool verifies = montlane_key_new_public(pkey, &key) == MONTLANE_OK &&
                              verify_one(context, verify_request(key, &sample)) == MONTLANE_OK;
        assert_int_equal(verifies, nist_text(file, "Result")[0] == 'P');
        checked += key != NULL;
        montlane_key_free(key);
        EVP_PKEY_free(pkey);
        seeded_rsa_free(&numbers);
    }
    assert_true(checked >= 200);
    nist_close(file);
}

static void nist_s_rsa_verdicts_hold(void **state) {
    check_nist(*state, "rsa-pkcs1-sigver.rsp", MONTLANE_RSA_PKCS1);
    check_nist(*state, "rsa-pss-sigver.rsp", MONTLANE_RSA_PSS_ANY_SALT);
}

static void a_signature_may_replace_its_own_digest(void **state) {
    struct test_key keys[] = {test_key_new("rsa1024"), test_key_new("P-256")};
    for (enum montlane_scheme scheme = MONTLANE_RSA_PKCS1; scheme <= MONTLANE_ECDSA_RAW; scheme++) {
        const struct test_key *key = &keys[scheme >= MONTLANE_ECDSA];
        struct evp_bytes both;
        memcpy(both.bytes, digest, sizeof digest);
        struct montlane_sign_request request =
            sign_request(key->private_key, scheme, MONTLANE_SHA256, both.bytes, &both);
        assert_int_equal(sign_one(*state, &request), MONTLANE_OK);
        request.digest = digest;
        assert_true(openssl_verifies(key->pkey, verify_request(NULL, &request)));
    }
    for (size_t i = 0; i < ML_COUNT(keys); i++) test_key_free(&keys[i]);
}

static void unknown_names_and_missing_pointers_are_bad_input(void **state) {
    struct test_key key = test_key_new("P-256");
    struct evp_bytes signature;
    struct montlane_sign_request requests[7];
    for (size_t i = 0; i < ML_COUNT(requests); i++)
        requests[i] = sign_request(key.private_key, MONTLANE_ECDSA, MONTLANE_SHA256, digest, &signature);
    assert_int_equal(sign_one(NULL, &requests[0]), MONTLANE_BAD_INPUT);
    requests[0] = (struct montlane_sign_request){0};
    requests[1].scheme = 0;
    requests[2].scheme = MONTLANE_ECDSA_RAW + 1;
    requests[3].hash = 0, requests[3].digest_length = 0;
    requests[4].hash = MONTLANE_SHA3_512 + 1;
    requests[5].digest = NULL;
    requests[6].signature = NULL;
    for (size_t i = 0; i < ML_COUNT(requests); i++) {
        assert_int_equal(sign_one(*state, &requests[i]), MONTLANE_BAD_INPUT);
        requests[i].signature_length = 70;
        assert_int_equal(verify_one(*state, verify_request(requests[i].key, &requests[i])), MONTLANE_BAD_INPUT);
    }
    assert_int_equal(montlane_sign(*state, NULL, 0), 0);
    for (enum montlane_status status = MONTLANE_OK; status <= MONTLANE_NO_RANDOMNESS; status++)
        assert_string_not_equal(montlane_status_text(status), montlane_status_text(MONTLANE_NO_RANDOMNESS + 1));
    test_key_free(&key);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rsa_agrees_with_openssl_on_every_hash_and_odd_lengths),
        cmocka_unit_test(the_longest_key_signs_with_the_shortest_hash),
        cmocka_unit_test(every_byte_of_a_block_is_checked),
        cmocka_unit_test(salts_and_nonces_are_fresh_within_a_batch),
        cmocka_unit_test(ecdsa_agrees_with_openssl_and_reads_only_strict_der),
        cmocka_unit_test(nist_s_rsa_verdicts_hold),
        cmocka_unit_test(a_signature_may_replace_its_own_digest),
        cmocka_unit_test(unknown_names_and_missing_pointers_are_bad_input),
    };
    return cmocka_run_group_tests(tests, context_set_up, context_tear_down);
}
