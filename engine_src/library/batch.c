#include "engine_src/library/batch.h"

#include <openssl/err.h>
#include <pthread.h>
#include <stdatomic.h>

#include "engine_src/threads/threads.h"

/* A chunk is a multiple of the lanes, and long enough that a mix of a few kinds still fills most of them. */
enum { CHUNK_STEP = ML_MOST_LANES, LONGEST_CHUNK = 512 };

/* Waking a helper and seeding its random generator cost about a third of this. */
enum { MICROSECONDS_A_THREAD = 100 };

struct batch {
    const struct montlane_context *context;
    const struct ml_kind *kind;
    char *requests;
    size_t count;
    unsigned workers;
    struct ml_engine engine; /* with each worker's share of the threads */
    pthread_t caller;
    atomic_size_t next, served;
};

static void *request_at(const struct batch *batch, size_t index) {
    return batch->requests + index * batch->kind->request_bytes;
}

static enum montlane_status public_status(const struct ml_request *request) {
    switch (request->status) {
    case ML_OK:
        return MONTLANE_OK;
    case ML_BAD_INPUT: /* to a verifier, a signature out of range is just a bad one */
        return request->op == ML_OP_RSA_PUBLIC || request->op == ML_OP_ECDSA_VERIFY ? MONTLANE_BAD_SIGNATURE
                                                                                    : MONTLANE_BAD_INPUT;
    case ML_BAD_SIGNATURE:
        return MONTLANE_BAD_SIGNATURE;
    case ML_NO_MEMORY:
        return MONTLANE_NO_MEMORY;
    case ML_NO_RANDOMNESS:
        return MONTLANE_NO_RANDOMNESS;
    default: /* the library delegates only if every backend has failed its self-test */
        return MONTLANE_FAULT;
    }
}

static size_t slot_bytes(const struct ml_demand *demand) {
    return ML_CEIL_DIV(demand->slot_bytes, sizeof(ml_word)) * sizeof(ml_word);
}

/* The chunk's memory holds each request's slot or NULL, then the same slots for ml_run() to reorder, then the slots. */
static size_t run_chunk(const struct batch *batch, struct ml_worker *worker, size_t first, size_t count) {
    const struct ml_kind *kind = batch->kind;
    struct ml_demand demand;
    size_t bytes = 2 * count * sizeof(struct ml_request *), queued = 0, served = 0;
    for (size_t i = 0; i < count; i++)
        if (kind->admit(request_at(batch, first + i), &demand) == MONTLANE_OK) bytes += slot_bytes(&demand);
    struct ml_request **slots = ml_worker_memory(worker, bytes);
    if (!slots) {
        for (size_t i = 0; i < count; i++) kind->settle(request_at(batch, first + i), MONTLANE_NO_MEMORY);
        return 0;
    }

    struct ml_request **queue = slots + count;
    char *spare = (char *)(queue + count);
    for (size_t i = 0; i < count; i++) {
        void *request = request_at(batch, first + i);
        enum montlane_status status = kind->admit(request, &demand);
        if (status == MONTLANE_OK) {
            slots[i] = (struct ml_request *)spare;
            *slots[i] = (struct ml_request){demand.op, demand.bits, ML_PENDING};
            spare += slot_bytes(&demand);
            worker->requests_left = count - i;
            status = kind->prepare(worker, request, slots[i]);
        }
        if (status == MONTLANE_OK) {
            queue[queued++] = slots[i];
        } else {
            slots[i] = NULL;
            kind->settle(request, status);
        }
    }

    ml_run(&batch->engine, queue, queued);

    for (size_t i = 0; i < count; i++) {
        if (!slots[i]) continue;
        void *request = request_at(batch, first + i);
        enum montlane_status status = public_status(slots[i]);
        if (status == MONTLANE_OK) status = kind->finish(worker, request, slots[i]);
        kind->settle(request, status);
        served += status == MONTLANE_OK;
    }
    return served;
}

