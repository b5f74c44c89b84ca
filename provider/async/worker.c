#include "provider/async/worker.h"

#include <openssl/crypto.h>
#include <pthread.h>
#include <stdlib.h>

#include "engine_src/core/guest_thread.h"
#include "engine_src/ec/ec.h"
#include "engine_src/gpu/gpu.h"
#include "provider/rsa/raw.h"

static struct worker {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct ml_ticket *waiting;
    const struct ml_provider *serving; /* whose batch is running */
    struct warm_up {
        const struct ml_provider *provider; /* NULL if there is none */
        enum ml_op op;
        unsigned bits;
    } warm_up;
    bool started, busy, exiting;
    unsigned forks, forkers;      /* those behind us, and threads waiting to make one */
    uint64_t turns, serving_turn; /* each handing-on is a turn; a batch has that of its oldest ticket */
} worker = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

/* A host that drops a job may free its key too, so a request must point to nothing that we do not hold. */
static void hold_key(struct ml_ticket_use *use) {
    if (use->request->op == ML_OP_ECDSA_VERIFY) ((struct ml_ecdsa_verify_request *)use->request)->cache = NULL;
    if (use->request->op != ML_OP_RSA_PRIVATE && use->request->op != ML_OP_RSA_PUBLIC) return;
    use->held_key = ((struct ml_rsa_call *)use->request)->state->rsa;
    RSA_up_ref(use->held_key);
}

static void give_back(struct ml_ticket *ticket) {
    RSA_free(ticket->use.held_key);
    ticket->use.returned = true;
    if (ticket->use.abandoned)
        ml_ticket_free(ticket);
    else
        ml_ticket_wake(ticket);
}

/* This and the next are called and left with the lock held. */
static void run_next_batch(void) {
    size_t count = 0;
    worker.serving_turn = worker.waiting->use.turn;
    struct ml_ticket *batch = ml_tickets_take_alike(&worker.waiting, &count);
    const struct ml_provider *provider = worker.serving = batch->use.provider;
    pthread_mutex_unlock(&worker.lock);
    ml_tickets_run(&provider->engine, batch, count);
    /* The library context may be freed before our next batch, and this thread's generators belong to it. */
    OPENSSL_thread_stop_ex(provider->engine.libctx);
    pthread_mutex_lock(&worker.lock);
    while (batch) {
        struct ml_ticket *ticket = batch;
        batch = ticket->use.next;
        give_back(ticket);
    }
    worker.serving = NULL;
}

static void run_warm_up(void) {
    struct warm_up task = worker.warm_up;
    pthread_mutex_unlock(&worker.lock);
    ml_gpu_prepare(&task.provider->engine, task.op, task.bits);
    OPENSSL_thread_stop_ex(task.provider->engine.libctx);
    pthread_mutex_lock(&worker.lock);
    worker.warm_up.provider = NULL;
}

static bool has_work(void) { return worker.waiting || worker.serving || worker.warm_up.provider; }

static void *work(void *unused) {
    pthread_mutex_lock(&worker.lock);
    for (;;) {
        while (!has_work() || worker.forkers) pthread_cond_wait(&worker.changed, &worker.lock);
        worker.busy = true;
        if (worker.waiting)
            run_next_batch();
        else
            run_warm_up();
        worker.busy = false;
        pthread_cond_broadcast(&worker.changed);
    }
    return unused;
}

/* libcrypto must not be torn down under a batch. */
static void finish_before_exit(void) {
    pthread_mutex_lock(&worker.lock);
    worker.exiting = true;
    while (has_work()) pthread_cond_wait(&worker.changed, &worker.lock);
    pthread_mutex_unlock(&worker.lock);
}

static void finish_earlier_turns(void *unused) {
    (void)unused;
    pthread_mutex_lock(&worker.lock);
    const uint64_t last = worker.turns;
    while (worker.warm_up.provider || (worker.serving && worker.serving_turn <= last) ||
           (worker.waiting && worker.waiting->use.turn <= last))
        pthread_cond_wait(&worker.changed, &worker.lock);
    pthread_mutex_unlock(&worker.lock);
}

