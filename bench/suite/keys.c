#include "bench/suite/keys.h"

#include <openssl/core_names.h>
#include <openssl/rsa.h>

#include "bench/support/race.h"
#include "kernels/common.h"
#include "provider/cli/trial_keys.h"

const struct kind kinds[] = {{"RSA-1024", "RSA", .bits = 1024, .common = true},
                             {"RSA-1536", "RSA", .bits = 1536},
                             {"RSA-2047", "RSA", .bits = 2047},
                             {"RSA-2048", "RSA", .bits = 2048, .common = true},
                             {"RSA-2560", "RSA", .bits = 2560},
                             {"RSA-3072", "RSA", .bits = 3072, .common = true},
                             {"RSA-4096", "RSA", .bits = 4096, .common = true},
                             {"RSA-6144", "RSA", .bits = 6144},
                             {"RSA-8192", "RSA", .bits = 8192},
                             {"RSA-2048-e3", "RSA", .bits = 2048, .exponent = 3, .common = true},
                             {"RSA-3072-3primes", "RSA", .bits = 3072, .primes = 3},
                             {"P-192", "EC", .group = "P-192"},
                             {"P-224", "EC", .group = "P-224"},
                             {"P-256", "EC", .group = "P-256", .common = true},
                             {"P-384", "EC", .group = "P-384", .common = true},
                             {"P-521", "EC", .group = "P-521", .common = true},
                             {"secp256k1", "EC", .group = "secp256k1", .common = true},
                             {"brainpoolP256r1", "EC", .group = "brainpoolP256r1"},
                             {"X25519", "X25519", .common = true},
                             {"X448", "X448", .common = false},
                             {"ffdhe2048", "DH", .group = "ffdhe2048", .common = true},
                             {"ffdhe3072", "DH", .group = "ffdhe3072"},
                             {"ffdhe4096", "DH", .group = "ffdhe4096"},
                             {"ffdhe6144", "DH", .group = "ffdhe6144"},
                             {"ffdhe8192", "DH", .group = "ffdhe8192"},
                             {0}};

const char *const action_names[] = {[SIGN] = "sign",       [VERIFY] = "verify", [DECRYPT] = "decrypt",
                                    [ENCRYPT] = "encrypt", [DERIVE] = "derive", [GENERATE] = "generate"};

const struct kind *kind_named(const char *name) {
    const struct kind *kind = kinds;
    while (kind->name && strcmp(kind->name, name) != 0) kind++;
    require(kind->name != NULL, "a known kind of key");
    return kind;
}

bool kind_does(const struct kind *kind, enum action action) {
    if (action == SIGN || action == VERIFY) return kind->bits || strcmp(kind->type, "EC") == 0;
    if (action == DECRYPT || action == ENCRYPT) return kind->bits;
    return action == GENERATE || !kind->bits;
}

EVP_PKEY_CTX *kind_generator(const struct kind *kind, OSSL_LIB_CTX *libctx) {
    unsigned bits = kind->bits, e = kind->exponent ? kind->exponent : RSA_F4, primes = ML_MAX(kind->primes, 2);
    OSSL_PARAM rsa[] = {OSSL_PARAM_uint(OSSL_PKEY_PARAM_RSA_BITS, &bits), OSSL_PARAM_uint(OSSL_PKEY_PARAM_RSA_E, &e),
                        OSSL_PARAM_uint(OSSL_PKEY_PARAM_RSA_PRIMES, &primes), OSSL_PARAM_END};
    EVP_PKEY_CTX *generator = EVP_PKEY_CTX_new_from_name(libctx, kind->type, NULL);
    require(EVP_PKEY_keygen_init(generator) > 0 && (!bits || EVP_PKEY_CTX_set_params(generator, rsa) > 0) &&
                (!kind->group || EVP_PKEY_CTX_set_group_name(generator, kind->group) > 0),
            "preparing to generate");
    return generator;
}

EVP_PKEY *key_generated_by(EVP_PKEY_CTX *generator) {
    EVP_PKEY *key = NULL;
    require(EVP_PKEY_keygen(generator, &key) > 0, "generating");
    return key;
}

EVP_PKEY *kind_key(const struct kind *kind) {
    enum { SLOW_TO_GENERATE = 4096 };
    static EVP_PKEY *keys[ML_COUNT(kinds)];
    EVP_PKEY **key = &keys[kind - kinds];
    if (kind->bits >= SLOW_TO_GENERATE) return trial_rsa_key(kind->bits);
    if (*key) return *key;
    EVP_PKEY_CTX *generator = kind_generator(kind, NULL);
    *key = key_generated_by(generator);
    EVP_PKEY_CTX_free(generator);
    return *key;
}

void run_workload(void *work) { workload_run(work); }
