/* Finite-field Diffie-Hellman against stock OpenSSL. */
#include <openssl/core_names.h>
#include <openssl/dh.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>

#include "kernels/common.h"
#include "tests/support/evp_rsa.h"

enum { MOST_BYTES = 1024 };

struct secret {
    size_t length;
    uint8_t bytes[MOST_BYTES];
};

/* From a group's name, or else from the parameters of `template`. */
static EVP_PKEY *generate(OSSL_LIB_CTX *libctx, const char *group, EVP_PKEY *template, int private_bits) {
    EVP_PKEY_CTX *ctx =
        group ? EVP_PKEY_CTX_new_from_name(libctx, "DH", NULL) : EVP_PKEY_CTX_new_from_pkey(libctx, template, NULL);
    OSSL_PARAM length[] = {OSSL_PARAM_int(OSSL_PKEY_PARAM_DH_PRIV_LEN, &private_bits), OSSL_PARAM_END};
    EVP_PKEY *key = NULL;
    if (EVP_PKEY_keygen_init(ctx) == 1 && (!group || EVP_PKEY_CTX_set_group_name(ctx, group) == 1) &&
        (!private_bits || EVP_PKEY_CTX_set_params(ctx, length) == 1))
        EVP_PKEY_generate(ctx, &key);
    EVP_PKEY_CTX_free(ctx);
    return key;
}

enum { PADDED = 1, UNCHECKED = 2 };

static int derive(OSSL_LIB_CTX *libctx, EVP_PKEY *key, EVP_PKEY *peer, int options, struct secret *secret) {
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    secret->length = sizeof secret->bytes;
    int result = EVP_PKEY_derive_init(ctx);
    if (result == 1) result = EVP_PKEY_CTX_set_dh_pad(ctx, options & PADDED);
    if (result == 1) result = EVP_PKEY_derive_set_peer_ex(ctx, peer, !(options & UNCHECKED));
    if (result == 1) result = EVP_PKEY_derive(ctx, secret->bytes, &secret->length);
    if (result != 1) secret->length = 0;
    EVP_PKEY_CTX_free(ctx);
    return result;
}

static BIGNUM *number_of(const EVP_PKEY *key, const char *name) {
    BIGNUM *number = NULL;
    assert_true(EVP_PKEY_get_bn_param(key, name, &number));
    return number;
}

/* The generator is 2. Any but p may be NULL. */
static EVP_PKEY *from_numbers(OSSL_LIB_CTX *libctx, const BIGNUM *p, const BIGNUM *private, const BIGNUM *public) {
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    assert_true(OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_FFC_P, p) &&
                OSSL_PARAM_BLD_push_uint(builder, OSSL_PKEY_PARAM_FFC_G, 2) &&
                (!private || OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_PRIV_KEY, private)) &&
                (!public || OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_PUB_KEY, public)));
    return evp_key_from_builder(libctx, "DH", builder);
}

/* Our key's public half is right if stock, using it, finds the same secret. */
static void assert_agreement(struct pair *pair, EVP_PKEY *ours, EVP_PKEY *theirs) {
    struct secret by_us, by_them;
    assert_int_equal(derive(pair->montlane, ours, theirs, PADDED | UNCHECKED, &by_us), 1);
    assert_int_equal(derive(pair->stock, theirs, ours, PADDED | UNCHECKED, &by_them), 1);
    assert_int_equal(by_us.length, EVP_PKEY_get_size(ours));
    assert_int_equal(by_us.length, by_them.length);
    assert_memory_equal(by_us.bytes, by_them.bytes, by_us.length);
    EVP_PKEY_free(ours);
    EVP_PKEY_free(theirs);
}

static void every_backend_serves_every_named_group(void **state) {
    (void)state;
    const char *const groups[] = {"ffdhe2048", "ffdhe3072", "ffdhe4096", "ffdhe6144",
                                  "ffdhe8192", "modp_1536", "modp_2048"};
    for (struct pair *pair = NULL; (pair = pair_next_backend(pair));) {
        for (size_t i = 0; i < ML_COUNT(groups); i++) {
            counts_reset(pair->counts);
            assert_agreement(pair, generate(pair->montlane, groups[i], NULL, 0),
                             generate(pair->stock, groups[i], NULL, 0));
            assert_work(pair, "dh", 2, 0);
        }
    }
}

