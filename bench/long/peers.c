/* One long exponentiation on one thread, beside GMP's mpn_sec_powm and OpenSSL's constant-time code.
 * Usage: bench_long_peers BACKEND [BITS,BITS... [EXPONENT_BITS]] */
#include <gmp.h>
#include <openssl/bn.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/long/subject.h"
#include "bench/support/race.h"

struct entry {
    struct subject *subject;
    struct ml_engine engine;
    mp_limb_t gmp_result[SUBJECT_WORDS], *gmp_scratch;
    BIGNUM *modulus, *base, *exponent, *result;
    BN_CTX *ctx;
    BN_MONT_CTX *mont;
};

static void montlane(void *argument) {
    struct entry *e = argument;
    struct ml_power_request request = {{.op = ML_OP_MODEXP, .bits = e->subject->bits}, e->subject->power};
    require(ml_run_one(&e->engine, &request.head) == ML_OK, "Montlane's power");
}

static void gmp(void *argument) {
    struct entry *e = argument;
    const struct subject *s = e->subject;
    mpn_sec_powm(e->gmp_result, s->base, s->count, s->exponent, s->power.exponent_bits, s->modulus, s->count,
                 e->gmp_scratch);
}

static void openssl(void *argument) {
    struct entry *e = argument;
    require(BN_mod_exp_mont_consttime(e->result, e->base, e->exponent, e->modulus, e->ctx, e->mont), "OpenSSL's power");
}

static void compare(const struct ml_backend *backend, unsigned bits, unsigned exponent_bits) {
    struct subject *s = subject_new(bits, exponent_bits);
    struct entry e = {
        .subject = s,
        .engine.policy = {.backend = backend, .threads = 1},
        .gmp_scratch = calloc((size_t)mpn_sec_powm_itch(s->count, exponent_bits, s->count), sizeof(mp_limb_t)),
        .modulus = BN_lebin2bn((const uint8_t *)s->modulus, (int)bits / 8, NULL),
        .base = BN_lebin2bn((const uint8_t *)s->base, (int)bits / 8, NULL),
        .exponent = BN_lebin2bn((const uint8_t *)s->exponent, (int)exponent_bits / 8, NULL),
        .result = BN_new(),
        .ctx = BN_CTX_new(),
        .mont = BN_MONT_CTX_new(),
    };
    require(e.gmp_scratch && BN_MONT_CTX_set(e.mont, e.modulus, e.ctx), "memory");
    struct contender all[] = {
        {.call = montlane, .argument = &e}, {.call = gmp, .argument = &e}, {.call = openssl, .argument = &e}};
    race_on_one_thread(all, ML_COUNT(all), 0.5);
    require(!memcmp(s->result, e.gmp_result, bits / 8), "the same power as GMP");
    printf("%6u %9u %11.2f %9.2f %9.2f %8.2f %9.2f\n", bits, exponent_bits, all[0].best / 1e3, all[1].best / 1e3,
           all[2].best / 1e3, all[1].best / all[0].best, all[2].best / all[0].best);
    BN_free(e.modulus), BN_free(e.base), BN_free(e.exponent), BN_free(e.result);
    BN_MONT_CTX_free(e.mont), BN_CTX_free(e.ctx);
    free(e.gmp_scratch);
    subject_free(s);
}

int main(int argc, char **argv) {
    require(argc > 1, "usage: bench_long_peers BACKEND [BITS,BITS... [EXPONENT_BITS]]");
    const struct ml_backend *backend = backend_named(argv[1]);
    unsigned bits[32];
    const size_t count = read_list(bits, argc > 2 ? argv[2] : "8192,16384,32768");
    printf("  bits  exponent Montlane ms    GMP ms OpenSSL ms  to GMP to OpenSSL\n");
    for (size_t i = 0; i < count; i++)
        compare(backend, bits[i], argc > 3 ? (unsigned)strtoul(argv[3], NULL, 10) : 1024);
    return 0;
}
