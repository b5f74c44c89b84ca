/* Every batch size from 0 to 33, with mixed keys, lengths and bad requests, against single results and OpenSSL. */
#include "tests/engine_src/library/support.h"

enum { LARGEST = 33, CASES = 2 * LARGEST, UNTOUCHED = 0xa5 };

/* The first few are of just two lengths, so that the lanes fill with different keys. */
static const char *const key_names[] = {"rsa1024", "P-256",   "rsa1024", "P-256",  "rsa1024", "P-256",   "rsa1031",
                                        "P-192",   "rsa2048", "P-224",   "rsa768", "P-384",   "rsa1536", "P-521"};
enum { KEYS = ML_COUNT(key_names), ALIKE_KEYS = 6 };
static struct test_key keys[KEYS], x25519[2];

static const struct test_key *key_for(size_t i) { return &keys[i % (i < LARGEST ? ALIKE_KEYS : KEYS)]; }

static bool is_untouched(const struct evp_bytes *output) {
    return output->bytes[0] == UNTOUCHED && !memcmp(output->bytes, output->bytes + 1, sizeof output->bytes - 1);
}

/* Calls `check` for each size, at the start of the cases and at their end, on each backend. */
static void each_batch(void (*check)(const struct montlane_context *context, size_t first, size_t count),
                       const char *op) {
    unsigned threads = 1;
    for (const char *backend = NULL; (backend = next_backend(backend)); threads = threads % 3 + 1) {
        struct counted counted = counted_new((struct montlane_options){.backend = backend, .threads = threads});
        const bool slow = !strcmp(backend, "portable") && next_backend(backend);
        for (size_t count = 0; count <= LARGEST; count += slow ? 11 : 1) {
            check(counted.context, 0, count);
            check(counted.context, CASES - count, count);
        }
        assert_true(COUNTED(counted.counts, .op = op, .backend = backend, .mode = "batch") > 0);
        assert_int_equal(COUNTED(counted.counts, .backend = backend), COUNTED(counted.counts, .backend = NULL));
        counted_free(&counted);
    }
}

static uint8_t digests[CASES][EVP_MAX_MD_SIZE];
static struct evp_bytes outputs[CASES], answers[CASES];
static struct montlane_sign_request signs[CASES];
static struct montlane_verify_request verifies[CASES];
static struct montlane_ecdh_request agreements[CASES];

static struct montlane_sign_request sound_sign_request(size_t i, struct evp_bytes *signature) {
    const struct test_key *key = key_for(i);
    const enum montlane_scheme scheme =
        EVP_PKEY_is_a(key->pkey, "RSA") ? MONTLANE_RSA_PKCS1 + i / 2 % 3 : MONTLANE_ECDSA + i / 2 % 2;
    return sign_request(key->private_key, scheme, MONTLANE_SHA1 + i / 4 % 3, digests[i], signature);
}

static void check_signing(const struct montlane_context *context, size_t first, size_t count) {
    struct montlane_sign_request batch[LARGEST + 1];
    memset(outputs, UNTOUCHED, sizeof outputs);
    memset(batch, UNTOUCHED, sizeof batch);
    memcpy(batch, signs + first, count * sizeof *batch);
    for (size_t i = 0; i < count; i++) batch[i].status = MONTLANE_NO_MEMORY;
    size_t served = montlane_sign(context, batch, count);
    for (size_t i = first; i < first + count; i++) {
        const struct montlane_sign_request *request = &batch[i - first];
        assert_int_equal(request->status, signs[i].status);
        served -= request->status == MONTLANE_OK;
        if (request->status != MONTLANE_OK)
            assert_true(is_untouched(&outputs[i]) && !request->signature_length);
        else if (request->scheme == MONTLANE_RSA_PKCS1)
            assert_memory_equal(request->signature, answers[i].bytes, signs[i].signature_length);
        else
            assert_true(openssl_verifies(key_for(i)->pkey, verify_request(NULL, request)));
    }
    assert_int_equal(served, 0);
    assert_int_equal((uint8_t)batch[count].status, UNTOUCHED);
}

/* Its dp is wrong, so only the engine's fault check can tell. */
static struct test_key inconsistent_key(void) {
    struct seeded_rsa numbers = seeded_rsa_new(512, 512, RSA_F4);
    assert_true(BN_sub_word(numbers.dp, 2));
    const struct test_key key = test_key_of(evp_rsa_new(NULL, "RSA", &numbers));
    seeded_rsa_free(&numbers);
    return key;
}

static void signing(void **state) {
    struct test_key inconsistent = inconsistent_key();
    for (size_t i = 0; i < CASES; i++) {
        struct montlane_sign_request *request = &signs[i];
        *request = sound_sign_request(i, &outputs[i]);
        enum montlane_status expected = MONTLANE_OK;
        if (i % 29 == 2)
            request->key = inconsistent.private_key, request->scheme = MONTLANE_RSA_PKCS1, expected = MONTLANE_FAULT;
        if (i % 29 == 7) request->key = NULL, expected = MONTLANE_BAD_INPUT;
        if (i % 29 == 12) request->digest_length--, expected = MONTLANE_BAD_INPUT;
        if (i % 29 == 17) request->key = key_for(i)->public_key, expected = MONTLANE_WRONG_KEY;
        if (i % 29 == 22) request->key = key_for(i + 1)->private_key, expected = MONTLANE_WRONG_KEY;
        if (i % 29 == 27) request->signature_size = 47, expected = MONTLANE_SHORT_BUFFER;
        assert_int_equal(sign_one(*state, request), expected);
        if (expected == MONTLANE_OK) assert_true(openssl_verifies(key_for(i)->pkey, verify_request(NULL, request)));
        answers[i] = outputs[i];
    }
    each_batch(check_signing, "rsa_private");
    test_key_free(&inconsistent);
}

