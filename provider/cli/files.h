/* Whole files. What is read lasts until the program exits. */
#ifndef PROVIDER_CLI_FILES_H
#define PROVIDER_CLI_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Everything up to the end of a descriptor or a file, or NULL with errno set. `length` may be NULL. */
char *read_all(int descriptor, size_t *length);
char *read_file(const char *path, size_t *length);

/* Replaces a file in one step, readable by all. Returns false with errno set. */
bool write_file(const char *path, const char *text);

/* The folder that holds this program. */
const char *program_folder(void);

#endif