/* A driver's compiler adds exit handlers while it works, so they would run before ours and crash it. Only the
 * destructors of the exiting thread run earlier still. This is how glibc takes those. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *in_module) __attribute__((weak));

static void finish_before_this_thread_ends(void) {
    static _Thread_local bool arranged;
    if (!arranged && __cxa_thread_atexit_impl) __cxa_thread_atexit_impl(finish_earlier_turns, NULL, &worker);
    arranged = true;
}

/* A batch takes libcrypto's locks, and a child would inherit one held for ever. So a fork waits for the batch. One that
 * outlasts the patience is inside the driver, which may be the very thing that forks. */
static void before_fork(void) {
    enum { PATIENCE_SECONDS = 1 };
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    pthread_mutex_lock(&worker.lock);
    worker.forkers++;
    while (worker.busy && pthread_cond_clockwait(&worker.changed, &worker.lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    worker.forkers--;
}

static void after_fork_in_parent(void) {
    pthread_cond_broadcast(&worker.changed);
    pthread_mutex_unlock(&worker.lock);
}

static void forget_thread(void) {
    worker = (struct worker){
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .forks = worker.forks + 1};
}

static bool start_thread(void) {
    static bool watches_process;
    if (!watches_process)
        watches_process =
            !pthread_atfork(before_fork, after_fork_in_parent, forget_thread) && !atexit(finish_before_exit);
    if (!watches_process) return false;
    pthread_t thread;
    bool started = ml_start_guest_thread(&thread, NULL, work, NULL);
    if (started) pthread_detach(thread);
    return started;
}

static bool accepts_work(void) {
    if (!worker.started) worker.started = start_thread();
    finish_before_this_thread_ends();
    return worker.started && !worker.exiting && !worker.warm_up.provider;
}

void ml_worker_warm_up(const struct ml_provider *provider, enum ml_op op, unsigned bits) {
    pthread_mutex_lock(&worker.lock);
    if (accepts_work()) worker.warm_up = (struct warm_up){provider, op, bits};
    pthread_cond_broadcast(&worker.changed);
    pthread_mutex_unlock(&worker.lock);
}

bool ml_worker_take(struct ml_ticket *tickets) {
    pthread_mutex_lock(&worker.lock);
    bool taken = accepts_work();
    if (taken) {
        struct ml_ticket **end = &worker.waiting;
        while (*end) end = &(*end)->use.next;
        *end = tickets;
        worker.turns++;
        for (struct ml_ticket *ticket = tickets; ticket; ticket = ticket->use.next) {
            ticket->use.forks = worker.forks;
            ticket->use.turn = worker.turns;
            hold_key(&ticket->use);
        }
        pthread_cond_broadcast(&worker.changed);
    }
    pthread_mutex_unlock(&worker.lock);
    return taken;
}

static enum ml_errand errand_of(const struct ml_ticket *ticket) {
    if (ticket->use.returned) return ML_ERRAND_DONE;
    return ticket->use.forks == worker.forks ? ML_ERRAND_UNDER_WAY : ML_ERRAND_LOST;
}

enum ml_errand ml_worker_check(struct ml_ticket *ticket) {
    pthread_mutex_lock(&worker.lock);
    enum ml_errand errand = errand_of(ticket);
    pthread_mutex_unlock(&worker.lock);
    return errand;
}

bool ml_worker_abandon(struct ml_ticket *ticket) {
    pthread_mutex_lock(&worker.lock);
    bool under_way = errand_of(ticket) == ML_ERRAND_UNDER_WAY;
    ticket->use.abandoned = under_way;
    pthread_mutex_unlock(&worker.lock);
    return under_way;
}

static bool holds_work_of(const struct ml_provider *provider) {
    for (const struct ml_ticket *ticket = worker.waiting; ticket; ticket = ticket->use.next)
        if (ticket->use.provider == provider) return true;
    return worker.serving == provider || worker.warm_up.provider == provider;
}

void ml_worker_wait_for(const struct ml_provider *provider) {
    pthread_mutex_lock(&worker.lock);
    while (holds_work_of(provider)) pthread_cond_wait(&worker.changed, &worker.lock);
    pthread_mutex_unlock(&worker.lock);
}
