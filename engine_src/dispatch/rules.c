/* The built-in rules. `montlane tune --set backend=NAME` measures them: see docs/dispatch.md. */
#include "engine_src/dispatch/rules.h"

#include "engine_src/stats/stats.h"

const unsigned *ml_bands(enum ml_op op) {
    static const unsigned rsa[] = {512, 1024, 1536, 2048, 3072, 4096, 6144, 8192, 16384, 0};
    static const unsigned dh[] = {1024, 1536, 2048, 3072, 4096, 6144, 8192, 0};
    static const unsigned plain[ML_MOST_BANDS] = {256, 512, 1024, 1536, 2048, 3072, 4096, 6144, 8192, 16384, 32768, 0};
    static const unsigned nist[] = {192, 224, 256, 384, 521, 0}, x25519[] = {253, 0};
    if (op == ML_OP_RSA_PRIVATE || op == ML_OP_RSA_PUBLIC) return rsa;
    if (op == ML_OP_X25519 || op == ML_OP_X25519_KEYGEN) return x25519;
    return ml_is_curve_op(op) ? nist : op == ML_OP_DH ? dh : plain;
}

unsigned ml_band_of(enum ml_op op, unsigned bits) {
    const unsigned *longest = ml_bands(op);
    unsigned band = 0;
    while (bits > longest[band] && longest[band + 1]) band++;
    return band;
}

const char *ml_rule_name(enum ml_op op) { return op == ML_OP_X25519_KEYGEN ? "x25519_keygen" : ml_op_name(op); }

/* For one operation, by band. A band that is left out is ML_NEVER. */
typedef uint8_t thresholds[ML_MOST_BANDS];

struct built_in {
    bool beats_openssl;
    thresholds ours_from[ML_OPS]; /* the exceptions to that, where a band that is left out is 1 */
    thresholds batch_from[ML_OPS];
};

/* clang-format off */
static const struct built_in ifma = {
    .beats_openssl = true,
    .ours_from[ML_OP_RSA_PUBLIC] = {2},
    .batch_from = {
        /*                    256  512 1024 1536 2048 3072 4096 6144 8192 */
        [ML_OP_RSA_PRIVATE] = {      2,   2,   3,   3,   4,   4,   3,   3},
        [ML_OP_RSA_PUBLIC] =  {      2,   3,   5,   6,   5,   5},
        [ML_OP_DH] =          {           3,   4,   7,   5,   5},
        [ML_OP_MODEXP] =      { 2,   2,   3,   4,   7,   5,   5},
        [ML_OP_MODMUL] =      { 3,   3,   4,   6,   8,   7,   6},
    },
};

static const struct built_in avx2 = {
    .beats_openssl = true,
    .ours_from[ML_OP_RSA_PUBLIC] = {3},
    .batch_from = {
        /*                    256  512 1024 1536 2048 3072 4096 6144 8192 */
        [ML_OP_RSA_PRIVATE] = {      2,   2,   2,   2,   2,   2,   2,   2},
        [ML_OP_RSA_PUBLIC] =  {      2,   3,   3,   4,   4,   4},
        [ML_OP_DH] =          {           3,   3,   4,   4,   4},
        [ML_OP_MODEXP] =      { 2,   2,   3,   3,   4,   4,   4},
        [ML_OP_MODMUL] =      { 2,   3,   4,   4,   4,   4,   4},
    },
};

/* Plain C, which OpenSSL's assembly beats, and backends that have been timed on no CPU of their own kind.
 * They batch only when the lanes are full. */
static const struct built_in unproven = {
    .batch_from = {
        /*                    256  512 1024 1536 2048 3072 4096 6144 8192 */
        [ML_OP_RSA_PRIVATE] = {      8,   8,   8,   8,   8,   8,   8,   8},
        [ML_OP_RSA_PUBLIC] =  {      8,   8,   8,   8,   8,   8},
        [ML_OP_DH] =          {           8,   8,   8,   8,   8},
        [ML_OP_MODEXP] =      { 8,   8,   8,   8,   8,   8,   8},
        [ML_OP_MODMUL] =      { 8,   8,   8,   8,   8,   8,   8},
    },
};
/* clang-format on */

static const struct built_in *built_in_for(enum ml_backend_id backend) {
    switch (backend) {
    case ML_BACKEND_IFMA:
    case ML_BACKEND_IFMA_TWIN:
        return &ifma;
    case ML_BACKEND_AVX2:
    case ML_BACKEND_AVX2_TWIN:
        return &avx2;
    default:
        return &unproven;
    }
}

bool ml_backend_is_proven(enum ml_backend_id backend) { return built_in_for(backend)->beats_openssl; }

/* The same on every backend, since it is the fastest one that gains least from threads. */
static unsigned built_in_threads(enum ml_op op, unsigned bits) {
    if (op == ML_OP_RSA_PRIVATE) return bits > 2048 ? 2 : 1;
    return op == ML_OP_MODEXP && bits > 4096 ? 2 : 1;
}

struct ml_rule ml_rule_for(const struct ml_tuning *tuning, enum ml_backend_id backend, enum ml_op op, unsigned bits) {
    const unsigned band = ml_band_of(op, bits);
    if (tuning && tuning->backend == backend && tuning->rules[op][band].threads) return tuning->rules[op][band];
    const struct built_in *table = built_in_for(backend);
    /* Any two requests on a curve gain from sharing an inversion. */
    return (struct ml_rule){.ours_from = table->beats_openssl ? ML_MAX(table->ours_from[op][band], 1) : ML_NEVER,
                            .batch_from = ml_is_curve_op(op) ? 2 : table->batch_from[op][band],
                            .gpu_from = ML_NEVER,
                            .threads = built_in_threads(op, bits)};
}