static void check_verifying(const struct montlane_context *context, size_t first, size_t count) {
    struct montlane_verify_request batch[LARGEST];
    memcpy(batch, verifies + first, count * sizeof *batch);
    for (size_t i = 0; i < count; i++) batch[i].status = MONTLANE_NO_MEMORY;
    size_t served = montlane_verify(context, batch, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(batch[i].status, verifies[first + i].status);
        served -= batch[i].status == MONTLANE_OK;
    }
    assert_int_equal(served, 0);
}

static void verifying(void **state) {
    for (size_t i = 0; i < CASES; i++) {
        struct montlane_sign_request signed_one = sound_sign_request(i, &answers[i]);
        assert_int_equal(sign_one(*state, &signed_one), MONTLANE_OK);
        struct montlane_verify_request *request = &verifies[i];
        *request = verify_request(key_for(i)->public_key, &signed_one);
        const size_t length = request->signature_length, damage = i % 13;
        if (damage == 1) answers[i].bytes[length - 1] ^= 1;
        if (damage == 3) memset(answers[i].bytes + length / 2, 0, length / 2); /* an s of zero has no inverse */
        if (damage == 6) memset(answers[i].bytes, 0xff, length);
        if (damage == 8) request->digest = digests[(i + 1) % CASES];
        if (damage == 11) request->signature_length /= 2;
        const bool sound = damage != 1 && damage != 3 && damage != 6 && damage != 8 && damage != 11;
        assert_int_equal(openssl_verifies(key_for(i)->pkey, *request), sound);
        request->status = verify_one(*state, *request);
        assert_int_equal(request->status, sound ? MONTLANE_OK : MONTLANE_BAD_SIGNATURE);
    }
    each_batch(check_verifying, "ecdsa_verify");
}

static void check_agreeing(const struct montlane_context *context, size_t first, size_t count) {
    struct montlane_ecdh_request batch[LARGEST];
    memset(outputs, UNTOUCHED, sizeof outputs);
    memcpy(batch, agreements + first, count * sizeof *batch);
    for (size_t i = 0; i < count; i++) batch[i].status = MONTLANE_NO_MEMORY;
    size_t served = montlane_ecdh(context, batch, count);
    for (size_t i = first; i < first + count; i++) {
        const struct montlane_ecdh_request *request = &batch[i - first];
        assert_int_equal(request->status, agreements[i].status);
        served -= request->status == MONTLANE_OK;
        assert_int_equal(request->secret_length, request->status == MONTLANE_OK ? answers[i].length : 0);
        assert_memory_equal(request->secret, answers[i].bytes, request->secret_length);
        assert_true(request->status == MONTLANE_OK || is_untouched(&outputs[i]));
    }
    assert_int_equal(served, 0);
}

static void agreeing(void **state) {
    static struct evp_bytes points[CASES];
    for (size_t i = 0; i < CASES; i++) {
        const bool montgomery = i % 5 == 4;
        const struct test_key *key = montgomery ? &x25519[i % 2] : key_for(i | 1);
        EVP_PKEY *peer = NULL;
        EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new(key->pkey, NULL);
        assert_true(EVP_PKEY_keygen_init(ctx) == 1 && EVP_PKEY_keygen(ctx, &peer) == 1);
        answers[i] = openssl_derive(key->pkey, peer);
        points[i] = encoded_point(peer);
        EVP_PKEY_free(peer);
        EVP_PKEY_CTX_free(ctx);

        struct montlane_ecdh_request *request = &agreements[i];
        *request = (struct montlane_ecdh_request){
            key->private_key, points[i].bytes, points[i].length, outputs[i].bytes, answers[i].length, 0, MONTLANE_OK};
        uint8_t *last = points[i].bytes + points[i].length - 1;
        const size_t damage = i % 17;
        if (damage == 1 && !montgomery)
            points[i].bytes[0] = 2 + *last % 2, request->peer_length = 1 + answers[i].length;
        if (damage == 2 && !montgomery) *last ^= 1, request->status = MONTLANE_BAD_INPUT;
        if (damage == 4) memset(points[i].bytes, 0, points[i].length), request->status = MONTLANE_BAD_INPUT;
        if (damage == 7) points[i].bytes[0] = 0, request->peer_length = 1, request->status = MONTLANE_BAD_INPUT;
        if (damage == 9) request->peer_length = 0, request->status = MONTLANE_BAD_INPUT;
        if (damage == 11)
            request->key = i % 2 ? key->public_key : keys[0].private_key, request->status = MONTLANE_WRONG_KEY;
        if (damage == 14) request->secret_size--, request->status = MONTLANE_SHORT_BUFFER;
        check_agreeing(*state, i, 1);
    }
    each_batch(check_agreeing, "ecdh");
}

static int set_up(void **state) {
    for (size_t i = 0; i < KEYS; i++) keys[i] = test_key_new(key_names[i]);
    for (size_t i = 0; i < ML_COUNT(x25519); i++) x25519[i] = test_key_new("X25519");
    for (size_t i = 0; i < CASES; i++) seeded_bytes(digests[i], sizeof digests[i]);
    return context_set_up(state);
}

static int tear_down(void **state) {
    for (size_t i = 0; i < KEYS; i++) test_key_free(&keys[i]);
    for (size_t i = 0; i < ML_COUNT(x25519); i++) test_key_free(&x25519[i]);
    return context_tear_down(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(signing), cmocka_unit_test(verifying),
                                       cmocka_unit_test(agreeing)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
