/* Intel's crypto_mb on the same key and task as a load, eight requests a call. It takes its numbers as words, draws no
 * nonce, pads nothing, does not blind, and checks no result: all of which favours it. */
#ifndef BENCH_LIBRARY_CRYPTO_MB_H
#define BENCH_LIBRARY_CRYPTO_MB_H

#include "bench/library/load.h"

enum { CRYPTO_MB_LANES = 8 };

/* Makes one call and checks its result against the load's, which must have been run. NULL for PSS. It needs IFMA. */
void *crypto_mb_start(const struct load *load);
void crypto_mb_call(void *argument);

#endif
