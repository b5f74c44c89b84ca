/* EVP, with 10,000 keys in turn, so that each key's tables have left the cache before it is used again. */
#include <openssl/core_names.h>

#include "bench/suite/cell.h"
#include "bench/suite/keys.h"
#include "bench/suite/message.h"
#include "provider/cli/trial_keys.h"

enum { SIDE_OF_SQUARE = 100, KEYS = SIDE_OF_SQUARE * SIDE_OF_SQUARE, USES_TO_EARN_TABLES = 10 };

static EVP_PKEY *keys[KEYS];
static struct signature signatures[KEYS];

struct turn {
    OSSL_LIB_CTX *libctx;
    size_t next;
};

static void sign_next(void *argument) {
    struct turn *turn = argument;
    const size_t i = turn->next++ % KEYS;
    sign_message(turn->libctx, keys[i], &signatures[i]);
}

static void verify_next(void *argument) {
    struct turn *turn = argument;
    const size_t i = turn->next++ % KEYS;
    verify_message(turn->libctx, keys[i], &signatures[i]);
}

/* Every p of a hundred keys with every q. */
static void cross_primes(EVP_PKEY_CTX *generator) {
    EVP_PKEY *parents[SIDE_OF_SQUARE];
    for (size_t i = 0; i < SIDE_OF_SQUARE; i++) parents[i] = key_generated_by(generator);
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = trial_rsa_key_from(trial_number(parents[i / SIDE_OF_SQUARE], OSSL_PKEY_PARAM_RSA_FACTOR1),
                                     trial_number(parents[i % SIDE_OF_SQUARE], OSSL_PKEY_PARAM_RSA_FACTOR2));
    for (size_t i = 0; i < SIDE_OF_SQUARE; i++) EVP_PKEY_free(parents[i]);
}

static void time_kind(const struct kind *kind) {
    const struct cell signing = {"10000-keys", kind->name, .operation = "sign"};
    const struct cell verifying = {"10000-keys", kind->name, .operation = "verify"};
    if (!cell_is_wanted(&signing) && !cell_is_wanted(&verifying)) return;
    EVP_PKEY_CTX *generator = kind_generator(kind, NULL);
    if (kind->bits) cross_primes(generator);
    for (size_t i = 0; !kind->bits && i < KEYS; i++) keys[i] = key_generated_by(generator);
    EVP_PKEY_CTX_free(generator);

    /* First uses are the business of used_once.c. */
    struct turn stock = {.libctx = suite.libctx[STOCK]}, ours = {.libctx = suite.libctx[MONTLANE]};
    for (size_t i = 0; i < KEYS; i++) {
        sign_next(&stock);
        sign_next(&ours);
    }
    if (cell_is_wanted(&signing)) cell_time_call(&signing, sign_next, &stock, &ours);
    if (cell_is_wanted(&verifying)) {
        for (size_t i = 0; i < KEYS; i++) verify_next(&stock);
        for (size_t i = 0; i < (size_t)KEYS * USES_TO_EARN_TABLES; i++) verify_next(&ours);
        ours.next = stock.next + KEYS / 2; /* so that neither side warms the other's key */
        cell_time_call(&verifying, verify_next, &stock, &ours);
    }
    for (size_t i = 0; i < KEYS; i++) EVP_PKEY_free(keys[i]);
}

void time_keys_in_rotation(void) {
    time_kind(kind_named("RSA-2048"));
    time_kind(kind_named("P-256"));
}
