/* A paused job's place in line. Each wait context that has paused here owns one ticket, and reuses it. */
#ifndef PROVIDER_ASYNC_TICKET_H
#define PROVIDER_ASYNC_TICKET_H

#include <openssl/async.h>
#include <openssl/types.h>

#include "provider/provider.h"

struct ml_ticket {
    int descriptor;             /* an eventfd, readable while the job should be resumed */
    ASYNC_callback_fn callback; /* for a host that asked to be called instead */
    void *callback_argument;

    /* The rest is zero between requests. */
    struct ml_ticket_use {
        const struct ml_provider *provider;
        struct ml_request *request;
        struct ml_queue *queue;
        struct ml_ticket *next;
        enum { ML_TICKET_QUEUED, ML_TICKET_COMPUTED, ML_TICKET_HANDED_ON } place; /* under the queue's lock */
        /* Once handed on, and under the worker's lock: */
        bool returned, abandoned;
        unsigned forks;
        uint64_t turn;
        RSA *held_key;
    } use;
};

/* NULL if no descriptor or memory can be had. */
struct ml_ticket *ml_ticket_new(void);

/* Also wipes and frees a request that its job never came back for. The descriptor is closed apart. */
void ml_ticket_free(struct ml_ticket *ticket);

/* Asks the host to resume the job. */
void ml_ticket_wake(const struct ml_ticket *ticket);

/* Takes back that wish. Returns whether there was one. */
bool ml_ticket_clear_wake(const struct ml_ticket *ticket);

/* Moves the first ticket of a list, and all others with its provider, operation and length, to a list of their own. */
struct ml_ticket *ml_tickets_take_alike(struct ml_ticket **list, size_t *count);

/* Runs the requests of such a list as one batch. */
void ml_tickets_run(const struct ml_engine *engine, const struct ml_ticket *alike, size_t count);

#endif
