/* montlane speed: two library contexts in one process take short turns, so that noise slows both alike. */
#include <ctype.h>
#include <err.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "provider/cli/cli.h"
#include "provider/cli/clock.h"
#include "provider/cli/counters.h"
#include "provider/cli/escape.h"
#include "provider/cli/files.h"
#include "provider/cli/median.h"
#include "provider/cli/options.h"
#include "provider/cli/process.h"
#include "provider/cli/recipe.h"
#include "provider/cli/workload.h"
#include "provider/params.h"

enum { STOCK, MONTLANE, SIDES };
enum { TURNS = 101, MOST_SECONDS = 600 };

static const struct family {
    const char *name, *prefix, *key_type;
    const char *usual, *lengths; /* the lengths that the bare name stands for, and all there are (NULL for a range) */
    struct step {
        const char *name;
        enum action action;
        const char *op; /* in the counters */
    } steps[4];
} families[] = {
    {"rsa",
     "rsa",
     "RSA",
     "2048 3072 4096",
     NULL,
     {{"sign", SIGN, "rsa_private"},
      {"decrypt", DECRYPT, "rsa_private"},
      {"verify", VERIFY, "rsa_public"},
      {"encrypt", ENCRYPT, "rsa_public"}}},
    {"ecdsa",
     "ecdsap",
     "EC",
     "256 384 521",
     "192 224 256 384 521",
     {{"sign", SIGN, "ecdsa_sign"}, {"verify", VERIFY, "ecdsa_verify"}}},
    {"ecdh",
     "ecdhp",
     "EC",
     "256 384 521",
     "192 224 256 384 521",
     {{"derive", DERIVE, "ecdh"}, {"keygen", GENERATE, "ec_keygen"}}},
    {"x25519", "x", "X25519", "25519", "25519", {{"derive", DERIVE, "x25519"}, {"keygen", GENERATE, "x25519"}}},
};

struct bench {
    OSSL_LIB_CTX *contexts[SIDES];
    double seconds; /* for each line */
};

