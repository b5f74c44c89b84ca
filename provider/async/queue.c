#include "provider/async/queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "engine_src/gpu/gpu.h"
#include "provider/async/worker.h"

/* Jobs never change thread, so the lock is contended only if a host drops a paused job from another thread. */
struct ml_queue {
    pthread_mutex_t lock;
    struct ml_ticket *tickets;
    atomic_size_t users; /* the thread, and each ticket */
    /* The thread's own: how often in a row the queue was served with one ticket, and the requests passed over since. */
    unsigned lone_turns, passed_over;
};

static pthread_key_t queue_key;
static bool has_key;

static void release(void *argument) {
    struct ml_queue *queue = argument;
    if (--queue->users > 0) return;
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

static void make_key(void) { has_key = pthread_key_create(&queue_key, release) == 0; }

static struct ml_queue *own_queue(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, make_key) != 0 || !has_key) return NULL;
    struct ml_queue *queue = pthread_getspecific(queue_key);
    if (queue) return queue;
    queue = malloc(sizeof *queue);
    if (!queue) return NULL;
    *queue = (struct ml_queue){.lock = PTHREAD_MUTEX_INITIALIZER, .users = 1};
    if (pthread_setspecific(queue_key, queue) == 0) return queue;
    free(queue);
    return NULL;
}

/* A quiet thread still pauses now and then, to notice when company comes. */
bool ml_queue_expects_company(void) {
    enum { LONE_TURNS_TO_BE_QUIET = 16, ONE_PAUSE_IN = 8 };
    struct ml_queue *queue = own_queue();
    return queue &&
           (queue->users > 1 || queue->lone_turns < LONE_TURNS_TO_BE_QUIET || ++queue->passed_over % ONE_PAUSE_IN == 0);
}

bool ml_queue_join(struct ml_ticket *ticket) {
    struct ml_queue *queue = own_queue();
    if (!queue) return false;
    queue->users++;
    pthread_mutex_lock(&queue->lock);
    ticket->use.queue = queue;
    ticket->use.place = ML_TICKET_QUEUED;
    ticket->use.next = queue->tickets;
    queue->tickets = ticket;
    pthread_mutex_unlock(&queue->lock);
    return true;
}

static void set_places(struct ml_ticket *tickets, bool handed_on) {
    for (; tickets; tickets = tickets->use.next)
        tickets->use.place = handed_on ? ML_TICKET_HANDED_ON : ML_TICKET_COMPUTED;
}

/* While a kernel is being built the CPU goes on serving, unless the user insists on the GPU. */
static bool goes_to_gpu(const struct ml_provider *provider, const struct ml_request *request, size_t count) {
    const struct ml_policy *policy = &provider->engine.policy;
    if (ml_dispatch(policy, request->op, request->bits, count, 0).mode != ML_MODE_GPU) return false;
    enum ml_gpu_state state = ml_gpu_state(policy, request->op, request->bits);
    if (state != ML_GPU_COLD || policy->gpu == ML_GPU_ALWAYS) return state != ML_GPU_FAILED;
    ml_worker_warm_up(provider, request->op, request->bits);
    return false;
}

static void serve_alike(struct ml_ticket *alike, size_t count) {
    const struct ml_provider *provider = alike->use.provider;
    if (goes_to_gpu(provider, alike->use.request, count)) {
        set_places(alike, true);
        if (ml_worker_take(alike)) return;
    }
    struct ml_engine engine = ml_engine_for_event_loop(provider);
    ml_tickets_run(&engine, alike, count);
    set_places(alike, false);
}

void ml_queue_serve(struct ml_ticket *ticket) {
    struct ml_queue *queue = ticket->use.queue;
    pthread_mutex_lock(&queue->lock);
    if (ticket->use.place == ML_TICKET_QUEUED) {
        queue->lone_turns = queue->tickets->use.next ? 0 : queue->lone_turns + 1;
        /* The random generator may be another provider's, and must not pause under our lock. */
        ASYNC_block_pause();
        while (queue->tickets) {
            size_t count = 0;
            struct ml_ticket *alike = ml_tickets_take_alike(&queue->tickets, &count);
            serve_alike(alike, count);
        }
        ASYNC_unblock_pause();
    }
    pthread_mutex_unlock(&queue->lock);
}

void ml_queue_leave(struct ml_ticket *ticket) {
    struct ml_queue *queue = ticket->use.queue;
    pthread_mutex_lock(&queue->lock);
    if (ticket->use.place == ML_TICKET_QUEUED) {
        struct ml_ticket **link = &queue->tickets;
        while (*link != ticket) link = &(*link)->use.next;
        *link = ticket->use.next;
    }
    pthread_mutex_unlock(&queue->lock);
    release(queue);
}
