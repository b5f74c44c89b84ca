/* This process's threads. */
#ifndef TESTS_SUPPORT_OWN_THREADS_H
#define TESTS_SUPPORT_OWN_THREADS_H

#include <sched.h>
#include <stdbool.h>

/* How many of them are Montlane's helpers. */
unsigned count_helpers(void);

/* Confines the calling thread to the core that it is on. */
void keep_to_one_core(void);

/* For a child process: lets it have `threads` threads in all. Only root can be exact, by becoming a user that has no
 * other process. Returns false otherwise, when it may get fewer. */
bool limit_threads(unsigned threads);

#endif
