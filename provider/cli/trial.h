/* Alike requests for one operation and length, ready to be timed again and again on any route, or on OpenSSL. */
#ifndef PROVIDER_CLI_TRIAL_H
#define PROVIDER_CLI_TRIAL_H

#include "engine_src/dispatch/rules.h"

struct trial;

/* `bits` is the end of one of the operation's bands. These calls end the program if anything fails. */
struct trial *trial_new(enum ml_op op, unsigned bits, size_t requests);
void trial_free(struct trial *trial);

/* Runs `count` of the requests, from `first`. Those that the engine delegates go to trial_run_openssl().
 * Threads may run different requests at once, under a policy that never delegates. */
void trial_run(struct trial *trial, const struct ml_policy *policy, size_t first, size_t count);

/* One such operation, by stock OpenSSL. Not for plain arithmetic, which is never delegated. */
void trial_run_openssl(struct trial *trial);

/* A policy on `backend` that follows `rule` for the trial. It points to `tuning`, which it fills. */
struct ml_policy trial_policy(const struct trial *trial, const struct ml_backend *backend, struct ml_rule rule,
                              struct ml_tuning *tuning);

#endif
