#include "provider/cli/trial.h"

#include <openssl/ec.h>
#include <stdlib.h>

#include "engine_src/ec/ec.h"
#include "engine_src/power/power.h"
#include "engine_src/rsa/rsa.h"
#include "kernels/long.h"
#include "provider/cli/trial_keys.h"
#include "provider/cli/workload.h"

enum { MOST_WORDS = ML_WORDS(ML_LONGEST_MODULUS) };

/* Past this length, a longer exponent only multiplies every route's time alike. Diffie-Hellman's are short. */
enum { LONGEST_EXPONENT = 1024, DH_EXPONENT = 320 };

union request {
    struct ml_request head;
    struct ml_rsa_request rsa;
    struct ml_ecdsa_sign_request sign;
    struct ml_ecdsa_verify_request verify;
    struct ml_ecdh_request ecdh;
    struct ml_ec_keygen_request keygen;
    struct ml_x25519_request x25519;
    struct ml_power_request power;
};

/* The requests share their inputs. */
struct trial {
    enum ml_op op;
    unsigned bits;
    union request *requests;
    struct ml_request **queue;
    ml_word *outputs;

    ml_word modulus[MOST_WORDS], number[MOST_WORDS];
    struct ml_moduli moduli;
    struct ml_rsa_key *rsa;
    uint8_t key[3][ML_EC_MOST_BYTES], signature[2][ML_EC_MOST_BYTES];

    /* OpenSSL's side: through EVP, except where that would add much that the provider does not replace. */
    struct workload workload;
    BN_CTX *ctx;
    BIGNUM *big_modulus, *big_number, *big_exponent, *big_result;
    BN_MONT_CTX *montgomery;
    EC_GROUP *group;
    EC_POINT *point;
};

static unsigned exponent_bits(const struct trial *trial) {
    return trial->op == ML_OP_DH ? DH_EXPONENT : ML_MIN(trial->bits - 64, LONGEST_EXPONENT);
}

static union request request_of(struct trial *trial, enum ml_op op, uint8_t *a, uint8_t *b, uint8_t *c) {
    const struct ml_request head = {op, trial->bits, ML_PENDING};
    const uint8_t *input = (const uint8_t *)trial->number, *scalar = trial->key[0], *x = trial->key[1],
                  *y = trial->key[2];
    switch (op) {
    case ML_OP_RSA_PRIVATE:
    case ML_OP_RSA_PUBLIC:
        return (union request){.rsa = {head, trial->rsa, input, a}};
    case ML_OP_ECDSA_SIGN:
        return (union request){.sign = {head, scalar, input, 32, a, b}};
    case ML_OP_ECDSA_VERIFY:
        return (union request){.verify = {head, x, y, NULL, input, 32, trial->signature[0], trial->signature[1]}};
    case ML_OP_ECDH:
        return (union request){.ecdh = {head, scalar, x, y, a}};
    case ML_OP_EC_KEYGEN:
        return (union request){.keygen = {head, a, b, c}};
    case ML_OP_X25519:
    case ML_OP_X25519_KEYGEN:
        return (union request){.x25519 = {head, input, input, a}};
    default:
        return (union request){.power = {head,
                                         {.moduli = &trial->moduli,
                                          .result = {(ml_word *)a},
                                          .base = {trial->number},
                                          .exponent = {trial->number},
                                          .factor = {op == ML_OP_MODMUL ? trial->number : NULL},
                                          .exponent_bits = exponent_bits(trial)}}};
    }
}

static void start_rsa(struct trial *trial) {
    EVP_PKEY *key = trial_rsa_key(trial->bits);
    trial->rsa = trial_engine_key(key);
    workload_start(&trial->workload, trial->op == ML_OP_RSA_PRIVATE ? SIGN : VERIFY, key, NULL, NULL);
}

static void start_curve(struct trial *trial) {
    static const enum action actions[ML_OPS] = {
        [ML_OP_ECDSA_SIGN] = SIGN, [ML_OP_ECDSA_VERIFY] = VERIFY, [ML_OP_ECDH] = DERIVE,
        [ML_OP_EC_KEYGEN] = SIGN,  [ML_OP_X25519] = DERIVE,       [ML_OP_X25519_KEYGEN] = GENERATE};
    char name[16];
    (void)snprintf(name, sizeof name, "P-%u", trial->bits);
    EVP_PKEY *key = trial->bits == ML_X25519_BITS ? EVP_PKEY_Q_keygen(NULL, NULL, "X25519") : EVP_EC_gen(name);
    trial_needs(key != NULL);
    workload_start(&trial->workload, actions[trial->op], key, NULL, NULL);
    EVP_PKEY_free(key);
    if (trial->bits == ML_X25519_BITS) return;

    trial->group = EC_GROUP_new_by_curve_name(EC_curve_nist2nid(name));
    trial->point = EC_POINT_new(trial->group);
    const struct ml_engine engine = {.policy.never_delegate = true};
    union request keygen = request_of(trial, ML_OP_EC_KEYGEN, trial->key[0], trial->key[1], trial->key[2]);
    union request sign = request_of(trial, ML_OP_ECDSA_SIGN, trial->signature[0], trial->signature[1], NULL);
    trial_needs(trial->point && ml_run_one(&engine, &keygen.head) == ML_OK &&
                ml_run_one(&engine, &sign.head) == ML_OK &&
                BN_bin2bn(trial->key[0], (int)ML_EC_BYTES(trial->bits), trial->big_exponent));
}

