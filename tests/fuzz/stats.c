/* The stats reader: whatever a file holds, every name in the report is a terminated string. */
#include <unistd.h>

#include "engine_src/stats/report.h"
#include "engine_src/stats/stats.h"
#include "tests/fuzz/input.h"

#define IS_TEXT(array) (memchr(array, 0, sizeof(array)) != NULL)

static const struct ml_stats_file *make_valid_file(void) {
    struct ml_stats *stats = ml_stats_open_anonymous();
    ml_stats_served(stats, ML_OP_RSA_PRIVATE, 2048, ML_BACKEND_AVX2, ML_MODE_BATCH, 4);
    ml_stats_delegated(stats, ML_OP_ECDH, 256, ML_REASON_INPUT);
    ml_stats_event(stats, ML_EVENT_GPU_FAILED);
    static struct ml_stats *volatile kept;
    return ml_stats_address(kept = stats);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct ml_stats_file *valid;
    if (!valid) valid = make_valid_file();
    struct input input = {data, size};
    const int file = take_edited_file(&input, valid, ml_stats_file_bytes(valid->label.shards));
    struct ml_stats_report report = {0};
    ml_stats_read(&report, file, 0);
    for (const struct ml_stats_row *row = report.rows; report.count && row < report.rows + report.count; row++)
        expect(IS_TEXT(row->program) && IS_TEXT(row->version) && IS_TEXT(row->event) && IS_TEXT(row->op) &&
                   IS_TEXT(row->backend) && IS_TEXT(row->mode) && IS_TEXT(row->reason),
               strcmp(row->program, valid->label.program) != 0);
    ml_stats_report_free(&report);
    close(file);
    return 0;
}
