/* The default provider's key generator, wrapped so that a family's `gen` knows which provider it works for. */
#ifndef PROVIDER_GENERATOR_H
#define PROVIDER_GENERATOR_H

#include "provider/family.h"

/* What OSSL_FUNC_KEYMGMT_GEN receives. */
struct ml_generator {
    const struct ml_provider *provider;
    const OSSL_DISPATCH *stock; /* the stock key manager */
    void *context;              /* its generator */
    int selection;
    bool seeded; /* it was given "dhkem-ikm", from which the stock generator derives the key */
};

/* A function id of OpenSSL 3.4, which a module built against older headers also meets. */
enum { ML_FUNC_KEYMGMT_GEN_GET_PARAMS = 15 };

void *ml_generator_new(const OSSL_DISPATCH *stock, void *provctx, int selection, const OSSL_PARAM params[]);
OSSL_FUNC_keymgmt_gen_set_template_fn ml_generator_set_template;
OSSL_FUNC_keymgmt_gen_set_params_fn ml_generator_set_params;
int ml_generator_get_params(void *genctx, OSSL_PARAM params[]);
OSSL_FUNC_keymgmt_gen_cleanup_fn ml_generator_free;

/* Runs the stock generator, and returns its key. */
void *ml_generator_run(const struct ml_generator *generator, OSSL_CALLBACK *progress, void *argument);

/* Overrides for a key manager, whose `init` calls ml_generator_new(). The stock lists of settable parameters do not
 * depend on a context, and stay. */
#define ML_GENERATOR_ENTRIES(init, gen)                                                                                \
    ML_ENTRY(OSSL_FUNC_KEYMGMT_GEN_INIT, init), ML_ENTRY(OSSL_FUNC_KEYMGMT_GEN, gen),                                  \
        ML_ENTRY(OSSL_FUNC_KEYMGMT_GEN_SET_TEMPLATE, ml_generator_set_template),                                       \
        ML_ENTRY(OSSL_FUNC_KEYMGMT_GEN_SET_PARAMS, ml_generator_set_params),                                           \
        ML_ENTRY(ML_FUNC_KEYMGMT_GEN_GET_PARAMS, ml_generator_get_params),                                             \
        ML_ENTRY(OSSL_FUNC_KEYMGMT_GEN_CLEANUP, ml_generator_free)

#endif
