/* The engine's curve operations beside OpenSSL's, one at a time and in batches.
 * usage: bench_curves [BACKEND [BITS [BATCH]]]    BITS is 0 for every curve, and 253 for X25519 */
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <stdio.h>

#include "bench/support/race.h"
#include "engine_src/core/backends.h"
#include "engine_src/ec/ec.h"

enum { MOST_BATCH = 64, DIGEST_BYTES = 32 };
enum job { SIGN, VERIFY_NEW_KEY, VERIFY_KNOWN_KEY, DERIVE, KEYGEN, JOBS };
static const char *const job_names[JOBS] = {"sign", "verify, new key", "verify, known key", "derive", "keygen"};

static struct ml_engine engine;
static const uint8_t digest[DIGEST_BYTES] = "thirty-two bytes stand for a ha";

struct subject {
    unsigned bits;
    enum job job;
    size_t batch;
    EVP_PKEY *key;
    EVP_PKEY_CTX *stock;
    uint8_t signature[160], private_key[ML_EC_MOST_BYTES], x[ML_EC_MOST_BYTES], y[ML_EC_MOST_BYTES];
    uint8_t r[ML_EC_MOST_BYTES], s[ML_EC_MOST_BYTES], out[3][160];
    size_t signature_bytes;
    struct ml_ec_key_cache cache;
    union request {
        struct ml_request head;
        struct ml_ecdsa_sign_request sign;
        struct ml_ecdsa_verify_request verify;
        struct ml_ecdh_request ecdh;
        struct ml_ec_keygen_request keygen;
        struct ml_x25519_request x25519;
    } requests[MOST_BATCH];
};

static void run_stock(void *argument) {
    struct subject *s = argument;
    size_t length = sizeof s->out[0];
    EVP_PKEY *key = NULL;
    int result = s->job == SIGN     ? EVP_PKEY_sign(s->stock, s->out[0], &length, digest, sizeof digest)
                 : s->job == DERIVE ? EVP_PKEY_derive(s->stock, s->out[0], &length)
                 : s->job == KEYGEN
                     ? EVP_PKEY_keygen(s->stock, &key)
                     : EVP_PKEY_verify(s->stock, s->signature, s->signature_bytes, digest, sizeof digest);
    require(result == 1, "OpenSSL's operation");
    EVP_PKEY_free(key);
}

static void run_engine(struct subject *s, size_t count) {
    struct ml_request *requests[MOST_BATCH];
    for (size_t i = 0; i < count; i++) requests[i] = &s->requests[i].head;
    ml_run(&engine, requests, count);
    for (size_t i = 0; i < count; i++) require(requests[i]->status == ML_OK, "the engine's operation");
}

static void run_single(void *argument) { run_engine(argument, 1); }
static void run_batch(void *argument) { run_engine(argument, ((struct subject *)argument)->batch); }

static void read_number(const struct subject *s, uint8_t *bytes, const char *name) {
    BIGNUM *value = NULL;
    require(EVP_PKEY_get_bn_param(s->key, name, &value), name);
    BN_bn2binpad(value, bytes, (int)ML_EC_BYTES(s->bits));
    BN_free(value);
}

static void make_key(struct subject *s) {
    size_t length = ML_X25519_BYTES;
    if (s->bits == ML_X25519_BITS) {
        s->key = EVP_PKEY_Q_keygen(NULL, NULL, "X25519");
        require(s->key && EVP_PKEY_get_raw_private_key(s->key, s->private_key, &length) &&
                    EVP_PKEY_get_raw_public_key(s->key, s->x, &length),
                "an X25519 key");
        return;
    }
    char name[8];
    snprintf(name, sizeof name, "P-%u", s->bits);
    s->key = EVP_EC_gen(name);
    require(s->key != NULL, name);
    read_number(s, s->private_key, OSSL_PKEY_PARAM_PRIV_KEY);
    read_number(s, s->x, OSSL_PKEY_PARAM_EC_PUB_X);
    read_number(s, s->y, OSSL_PKEY_PARAM_EC_PUB_Y);

    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new(s->key, NULL);
    s->signature_bytes = sizeof s->signature;
    require(EVP_PKEY_sign_init(context) > 0 &&
                EVP_PKEY_sign(context, s->signature, &s->signature_bytes, digest, sizeof digest) > 0,
            "a signature");
    ECDSA_SIG *signature = d2i_ECDSA_SIG(NULL, &(const uint8_t *){s->signature}, (long)s->signature_bytes);
    BN_bn2binpad(ECDSA_SIG_get0_r(signature), s->r, (int)ML_EC_BYTES(s->bits));
    BN_bn2binpad(ECDSA_SIG_get0_s(signature), s->s, (int)ML_EC_BYTES(s->bits));
    ECDSA_SIG_free(signature);
    EVP_PKEY_CTX_free(context);
}

