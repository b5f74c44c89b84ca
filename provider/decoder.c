#include "provider/decoder.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>

#include "provider/mirror.h"

#define STOCK(decoder, name, ID) ML_FUNCTION((decoder)->kind->stock, decoder_##name, DECODER_##ID)

/* OpenSSL 3.6 has ten for EC, X25519 and DH. */
#define EACH_KIND(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13)

struct kind {
    const OSSL_DISPATCH *stock;
    const char *key_type;
};

struct decoder {
    const struct ml_provider *provider;
    const struct kind *kind;
    void *context;
};

static void *new_decoder(void *provctx, const struct kind *kind) {
    struct decoder *decoder = OPENSSL_malloc(sizeof *decoder);
    if (!decoder) return NULL;
    *decoder = (struct decoder){ml_provider_of(provctx), kind, NULL};
    decoder->context = STOCK(decoder, newctx, NEWCTX)(provctx);
    if (decoder->context) return decoder;
    OPENSSL_free(decoder);
    return NULL;
}

/* OpenSSL does not tell a constructor which decoder it is for, so each has its own. */
#define KIND(i)                                                                                                        \
    static struct kind kind_##i;                                                                                       \
    static void *new_decoder_##i(void *provctx) { return new_decoder(provctx, &kind_##i); }
#define SLOT(i) {&kind_##i, new_decoder_##i},

EACH_KIND(KIND)

static const struct slot {
    struct kind *kind;
    OSSL_FUNC_decoder_newctx_fn *constructor;
} slots[] = {EACH_KIND(SLOT)};

static void free_decoder(void *context) {
    struct decoder *decoder = context;
    if (decoder) STOCK(decoder, freectx, FREECTX)(decoder->context);
    OPENSSL_free(decoder);
}

static int set_params(void *context, const OSSL_PARAM params[]) {
    const struct decoder *decoder = context;
    return STOCK(decoder, set_ctx_params, SET_CTX_PARAMS)(decoder->context, params);
}

static int export_object(void *context, const void *reference, size_t size, OSSL_CALLBACK *take, void *argument) {
    const struct decoder *decoder = context;
    return STOCK(decoder, export_object, EXPORT_OBJECT)(decoder->context, reference, size, take, argument);
}

/* OpenSSL 3.0 tries every decoder whatever the properties say, even under a FIPS policy. */
static bool is_preferred(const struct decoder *decoder) {
    int no_cache = 0;
    ERR_set_mark();
    EVP_KEYMGMT *manager = EVP_KEYMGMT_fetch(decoder->provider->engine.libctx, decoder->kind->key_type, NULL);
    ERR_pop_to_mark();
    const OSSL_PROVIDER *chosen = manager ? EVP_KEYMGMT_get0_provider(manager) : NULL;
    const OSSL_ALGORITHM *managers = chosen ? OSSL_PROVIDER_query_operation(chosen, OSSL_OP_KEYMGMT, &no_cache) : NULL;
    if (managers) OSSL_PROVIDER_unquery_operation(chosen, OSSL_OP_KEYMGMT, managers);
    EVP_KEYMGMT_free(manager);
    return managers == ml_mirror_algorithms(OSSL_OP_KEYMGMT);
}

static _Thread_local const struct ml_provider *decoding_provider;

const struct ml_provider *ml_decoding_provider(void) { return decoding_provider; }

struct delivery {
    const struct ml_provider *provider;
    OSSL_CALLBACK *take;
    void *argument;
};

static int deliver(const OSSL_PARAM object[], void *argument) {
    const struct delivery *delivery = argument;
    decoding_provider = delivery->provider;
    int taken = delivery->take(object, delivery->argument);
    decoding_provider = NULL;
    return taken;
}

/* Success with no object leaves the input to the next decoder. */
static int decode(void *context, OSSL_CORE_BIO *in, int selection, OSSL_CALLBACK *take, void *argument,
                  OSSL_PASSPHRASE_CALLBACK *ask, void *ask_argument) {
    const struct decoder *decoder = context;
    struct delivery delivery = {decoder->provider, take, argument};
    if (!is_preferred(decoder)) return 1;
    return STOCK(decoder, decode, DECODE)(decoder->context, in, selection, deliver, &delivery, ask, ask_argument);
}

const OSSL_DISPATCH *ml_decoder_overrides(const OSSL_DISPATCH *stock, const char *key_type) {
    static OSSL_DISPATCH overrides[] = {ML_ENTRY(OSSL_FUNC_DECODER_NEWCTX, NULL),
                                        ML_ENTRY(OSSL_FUNC_DECODER_FREECTX, free_decoder),
                                        ML_ENTRY(OSSL_FUNC_DECODER_SET_CTX_PARAMS, set_params),
                                        ML_ENTRY(OSSL_FUNC_DECODER_DECODE, decode),
                                        ML_ENTRY(OSSL_FUNC_DECODER_EXPORT_OBJECT, export_object),
                                        {0, NULL}};
    static size_t used;
    if (used == ML_COUNT(slots)) return NULL;
    const struct slot *slot = &slots[used++];
    *slot->kind = (struct kind){stock, key_type};
    overrides[0].function = (void (*)(void))slot->constructor;
    return overrides;
}
