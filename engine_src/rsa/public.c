/* The RSA public operation. Its input may be a secret plaintext. */
#include "engine_src/core/memory.h"
#include "engine_src/rsa/key.h"

struct ml_power ml_rsa_public_power(struct ml_rsa_key *key, ml_word *result, const ml_word *base) {
    return (struct ml_power){
        .moduli = &key->n, .result = {result}, .base = {base}, .exponent = {&key->e}, .exponent_bits = key->e_bits};
}

bool ml_rsa_read_input(const struct ml_rsa_request *request, ml_word *input) {
    const struct ml_modulus *n = &request->key->n.part[0];
    if (n->bits != request->head.bits) return false;
    ml_words_from_bytes(input, n->count, request->in, ML_CEIL_DIV(n->bits, 8));
    ml_word below = ml_words_below(input, n->words, n->count);
    ml_declassify(&below, sizeof below, "an input of n or more is refused openly");
    return below != 0;
}

bool ml_rsa_public(const struct ml_engine *engine, const struct ml_route *route, struct ml_request *const requests[],
                   size_t count) {
    const size_t words = ML_WORDS(requests[0]->bits);
    struct ml_power *powers = ml_alloc(count * (sizeof *powers + words * sizeof(ml_word)));
    if (!powers) return ml_settle(requests, count, ML_NO_MEMORY);

    size_t good = 0;
    for (size_t i = 0; i < count; i++) {
        struct ml_rsa_request *request = (struct ml_rsa_request *)requests[i];
        ml_word *value = (ml_word *)(powers + count) + good * words;
        request->head.status = ml_rsa_read_input(request, value) ? ML_PENDING : ML_BAD_INPUT;
        if (request->head.status == ML_PENDING) powers[good++] = ml_rsa_public_power(request->key, value, value);
    }
    enum ml_status status = ml_power_run(engine, route, ML_EXPONENT_PUBLIC, powers, good);
    for (size_t i = 0, next = 0; status == ML_OK && i < count; i++) {
        struct ml_rsa_request *request = (struct ml_rsa_request *)requests[i];
        if (request->head.status == ML_PENDING)
            ml_words_to_bytes(request->out, ML_CEIL_DIV(request->head.bits, 8), powers[next++].result[0]);
    }
    ml_free(powers);
    return ml_settle(requests, count, status);
}