static union request request_for(struct subject *s) {
    struct ml_request head = {.bits = s->bits};
    if (s->bits == ML_X25519_BITS) {
        head.op = s->job == DERIVE ? ML_OP_X25519 : ML_OP_X25519_KEYGEN;
        return (union request){.x25519 = {head, s->private_key, s->x, s->out[1]}};
    }
    head.op = (enum ml_op[JOBS]){ML_OP_ECDSA_SIGN, ML_OP_ECDSA_VERIFY, ML_OP_ECDSA_VERIFY, ML_OP_ECDH,
                                 ML_OP_EC_KEYGEN}[s->job];
    if (s->job == SIGN)
        return (union request){.sign = {head, s->private_key, digest, sizeof digest, s->out[1], s->out[2]}};
    if (s->job == DERIVE) return (union request){.ecdh = {head, s->private_key, s->x, s->y, s->out[1]}};
    if (s->job == KEYGEN) return (union request){.keygen = {head, s->out[0], s->out[1], s->out[2]}};
    return (union request){
        .verify = {head, s->x, s->y, s->job == VERIFY_KNOWN_KEY ? &s->cache : NULL, digest, sizeof digest, s->r, s->s}};
}

static void time_job(struct subject *s) {
    s->stock = EVP_PKEY_CTX_new(s->key, NULL);
    int ready = s->job == SIGN ? EVP_PKEY_sign_init(s->stock)
                : s->job == DERIVE
                    ? EVP_PKEY_derive_init(s->stock) > 0 && EVP_PKEY_derive_set_peer(s->stock, s->key) > 0
                : s->job == KEYGEN ? EVP_PKEY_keygen_init(s->stock)
                                   : EVP_PKEY_verify_init(s->stock);
    require(ready > 0, "OpenSSL's context");
    for (size_t i = 0; i < MOST_BATCH; i++) s->requests[i] = request_for(s);
    run_stock(s);
    run_engine(s, MOST_BATCH);
    if (s->job == DERIVE) require(!memcmp(s->out[0], s->out[1], ML_EC_BYTES(s->bits)), "the same secret");

    struct contender c[] = {
        {.call = run_stock, .argument = s}, {.call = run_single, .argument = s}, {.call = run_batch, .argument = s}};
    race(c, ML_COUNT(c), 0.15);
    double stock = c[0].lower_quartile, single = c[1].lower_quartile, each = c[2].lower_quartile / (double)s->batch;
    printf("%4u  %-18s %8.1f %8.2f %6.1fx %8.2f %6.1fx\n", s->bits, job_names[s->job], stock, single, stock / single,
           each, stock / each);
    EVP_PKEY_CTX_free(s->stock);
}

int main(int argc, char **argv) {
    engine.policy.backend = argc > 1 ? ml_backend_named(argv[1]) : ml_backend_best();
    require(engine.policy.backend != NULL, "a backend that runs here");
    unsigned long only = argc > 2 ? strtoul(argv[2], NULL, 10) : 0, batch = argc > 3 ? strtoul(argv[3], NULL, 10) : 16;
    require(batch >= 1 && batch <= MOST_BATCH, "a batch of 1 to 64");

    printf("%s; microseconds an operation, lower quartile\n", ml_backend_name(engine.policy.backend->id));
    printf("bits  %-18s %8s %8s %13s %2lu\n", "operation", "OpenSSL", "single", "batch of", batch);
    const unsigned curves[] = {192, 224, 256, 384, 521, ML_X25519_BITS};
    for (size_t i = 0; i < ML_COUNT(curves); i++) {
        if (only && only != curves[i]) continue;
        static struct subject s;
        s.bits = curves[i], s.batch = batch;
        make_key(&s);
        for (s.job = s.bits == ML_X25519_BITS ? DERIVE : SIGN; s.job < JOBS; s.job++) time_job(&s);
        ml_ec_key_cache_clear(&s.cache);
        EVP_PKEY_free(s.key);
    }
    return 0;
}
