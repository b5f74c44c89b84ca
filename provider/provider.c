#include "provider/provider.h"

#include <openssl/params.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "provider/family.h"

/* Slots are reused and never freed, so that readers need no lock. They come from the C library's allocator, since a
 * provider that stands aside may not have a libcrypto that it can call. */
static struct slot {
    struct ml_provider provider;
    atomic_bool taken;
    struct slot *next;
} * _Atomic slots;

static struct slot *take_slot(void) {
    for (struct slot *slot = slots; slot; slot = slot->next)
        if (!atomic_exchange(&slot->taken, true)) return slot;
    struct slot *slot = calloc(1, sizeof *slot);
    if (!slot) return NULL;
    slot->taken = true;
    while (!atomic_compare_exchange_weak(&slots, &slot->next, slot)) continue;
    return slot;
}

struct ml_provider *ml_provider_new(void) {
    struct slot *slot = take_slot();
    if (!slot) return NULL;
    struct ml_provider *provider = &slot->provider;
    memset(&provider->engine, 0, sizeof *provider - offsetof(struct ml_provider, engine));
    provider->provctx = provider;
    return provider;
}

void ml_provider_free(struct ml_provider *provider) {
    provider->provctx = NULL;
    ((struct slot *)provider)->taken = false;
}

struct ml_provider *ml_provider_of(const void *provctx) {
    for (struct slot *slot = slots; slot; slot = slot->next)
        if (slot->provider.provctx == provctx) return &slot->provider;
    return NULL;
}

const char *ml_configured_value(const OSSL_CORE_HANDLE *handle, const OSSL_DISPATCH *core, const char *key) {
    char *value = NULL;
    OSSL_PARAM query[] = {OSSL_PARAM_utf8_ptr(key, &value, 0), OSSL_PARAM_END};
    return ML_FUNCTION(core, core_get_params, CORE_GET_PARAMS)(handle, query) ? value : NULL;
}

void ml_provider_count_refusal(const struct ml_provider *provider, const struct ml_request *request) {
    enum ml_reason reason = request->status == ML_DELEGATE    ? ML_REASON_FASTER
                            : request->status == ML_BAD_INPUT ? ML_REASON_INPUT
                                                              : ML_REASON_ERROR;
    ml_stats_delegated(provider->engine.stats, request->op, request->bits, reason);
}