static long times_slept(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* Operations a second, over one turn. A busy machine's time slices can fall in step with the turns, so the time that
 * other programs took is left out, unless this thread also slept, as it may while it waits for helpers. */
static double take_turn(struct workload *work, double seconds) {
    const clockid_t own_clock = one_thread_clock();
    const long sleeps = times_slept();
    double own_start = seconds_on(own_clock), start = seconds_now(), elapsed;
    unsigned calls = 0;
    do {
        workload_run(work);
        calls++;
    } while ((elapsed = seconds_now() - start) < seconds);
    return calls / (times_slept() == sleeps ? seconds_on(own_clock) - own_start : elapsed);
}

static struct ml_stats_report own_counters(void) {
    struct ml_stats_report report = {0};
    struct process self;
    if (process_read(&self, getpid())) process_add_counters(&self, &report);
    return report;
}

/* The backend that did the most of `op` between two readings. Equal rows differ only in their last two members. */
static const char *busiest_backend(const struct ml_stats_report *before, const struct ml_stats_report *after,
                                   const char *op) {
    const char *backend = after->count ? "stock" : "unknown";
    uint64_t most = 0;
    EACH_ROW (row, after) {
        uint64_t count = row->count;
        EACH_ROW (old, before)
            if (memcmp(old, row, offsetof(struct ml_stats_row, count)) == 0) count -= old->count;
        if (strcmp(row->op, op) != 0 || count <= most) continue;
        most = count;
        backend = for_terminal(row->backend);
    }
    return backend;
}

static void time_step(const struct bench *bench, const char *algorithm, const struct step *step, EVP_PKEY *key) {
    struct workload work[SIDES];
    /* Each side verifies and decrypts what the other made, so a wrong result is never timed. */
    for (int side = 0; side < SIDES; side++)
        workload_start(&work[side], step->action, key, bench->contexts[side], bench->contexts[!side]);
    if (step->action == DERIVE && memcmp(work[STOCK].output, work[MONTLANE].output, WORKLOAD_BYTES) != 0)
        errx(EXIT_FAILURE, "%s: Montlane's shared secret differs from OpenSSL's", algorithm);

    struct ml_stats_report before = own_counters();
    double rates[SIDES][TURNS], ratios[TURNS], end = seconds_now() + bench->seconds;
    size_t turns = 0;
    for (; turns < TURNS && (turns < 3 || seconds_now() < end); turns++) {
        for (int side = 0; side < SIDES; side++)
            rates[side][turns] = take_turn(&work[side], bench->seconds / (SIDES * TURNS));
        ratios[turns] = rates[MONTLANE][turns] / rates[STOCK][turns];
    }
    struct ml_stats_report after = own_counters();
    printf("%-10s %-8s %11.1f %11.1f %6.2fx  %s\n", algorithm, step->name, median_of(rates[STOCK], turns),
           median_of(rates[MONTLANE], turns), median_of(ratios, turns), busiest_backend(&before, &after, step->op));
    fflush(stdout);
    ml_stats_report_free(&before);
    ml_stats_report_free(&after);
    for (int side = 0; side < SIDES; side++) workload_end(&work[side]);
}

static void time_algorithm(const struct bench *bench, const struct family *family, const char *length) {
    OSSL_LIB_CTX *stock = bench->contexts[STOCK];
    EVP_PKEY *key = family->lengths ? EVP_PKEY_Q_keygen(stock, NULL, family->key_type, format("P-%s", length))
                                    : EVP_PKEY_Q_keygen(stock, NULL, "RSA", (size_t)strtoul(length, NULL, 10));
    if (!key) errx(EXIT_FAILURE, "cannot make a key: %s", openssl_errors());
    for (size_t i = 0; i < ML_COUNT(family->steps) && family->steps[i].name; i++)
        time_step(bench, format("%s%s", family->prefix, length), &family->steps[i], key);
    EVP_PKEY_free(key);
}

/* The lengths of `family` that a word asks for. */
static struct lines lengths_in(const char *word, const struct family *family) {
    if (strcasecmp(word, "ecdhx25519") == 0) word = "x25519"; /* as `openssl speed` calls it */
    if (strcasecmp(word, family->name) == 0) return split(family->usual, " ");
    if (strncasecmp(word, family->prefix, strlen(family->prefix)) != 0) return (struct lines){0};
    const char *length = word + strlen(family->prefix);
    char *end;
    unsigned long bits = strtoul(length, &end, 10);
    struct lines known = split(family->lengths ? family->lengths : "", " ");
    bool valid =
        known.count ? has_line(&known, length) : isdigit(*length) && !*end && bits >= 512 && bits <= 8 * WORKLOAD_BYTES;
    return split(valid ? length : "", " ");
}

static void start_contexts(struct bench *bench, const struct recipe *recipe) {
    const char *text = recipe_text(recipe);
    for (int side = 0; side < SIDES; side++) bench->contexts[side] = keep(OSSL_LIB_CTX_new());
    struct cnf cnf = cnf_parse("the configuration", text, bench->contexts[MONTLANE]);
    const char *error = cnf_apply(&cnf);
    if (error) errx(EXIT_FAILURE, "%s", error);
    EVP_KEYMGMT *keys = EVP_KEYMGMT_fetch(bench->contexts[MONTLANE], "RSA", ML_PROPERTY);
    if (!keys) errx(EXIT_FAILURE, "Montlane is inactive: `montlane run -- montlane status` says why");
    EVP_KEYMGMT_free(keys);

    const char *cpus = read_file("/proc/cpuinfo", NULL), *model = cpus ? strstr(cpus, "model name\t: ") : NULL;
    printf("Montlane %s and OpenSSL %s, one thread%s\n", MONTLANE_VERSION, OpenSSL_version(OPENSSL_VERSION_STRING),
           model ? format(", on %s", split(strchr(model, ':') + 2, "\n").at[0]) : "");
    printf("%-19s %11s %11s %7s  %s\n", "", "stock/s", "Montlane/s", "ratio", "backend");
}

int command_speed(int count, char *arguments[]) {
    static const struct option options[] = {
        {"seconds", required_argument, NULL, 't'}, {"set", required_argument, NULL, 's'}, {0}};
    struct recipe recipe = {.base = cnf_present_path()};
    struct bench bench = {.seconds = 0.5};
    for (int option; (option = next_option(count, arguments, options)) != -1;) {
        if (option == 's') recipe_set(&recipe, optarg);
        if (option == 't') bench.seconds = parse_seconds(optarg, MOST_SECONDS);
    }
    struct lines words = {0};
    for (int i = optind; i < count; i++) {
        size_t found = 0;
        for (size_t f = 0; f < ML_COUNT(families); f++) found += lengths_in(arguments[i], &families[f]).count;
        if (!found) usage_error(format("unknown algorithm \"%s\"", for_terminal(arguments[i])));
        add_line(&words, arguments[i]);
    }
    for (size_t f = 0; optind == count && f < ML_COUNT(families); f++) add_line(&words, families[f].name);

    start_contexts(&bench, &recipe);
    for (size_t i = 0; i < words.count; i++)
        for (size_t f = 0; f < ML_COUNT(families); f++) {
            struct lines lengths = lengths_in(words.at[i], &families[f]);
            for (size_t j = 0; j < lengths.count; j++) time_algorithm(&bench, &families[f], lengths.at[j]);
        }
    return EXIT_SUCCESS;
}
