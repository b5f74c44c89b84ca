/* montlane tune */
#include <err.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine_src/core/backends.h"
#include "engine_src/dispatch/tuning.h"
#include "engine_src/gpu/gpu.h"
#include "engine_src/threads/threads.h"
#include "provider/cli/cli.h"
#include "provider/cli/clock.h"
#include "provider/cli/crossovers.h"
#include "provider/cli/escape.h"
#include "provider/cli/files.h"
#include "provider/cli/options.h"
#include "provider/cli/text.h"

/* Shares of the time allowed. No measurement starts later than these, which leaves room for the last to end. */
static const double CPU_SHARE = 0.5, GPU_SHARE = 0.8;

enum { DEFAULT_SECONDS = 55, MOST_SECONDS = 3600 };

struct cell {
    enum ml_op op;
    unsigned bits;
    struct crossovers found;
};

struct session {
    struct ml_policy policy;
    const struct ml_backend *backend;
    unsigned cores;
    double start, seconds;
    struct cell cells[ML_OPS * ML_MOST_BANDS];
    size_t count, measured;
};

/* Long operands come last, so that they are the ones to be left out on a slow machine. */
static void list_cells(struct session *session) {
    static const unsigned stages[] = {0, 4096, 8192, 16384, 32768};
    for (size_t stage = 1; stage < ML_COUNT(stages); stage++)
        for (enum ml_op op = 0; op < ML_OPS; op++)
            for (const unsigned *bits = ml_bands(op); *bits; bits++)
                if (*bits > stages[stage - 1] && *bits <= stages[stage])
                    session->cells[session->count++] = (struct cell){.op = op, .bits = *bits};
}

static bool has_time(const struct session *session, double share) {
    return seconds_now() - session->start < share * session->seconds;
}

static void show(const struct session *session, const struct cell *cell) {
    const struct crossovers *found = &cell->found;
    const double times[] = {found->openssl, found->single, found->batch, found->threads, found->gpu};
    printf("%3td/%-3zu %-14s %5u", cell - session->cells + 1, session->count, ml_rule_name(cell->op), cell->bits);
    for (size_t i = 0; i < ML_COUNT(times); i++) printf(" %10s", times[i] > 0 ? format("%.2f", times[i]) : "-");
    putchar('\n');
    fflush(stdout);
}

static void tune_cpu(struct session *session) {
    printf("Timing %s on %u core%s, in microseconds a request.\n", ml_backend_name(session->backend->id),
           session->cores, session->cores == 1 ? "" : "s");
    printf("%7s %-14s %5s %10s %10s %10s %10s %10s\n", "", "operation", "bits", "OpenSSL", "single", "batch", "threads",
           "GPU");
    const double seconds_each = 0.4 * CPU_SHARE * session->seconds / (double)session->count;
    while (session->measured < session->count && has_time(session, CPU_SHARE)) {
        struct cell *cell = &session->cells[session->measured++];
        cell->found = measure_cpu(session->backend, session->cores, cell->op, cell->bits, seconds_each);
        show(session, cell);
    }
    if (session->measured < session->count)
        printf("The other %zu keep their built-in rules: give more --seconds to time them.\n",
               session->count - session->measured);
}

/* Each kernel takes seconds to compile, so the lengths in common use come first. */
static void tune_gpu(struct session *session) {
    static const unsigned lengths[] = {2048, 256, 4096, 3072, 384, 521, 1024, 224, 192, 1536};
    struct ml_gpu_report report = {0};
    for (size_t i = 0; i < ML_COUNT(lengths) && has_time(session, GPU_SHARE) && (!i || report.device[0]); i++) {
        for (struct cell *cell = session->cells; cell < session->cells + session->measured; cell++) {
            if (cell->bits != lengths[i] || !ml_gpu_serves(cell->op, cell->bits) || !has_time(session, GPU_SHARE))
                continue;
            measure_gpu(&cell->found, &session->policy, session->cores, cell->op, cell->bits);
            if (cell->found.gpu > 0) show(session, cell);
        }
        ml_gpu_report(&session->policy, &report);
    }
    if (report.device[0])
        printf("The GPU's times are for all the cores' requests together, on %s.\n", for_terminal(report.device));
    if (report.problem[0]) printf("GPU: %s.\n", for_terminal(report.problem));
}

/* Before the measurements, and not after. */
static void check_output(const char *path) {
    struct stat about;
    if (access(dirname(format("%s", path)), W_OK | X_OK) != 0) err(EXIT_FAILURE, "cannot write %s", for_terminal(path));
    if (stat(path, &about) != 0) return;
    const char *text = S_ISREG(about.st_mode) ? read_file(path, NULL) : NULL;
    if (!text || (about.st_size && !strcasestr(text, ML_TUNING_FORMAT)))
        errx(EXIT_FAILURE, "%s exists, and is not a tuning file: remove it, or choose another", for_terminal(path));
}

static void save(const struct session *session, const char *path) {
    struct ml_tuning tuning = {.backend = session->backend->id};
    for (const struct cell *cell = session->cells; cell < session->cells + session->measured; cell++)
        tuning.rules[cell->op][ml_band_of(cell->op, cell->bits)] = cell->found.rule;
    char *text = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&text, &length);
    if (memory) ml_tuning_print(memory, &tuning);
    if (!memory || fclose(memory) != 0 || !write_file(path, keep(text)))
        err(EXIT_FAILURE, "cannot write %s", for_terminal(path));
    printf("Wrote %s in %.0f s. To use it, give `montlane config` the option --set tuning_file=FILE.\n",
           for_terminal(path), seconds_now() - session->start);
}

int command_tune(int count, char *arguments[]) {
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"seconds", required_argument, NULL, 't'},
                                            {"set", required_argument, NULL, 's'},
                                            {0}};
    static struct session session = {.seconds = DEFAULT_SECONDS};
    struct ml_settings settings = ml_settings_default();
    const char *path = "montlane.tuning";
    for (int option; (option = next_option(count, arguments, options)) != -1;) {
        if (option == 'o') path = optarg;
        if (option == 's') apply_setting(&settings, optarg);
        if (option == 't') session.seconds = parse_seconds(optarg, MOST_SECONDS);
    }
    if (optind < count || !*path) usage_error("name the file with --output");
    check_output(path);

    session.policy = settings.policy;
    session.backend = ml_this_machine(&session.policy).backend;
    session.cores = ml_cores();
    if (session.policy.threads) session.cores = ML_MIN(session.cores, session.policy.threads);
    session.start = seconds_now();
    list_cells(&session);
    tune_cpu(&session);
    if (session.policy.gpu != ML_GPU_OFF) tune_gpu(&session);
    save(&session, path);
    return EXIT_SUCCESS;
}
