/* Curve operations through EVP, with and without Montlane, including the set-up that `openssl speed` leaves out.
 *
 *     bench_provider_ec [CURVE [CONFIGURATION]]      CURVE is P-192 to P-521, X25519, or all */
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <openssl/provider.h>
#include <openssl/x509.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "bench/support/race.h"
#include "provider/cli/median.h"

struct side {
    OSSL_LIB_CTX *libctx;
    const char *curve, *type;
    EVP_PKEY *key;
    EVP_PKEY_CTX *exchange;
    unsigned char share[140], digest[32], signature[140], der[200];
    size_t share_bytes, signature_bytes;
    long der_bytes;
};

static void generate(void *argument) {
    const struct side *side = argument;
    EVP_PKEY *key = EVP_PKEY_Q_keygen(side->libctx, NULL, side->type, side->curve);
    require(key != NULL, "a key is generated");
    EVP_PKEY_free(key);
}

static void derive_with(EVP_PKEY_CTX *exchange) {
    unsigned char secret[66];
    require(EVP_PKEY_derive(exchange, secret, &(size_t){sizeof secret}) > 0, "a secret is derived");
}

static void derive(void *argument) { derive_with(((struct side *)argument)->exchange); }

static EVP_PKEY_CTX *start_exchange(const struct side *side, EVP_PKEY *key, EVP_PKEY *peer) {
    EVP_PKEY_CTX *exchange = EVP_PKEY_CTX_new_from_pkey(side->libctx, key, NULL);
    require(EVP_PKEY_derive_init(exchange) > 0 && EVP_PKEY_derive_set_peer(exchange, peer) > 0, "the peer is taken");
    return exchange;
}

/* The calls of a TLS 1.3 server: take the client's share, make a key like it, encode that, and derive. */
static void answer_key_share(void *argument) {
    const struct side *side = argument;
    EVP_PKEY *peer = NULL, *key = NULL;
    unsigned char *share = NULL;
    EVP_PKEY_CTX *named = EVP_PKEY_CTX_new_from_name(side->libctx, side->type, NULL);
    require(EVP_PKEY_paramgen_init(named) > 0 && EVP_PKEY_CTX_set_group_name(named, side->curve) > 0 &&
                EVP_PKEY_paramgen(named, &peer) > 0 &&
                EVP_PKEY_set1_encoded_public_key(peer, side->share, side->share_bytes) > 0,
            "the share is read");
    EVP_PKEY_CTX *alike = EVP_PKEY_CTX_new_from_pkey(side->libctx, peer, NULL);
    require(EVP_PKEY_keygen_init(alike) > 0 && EVP_PKEY_keygen(alike, &key) > 0 &&
                EVP_PKEY_get1_encoded_public_key(key, &share) == side->share_bytes,
            "a share is made");
    EVP_PKEY_CTX *exchange = start_exchange(side, key, peer);
    derive_with(exchange);
    EVP_PKEY_CTX_free(exchange);
    EVP_PKEY_CTX_free(alike);
    EVP_PKEY_CTX_free(named);
    OPENSSL_free(share);
    EVP_PKEY_free(key);
    EVP_PKEY_free(peer);
}

static void sign(void *argument) {
    struct side *side = argument;
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_pkey(side->libctx, side->key, NULL);
    side->signature_bytes = sizeof side->signature;
    require(EVP_PKEY_sign_init(ctx) > 0 &&
                EVP_PKEY_sign(ctx, side->signature, &side->signature_bytes, side->digest, sizeof side->digest) > 0,
            "a signature is made");
    EVP_PKEY_CTX_free(ctx);
}

/* Takes over the key. */
static EVP_PKEY_CTX *start_verifier(const struct side *side, EVP_PKEY *key) {
    EVP_PKEY_CTX *verifier = EVP_PKEY_CTX_new_from_pkey(side->libctx, key, NULL);
    require(EVP_PKEY_verify_init(verifier) > 0, "the key is taken");
    EVP_PKEY_free(key);
    return verifier;
}

static void verify_with(const struct side *side, EVP_PKEY_CTX *verifier) {
    require(EVP_PKEY_verify(verifier, side->signature, side->signature_bytes, side->digest, sizeof side->digest) == 1,
            "the signature verifies");
}

static void verify_once(const struct side *side, EVP_PKEY *key) {
    EVP_PKEY_CTX *verifier = start_verifier(side, key);
    verify_with(side, verifier);
    EVP_PKEY_CTX_free(verifier);
}

static void import_and_verify(void *argument) {
    struct side *side = argument;
    OSSL_PARAM params[] = {OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, (char *)side->curve, 0),
                           OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, side->share, side->share_bytes),
                           OSSL_PARAM_END};
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *ctx = EVP_PKEY_CTX_new_from_name(side->libctx, side->type, NULL);
    require(EVP_PKEY_fromdata_init(ctx) > 0 && EVP_PKEY_fromdata(ctx, &key, EVP_PKEY_PUBLIC_KEY, params) > 0,
            "the key is imported");
    EVP_PKEY_CTX_free(ctx);
    verify_once(side, key);
}

