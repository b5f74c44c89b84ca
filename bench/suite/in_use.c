/* EVP, with one key and one context used over and over, as `openssl speed` has them; and key generation. */
#define OPENSSL_SUPPRESS_DEPRECATED /* for RAND_set_rand_method() */

#include <openssl/rand.h>
#include <pthread.h>
#include <stdlib.h>

#include "bench/suite/cell.h"
#include "bench/suite/keys.h"

enum { THREADS = 2, OPERATIONS_A_THREAD = 1000, FIRST_THREADED_RSA = 8192, LONGEST_GENERATED_RSA = 2048 };

static void time_action(const struct kind *kind, enum action action) {
    const struct cell cell = {"EVP", kind->name, action_names[action],
                              .threaded = kind->bits >= FIRST_THREADED_RSA && (action == SIGN || action == DECRYPT)};
    if (!cell_is_wanted(&cell)) return;
    struct workload work[SIDES];
    for (int side = 0; side < SIDES; side++)
        workload_start(&work[side], action, kind_key(kind), suite.libctx[side], NULL);
    cell_time_call(&cell, run_workload, &work[STOCK], &work[MONTLANE]);
    for (int side = 0; side < SIDES; side++) workload_end(&work[side]);
}

static void *repeat(void *work) {
    for (int i = 0; i < OPERATIONS_A_THREAD; i++) workload_run(work);
    return NULL;
}

static void run_on_two_threads(void *argument) {
    struct workload *works = argument;
    pthread_t other;
    require(pthread_create(&other, NULL, repeat, &works[1]) == 0, "starting a thread");
    repeat(&works[0]);
    pthread_join(other, NULL);
}

/* The threads share the key, and so its locks and its blinding. */
static void time_two_threads(const struct kind *kind, enum action action) {
    const struct cell cell = {"two-threads", kind->name, action_names[action], .threaded = true};
    if (!cell_is_wanted(&cell)) return;
    struct workload works[SIDES][THREADS];
    struct entrant entrants[SIDES];
    for (int side = 0; side < SIDES; side++) {
        workload_start(&works[side][0], action, kind_key(kind), suite.libctx[side], NULL);
        works[side][1] = works[side][0];
        require((works[side][1].context = EVP_PKEY_CTX_dup(works[side][0].context)) != NULL, "copying a context");
        entrants[side] = (struct entrant){run_on_two_threads, works[side], (size_t)THREADS * OPERATIONS_A_THREAD};
    }
    cell_time(&cell, entrants, SIDES);
    for (int side = 0; side < SIDES; side++)
        for (int i = 0; i < THREADS; i++) workload_end(&works[side][i]);
}

static unsigned replay_state;

static int replay(unsigned char *bytes, int count) {
    for (int i = 0; i < count; i++) bytes[i] = (unsigned char)rand_r(&replay_state);
    return 1;
}

static void generate(void *generator) {
    replay_state = 1;
    EVP_PKEY_free(key_generated_by(generator));
}

/* The search for primes is a matter of luck, so for RSA every turn gets the same random numbers. */
static void time_generation(const struct kind *kind) {
    static const RAND_METHOD replaying = {.bytes = replay};
    const struct cell cell = {"EVP", kind->name, .operation = action_names[GENERATE]};
    if (kind->bits > LONGEST_GENERATED_RSA || !cell_is_wanted(&cell)) return;
    EVP_PKEY_CTX *stock = kind_generator(kind, suite.libctx[STOCK]),
                 *ours = kind_generator(kind, suite.libctx[MONTLANE]);
    if (kind->bits) RAND_set_rand_method(&replaying);
    cell_time_call(&cell, generate, stock, ours);
    RAND_set_rand_method(RAND_OpenSSL());
    EVP_PKEY_CTX_free(stock);
    EVP_PKEY_CTX_free(ours);
}

void time_keys_in_use(void) {
    for (const struct kind *kind = kinds; kind->name; kind++) {
        for (enum action action = SIGN; action < GENERATE; action++)
            if (kind_does(kind, action)) time_action(kind, action);
        time_generation(kind);
    }
    time_two_threads(kind_named("RSA-2048"), SIGN);
    time_two_threads(kind_named("RSA-2048"), VERIFY);
    time_two_threads(kind_named("P-256"), SIGN);
    time_two_threads(kind_named("P-256"), VERIFY);
    time_two_threads(kind_named("P-256"), DERIVE);
    time_two_threads(kind_named("X25519"), DERIVE);
}
