/* More cores for one call. Nothing here starts a thread or loads OpenMP before the first ml_team_run(). */
#ifndef ENGINE_THREADS_THREADS_H
#define ENGINE_THREADS_THREADS_H

#include <stdbool.h>
#include <stddef.h>

enum { ML_MOST_THREADS = 256 };

/* How many cores the calling thread may use, from 1 to ML_MOST_THREADS: its affinity mask, capped by the cgroup's
 * quota. It makes system calls, which a sandbox may forbid: ask only once threads are wanted. */
unsigned ml_cores(void);

/* The tightest CPU quota, in whole cores, on the cgroups that the file `membership` lists (as /proc/self/cgroup does)
 * and on their ancestors under `mount`. ML_MOST_THREADS if there is none, and 0 if the file cannot be read. */
unsigned ml_cgroup_cores(const char *membership, const char *mount);

typedef void ml_task(void *argument, size_t index);

/* Calls task(argument, index) once for each index below `tasks`, on this thread and up to threads - 1 helpers, and
 * returns when all have finished. Each thread takes the next index when it is free, and this one takes 0, so a helper
 * that comes late costs nothing. Helpers have the kernels' floating-point mode, and wipe their stacks.
 * Returns false, having called nothing, if no helper can be had. It does not cap `threads` at ml_cores(). */
bool ml_team_run(unsigned threads, size_t tasks, ml_task *task, void *argument);

/* The same for `threads` tasks that wait for one another: false unless each can have a thread of its own. A helper
 * may still come late, so every such wait needs a limit. */
bool ml_team_run_together(unsigned threads, ml_task *task, void *argument);

#endif
