/* EC key and parameter generation. */
#ifndef PROVIDER_EC_GENERATE_H
#define PROVIDER_EC_GENERATE_H

#include <openssl/core_dispatch.h>

OSSL_FUNC_keymgmt_gen_init_fn ml_ec_gen_init;
OSSL_FUNC_keymgmt_gen_set_template_fn ml_ec_gen_set_template;
OSSL_FUNC_keymgmt_gen_set_params_fn ml_ec_gen_set_params;
OSSL_FUNC_keymgmt_gen_fn ml_ec_gen;
OSSL_FUNC_keymgmt_gen_cleanup_fn ml_ec_gen_cleanup;

/* OpenSSL 3.4 and later: only the FIPS module has anything to report. */
int ml_ec_gen_get_params(void *genctx, OSSL_PARAM params[]);

#endif
