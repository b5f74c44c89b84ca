#include "bench/library/crypto_mb.h"

#include <crypto_mb/ec_nistp256.h>
#include <crypto_mb/ec_nistp384.h>
#include <crypto_mb/rsa.h>
#include <crypto_mb/x25519.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>

#include "bench/support/race.h"
#include "engine_src/ec/der.h"

enum { MOST_BYTES = 512, MOST_WORDS = MOST_BYTES / 8 };
enum { N, P, Q, DP, DQ, Q_INVERSE, SCALAR = 0, X, Y, NUMBERS = Q_INVERSE + 1 };

struct peer {
    const struct load *load;
    int bits;
    int64u numbers[NUMBERS][MOST_WORDS];
    int8u in[MOST_BYTES], pair[MOST_BYTES], out[2][CRYPTO_MB_LANES][MOST_BYTES];
    _Alignas(64) int8u scratch[1 << 20];
};

#define SAME(type, x) ((const type *[]){x, x, x, x, x, x, x, x})
#define WORDS(name) SAME(int64u, peer->numbers[name])
#define EACH(x) ((int8u *[]){(x)[0], (x)[1], (x)[2], (x)[3], (x)[4], (x)[5], (x)[6], (x)[7]})
#define ON_CURVE(call) (peer->bits == 256 ? mbx_nistp256_##call##_mb8 : mbx_nistp384_##call##_mb8)

static mbx_status run_rsa(struct peer *peer) {
    if (peer->load->subject->task == TASK_VERIFY)
        return mbx_rsa_public_mb8(SAME(int8u, peer->load->outputs), EACH(peer->out[0]), WORDS(N), peer->bits,
                                  mbx_RSA_pub65537_Method(peer->bits), peer->scratch);
    return mbx_rsa_private_crt_mb8(SAME(int8u, peer->in), EACH(peer->out[0]), WORDS(P), WORDS(Q), WORDS(DP), WORDS(DQ),
                                   WORDS(Q_INVERSE), peer->bits, mbx_RSA_private_crt_Method(peer->bits), peer->scratch);
}

/* The nonce is the key's x coordinate. */
static mbx_status run_curve(struct peer *peer) {
    const enum task task = peer->load->subject->task;
    if (task == TASK_ECDH) return ON_CURVE(ecdh)(EACH(peer->out[0]), WORDS(SCALAR), WORDS(X), WORDS(Y), NULL, NULL);
    if (task == TASK_SIGN)
        return ON_CURVE(ecdsa_sign)(EACH(peer->out[0]), EACH(peer->out[1]), SAME(int8u, peer->in), WORDS(X),
                                    WORDS(SCALAR), NULL);
    return ON_CURVE(ecdsa_verify)(SAME(int8u, peer->pair), SAME(int8u, peer->pair + peer->bits / 8),
                                  SAME(int8u, peer->in), WORDS(X), WORDS(Y), NULL, NULL);
}

void crypto_mb_call(void *argument) {
    struct peer *peer = argument;
    const mbx_status status =
        peer->bits >= 1024  ? run_rsa(peer)
        : peer->bits >= 256 ? run_curve(peer)
                            : mbx_x25519_mb8(EACH(peer->out[0]), SAME(int8u, peer->in), SAME(int8u, peer->load->peer));
    require(status == MBX_STATUS_OK, "crypto_mb");
}

static void read_numbers(struct peer *peer, const char *const names[]) {
    for (size_t i = 0; names[i]; i++) {
        BIGNUM *number = NULL;
        require(EVP_PKEY_get_bn_param(peer->load->pkey, names[i], &number), names[i]);
        BN_bn2lebinpad(number, (int8u *)peer->numbers[i], MOST_BYTES);
        BN_free(number);
    }
}

/* It signs the block that it finds in the load's first signature. */
static void start_rsa(struct peer *peer) {
    read_numbers(peer, (const char *[]){OSSL_PKEY_PARAM_RSA_N, OSSL_PKEY_PARAM_RSA_FACTOR1, OSSL_PKEY_PARAM_RSA_FACTOR2,
                                        OSSL_PKEY_PARAM_RSA_EXPONENT1, OSSL_PKEY_PARAM_RSA_EXPONENT2,
                                        OSSL_PKEY_PARAM_RSA_COEFFICIENT1, NULL});
    const size_t bytes = (size_t)peer->bits / 8;
    require(mbx_rsa_public_mb8(SAME(int8u, peer->load->outputs), EACH(peer->out[1]), WORDS(N), peer->bits, NULL,
                               NULL) == MBX_STATUS_OK,
            "crypto_mb");
    memcpy(peer->in, peer->out[1][0], bytes);
    crypto_mb_call(peer);
    const uint8_t *expected = peer->load->verifies ? peer->load->digest : peer->load->outputs + bytes - 32;
    require(!memcmp(peer->out[0][0] + bytes - 32, expected, 32), "the same RSA result");
}

static void start_curve(struct peer *peer) {
    const struct load *load = peer->load;
    size_t bytes = 32;
    if (peer->bits < 256) {
        require(EVP_PKEY_get_raw_private_key(load->pkey, peer->in, &bytes), "the X25519 key");
    } else {
        bytes = (size_t)peer->bits / 8;
        read_numbers(
            peer, (const char *[]){OSSL_PKEY_PARAM_PRIV_KEY, OSSL_PKEY_PARAM_EC_PUB_X, OSSL_PKEY_PARAM_EC_PUB_Y, NULL});
        memcpy(peer->in + bytes - sizeof load->digest, load->digest, sizeof load->digest);
        require(!load->signs || ml_ecdsa_decode(peer->pair, peer->pair + bytes, bytes, load->outputs,
                                                load->signs->signature_length),
                "DER");
    }
    crypto_mb_call(peer);
    require(!load->agreements || !memcmp(peer->out[0][0], load->outputs, bytes), "the same secret");
}

void *crypto_mb_start(const struct load *load) {
    static struct peer peer;
    const enum montlane_scheme scheme = load->subject->scheme;
    if (scheme == MONTLANE_RSA_PSS) return NULL;
    memset(&peer, 0, sizeof peer);
    peer.load = load;
    peer.bits = EVP_PKEY_get_bits(load->pkey);
    (scheme == MONTLANE_RSA_PKCS1 ? start_rsa : start_curve)(&peer);
    return &peer;
}
