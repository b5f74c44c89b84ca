#include "provider/async/ticket.h"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <sys/eventfd.h>

#include "engine_src/core/memory.h"
#include "engine_src/power/power.h"

struct ml_ticket *ml_ticket_new(void) {
    struct ml_ticket *ticket = OPENSSL_zalloc(sizeof *ticket);
    if (!ticket) return NULL;
    ticket->descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (ticket->descriptor >= 0) return ticket;
    OPENSSL_free(ticket);
    return NULL;
}

void ml_ticket_free(struct ml_ticket *ticket) {
    struct ml_request *request = ticket->use.request;
    if (request && request->op == ML_OP_DH) ml_moduli_clear(((struct ml_power_request *)request)->power.moduli);
    ml_free(request);
    OPENSSL_free(ticket);
}

void ml_ticket_wake(const struct ml_ticket *ticket) {
    (void)eventfd_write(ticket->descriptor, 1);
    if (ticket->callback) ticket->callback(ticket->callback_argument);
}

bool ml_ticket_clear_wake(const struct ml_ticket *ticket) {
    eventfd_t wakes = 0;
    return eventfd_read(ticket->descriptor, &wakes) == 0;
}

static bool are_alike(const struct ml_ticket_use *a, const struct ml_ticket_use *b) {
    return a->provider == b->provider && a->request->op == b->request->op && a->request->bits == b->request->bits;
}

struct ml_ticket *ml_tickets_take_alike(struct ml_ticket **list, size_t *count) {
    const struct ml_ticket *first = *list;
    struct ml_ticket *alike = NULL;
    *count = 0;
    while (*list) {
        struct ml_ticket *ticket = *list;
        if (!are_alike(&ticket->use, &first->use)) {
            list = &ticket->use.next;
            continue;
        }
        *list = ticket->use.next;
        ticket->use.next = alike;
        alike = ticket;
        ++*count;
    }
    return alike;
}

/* Jobs share the thread's error queue. A failed request is retried by OpenSSL in its own job, which raises its own
 * errors, so those of the batch are dropped. */
void ml_tickets_run(const struct ml_engine *engine, const struct ml_ticket *alike, size_t count) {
    ERR_set_mark();
    struct ml_request **requests = count > 1 ? OPENSSL_malloc(count * sizeof(struct ml_request *)) : NULL;
    for (size_t i = 0; alike; alike = alike->use.next) {
        if (requests)
            requests[i++] = alike->use.request;
        else
            ml_run_one(engine, alike->use.request);
    }
    if (requests) ml_run(engine, requests, count);
    OPENSSL_free((void *)requests);
    ERR_pop_to_mark();
}
