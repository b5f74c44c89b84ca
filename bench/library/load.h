/* Arrays of library requests, ready to be timed. */
#ifndef BENCH_LIBRARY_LOAD_H
#define BENCH_LIBRARY_LOAD_H

#include <montlane.h>
#include <stdint.h>

enum task { TASK_SIGN, TASK_VERIFY, TASK_VERIFY_NEW_KEY, TASK_ECDH };

struct subject {
    const char *name;
    const char *key; /* an RSA length, a curve's name, or X25519 */
    enum task task;
    enum montlane_scheme scheme;
};

/* Ends with one that has no name. */
extern const struct subject subjects[];

/* Whether one of the words is part of the subject's name, or there are no words. */
bool is_wanted(const struct subject *subject, int count, char *words[]);

/* The requests share one key, digest and peer. For TASK_VERIFY_NEW_KEY each has a copy of the key, which never
 * earns a table. */
struct load {
    const struct subject *subject;
    EVP_PKEY *pkey;
    struct montlane_key *key;
    size_t count;
    uint8_t digest[32], peer[133], *outputs;
    struct montlane_sign_request *signs;
    struct montlane_verify_request *verifies;
    struct montlane_ecdh_request *agreements;
};

struct load *load_new(const struct subject *subject, size_t count);
void load_free(struct load *load);

/* One call to time: the first `count` requests, all of which must succeed. */
struct call {
    struct load *load;
    struct montlane_context *context;
    size_t count;
};
void call_library(void *argument);

struct montlane_context *context_with(struct montlane_options options);

#endif
