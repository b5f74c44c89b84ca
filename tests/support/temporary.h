/* Temporary folders, under TMPDIR. */
#ifndef TESTS_SUPPORT_TEMPORARY_H
#define TESTS_SUPPORT_TEMPORARY_H

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

/* A new empty folder. Failure aborts, since forked children and other threads cannot use CMocka's assertions. */
static inline char *temporary_folder(void) {
    const char *parent = getenv("TMPDIR");
    char *folder = NULL;
    if (asprintf(&folder, "%s/montlane-XXXXXX", parent ? parent : "/tmp") > 0 && mkdtemp(folder)) return folder;
    perror("a temporary folder");
    abort();
}

static inline int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

/* Removes it with all that it holds, and frees its name. */
static inline void remove_temporary_folder(char *folder) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(folder);
}

#endif
