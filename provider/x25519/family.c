/* X25519 has no method to hook, so we wrap its generator and its exchange. The keys stay the default provider's own,
 * reached only through its key manager, and so everything else about them is stock. */
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>
#include <openssl/rand.h>

#include "engine_src/core/memory.h"
#include "engine_src/ec/ec.h"
#include "provider/generator.h"

#define STOCK_KEY(name, ID) ML_FUNCTION(stock_keys, keymgmt_##name, KEYMGMT_##ID)
#define STOCK_EXCHANGE(name, ID) ML_FUNCTION(stock_exchange, keyexch_##name, KEYEXCH_##ID)

enum { KEYEXCH_DERIVE_SKEY = 11 }; /* OpenSSL 3.6's, which does without it by calling `derive` */

static const OSSL_DISPATCH *stock_keys, *stock_exchange;

/* A request with all that it reads and writes, as ml_provider_run() wants it. */
struct call {
    struct ml_x25519_request request;
    uint8_t private_key[ML_X25519_BYTES], peer[ML_X25519_BYTES], out[ML_X25519_BYTES];
};

static struct call *new_call(const struct ml_provider *provider, enum ml_op op) {
    struct call *call = ml_alloc(sizeof *call);
    if (call)
        call->request =
            (struct ml_x25519_request){{.op = op, .bits = ML_X25519_BITS}, call->private_key, call->peer, call->out};
    else
        ml_stats_delegated(provider->engine.stats, op, ML_X25519_BITS, ML_REASON_ERROR);
    return call;
}

/* True if the engine gave a result. Otherwise the operation is counted as delegated. */
static bool run(const struct ml_provider *provider, struct call *call, enum ml_status inputs) {
    struct ml_request *request = &call->request.head;
    ml_secret(call->private_key, sizeof call->private_key);
    request->status = inputs == ML_OK ? ml_provider_run(provider, request) : inputs;
    if (request->status != ML_OK) ml_provider_count_refusal(provider, request);
    return request->status == ML_OK;
}

/* ---- Key generation ---- */

static void *gen_init(void *provctx, int selection, const OSSL_PARAM params[]) {
    return ml_generator_new(stock_keys, provctx, selection, params);
}

static void *import_pair(const struct ml_provider *provider, struct call *call) {
    const OSSL_PARAM pair[] = {OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, call->out, ML_X25519_BYTES),
                               OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PRIV_KEY, call->private_key, ML_X25519_BYTES),
                               OSSL_PARAM_END};
    void *key = STOCK_KEY(new, NEW)(provider->provctx);
    if (key && STOCK_KEY(import, IMPORT)(key, OSSL_KEYMGMT_SELECT_KEYPAIR, pair)) return key;
    STOCK_KEY(free, FREE)(key);
    return NULL;
}

/* A new key pair, or NULL to leave it to stock. */
static void *generate_pair(const struct ml_generator *generator) {
    const struct ml_provider *provider = generator->provider;
    /* Stock keeps a key that it generates in the application's secure heap, but not one that it imports. */
    if (generator->seeded || CRYPTO_secure_malloc_initialized()) {
        ml_stats_delegated(provider->engine.stats, ML_OP_X25519_KEYGEN, ML_X25519_BITS, ML_REASON_FEATURE);
        return NULL;
    }
    struct call *call = new_call(provider, ML_OP_X25519_KEYGEN);
    if (!call) return NULL;
    bool drawn = RAND_priv_bytes_ex(provider->engine.libctx, call->private_key, ML_X25519_BYTES, 0) > 0;
    /* Stored as RFC 7748 clamps it, as stock's are. */
    call->private_key[0] &= 0xf8;
    call->private_key[ML_X25519_BYTES - 1] = (call->private_key[ML_X25519_BYTES - 1] & 0x7f) | 0x40;
    void *key = run(provider, call, drawn ? ML_OK : ML_NO_RANDOMNESS) ? import_pair(provider, call) : NULL;
    ml_free(call);
    return key;
}

static void *gen(void *genctx, OSSL_CALLBACK *progress, void *argument) {
    const struct ml_generator *generator = genctx;
    if (!generator) return NULL;
    void *key = generator->selection & OSSL_KEYMGMT_SELECT_KEYPAIR ? generate_pair(generator) : NULL;
    return key ? key : ml_generator_run(generator, progress, argument);
}

/* ---- The exchange ---- */

struct exchange {
    const struct ml_provider *provider;
    void *stock;
    void *key, *peer; /* the stock context holds a reference to each */
};