static void keys_from_templates_copies_and_files_are_served(void **state) {
    struct pair *pair = *state;
    BIGNUM *primes[] = {BN_get_rfc3526_prime_2048(NULL), BN_get_rfc2409_prime_1024(NULL)};
    for (size_t i = 0; i < ML_COUNT(primes); i++) {
        counts_reset(pair->counts);
        EVP_PKEY *template = from_numbers(pair->montlane, primes[i], NULL, NULL);
        EVP_PKEY *key = generate(pair->montlane, NULL, template, 0);
        BIO *file = BIO_new(BIO_s_mem());
        assert_true(PEM_write_bio_PrivateKey(file, key, NULL, NULL, 0, NULL, NULL));
        EVP_PKEY *keys[] = {key, EVP_PKEY_dup(key),
                            PEM_read_bio_PrivateKey_ex(file, NULL, NULL, NULL, pair->montlane, NULL)};
        for (size_t j = 0; j < ML_COUNT(keys); j++) {
            EVP_PKEY *stock_template = from_numbers(pair->stock, primes[i], NULL, NULL);
            assert_agreement(pair, keys[j], generate(pair->stock, NULL, stock_template, 0));
            EVP_PKEY_free(stock_template);
        }
        assert_work(pair, "dh", 1 + ML_COUNT(keys), 0);
        BIO_free(file);
        EVP_PKEY_free(template);
        BN_free(primes[i]);
    }
}

static void play_parameter_file(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *prime) {
    EVP_PKEY *written = from_numbers(NULL, prime, NULL, NULL);
    BIO *file = BIO_new(BIO_s_mem());
    assert_true(PEM_write_bio_Parameters(file, written));
    EVP_PKEY *template = PEM_read_bio_Parameters_ex(file, NULL, libctx, NULL),
             *key = generate(libctx, NULL, template, 0);
    assert_int_equal(NOTE(transcript, EVP_PKEY_parameters_eq(key, written)), 1);
    assert_true(BIO_puts(file, "-----BEGIN DH PARAMETERS-----\nMAMCAQ==\n-----END DH PARAMETERS-----\n") > 0);
    NOTE(transcript, PEM_read_bio_Parameters_ex(file, NULL, libctx, NULL) != NULL);
    BIO_free(file);
    EVP_PKEY_free(written);
    EVP_PKEY_free(template);
    EVP_PKEY_free(key);
}

static void keys_from_a_parameter_file_are_generated_by_the_engine(void **state) {
    BIGNUM *prime = BN_get_rfc2409_prime_1024(NULL);
    assert_same(*state, play_parameter_file, prime);
    assert_work(*state, "dh", 1, 0);
    BN_free(prime);
}

/* The longest of a few private keys shows the length that was asked for. */
static void play_private_length(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    int longest = 0;
    for (int i = 0; i < 3; i++) {
        EVP_PKEY *key = generate(libctx, "ffdhe2048", NULL, *(const int *)argument);
        if (!NOTE(transcript, key != NULL)) return;
        BIGNUM *private = number_of(key, OSSL_PKEY_PARAM_PRIV_KEY);
        longest = ML_MAX(longest, BN_num_bits(private));
        BN_free(private);
        EVP_PKEY_free(key);
    }
    NOTE(transcript, (longest + 50) / 100);
}

static void private_lengths_are_stock_s(void **state) {
    const int lengths[] = {0, 400, 2000, 100, 4000};
    for (size_t i = 0; i < ML_COUNT(lengths); i++) {
        assert_same(*state, play_private_length, &lengths[i]);
        assert_work(*state, "dh", i < 3 ? 3 : 0, 0);
    }
}

struct exchange {
    const BIGNUM *p, *private, *peer;
};

static void play_exchange(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    const struct exchange *exchange = argument;
    EVP_PKEY *key = from_numbers(libctx, exchange->p, exchange->private, NULL);
    EVP_PKEY *peer = from_numbers(libctx, exchange->p, NULL, exchange->peer);
    for (int options = 0; options <= (PADDED | UNCHECKED); options++) {
        struct secret secret;
        NOTE(transcript, derive(libctx, key, peer, options, &secret));
        note_bytes(transcript, "secret", secret.bytes, secret.length);
    }
    EVP_PKEY_CTX *checker = EVP_PKEY_CTX_new_from_pkey(libctx, peer, NULL);
    NOTE(transcript, EVP_PKEY_public_check(checker));
    NOTE(transcript, EVP_PKEY_public_check_quick(checker));
    BIO *text = BIO_new(BIO_s_mem());
    NOTE(transcript, EVP_PKEY_print_params(text, peer, 0, NULL));
    NOTE(transcript, BIO_pending(text));
    BIO_free(text);
    EVP_PKEY_CTX_free(checker);
    EVP_PKEY_free(key);
    EVP_PKEY_free(peer);
}