static void parse_and_verify(void *argument) {
    const struct side *side = argument;
    const unsigned char *start = side->der;
    verify_once(side, d2i_PUBKEY_ex(NULL, &start, side->der_bytes, side->libctx, NULL));
}

static void set_up(struct side *side, OSSL_LIB_CTX *libctx, const char *curve) {
    *side = (struct side){libctx, curve, curve[0] == 'P' ? "EC" : curve, .digest = "a digest"};
    side->key = EVP_PKEY_Q_keygen(libctx, NULL, side->type, curve);
    require(side->key && EVP_PKEY_get_octet_string_param(side->key, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, side->share,
                                                         sizeof side->share, &side->share_bytes),
            "the curve is known");
    side->exchange = start_exchange(side, side->key, side->key);
    side->der_bytes = i2d_PUBKEY(side->key, &(unsigned char *){side->der});
}

static void report(const char *curve, const char *task, const struct contender both[2]) {
    printf("%-7s %-26s %9.1f %12.1f %7.2fx %7.2fx\n", curve, task, both[0].median, both[1].median,
           both[0].median / both[1].median, both[0].best / both[1].best);
}

/* Only the call that `openssl speed` times, but with new keys, which have no table. race() cannot leave out their
 * making, so the turns are taken here. */
static void compare_first_uses(struct side sides[2]) {
    enum { TURNS = 201 };
    double times[2][TURNS];
    for (size_t turn = 0; turn < TURNS; turn++) {
        for (size_t i = 0; i < 2; i++) {
            struct side side = sides[i];
            side.key = EVP_PKEY_Q_keygen(side.libctx, NULL, side.type, side.curve);
            sign(&side);
            EVP_PKEY_CTX *verifier = start_verifier(&side, side.key);
            double start = now_microseconds();
            verify_with(&side, verifier);
            times[i][turn] = now_microseconds() - start;
            EVP_PKEY_CTX_free(verifier);
        }
    }
    struct contender both[2];
    for (size_t i = 0; i < 2; i++) {
        both[i].median = median_of(times[i], TURNS);
        both[i].best = times[i][0];
    }
    report(sides->curve, "verify, a key's first use", both);
}

static void compare(OSSL_LIB_CTX *stock, OSSL_LIB_CTX *montlane, const char *curve) {
    static const struct {
        const char *name;
        void (*call)(void *side);
        bool needs_ecdsa;
    } tasks[] = {{"EVP_PKEY_Q_keygen", generate, false},
                 {"derive", derive, false},
                 {"answer a key share", answer_key_share, false},
                 {"sign, with a new context", sign, true},
                 {"import a key, verify once", import_and_verify, true},
                 {"parse a key, verify once", parse_and_verify, true}};
    struct side sides[2];
    set_up(&sides[0], stock, curve);
    set_up(&sides[1], montlane, curve);
    require(strcmp(OSSL_PROVIDER_get0_name(EVP_PKEY_get0_provider(sides[1].key)), "montlane") == 0, "Montlane is on");
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++) {
        if (tasks[i].needs_ecdsa && curve[0] != 'P') continue;
        struct contender both[] = {{.name = "stock", .call = tasks[i].call, .argument = &sides[0]},
                                   {.name = "montlane", .call = tasks[i].call, .argument = &sides[1]}};
        race(both, 2, 0.3);
        report(curve, tasks[i].name, both);
    }
    if (curve[0] == 'P') compare_first_uses(sides);
    for (size_t i = 0; i < 2; i++) {
        EVP_PKEY_CTX_free(sides[i].exchange);
        EVP_PKEY_free(sides[i].key);
    }
}

int main(int argc, char *argv[]) {
    static const char *const curves[] = {"P-192", "P-224", "P-256", "P-384", "P-521", "X25519"};
    OSSL_LIB_CTX *stock = OSSL_LIB_CTX_new(), *montlane = OSSL_LIB_CTX_new();
    require(stock && montlane && OSSL_LIB_CTX_load_config(montlane, argc > 2 ? argv[2] : BUILD_DIR "/openssl.cnf"),
            "the configuration loads");
    printf("%-34s %9s %12s %8s %8s\n", "", "stock, us", "Montlane, us", "median", "best");
    for (size_t i = 0; i < sizeof curves / sizeof *curves; i++)
        if (argc < 2 || strcmp(argv[1], "all") == 0 || strcmp(argv[1], curves[i]) == 0)
            compare(stock, montlane, curves[i]);
    OSSL_LIB_CTX_free(stock);
    OSSL_LIB_CTX_free(montlane);
    return 0;
}
