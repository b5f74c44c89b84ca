/* The library's arrays of requests, against stock OpenSSL doing one at a time through EVP. */
#include "bench/library/load.h"
#include "bench/suite/cell.h"
#include "bench/suite/keys.h"
#include "kernels/common.h"

enum { HUGE_BATCH = 100000, THREADED_BATCH = 1000 };

static const struct line {
    struct subject subject;
    enum action action;
    size_t largest; /* 100,000 RSA signatures would take six seconds a turn */
} lines[] = {{{"RSA-2048", "2048", TASK_SIGN, MONTLANE_RSA_PKCS1}, SIGN, THREADED_BATCH},
             {{"RSA-2048", "2048", TASK_VERIFY, MONTLANE_RSA_PKCS1}, VERIFY, HUGE_BATCH},
             {{"P-256", "P-256", TASK_SIGN, MONTLANE_ECDSA}, SIGN, HUGE_BATCH},
             {{"P-256", "P-256", TASK_VERIFY, MONTLANE_ECDSA}, VERIFY, HUGE_BATCH},
             {{"P-256", "P-256", TASK_ECDH, 0}, DERIVE, HUGE_BATCH},
             {{"X25519", "X25519", TASK_ECDH, 0}, DERIVE, HUGE_BATCH}};

static void time_batch(const struct line *line, size_t count, unsigned threads) {
    const struct cell cell = {threads > 1 ? "library-two-threads" : "library", line->subject.name,
                              action_names[line->action], count, .threaded = threads > 1};
    if (count > line->largest || !cell_is_wanted(&cell)) return;
    struct call call = {load_new(&line->subject, count),
                        context_with((struct montlane_options){.threads = threads, .backend = suite.backend}), count};
    struct workload stock;
    workload_start(&stock, line->action, call.load->pkey, suite.libctx[STOCK], NULL);
    cell_time(&cell, (struct entrant[]){{run_workload, &stock, 1}, {call_library, &call, count}}, SIDES);
    workload_end(&stock);
    montlane_context_free(call.context);
    load_free(call.load);
}

void time_batches(void) {
    static const size_t counts[] = {1, 3, 9, 64, HUGE_BATCH};
    for (size_t line = 0; line < ML_COUNT(lines); line++) {
        for (size_t i = 0; i < ML_COUNT(counts); i++) time_batch(&lines[line], counts[i], 1);
        time_batch(&lines[line], THREADED_BATCH, 2);
    }
}
