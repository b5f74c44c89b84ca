/* The same EVP calls with and without Montlane.
 *
 *     static void sign(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument) {
 *         ...
 *         NOTE(transcript, EVP_PKEY_sign(ctx, signature, &length, digest, sizeof digest));
 *         note_bytes(transcript, "signature", signature, length);
 *     }
 *     struct pair *pair = pair_new("backend = avx2");
 *     assert_same(pair, sign, argument);
 *     assert_work(pair, "rsa_private", 1, 0);
 */
#ifndef TESTS_SUPPORT_DIFFERENTIAL_H
#define TESTS_SUPPORT_DIFFERENTIAL_H

#include <openssl/provider.h>
#include <stddef.h>
#include <stdint.h>

#include "tests/support/assertions.h"
#include "tests/support/counts.h"

/* Two library contexts, each with the default provider. One also has build/montlane.so, and prefers it. */
struct pair {
    OSSL_LIB_CTX *stock, *montlane;
    struct counts *counts;
    char backend[16]; /* what the provider says serves; empty if it stands aside */
};

/* `settings` are lines for [montlane_sect], or "". */
struct pair *pair_new(const char *settings);
void pair_free(struct pair *pair);

/* A pair whose provider serves with the next backend that this machine has, or NULL after the last. It frees the one
 * before: for (struct pair *pair = NULL; (pair = pair_next_backend(pair));) ... */
struct pair *pair_next_backend(struct pair *previous);

/* A pair that names the best backend, which then serves whatever it can. As CMocka fixtures, they keep it in *state. */
struct pair *pair_with_best_backend(const char *settings);
int pair_set_up(void **state);
int pair_tear_down(void **state);

/* One of the provider's text parameters. */
const char *pair_param(const struct pair *pair, const char *name);

/* The path of a configuration file like the pair's, which lasts as long as the pair. */
const char *pair_config(const struct pair *pair);

/* What a series of calls gave. Each note also takes the library and reason of every error queued since the last. */
struct transcript;
long note_value(struct transcript *transcript, const char *label, long value);
void note_bytes(struct transcript *transcript, const char *label, const void *bytes, size_t length);

/* Notes a call's return value, and gives it back. For a pointer, write NOTE(transcript, key != NULL). */
#define NOTE(transcript, call) note_value(transcript, #call, (long)(call))

/* Resets the counters, plays in both contexts, and fails at the first line on which the transcripts differ. */
typedef void differential_play(OSSL_LIB_CTX *libctx, struct transcript *transcript, const void *argument);
void assert_same(struct pair *pair, differential_play *play, const void *argument);

/* Since the last reset, pair->backend served `served` operations, no other served any, and `delegated` went to
 * OpenSSL. Past OpenSSL 3 the provider stands aside, and this asserts that nothing was counted. */
#define assert_work(pair, op, served, delegated) assert_work_at(pair, op, served, delegated, __FILE__, __LINE__)
void assert_work_at(const struct pair *pair, const char *op, uint64_t served, uint64_t delegated, const char *file,
                    int line);

#endif
