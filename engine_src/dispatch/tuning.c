#include "engine_src/dispatch/tuning.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/crypto.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine_src/core/backends.h"
#include "engine_src/dispatch/word.h"
#include "engine_src/threads/threads.h"

#define FORMAT_VERSION "1"
#define BLANKS " \t\r\n"

enum { LONGEST_FILE = 65536, CPU_BYTES = 256, MOST_REQUESTS = 1000000 };

/* Appends the words of `text`, each after one space. It cuts `text` up. */
static void append_words(char out[CPU_BYTES], char *text) {
    for (char *rest, *word = strtok_r(text, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
        (void)snprintf(out + strlen(out), CPU_BYTES - strlen(out), " %s", word);
}

/* The first processor's make and model, by the fields that x86, Arm, POWER and RISC-V have for them. */
static void describe_cpu(char out[CPU_BYTES]) {
    static const char *const fields[] = {"vendor_id\t",       "cpu family\t", "model\t", "model name\t",
                                         "CPU implementer\t", "CPU part\t",   "cpu\t",   "uarch\t"};
    char line[CPU_BYTES];
    out[0] = '\0';
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && fgets(line, sizeof line, file) && line[0] != '\n')
        for (size_t i = 0; i < ML_COUNT(fields); i++)
            if (!strncmp(line, fields[i], strlen(fields[i])) && strchr(line, ':')) {
                line[strcspn(line, "#")] = '\0';
                append_words(out, strchr(line, ':') + 1);
            }
    if (file) (void)fclose(file);
}

static void print_count(FILE *out, unsigned count) {
    (void)(count == ML_NEVER ? fprintf(out, " %10s", "never") : fprintf(out, " %10u", count));
}

void ml_tuning_print(FILE *out, const struct ml_tuning *tuning) {
    char cpu[CPU_BYTES];
    describe_cpu(cpu);
    (void)fprintf(out, "# Measured by montlane " MONTLANE_VERSION ", beside OpenSSL %s.\n",
                  OpenSSL_version(OPENSSL_VERSION_STRING));
    (void)fprintf(out, ML_TUNING_FORMAT " " FORMAT_VERSION "\ncpu%s\nbackend %s\n", cpu,
                  ml_backend_name(tuning->backend));
    (void)fputs("# operation    up_to_bits  ours_from batch_from   gpu_from    threads\n", out);
    for (enum ml_op op = 0; op < ML_OPS; op++) {
        for (unsigned band = 0; ml_bands(op)[band]; band++) {
            const struct ml_rule *rule = &tuning->rules[op][band];
            if (!rule->threads) continue;
            const unsigned counts[] = {ml_bands(op)[band], rule->ours_from, rule->batch_from, rule->gpu_from,
                                       rule->threads};
            (void)fprintf(out, "%-14s", ml_rule_name(op));
            for (size_t i = 0; i < ML_COUNT(counts); i++) print_count(out, counts[i]);
            (void)fputc('\n', out);
        }
    }
    (void)fputs("end\n", out);
}

struct reader {
    char *rest_of_file, *rest_of_line;
    unsigned line;
};

static bool is(const char *word, const char *expected) { return word && ml_same_word(word, expected); }

static char *next_word(struct reader *reader) { return strtok_r(NULL, BLANKS, &reader->rest_of_line); }

/* The first word of the next line that has one, or NULL. */
static char *next_line(struct reader *reader) {
    while (reader->rest_of_file) {
        char *line = reader->rest_of_file, *end = line + strcspn(line, "\r\n");
        reader->rest_of_file = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
        reader->line++;
        line[strcspn(line, "#\r\n")] = '\0';
        char *word = strtok_r(line, BLANKS, &reader->rest_of_line);
        if (word) return word;
    }
    return NULL;
}

static bool read_count(struct reader *reader, unsigned *count, unsigned most) {
    const char *word = next_word(reader);
    *count = ML_NEVER;
    if (!word || word[strspn(word, "0123456789")]) return is(word, "never");
    const unsigned long value = strtoul(word, NULL, 10);
    *count = (unsigned)value;
    return value >= 1 && value <= most;
}

/* These return what is wrong, or NULL. */
static const char *read_rule(struct reader *reader, const char *name, struct ml_tuning *tuning) {
    enum ml_op op = 0;
    while (op < ML_OPS && !is(name, ml_rule_name(op))) op++;
    if (op == ML_OPS) return "this is not the name of an operation";
    unsigned bits = 0;
    struct ml_rule rule;
    if (!read_count(reader, &bits, MOST_REQUESTS) || bits != ml_bands(op)[ml_band_of(op, bits)])
        return "this is not one of the operation's lengths";
    if (!read_count(reader, &rule.ours_from, MOST_REQUESTS) || !read_count(reader, &rule.batch_from, MOST_REQUESTS) ||
        !read_count(reader, &rule.gpu_from, MOST_REQUESTS) || !read_count(reader, &rule.threads, ML_MOST_THREADS) ||
        !rule.threads || next_word(reader))
        return "a rule needs three batch sizes, each a number or \"never\", and 1 to 256 threads";
    struct ml_rule *kept = &tuning->rules[op][ml_band_of(op, bits)];
    if (kept->threads) return "this operation and length already have a rule";
    *kept = rule;
    return NULL;
}

static const char *read_text(struct reader *reader, struct ml_tuning *tuning) {
    if (!is(next_line(reader), ML_TUNING_FORMAT)) return "this is not a tuning file in ASCII or UTF-8";
    if (!is(next_word(reader), FORMAT_VERSION)) return "its format is of another version";

    char theirs[CPU_BYTES] = "", ours[CPU_BYTES];
    if (!is(next_line(reader), "cpu")) return "the cpu line is missing";
    append_words(theirs, reader->rest_of_line);
    describe_cpu(ours);
    if (!is(theirs, ours)) return "it was measured on another CPU";
    if (!is(next_line(reader), "backend")) return "the backend line is missing";
    if (!is(next_word(reader), ml_backend_name(tuning->backend))) return "it was measured on another backend";

    for (const char *word; !is(word = next_line(reader), "end");) {
        const char *wrong = word ? read_rule(reader, word, tuning) : "it is cut short";
        if (wrong) return wrong;
    }
    return next_line(reader) ? "there is text after the end" : NULL;
}

/* A pipe or a device must not hold up the host. */
static const char *read_file(const char *path, char text[LONGEST_FILE]) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0) return strerror(errno);
    struct stat about;
    const char *wrong = NULL;
    if (fstat(file, &about) || !S_ISREG(about.st_mode))
        wrong = "it is not a regular file";
    else if (about.st_size >= LONGEST_FILE)
        wrong = "it is too long";
    else if (read(file, text, LONGEST_FILE - 1) < 0)
        wrong = strerror(errno);
    close(file);
    return wrong;
}

struct ml_tuning *ml_tuning_load(const char *path, const struct ml_policy *policy, char *problem,
                                 size_t problem_bytes) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const struct ml_backend *backend = ml_this_machine(policy).backend;
    struct ml_tuning *tuning = calloc(1, sizeof *tuning);
    char *text = calloc(1, LONGEST_FILE), place[32] = "";
    const char *wrong = !backend ? "no backend serves" : tuning && text ? read_file(path, text) : strerror(ENOMEM);
    if (!wrong) {
        struct reader reader = {.rest_of_file = text + (memcmp(text, byte_order_mark, 3) ? 0 : 3)};
        tuning->backend = backend->id;
        wrong = read_text(&reader, tuning);
        (void)snprintf(place, sizeof place, "line %u: ", reader.line);
    }
    free(text);
    if (!wrong) return tuning;
    (void)snprintf(problem, problem_bytes, "tuning_file %.250s is ignored: %s%s. Write it with `montlane tune`", path,
                   place, wrong);
    free(tuning);
    return NULL;
}
