#include "provider/cli/text.h"

#include <err.h>
#include <openssl/err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *keep(void *memory) {
    /* Only so that leak checkers see the memory as held. */
    static struct kept {
        struct kept *next;
        void *memory;
    } *volatile all;
    struct kept *kept = memory ? malloc(sizeof *kept) : NULL;
    if (!kept) errx(EXIT_FAILURE, "out of memory");
    *kept = (struct kept){all, memory};
    all = kept;
    return memory;
}

char *format(const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    char *text = NULL;
    int length = vasprintf(&text, pattern, values);
    va_end(values);
    return keep(length < 0 ? NULL : text);
}

bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void add_line(struct lines *lines, const char *line) {
    if ((lines->count & (lines->count - 1)) == 0) { /* full at zero and at each power of two */
        const char **more = keep(calloc(2 * lines->count + 1, sizeof *more));
        for (size_t i = 0; i < lines->count; i++) more[i] = lines->at[i];
        lines->at = more;
    }
    lines->at[lines->count++] = line;
}

bool has_line(const struct lines *lines, const char *line) {
    for (size_t i = 0; i < lines->count; i++)
        if (strcmp(lines->at[i], line) == 0) return true;
    return false;
}

struct lines split(const char *text, const char *separators) {
    struct lines parts = {0};
    for (char *rest = format("%s", text), *part; (part = strsep(&rest, separators));)
        if (*part) add_line(&parts, part);
    return parts;
}

static const char *next_openssl_error(void) {
    const char *detail = "";
    unsigned long error = ERR_get_error_all(NULL, NULL, NULL, &detail, NULL);
    if (!error) return NULL;
    const char *reason = ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    return format(*detail ? "%s (%s)" : "%s", reason ? reason : "error", detail);
}

const char *openssl_errors(void) {
    const char *all = next_openssl_error();
    for (const char *next; (next = next_openssl_error());) all = format("%s; %s", all, next);
    return all ? all : "no reason given";
}