/* A GPU wants all that it can take. On the CPU, chunks shrink towards the end, so that threads finish together. */
static size_t chunk_length(const struct batch *batch, size_t first) {
    const size_t left = batch->count - first, share = ML_CEIL_DIV(batch->count, batch->workers);
    struct ml_demand demand;
    if (batch->kind->admit(request_at(batch, first), &demand) == MONTLANE_OK) {
        const struct ml_route route =
            ml_dispatch(&batch->engine.policy, demand.op, demand.bits, ML_MIN(left, share), 0);
        if (route.mode == ML_MODE_GPU) return route.take;
    }
    if (batch->workers == 1 || share < 2 * (size_t)CHUNK_STEP) return ML_MIN(ML_MIN(left, share), LONGEST_CHUNK);
    const size_t steps = left / (2 * (size_t)batch->workers * CHUNK_STEP);
    return ML_MIN(left, ML_MIN(ML_MAX(steps, 1) * CHUNK_STEP, LONGEST_CHUNK));
}

static void work(void *argument, size_t index) {
    (void)index;
    struct batch *batch = argument;
    struct ml_worker worker = {.context = batch->context};
    size_t served = 0;
    ERR_set_mark();
    for (size_t first = batch->next; first < batch->count;) {
        const size_t length = chunk_length(batch, first);
        if (!atomic_compare_exchange_weak(&batch->next, &first, first + length)) continue;
        served += run_chunk(batch, &worker, first, length);
        first = batch->next;
    }
    ERR_pop_to_mark();
    ml_worker_clear(&worker);
    batch->served += served;
    /* A helper outlives the call, and must hold nothing of a library context that the caller may then free. */
    if (!pthread_equal(pthread_self(), batch->caller)) OPENSSL_thread_stop();
}

/* On a fast core, to within a factor of a few. */
static double rough_microseconds(const struct ml_demand *demand) {
    const double kilobits = demand->bits / 1024.0, square = kilobits * kilobits;
    switch (demand->op) {
    case ML_OP_RSA_PRIVATE:
        return 8 * square * kilobits;
    case ML_OP_MODEXP:
        return 0.03 * square * demand->exponent_bits;
    case ML_OP_RSA_PUBLIC:
        return 0.6 * square;
    case ML_OP_MODMUL:
        return 0.2 * square;
    case ML_OP_ECDSA_SIGN:
        return 50 * square;
    default:
        return 150 * square;
    }
}

static unsigned usable_threads(const struct batch *batch) {
    const struct ml_policy *policy = &batch->engine.policy;
    const unsigned cap = policy->threads ? ML_MIN(policy->threads, ML_MOST_THREADS) : ML_MOST_THREADS;
    double worth = policy->split == ML_SPLIT_AUTO ? 0 : cap;
    struct ml_demand demand;
    for (size_t i = 0; cap > 1 && worth < cap && i < batch->count; i++)
        if (batch->kind->admit(request_at(batch, i), &demand) == MONTLANE_OK)
            worth += rough_microseconds(&demand) / MICROSECONDS_A_THREAD;
    if (worth < 2) return 1;
    /* Threads that mostly wait for a GPU need no core of their own. */
    const unsigned cores = policy->threads && policy->gpu == ML_GPU_ALWAYS ? cap : ml_cores();
    return ML_MIN(cores, worth < cap ? (unsigned)worth : cap);
}

size_t ml_batch_run(const struct montlane_context *context, const struct ml_kind *kind, void *requests, size_t count) {
    if (!requests || !count) return 0;
    struct batch batch = {.context = context, .kind = kind, .requests = requests, .count = count};
    if (!context) {
        for (size_t i = 0; i < count; i++) kind->settle(request_at(&batch, i), MONTLANE_BAD_INPUT);
        return 0;
    }
    batch.engine = context->engine;
    batch.caller = pthread_self();

    /* Whole requests spread best, so only the threads that are left over go into one. */
    const unsigned threads = usable_threads(&batch);
    batch.workers = batch.engine.policy.split == ML_SPLIT_AUTO ? (unsigned)ML_MIN(threads, count) : 1;
    batch.engine.policy.threads = threads / batch.workers;
    if (batch.workers == 1 || !ml_team_run(batch.workers, batch.workers, work, &batch)) {
        batch.workers = 1;
        work(&batch, 0);
    }
    return batch.served;
}