/* Wraps a new stock context. Takes NULL. */
static void *wrap(struct exchange fields, void *stock) {
    fields.stock = stock;
    void *exchange = stock ? OPENSSL_memdup(&fields, sizeof fields) : NULL;
    if (stock && !exchange) STOCK_EXCHANGE(freectx, FREECTX)(stock);
    return exchange;
}

static void *new_exchange(void *provctx) {
    return wrap((struct exchange){.provider = ml_provider_of(provctx)}, STOCK_EXCHANGE(newctx, NEWCTX)(provctx));
}

static void *duplicate_exchange(void *context) {
    const struct exchange *exchange = context;
    return wrap(*exchange, STOCK_EXCHANGE(dupctx, DUPCTX)(exchange->stock));
}

static void free_exchange(void *context) {
    struct exchange *exchange = context;
    STOCK_EXCHANGE(freectx, FREECTX)(exchange->stock);
    OPENSSL_free(exchange);
}

static int set_key(void *context, void *key, const OSSL_PARAM params[]) {
    struct exchange *exchange = context;
    if (!STOCK_EXCHANGE(init, INIT)(exchange->stock, key, params)) return 0;
    exchange->key = key;
    return 1;
}

static int set_peer(void *context, void *peer) {
    struct exchange *exchange = context;
    if (!STOCK_EXCHANGE(set_peer, SET_PEER)(exchange->stock, peer)) return 0;
    exchange->peer = peer;
    return 1;
}

static int get_exchange_params(void *context, OSSL_PARAM params[]) {
    return STOCK_EXCHANGE(get_ctx_params, GET_CTX_PARAMS)(((struct exchange *)context)->stock, params);
}

static bool read_key(void *key, const char *half, void *out) {
    OSSL_PARAM wanted[] = {OSSL_PARAM_octet_string(half, out, ML_X25519_BYTES), OSSL_PARAM_END};
    return key && STOCK_KEY(get_params, GET_PARAMS)(key, wanted) && wanted->return_size == ML_X25519_BYTES;
}

/* A missing key, a short buffer or an all-zero secret goes to stock, for its error. */
static int derive(void *context, unsigned char *secret, size_t *length, size_t room) {
    const struct exchange *exchange = context;
    struct call *call = secret ? new_call(exchange->provider, ML_OP_X25519) : NULL;
    bool served = false;
    if (call) {
        bool fit = room >= ML_X25519_BYTES && read_key(exchange->key, OSSL_PKEY_PARAM_PRIV_KEY, call->private_key) &&
                   read_key(exchange->peer, OSSL_PKEY_PARAM_PUB_KEY, call->peer);
        served = run(exchange->provider, call, fit ? ML_OK : ML_BAD_INPUT);
        if (served) {
            memcpy(secret, call->out, ML_X25519_BYTES);
            *length = ML_X25519_BYTES;
        }
        ml_free(call);
    }
    return served || STOCK_EXCHANGE(derive, DERIVE)(exchange->stock, secret, length, room);
}

static const OSSL_DISPATCH key_manager[] = {ML_GENERATOR_ENTRIES(gen_init, gen), {0}};

static const OSSL_DISPATCH key_exchange[] = {ML_ENTRY(OSSL_FUNC_KEYEXCH_NEWCTX, new_exchange),
                                             ML_ENTRY(OSSL_FUNC_KEYEXCH_DUPCTX, duplicate_exchange),
                                             ML_ENTRY(OSSL_FUNC_KEYEXCH_FREECTX, free_exchange),
                                             ML_ENTRY(OSSL_FUNC_KEYEXCH_INIT, set_key),
                                             ML_ENTRY(OSSL_FUNC_KEYEXCH_SET_PEER, set_peer),
                                             ML_ENTRY(OSSL_FUNC_KEYEXCH_GET_CTX_PARAMS, get_exchange_params),
                                             ML_ENTRY(OSSL_FUNC_KEYEXCH_DERIVE, derive),
                                             ML_ENTRY(KEYEXCH_DERIVE_SKEY, NULL),
                                             {0}};

static const struct ml_algorithm algorithms[] = {
    {.operation = OSSL_OP_KEYMGMT, .name = "X25519", .overrides = key_manager, .stock = &stock_keys},
    {.operation = OSSL_OP_KEYEXCH, .name = "X25519", .overrides = key_exchange, .stock = &stock_exchange},
    {.operation = OSSL_OP_ENCODER, .name = "X25519"},
    {.operation = OSSL_OP_DECODER, .name = "X25519"},
    {.operation = OSSL_OP_KEM, .name = "X25519"},
    {0}};

const struct ml_family ml_family_x25519 = {.algorithms = algorithms, .tls_groups = {"X25519"}};
