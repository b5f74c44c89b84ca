/* The cells that run inside one process, for suite.py. Each line of output gives a cell's name and, for each side, the
 * quartiles of its time for one operation in microseconds.
 * Usage: bench_suite CONFIGURATION FILTER SECONDS BACKEND */
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <stdlib.h>
#include <string.h>

#include "bench/suite/cell.h"

static bool prefers_montlane(OSSL_LIB_CTX *libctx) {
    EVP_SIGNATURE *rsa = EVP_SIGNATURE_fetch(libctx, "RSA", NULL);
    const bool prefers = rsa && strcmp(OSSL_PROVIDER_get0_name(EVP_SIGNATURE_get0_provider(rsa)), "montlane") == 0;
    EVP_SIGNATURE_free(rsa);
    return prefers;
}

int main(int count, char *arguments[]) {
    require(count == 5, "usage: bench_suite CONFIGURATION FILTER SECONDS BACKEND");
    suite.libctx[MONTLANE] = OSSL_LIB_CTX_new(); /* stock has the default context */
    require(OSSL_LIB_CTX_load_config(suite.libctx[MONTLANE], arguments[1]), "loading the configuration");
    require(prefers_montlane(suite.libctx[MONTLANE]) && !prefers_montlane(suite.libctx[STOCK]),
            "Montlane serves on its own side alone");
    require(regcomp(&suite.filter, arguments[2], REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0, "reading the filter");
    suite.seconds = strtod(arguments[3], NULL);
    suite.backend = strcmp(arguments[4], "auto") == 0 ? NULL : arguments[4];

    time_keys_in_use();
    time_keys_used_once();
    time_keys_in_rotation();
    time_jobs();
    time_batches();
    time_arithmetic();
    return 0;
}
