/* The RSA private operation: prepare, compute, finish.
 *
 * Blinding needs no inversion and no state. Modulo each prime, with a fresh r and u = c * r^(e - 1), the exponentiation
 * sees only u * r = c * r^e, and (u * r)^(d - 1) * u = c^d. */
#include <openssl/rand.h>

#include "engine_src/core/memory.h"
#include "engine_src/rsa/key.h"

/* One good request's numbers. Each of the pairs has the key's prime_words. */
struct job {
    struct ml_rsa_request *request;
    ml_word *blind[2];  /* r, then the blinded input, then the result */
    ml_word *factor[2]; /* c, then u */
    ml_word *wide;      /* twice prime_words: the input, then the result */
    ml_word *check;     /* as wide: the result to the power e */
};

struct batch {
    const struct ml_engine *engine;
    const struct ml_route *route;
    struct job *jobs;
    struct ml_power *powers;
    size_t count;
};

enum { BLIND_NUMBERS = 2, OTHER_NUMBERS = 6 };

static enum ml_status run_powers(const struct batch *batch, enum ml_exponent kind) {
    return ml_power_run(batch->engine, batch->route, kind, batch->powers, batch->count);
}

/* Turns random words into a number that is not zero, and no longer than the prime. */
static void trim_blind(ml_word *r, const struct ml_modulus *prime) {
    r[prime->count - 1] >>= 64 * prime->count - prime->bits;
    r[0] |= 1;
}

static enum ml_status prepare(const struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        const struct job *job = &batch->jobs[i];
        struct ml_rsa_key *key = job->request->key;
        struct ml_power *power = &batch->powers[i];
        *power = (struct ml_power){.moduli = &key->primes, .exponent_bits = key->e_bits};
        for (int part = 0; part < 2; part++) {
            trim_blind(job->blind[part], &key->primes.part[part]);
            ml_modulus_reduce(&key->primes.part[part], job->factor[part], job->wide, job->request->head.bits);
            power->base[part] = power->next[part] = job->blind[part];
            power->exponent[part] = &key->e_minus_1;
            power->factor[part] = power->result[part] = job->factor[part];
        }
    }
    return run_powers(batch, ML_EXPONENT_PUBLIC);
}

static enum ml_status compute(const struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        const struct ml_rsa_key *key = batch->jobs[i].request->key;
        batch->powers[i].exponent_bits = key->prime_bits;
        for (int part = 0; part < 2; part++) {
            batch->powers[i].exponent[part] = key->d_minus_1[part];
            batch->powers[i].result[part] = batch->jobs[i].blind[part];
            batch->powers[i].next[part] = NULL;
        }
    }
    return run_powers(batch, ML_EXPONENT_SECRET);
}

/* Garner's formula: wide = mq + q * ((mp - mq) / q modulo p). A result that is not below n becomes zero. */
static void recombine(const struct job *job) {
    const struct ml_rsa_key *key = job->request->key;
    const struct ml_modulus *p = &key->primes.part[0], *q = &key->primes.part[1], *n = &key->n.part[0];
    const size_t wide_words = 2 * (size_t)key->prime_words;
    ml_word *h = job->factor[0];
    ml_modulus_reduce(p, h, job->blind[1], q->bits);
    ml_words_add_if(h, p->words, p->count, ml_mask(ml_words_sub(h, job->blind[0], h, p->count)));
    ml_words_mul(job->check, h, p->count, key->q_inverse, p->count);
    ml_modulus_reduce(p, h, job->check, 2 * (size_t)p->bits);

    memset(job->wide, 0, wide_words * sizeof(ml_word));
    memcpy(job->wide, job->blind[1], q->count * sizeof(ml_word));
    for (size_t i = 0; i < p->count; i++)
        job->wide[q->count + i] = ml_words_add_product(job->wide + i, q->words, q->count, h[i]);

    ml_word fits = ml_words_below(job->wide, n->words, n->count);
    for (size_t i = 0; i < n->count; i++) job->wide[i] &= fits;
}

/* One wrong half would reveal the key, so a result leaves only if its e-th power is the caller's own input. */
static enum ml_status release(const struct batch *batch, const struct job *job) {
    const struct ml_rsa_request *request = job->request;
    const size_t words = ML_WORDS(request->head.bits), bytes = ML_CEIL_DIV(request->head.bits, 8);
    ml_word *input = job->factor[0]; /* with factor[1] after it */
    ml_words_from_bytes(input, words, request->in, bytes);
    ml_word right = ml_words_equal(input, job->check, words);
    ml_declassify(&right, sizeof right, "a failed fault check is reported openly");
    if (!right) {
        ml_stats_event(batch->engine->stats, ML_EVENT_FAULT_CHECK_FAILED);
        return ML_FAULT;
    }
    ml_words_to_bytes(request->out, bytes, job->wide);
    ml_declassify(request->out, bytes, "the result is the caller's, whose padding check is constant-time");
    return ML_OK;
}

static enum ml_status finish(const struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        const struct job *job = &batch->jobs[i];
        recombine(job);
        batch->powers[i] = ml_rsa_public_power(job->request->key, job->check, job->wide);
    }
    enum ml_status status = run_powers(batch, ML_EXPONENT_PUBLIC);
    for (size_t i = 0; status == ML_OK && i < batch->count; i++)
        batch->jobs[i].request->head.status = release(batch, &batch->jobs[i]);
    return status;
}

/* Makes a job of each good request, with its r in `blinds` and its other numbers in `others`. */
static void admit(struct batch *batch, struct ml_request *const requests[], size_t count, ml_word *blinds,
                  ml_word *others) {
    for (size_t i = 0; i < count; i++) {
        struct ml_rsa_request *request = (struct ml_rsa_request *)requests[i];
        const size_t words = request->key->prime_words;
        struct job job = {
            request, {blinds, blinds + words}, {others, others + words}, others + 2 * words, others + 4 * words};
        request->head.status = words && ml_rsa_read_input(request, job.wide) ? ML_PENDING : ML_BAD_INPUT;
        if (request->head.status == ML_PENDING) batch->jobs[batch->count++] = job;
        blinds += BLIND_NUMBERS * words;
        others += OTHER_NUMBERS * words;
    }
}

bool ml_rsa_private(const struct ml_engine *engine, const struct ml_route *route, struct ml_request *const requests[],
                    size_t count) {
    size_t words = 0;
    for (size_t i = 0; i < count; i++) words += ((struct ml_rsa_request *)requests[i])->key->prime_words;
    struct job *jobs = ml_alloc(count * (sizeof(struct job) + sizeof(struct ml_power)) +
                                (BLIND_NUMBERS + OTHER_NUMBERS) * words * sizeof(ml_word));
    if (!jobs) return ml_settle(requests, count, ML_NO_MEMORY);

    struct batch batch = {engine, route, jobs, (struct ml_power *)(jobs + count), 0};
    ml_word *blinds = (ml_word *)(batch.powers + count);
    const size_t blind_bytes = BLIND_NUMBERS * words * sizeof(ml_word);
    admit(&batch, requests, count, blinds, blinds + BLIND_NUMBERS * words);
    enum ml_status status =
        RAND_priv_bytes_ex(engine->libctx, (unsigned char *)blinds, blind_bytes, 0) > 0 ? ML_OK : ML_NO_RANDOMNESS;
    ml_secret(blinds, blind_bytes);
    if (status == ML_OK) status = prepare(&batch);
    if (status == ML_OK) status = compute(&batch);
    if (status == ML_OK) status = finish(&batch);
    ml_free(jobs);
    return ml_settle(requests, count, status);
}
