/* The tuning file's reader: it refuses with a message, or gives rules under which every request still has a route. */
#include "engine_src/dispatch/tuning.h"

#include <stdlib.h>
#include <unistd.h>

#include "engine_src/core/backends.h"
#include "tests/fuzz/input.h"

static char *valid;
static size_t valid_length;

static void make_valid_file(void) {
    struct ml_tuning tuning = {.backend = ml_backend_best()->id};
    tuning.rules[ML_OP_RSA_PRIVATE][3] = tuning.rules[ML_OP_ECDH][2] = (struct ml_rule){1, 2, ML_NEVER, 1};
    FILE *out = open_memstream(&valid, &valid_length);
    ml_tuning_print(out, &tuning);
    fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!valid) make_valid_file();
    struct input input = {data, size};
    const size_t count = 1 + take_below(&input, 300);
    const int file = take_edited_file(&input, valid, valid_length);
    char path[32], problem[512] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct ml_policy policy = {.gpu = ML_GPU_OFF, .threads = 1};
    struct ml_tuning *tuning = ml_tuning_load(path, &policy, problem, sizeof problem);
    expect(!tuning == (*problem != '\0'), false);
    policy.tuning = tuning;
    for (enum ml_op op = 0; tuning && op < ML_OPS; op++)
        for (const unsigned *bits = ml_bands(op); *bits; bits++) {
            const size_t take = ml_dispatch(&policy, op, *bits, count, 0).take;
            expect(take >= 1 && take <= count, lseek(file, 0, SEEK_END) != (off_t)valid_length);
        }
    free(tuning);
    close(file);
    return 0;
}
