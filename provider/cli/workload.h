/* One operation through EVP, ready to repeat, as `openssl speed` does it. */
#ifndef PROVIDER_CLI_WORKLOAD_H
#define PROVIDER_CLI_WORKLOAD_H

#include <openssl/evp.h>
#include <stdbool.h>

enum action { SIGN, VERIFY, DECRYPT, ENCRYPT, DERIVE, GENERATE };
enum { WORKLOAD_BYTES = 2048 }; /* RSA-16384 */

struct workload {
    enum action action;
    EVP_PKEY_CTX *context;
    unsigned char input[WORKLOAD_BYTES], output[WORKLOAD_BYTES];
    size_t input_length, output_length;
};

/* Prepares the action in `libctx` with a copy of `key`. The input of VERIFY and DECRYPT is made in `maker`.
 * These calls end the program if OpenSSL fails. */
void workload_start(struct workload *work, enum action action, EVP_PKEY *key, OSSL_LIB_CTX *libctx,
                    OSSL_LIB_CTX *maker);
void workload_run(struct workload *work);
void workload_end(struct workload *work);

#endif
