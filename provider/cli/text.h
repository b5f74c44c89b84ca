/* Strings for a short-lived program: they last until it exits, and running out of memory ends it. */
#ifndef PROVIDER_CLI_TEXT_H
#define PROVIDER_CLI_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Takes over memory from malloc(). */
void *keep(void *memory);

char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

bool starts_with(const char *text, const char *start);

/* The part after the last slash. */
const char *base_name(const char *path);

/* Everything up to the end of a descriptor or a file, or NULL with errno set. `length` may be NULL. */
char *read_all(int descriptor, size_t *length);
char *read_file(const char *path, size_t *length);

/* Replaces a file in one step, readable by all. Returns false with errno set. */
bool write_file(const char *path, const char *text);

/* A list of strings. Start it as all zeros. */
struct lines {
    const char **at;
    size_t count;
};
void add_line(struct lines *lines, const char *line);
bool has_line(const struct lines *lines, const char *line);
struct lines split(const char *text, const char *separators);

/* Anyone's text, made safe for each kind of output. Bytes that are not UTF-8 are spelt \xNN. */
const char *for_terminal(const char *text);
const char *for_json(const char *text);       /* with its quotes */
const char *for_prometheus(const char *text); /* a label's value, with its quotes */
const char *for_cnf(const char *text);        /* a value that OpenSSL reads back unchanged */

#endif
