/* Starts OpenMP teams in a way that cannot harm the host. */
#ifndef ENGINE_THREADS_OPENMP_START_H
#define ENGINE_THREADS_OPENMP_START_H

/* Starts up to `wanted` threads, with every signal blocked, that each call serve(token) and then end.
 * Returns how many: perhaps none. */
unsigned ml_start_team(unsigned wanted, void (*serve)(unsigned token), unsigned token);

#endif
