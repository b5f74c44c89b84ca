/* The one thread that waits for a GPU, so that no event loop has to. It starts with the first batch. */
#ifndef PROVIDER_ASYNC_WORKER_H
#define PROVIDER_ASYNC_WORKER_H

#include "provider/async/ticket.h"

/* Takes a list of tickets and wakes each job once its request has run. False if no thread can be had, or it is
 * busy warming up. */
bool ml_worker_take(struct ml_ticket *tickets);

/* Has the worker build a kernel, which takes seconds, unless it is building one already. */
void ml_worker_warm_up(const struct ml_provider *provider, enum ml_op op, unsigned bits);

enum ml_errand { ML_ERRAND_UNDER_WAY, ML_ERRAND_DONE, ML_ERRAND_LOST /* in a fork, with the thread */ };

/* What has become of a ticket that the worker took. It is the caller's again unless it is under way. */
enum ml_errand ml_worker_check(struct ml_ticket *ticket);

/* For a ticket whose job is gone. Returns true if it is still under way: the worker then frees it, and wakes nobody. */
bool ml_worker_abandon(struct ml_ticket *ticket);

/* Waits until the worker has no work of this provider's. */
void ml_worker_wait_for(const struct ml_provider *provider);

#endif
