/* The library's plain powers and products, against OpenSSL's BN and GMP. All go from bytes to bytes. The peers' powers
 * are their constant-time ones; their products take variable time, since neither has another for this job. */
#include <gmp.h>
#include <openssl/bn.h>
#include <openssl/rand.h>
#include <stdio.h>

#include "bench/library/load.h"
#include "bench/suite/cell.h"
#include "kernels/common.h"

enum { MOST_BYTES = 1024, BATCH = 16 };

struct problem {
    bool is_power;
    size_t bytes, count;
    unsigned char a[MOST_BYTES], b[MOST_BYTES], modulus[MOST_BYTES];
    unsigned char ours[BATCH][MOST_BYTES], stock[MOST_BYTES], gmp[MOST_BYTES];
    struct montlane_context *context;
    struct montlane_modular_request requests[BATCH];
    BN_CTX *ctx;
    BN_MONT_CTX *mont;
    BIGNUM *bn_a, *bn_b, *bn_modulus, *bn_result;
    mpz_t z_a, z_b, z_modulus, z_result;
};

static void with_montlane(void *argument) {
    struct problem *p = argument;
    require((p->is_power ? montlane_mod_exp : montlane_mod_mul)(p->context, p->requests, p->count) == p->count,
            "every request");
}

static void with_openssl(void *argument) {
    struct problem *p = argument;
    const int bytes = (int)p->bytes;
    require(BN_bin2bn(p->a, bytes, p->bn_a) && BN_bin2bn(p->b, bytes, p->bn_b) &&
                (p->is_power ? BN_mod_exp_mont_consttime(p->bn_result, p->bn_a, p->bn_b, p->bn_modulus, p->ctx, p->mont)
                             : BN_mod_mul(p->bn_result, p->bn_a, p->bn_b, p->bn_modulus, p->ctx)) &&
                BN_bn2binpad(p->bn_result, p->stock, bytes) == bytes,
            "OpenSSL's arithmetic");
}

/* By big-endian words, which GMP reads several times faster than bytes. */
static void to_gmp(mpz_t number, const unsigned char *bytes, size_t count) {
    mpz_import(number, count / sizeof(mp_limb_t), 1, sizeof(mp_limb_t), 1, 0, bytes);
}

static void with_gmp(void *argument) {
    struct problem *p = argument;
    to_gmp(p->z_a, p->a, p->bytes);
    to_gmp(p->z_b, p->b, p->bytes);
    if (p->is_power) {
        mpz_powm_sec(p->z_result, p->z_a, p->z_b, p->z_modulus);
    } else {
        mpz_mul(p->z_result, p->z_a, p->z_b);
        mpz_mod(p->z_result, p->z_result, p->z_modulus);
    }
    mpz_export(p->gmp + p->bytes - mpz_size(p->z_result) * sizeof(mp_limb_t), NULL, 1, sizeof(mp_limb_t), 1, 0,
               p->z_result);
}

static void problem_start(struct problem *p) {
    const int bytes = (int)p->bytes;
    require(RAND_bytes(p->a, bytes) && RAND_bytes(p->b, bytes) && RAND_bytes(p->modulus, bytes), "random numbers");
    p->a[0] = p->b[0] = 0x80;
    p->modulus[0] |= 0xc0;
    p->modulus[bytes - 1] |= 1;

    struct montlane_modulus *modulus = NULL;
    p->context = context_with((struct montlane_options){.threads = 1, .backend = suite.backend});
    require(montlane_modulus_new(p->modulus, p->bytes, &modulus) == MONTLANE_OK, "a modulus");
    for (size_t i = 0; i < BATCH; i++)
        p->requests[i] = (struct montlane_modular_request){modulus,  p->a,       p->bytes, p->b,
                                                           p->bytes, p->ours[i], p->bytes, MONTLANE_OK};

    require((p->ctx = BN_CTX_new()) && (p->mont = BN_MONT_CTX_new()) && (p->bn_a = BN_new()) && (p->bn_b = BN_new()) &&
                (p->bn_result = BN_new()) && (p->bn_modulus = BN_bin2bn(p->modulus, bytes, NULL)) &&
                BN_MONT_CTX_set(p->mont, p->bn_modulus, p->ctx),
            "memory");
    mpz_inits(p->z_a, p->z_b, p->z_modulus, p->z_result, NULL);
    to_gmp(p->z_modulus, p->modulus, p->bytes);
}

static void problem_end(struct problem *p) {
    montlane_modulus_free(p->requests->modulus);
    montlane_context_free(p->context);
    BN_free(p->bn_a), BN_free(p->bn_b), BN_free(p->bn_modulus), BN_free(p->bn_result);
    BN_MONT_CTX_free(p->mont), BN_CTX_free(p->ctx);
    mpz_clears(p->z_a, p->z_b, p->z_modulus, p->z_result, NULL);
}

static void time_problem(bool is_power, size_t bits, size_t count) {
    char length[32];
    (void)snprintf(length, sizeof length, "%zu-bit", bits);
    const struct cell cell = {"arithmetic", length, is_power ? "power" : "product", .batch = count};
    if (!cell_is_wanted(&cell)) return;
    struct problem p = {.is_power = is_power, .bytes = bits / 8, .count = count};
    problem_start(&p);
    const struct entrant entrants[] = {{with_openssl, &p, 1}, {with_montlane, &p, count}, {with_gmp, &p, 1}};
    cell_time(&cell, entrants, ML_COUNT(entrants));
    require(memcmp(p.ours[count - 1], p.stock, p.bytes) == 0 && memcmp(p.gmp, p.stock, p.bytes) == 0,
            "the same result from all three");
    problem_end(&p);
}

void time_arithmetic(void) {
    static const size_t lengths[] = {256, 384, 512, 768, 1024, 2048, 4096, 8192};
    for (int is_power = 1; is_power >= 0; is_power--) {
        for (size_t i = 0; i < ML_COUNT(lengths); i++) {
            const size_t bits = lengths[i];
            time_problem(is_power, bits, 1);
            if (bits / 8 < MOST_BYTES) time_problem(is_power, bits, BATCH);
        }
    }
}
