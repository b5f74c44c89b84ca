/* One backend's engine beside the plain-C backend's and OpenSSL, one request at a time and in batches.
 * Usage: bench_backends BACKEND [TEXT], for only the lines that contain TEXT. */
#include <openssl/core_names.h>
#include <stdio.h>

#include "bench/support/race.h"
#include "engine_src/core/backends.h"
#include "engine_src/ec/ec.h"
#include "engine_src/rsa/rsa.h"
#include "provider/cli/workload.h"

enum { BATCH = 16, DIGEST_BYTES = 32, LONGEST_BYTES = 512 };

union request {
    struct ml_request head;
    struct ml_rsa_request rsa;
    struct ml_ecdsa_sign_request sign;
    struct ml_ecdsa_verify_request verify;
    struct ml_ecdh_request ecdh;
    struct ml_ec_keygen_request keygen;
    struct ml_x25519_request x25519;
};

struct job {
    struct ml_engine engine;
    size_t count;
    union request requests[BATCH];
};

static const struct ml_backend *subject;
static const char *wanted = "";
static const uint8_t input[LONGEST_BYTES] = "\1 is below every modulus";
static uint8_t output[LONGEST_BYTES];

static void run_stock(void *work) { workload_run(work); }

static void run_job(void *argument) {
    struct job *job = argument;
    struct ml_request *requests[BATCH];
    for (size_t i = 0; i < job->count; i++) requests[i] = &job->requests[i].head;
    ml_run(&job->engine, requests, job->count);
    for (size_t i = 0; i < job->count; i++) require(requests[i]->status == ML_OK, "the engine's operation");
}

static void start_job(struct job *job, const struct ml_backend *backend, union request request, size_t count) {
    *job = (struct job){.engine.policy = {.backend = backend, .threads = 1}, .count = count};
    for (size_t i = 0; i < count; i++) job->requests[i] = request;
    run_job(job);
}

static void compare(const char *name, enum action action, EVP_PKEY *key, union request request) {
    char label[32];
    (void)snprintf(label, sizeof label, "%s %u", name, request.head.bits);
    if (!strstr(label, wanted)) return;
    struct workload work;
    struct job plain, single, batch;
    workload_start(&work, action, key, NULL, NULL);
    start_job(&plain, &ml_backend_portable, request, 1);
    start_job(&single, subject, request, 1);
    start_job(&batch, subject, request, BATCH);
    struct contender sides[] = {{.call = run_stock, .argument = &work},
                                {.call = run_job, .argument = &plain},
                                {.call = run_job, .argument = &single},
                                {.call = run_job, .argument = &batch}};
    race_on_one_thread(sides, ML_COUNT(sides), 0.2);
    const double stock = sides[0].best, portable = sides[1].best;
    printf("%-18s %8.1f %8.1f", label, stock, portable);
    const double each[] = {sides[2].best, sides[3].best / BATCH};
    for (size_t i = 0; i < ML_COUNT(each); i++)
        printf(" | %8.1f %7.2fx %7.1fx", each[i], stock / each[i], portable / each[i]);
    printf("\n");
    workload_end(&work);
}

static void compare_rsa(unsigned bits) {
    static const char *const names[] = {OSSL_PKEY_PARAM_RSA_N,           OSSL_PKEY_PARAM_RSA_E,
                                        OSSL_PKEY_PARAM_RSA_FACTOR1,     OSSL_PKEY_PARAM_RSA_FACTOR2,
                                        OSSL_PKEY_PARAM_RSA_EXPONENT1,   OSSL_PKEY_PARAM_RSA_EXPONENT2,
                                        OSSL_PKEY_PARAM_RSA_COEFFICIENT1};
    BIGNUM *v[ML_COUNT(names)] = {0};
    EVP_PKEY *stock = EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)bits);
    for (size_t i = 0; i < ML_COUNT(names); i++) require(EVP_PKEY_get_bn_param(stock, names[i], &v[i]), names[i]);
    struct ml_rsa_key *key = ml_rsa_key_new(&(struct ml_rsa_numbers){v[0], v[1], v[2], v[3], v[4], v[5], v[6]});
    require(key != NULL, "an RSA key");
    compare("rsa sign", SIGN, stock, (union request){.rsa = {{ML_OP_RSA_PRIVATE, bits, ML_OK}, key, input, output}});
    compare("rsa verify", VERIFY, stock, (union request){.rsa = {{ML_OP_RSA_PUBLIC, bits, ML_OK}, key, input, output}});
    ml_rsa_key_free(key);
    for (size_t i = 0; i < ML_COUNT(names); i++) BN_free(v[i]);
    EVP_PKEY_free(stock);
}

static void compare_curve(const char *name, unsigned bits) {
    uint8_t d[ML_EC_MOST_BYTES], x[ML_EC_MOST_BYTES], y[ML_EC_MOST_BYTES], r[ML_EC_MOST_BYTES], s[ML_EC_MOST_BYTES];
    const union request sign = {.sign = {{ML_OP_ECDSA_SIGN, bits, ML_OK}, d, input, DIGEST_BYTES, r, s}};
    struct job set_up;
    start_job(&set_up, subject, (union request){.keygen = {{ML_OP_EC_KEYGEN, bits, ML_OK}, d, x, y}}, 1);
    start_job(&set_up, subject, sign, 1);
    EVP_PKEY *stock = EVP_PKEY_Q_keygen(NULL, NULL, "EC", name);
    compare("ecdsa sign", SIGN, stock, sign);
    compare("ecdsa verify", VERIFY, stock,
            (union request){.verify = {{ML_OP_ECDSA_VERIFY, bits, ML_OK}, x, y, NULL, input, DIGEST_BYTES, r, s}});
    compare("ecdh", DERIVE, stock, (union request){.ecdh = {{ML_OP_ECDH, bits, ML_OK}, d, x, y, output}});
    EVP_PKEY_free(stock);
}

static void compare_x25519(void) {
    EVP_PKEY *stock = EVP_PKEY_Q_keygen(NULL, NULL, "X25519");
    compare("x25519", DERIVE, stock,
            (union request){.x25519 = {{ML_OP_X25519, ML_X25519_BITS, ML_OK}, input, input, output}});
    compare("x25519 keygen", GENERATE, stock,
            (union request){.x25519 = {{ML_OP_X25519_KEYGEN, ML_X25519_BITS, ML_OK}, input, NULL, output}});
    EVP_PKEY_free(stock);
}

int main(int count, char *arguments[]) {
    for (enum ml_backend_id id = 0; count > 1 && id < ML_BACKENDS; id++)
        if (strcmp(arguments[1], ml_backend_name(id)) == 0) subject = ml_backend_supported(id);
    require(subject != NULL, "usage: bench_backends BACKEND [TEXT], with a backend that runs here");
    if (count > 2) wanted = arguments[2];
    printf("%s; best microseconds an operation\n%-18s %8s %8s", OpenSSL_version(OPENSSL_VERSION), "", "OpenSSL",
           "plain C");
    printf(" | %8s %8s %8s | %5s %2d %8s %8s\n", "single", "/OpenSSL", "/plain C", "batch", BATCH, "/OpenSSL",
           "/plain C");
    if (!*wanted || strstr(wanted, "rsa"))
        for (unsigned bits = 2048; bits <= 4096; bits += 1024) compare_rsa(bits);
    compare_curve("P-192", 192);
    compare_curve("P-224", 224);
    compare_curve("P-256", 256);
    compare_curve("P-384", 384);
    compare_curve("P-521", 521);
    compare_x25519();
    return 0;
}