/* Small numbers are squares, and their negatives are not. With a private key of 3, secrets have leading zeros. */
static void every_peer_check_is_kept(void **state) {
    struct pair *pair = *state;
    BIGNUM *p = BN_get_rfc3526_prime_1536(NULL), *private = BN_new(), *peer = BN_new();
    BN_set_word(private, 3);
    for (int offset = -4; offset <= 4; offset++) {
        for (int from_p = offset < 0; from_p <= (offset < 2); from_p++) {
            assert_true(from_p ? BN_copy(peer, p) != NULL : BN_set_word(peer, 0));
            assert_true(offset < 0 ? BN_sub_word(peer, -offset) : BN_add_word(peer, offset));
            assert_same(pair, play_exchange, &(struct exchange){p, private, peer});
            bool out_of_range = from_p && offset >= 0;
            assert_in_range(COUNTED(pair->counts, .backend = out_of_range ? "delegated" : pair->backend), 2, 4);
            assert_int_equal(COUNTED(pair->counts, .backend = out_of_range ? "served" : "delegated"), 0);
        }
    }
    BN_free(p);
    BN_free(private);
    BN_free(peer);
}

static void odd_keys_get_stock_results(void **state) {
    BIGNUM *p = BN_get_rfc2409_prime_768(NULL), *even = BN_dup(p), *tiny = BN_new(), *zero = BN_new(), *four = BN_new();
    BIGNUM *huge = BN_get_rfc3526_prime_2048(NULL);
    assert_true(BN_add_word(even, 1) && BN_set_word(tiny, 23) && BN_set_word(four, 4));
    const struct exchange exchanges[] = {{p, huge, four}, {p, zero, four}, {even, four, four}, {tiny, four, four}};
    for (size_t i = 0; i < ML_COUNT(exchanges); i++) {
        assert_same(*state, play_exchange, &exchanges[i]);
        assert_work(*state, "dh", 0, 4);
    }
    assert_same(*state, play_exchange, &(struct exchange){p, NULL, four});
    assert_work(*state, "dh", 0, 0);
    BIGNUM *all[] = {p, even, tiny, zero, four, huge};
    for (size_t i = 0; i < ML_COUNT(all); i++) BN_free(all[i]);
}

static void play_parameters(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
    (void)argument;
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(libctx, "DH", NULL);
    EVP_PKEY *parameters = NULL, *key = NULL;
    NOTE(transcript, EVP_PKEY_paramgen_init(ctx));
    NOTE(transcript, EVP_PKEY_CTX_set_group_name(ctx, "no such group"));
    NOTE(transcript, EVP_PKEY_CTX_set_dh_nid(ctx, NID_ffdhe3072));
    NOTE(transcript, EVP_PKEY_generate(ctx, &parameters));
    NOTE(transcript, EVP_PKEY_get_bits(parameters));
    NOTE(transcript, EVP_PKEY_keygen_init(ctx));
    NOTE(transcript, EVP_PKEY_generate(ctx, &key));
    NOTE(transcript, EVP_PKEY_CTX_set_dh_paramgen_type(ctx, DH_PARAMGEN_TYPE_GROUP));
    EVP_PKEY_free(key);
    key = generate(libctx, NULL, parameters, 0);
    EVP_PKEY_CTX *checker = EVP_PKEY_CTX_new_from_pkey(libctx, key, NULL);
    assert_int_equal(NOTE(transcript, EVP_PKEY_pairwise_check(checker)), 1);
    EVP_PKEY_CTX_free(checker);
    EVP_PKEY_CTX_free(ctx);
    EVP_PKEY_free(parameters);
    EVP_PKEY_free(key);
}

static void parameter_generation_is_stock_s(void **state) {
    assert_same(*state, play_parameters, NULL);
    assert_work(*state, "dh", 1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_backend_serves_every_named_group),
        cmocka_unit_test(keys_from_templates_copies_and_files_are_served),
        cmocka_unit_test(keys_from_a_parameter_file_are_generated_by_the_engine),
        cmocka_unit_test(private_lengths_are_stock_s),
        cmocka_unit_test(every_peer_check_is_kept),
        cmocka_unit_test(odd_keys_get_stock_results),
        cmocka_unit_test(parameter_generation_is_stock_s),
    };
    return cmocka_run_group_tests(tests, pair_set_up, pair_tear_down);
}
