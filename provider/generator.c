#include "provider/generator.h"

#include <openssl/crypto.h>
#include <openssl/params.h>

static bool has_seed(const OSSL_PARAM params[]) { return OSSL_PARAM_locate_const(params, "dhkem-ikm") != NULL; }

void *ml_generator_new(const OSSL_DISPATCH *stock, void *provctx, int selection, const OSSL_PARAM params[]) {
    struct ml_generator *generator = OPENSSL_malloc(sizeof *generator);
    if (!generator) return NULL;
    void *context = ML_FUNCTION(stock, keymgmt_gen_init, KEYMGMT_GEN_INIT)(provctx, selection, params);
    *generator = (struct ml_generator){ml_provider_of(provctx), stock, context, selection, has_seed(params)};
    if (context) return generator;
    OPENSSL_free(generator);
    return NULL;
}

int ml_generator_set_template(void *genctx, void *templ) {
    struct ml_generator *generator = genctx;
    return generator &&
           ML_FUNCTION(generator->stock, keymgmt_gen_set_template, KEYMGMT_GEN_SET_TEMPLATE)(generator->context, templ);
}

int ml_generator_get_params(void *genctx, OSSL_PARAM params[]) {
    struct ml_generator *generator = genctx;
    if (!generator) return 0;
    const OSSL_DISPATCH *entry = ml_dispatch_entry(generator->stock, ML_FUNC_KEYMGMT_GEN_GET_PARAMS);
    return ((__typeof__(&ml_generator_get_params))entry->function)(generator->context, params);
}

int ml_generator_set_params(void *genctx, const OSSL_PARAM params[]) {
    struct ml_generator *generator = genctx;
    if (generator && has_seed(params)) generator->seeded = true;
    return generator &&
           ML_FUNCTION(generator->stock, keymgmt_gen_set_params, KEYMGMT_GEN_SET_PARAMS)(generator->context, params);
}

void *ml_generator_run(const struct ml_generator *generator, OSSL_CALLBACK *progress, void *argument) {
    return ML_FUNCTION(generator->stock, keymgmt_gen, KEYMGMT_GEN)(generator->context, progress, argument);
}

void ml_generator_free(void *genctx) {
    struct ml_generator *generator = genctx;
    if (!generator) return;
    ML_FUNCTION(generator->stock, keymgmt_gen_cleanup, KEYMGMT_GEN_CLEANUP)(generator->context);
    OPENSSL_free(generator);
}
