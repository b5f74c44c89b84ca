/* NIST's CAVP files, from the folder that MONTLANE_VECTORS names. */
#ifndef TESTS_SUPPORT_NIST_FILE_H
#define TESTS_SUPPORT_NIST_FILE_H

#include <openssl/bn.h>
#include <stdbool.h>
#include <stdint.h>

/* Skips the running test if there is no such folder. */
struct nist_file *nist_open(const char *name);
void nist_close(struct nist_file *file);

/* Reads "name = value" lines up to and including the next one named `last`. False at the end of the file. */
bool nist_next(struct nist_file *file, const char *last);

/* The latest [heading], without its brackets. */
const char *nist_section(const struct nist_file *file);

/* The first word of the latest value of a name. */
const char *nist_text(const struct nist_file *file, const char *name);
BIGNUM *nist_number(const struct nist_file *file, const char *name);
size_t nist_bytes(const struct nist_file *file, const char *name, uint8_t *bytes, size_t room);

#endif
