#include "provider/generator.h"

#include <openssl/crypto.h>

void *ml_generator_new(const OSSL_DISPATCH *stock, void *provctx, int selection, const OSSL_PARAM params[]) {
    struct ml_generator *generator = OPENSSL_malloc(sizeof *generator);
    if (!generator) return NULL;
    void *context = ML_FUNCTION(stock, keymgmt_gen_init, KEYMGMT_GEN_INIT)(provctx, selection, params);
    *generator = (struct ml_generator){ml_provider_of(provctx), stock, context, selection};
    if (context) return generator;
    OPENSSL_free(generator);
    return NULL;
}

int ml_generator_set_template(void *genctx, void *templ) {
    struct ml_generator *generator = genctx;
    return generator &&
           ML_FUNCTION(generator->stock, keymgmt_gen_set_template, KEYMGMT_GEN_SET_TEMPLATE)(generator->context, templ);
}

int ml_generator_set_params(void *genctx, const OSSL_PARAM params[]) {
    struct ml_generator *generator = genctx;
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
