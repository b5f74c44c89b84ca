#include "tests/support/nist_file.h"

#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/assertions.h"

enum { MOST_NAMES = 24, NAME_BYTES = 32, VALUE_BYTES = 4096 };

struct nist_file {
    FILE *stream;
    char section[256];
    struct field {
        char name[NAME_BYTES], value[VALUE_BYTES];
    } fields[MOST_NAMES];
};

struct nist_file *nist_open(const char *name) {
    const char *folder = getenv("MONTLANE_VECTORS");
    if (!folder || !*folder) skip();
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    struct nist_file *file = calloc(1, sizeof *file);
    assert_non_null(file);
    file->stream = fopen(path, "r");
    assert_non_null(file->stream);
    return file;
}

void nist_close(struct nist_file *file) {
    (void)fclose(file->stream);
    free(file);
}

/* The field with this name, or else the first unused one. */
static size_t place_of(const struct nist_file *file, const char *name) {
    size_t i = 0;
    while (i + 1 < MOST_NAMES && file->fields[i].name[0] && strcmp(file->fields[i].name, name) != 0) i++;
    return i;
}

bool nist_next(struct nist_file *file, const char *last) {
    char line[VALUE_BYTES];
    while (fgets(line, sizeof line, file->stream)) {
        struct field field;
        if (sscanf(line, "[%255[^]]", file->section) == 1) continue;
        if (sscanf(line, "%31[A-Za-z] = %4095s", field.name, field.value) != 2) continue;
        file->fields[place_of(file, field.name)] = field;
        if (strcmp(field.name, last) == 0) return true;
    }
    return false;
}

const char *nist_section(const struct nist_file *file) { return file->section; }

const char *nist_text(const struct nist_file *file, const char *name) {
    const struct field *field = &file->fields[place_of(file, name)];
    assert_string_equal(field->name, name);
    return field->value;
}

BIGNUM *nist_number(const struct nist_file *file, const char *name) {
    BIGNUM *number = NULL;
    assert_true(BN_hex2bn(&number, nist_text(file, name)));
    return number;
}

size_t nist_bytes(const struct nist_file *file, const char *name, uint8_t *bytes, size_t room) {
    size_t length = 0;
    /* Some files leave out a leading zero digit. */
    char digits[1 + VALUE_BYTES];
    const char *text = nist_text(file, name);
    (void)snprintf(digits, sizeof digits, "%s%s", strlen(text) % 2 ? "0" : "", text);
    assert_true(OPENSSL_hexstr2buf_ex(bytes, room, &length, digits, '\0'));
    return length;
}
