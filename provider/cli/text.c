#include "provider/cli/text.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/asn1.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FILE_BYTES = 64 << 20 };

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

char *read_all(int descriptor, size_t *length) {
    char *text = NULL, block[4096];
    size_t unwanted;
    FILE *out = open_memstream(&text, length ? length : &unwanted);
    if (!out) return NULL;
    ssize_t got;
    while ((got = read(descriptor, block, sizeof block)) > 0 && ftell(out) < MOST_FILE_BYTES)
        fwrite(block, 1, (size_t)got, out);
    int error = got > 0 ? EFBIG : errno;
    fclose(out);
    keep(text);
    errno = error;
    return got == 0 ? text : NULL;
}

char *read_file(const char *path, size_t *length) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return NULL;
    char *text = read_all(file, length);
    close(file);
    return text;
}

bool write_file(const char *path, const char *text) {
    char *draft = format("%s.XXXXXX", path);
    int file = mkstemp(draft);
    if (file < 0) return false;
    bool written = dprintf(file, "%s", text) >= 0 && fchmod(file, 0644) == 0 && fsync(file) == 0;
    if (close(file) == 0 && written && rename(draft, path) == 0) return true;
    int error = errno;
    unlink(draft);
    errno = error;
    return false;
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

enum output { TERMINAL, JSON, PROMETHEUS, CNF };

/* The length of the UTF-8 character at `text`, or 0. */
static int character_length(const char *text) {
    unsigned long code;
    int length = UTF8_getc((const unsigned char *)text, (int)strnlen(text, 4), &code);
    return length > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

static void put_character(FILE *out, const char *text, int length, enum output output) {
    unsigned char byte = (unsigned char)*text;
    bool control = byte < ' ' || byte == 0x7f;
    /* Inside quotes OpenSSL has no escape for a line break, so it goes between two quoted parts. */
    if (output == CNF && (byte == '\n' || byte == '\r'))
        fputs(byte == '\n' ? "\"\\n\"" : "\"\\r\"", out);
    else if (output != TERMINAL && (byte == '"' || byte == '\\'))
        fprintf(out, "\\%c", byte);
    else if (output == JSON && control)
        fprintf(out, "\\u%04x", byte);
    else if (output == PROMETHEUS && byte == '\n')
        fputs("\\n", out);
    else if (output != CNF && (control || length == 0))
        fprintf(out, output == TERMINAL ? "\\x%02x" : "\\\\x%02x", byte);
    else
        fwrite(text, 1, length ? (size_t)length : 1, out);
}

static const char *escaped(const char *text, enum output output) {
    char *result = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&result, &size);
    if (!out) err(EXIT_FAILURE, NULL);
    if (output != TERMINAL) fputc('"', out);
    while (*text) {
        int length = character_length(text);
        put_character(out, text, length, output);
        text += length ? length : 1;
    }
    if (output != TERMINAL) fputc('"', out);
    fclose(out);
    return keep(result);
}

const char *for_terminal(const char *text) { return escaped(text, TERMINAL); }
const char *for_json(const char *text) { return escaped(text, JSON); }
const char *for_prometheus(const char *text) { return escaped(text, PROMETHEUS); }
const char *for_cnf(const char *text) { return escaped(text, CNF); }
