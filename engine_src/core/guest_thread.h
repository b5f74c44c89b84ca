/* Threads in a process that is not ours. */
#ifndef ENGINE_CORE_GUEST_THREAD_H
#define ENGINE_CORE_GUEST_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* pthread_create() with every signal blocked, so that the host's signals stay with its own threads. The threads that
 * the new one starts inherit that mask. */
static inline bool ml_start_guest_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *),
                                         void *argument) {
    sigset_t all, host;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &host);
    const bool started = pthread_create(thread, attributes, work, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &host, NULL);
    return started;
}

#endif