static void start_power(struct trial *trial) {
    ml_modulus_init(&trial->moduli.part[0], trial->modulus, trial->bits);
    trial->moduli.parts = 1;
    if (trial->op != ML_OP_DH) return;
    const int bits = (int)trial->bits;
    trial->montgomery = BN_MONT_CTX_new();
    trial_needs(trial->montgomery && BN_rand(trial->big_modulus, bits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ODD) &&
                BN_rand_range(trial->big_number, trial->big_modulus) &&
                BN_rand(trial->big_exponent, DH_EXPONENT, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
                BN_MONT_CTX_set(trial->montgomery, trial->big_modulus, trial->ctx));
}

struct trial *trial_new(enum ml_op op, unsigned bits, size_t requests) {
    const size_t words = ML_WORDS(bits), outputs_each = ml_is_curve_op(op) ? 3 : 1;
    struct trial *trial = malloc(sizeof *trial);
    trial_needs(trial != NULL);
    *trial = (struct trial){.op = op,
                            .bits = bits,
                            .requests = calloc(requests, sizeof(union request)),
                            .queue = calloc(requests, sizeof(struct ml_request *)),
                            .outputs = calloc(requests * outputs_each * words, sizeof(ml_word)),
                            .ctx = BN_CTX_new()};
    trial_needs(trial->requests && trial->queue && trial->outputs && trial->ctx);
    BN_CTX_start(trial->ctx);
    BIGNUM **big[] = {&trial->big_modulus, &trial->big_number, &trial->big_exponent, &trial->big_result};
    for (size_t i = 0; i < ML_COUNT(big); i++) trial_needs((*big[i] = BN_CTX_get(trial->ctx)) != NULL);
    memset(trial->modulus, 0xc5, sizeof trial->modulus);
    memset(trial->number, 0x3a, sizeof trial->number);

    (op == ML_OP_RSA_PRIVATE || op == ML_OP_RSA_PUBLIC ? start_rsa
     : ml_is_curve_op(op)                              ? start_curve
                                                       : start_power)(trial);
    for (size_t i = 0; i < requests; i++) {
        ml_word *first = trial->outputs + i * outputs_each * words, *last = first + (outputs_each - 1) * words;
        trial->requests[i] = request_of(trial, op, (uint8_t *)first, (uint8_t *)(first + words), (uint8_t *)last);
        trial->queue[i] = &trial->requests[i].head;
    }
    return trial;
}

void trial_free(struct trial *trial) {
    workload_end(&trial->workload);
    EC_POINT_free(trial->point);
    EC_GROUP_free(trial->group);
    BN_MONT_CTX_free(trial->montgomery);
    BN_CTX_free(trial->ctx);
    ml_rsa_key_free(trial->rsa);
    ml_moduli_clear(&trial->moduli);
    free(trial->outputs);
    free(trial->queue);
    free(trial->requests);
    free(trial);
}

void trial_run(struct trial *trial, const struct ml_policy *policy, size_t first, size_t count) {
    ml_run(&(struct ml_engine){.policy = *policy}, trial->queue + first, count);
    for (size_t i = first; i < first + count; i++) {
        if (trial->queue[i]->status == ML_DELEGATE)
            trial_run_openssl(trial);
        else
            trial_needs(trial->queue[i]->status == ML_OK);
    }
}

void trial_run_openssl(struct trial *trial) {
    if (trial->op == ML_OP_DH)
        trial_needs(BN_mod_exp_mont_consttime(trial->big_result, trial->big_number, trial->big_exponent,
                                              trial->big_modulus, trial->ctx, trial->montgomery));
    else if (trial->op == ML_OP_EC_KEYGEN)
        trial_needs(EC_POINT_mul(trial->group, trial->point, trial->big_exponent, NULL, NULL, trial->ctx) &&
                    EC_POINT_get_affine_coordinates(trial->group, trial->point, trial->big_result, trial->big_number,
                                                    trial->ctx));
    else
        workload_run(&trial->workload);
}

struct ml_policy trial_policy(const struct trial *trial, const struct ml_backend *backend, struct ml_rule rule,
                              struct ml_tuning *tuning) {
    tuning->backend = backend->id;
    tuning->rules[trial->op][ml_band_of(trial->op, trial->bits)] = rule;
    return (struct ml_policy){.backend = backend, .threads = rule.threads, .tuning = tuning};
}
