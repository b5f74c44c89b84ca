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

/* A list of strings. Start it as all zeros. */
struct lines {
    const char **at;
    size_t count;
};
void add_line(struct lines *lines, const char *line);
bool has_line(const struct lines *lines, const char *line);
struct lines split(const char *text, const char *separators);

/* Empties OpenSSL's error queue into one line. */
const char *openssl_errors(void);

#endif
