/* Batching with no timer. A job queues its request, asks to be resumed at once, and pauses. The first job that the host
 * resumes runs everything queued by then, so a batch is whatever arrived in one turn of the host's event loop.
 * ml_provider_run() is the way in. */
#ifndef PROVIDER_ASYNC_PAUSE_H
#define PROVIDER_ASYNC_PAUSE_H

#include <stdbool.h>
#include <stddef.h>

/* OpenSSL leaks each paused job that the host drops, 37 KB or more. After this many, a process pauses no more. */
enum { ML_MOST_ABANDONED_JOBS = 1024 };
bool ml_too_many_jobs_abandoned(void);

/* This thread's next request will not pause. It is for what HAProxy may do while it generates a certificate, under a
 * lock that its other jobs spin on. */
void ml_skip_next_pause(void);

/* Shows the message that this thread is about to sign. A whole DER sequence, such as a certificate, skips its pause. */
void ml_note_message_to_sign(const unsigned char *message, size_t length);

#endif
