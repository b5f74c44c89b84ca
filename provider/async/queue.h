/* The requests of the jobs that are paused on one thread. */
#ifndef PROVIDER_ASYNC_QUEUE_H
#define PROVIDER_ASYNC_QUEUE_H

#include "provider/async/ticket.h"

/* False for most requests of a thread whose jobs have lately come one at a time. */
bool ml_queue_expects_company(void);

/* Puts a ticket on this thread's queue. False if memory ran out. */
bool ml_queue_join(struct ml_ticket *ticket);

/* If the ticket is still queued, runs everything that is queued with it, or hands it on to the worker. */
void ml_queue_serve(struct ml_ticket *ticket);

/* Ends the ticket's tie to its queue, whether or not it was served. Any thread may call it. */
void ml_queue_leave(struct ml_ticket *ticket);

/* The provider's engine, kept off any device that a thread would have to wait for. */
static inline struct ml_engine ml_engine_for_event_loop(const struct ml_provider *provider) {
    struct ml_engine engine = provider->engine;
    engine.policy.gpu = ML_GPU_OFF;
    return engine;
}

#endif
