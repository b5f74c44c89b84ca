#include "engine_src/dispatch/table.h"

#include "engine_src/dispatch/rules.h"
#include "engine_src/rsa/rsa.h"

enum { MOST_STEPS = ML_MODES + 1, LARGEST_PROBE = 64 };

/* Lengths that go the same way. */
struct line {
    enum ml_op op;
    unsigned from_bits, to_bits;
    struct step {
        size_t from; /* 0 past the last */
        const char *route;
        unsigned threads;
    } steps[MOST_STEPS + 1];
};

static struct line probe(const struct ml_machine *machine, const struct ml_policy *policy, enum ml_op op,
                         unsigned from_bits, unsigned to_bits) {
    struct line line = {op, from_bits, to_bits, {{0}}};
    const size_t gpu_from =
        machine->backend ? ml_rule_for(policy->tuning, machine->backend->id, op, to_bits).gpu_from : 0;
    size_t steps = 0;
    for (size_t i = 1; i <= LARGEST_PROBE + 1 && steps < MOST_STEPS; i++) {
        const size_t count = i <= LARGEST_PROBE ? i : ML_MAX(i, gpu_from);
        const struct ml_route route = ml_dispatch_on(machine, policy, op, to_bits, count, 0);
        const char *name = route.backend ? ml_mode_name(route.mode) : "delegated";
        if (!steps || strcmp(name, line.steps[steps - 1].route) != 0)
            line.steps[steps++] = (struct step){count, name, ML_MAX(route.threads, 1)};
    }
    return line;
}

static bool same_steps(const struct step *a, const struct step *b) {
    for (; a->from && a->from == b->from; a++, b++)
        if (a->threads != b->threads || strcmp(a->route, b->route) != 0) return false;
    return a->from == b->from;
}

/* The last length from `bits` on that no rule tells apart from it. */
static unsigned end_of_range(enum ml_op op, unsigned bits) {
    static const unsigned rsa_edges[] = {ML_SHORTEST_COMMON_RSA - 1, ML_SHORTEST_THREADED_RSA - 1};
    unsigned end = ml_bands(op)[ml_band_of(op, bits)];
    for (size_t i = 0; op == ML_OP_RSA_PRIVATE && i < ML_COUNT(rsa_edges); i++)
        if (rsa_edges[i] >= bits) end = ML_MIN(end, rsa_edges[i]);
    return end;
}

/* The longest line that starts at `bits`, or at the first curve from there. */
static struct line line_from(const struct ml_machine *machine, const struct ml_policy *policy, enum ml_op op,
                             unsigned bits) {
    unsigned end = end_of_range(op, bits);
    struct line line = probe(machine, policy, op, ml_is_curve_op(op) ? end : bits, end);
    while ((end = end_of_range(op, line.to_bits + 1)) > line.to_bits) {
        const struct line next = probe(machine, policy, op, end, end);
        if (!same_steps(line.steps, next.steps)) break;
        line.to_bits = end;
    }
    return line;
}

static void print_lines(FILE *out, const struct ml_machine *machine, const struct ml_policy *policy,
                        void (*print)(FILE *out, const struct line *line), const char *between) {
    const char *before = "";
    for (enum ml_op op = 0; op < (policy->never_delegate ? ML_OPS : ML_OP_MODEXP); op++) {
        for (unsigned bits = ML_MIN(ml_bands(op)[0], ML_RSA_SHORTEST); end_of_range(op, bits) >= bits;) {
            const struct line line = line_from(machine, policy, op, bits);
            (void)fputs(before, out);
            print(out, &line);
            before = between;
            bits = line.to_bits + 1;
        }
    }
}

static void print_text(FILE *out, const struct line *line) {
    char bits[32];
    (void)snprintf(bits, sizeof bits, line->from_bits < line->to_bits ? "%u-%u" : "%u", line->from_bits, line->to_bits);
    (void)fprintf(out, "%-14s %-12s", ml_rule_name(line->op), bits);
    for (const struct step *step = line->steps; step->from; step++) {
        (void)fprintf(out, "%s%s", step->from > 1 ? ", " : " ", step->route);
        if (step->threads > 1) (void)fprintf(out, " (%u)", step->threads);
        if (step->from > 1) (void)fprintf(out, " from %zu", step->from);
    }
    (void)fputc('\n', out);
}

void ml_print_routes(FILE *out, const struct ml_machine *machine, const struct ml_policy *policy) {
    (void)fputs("operation      bits         route (threads), by the number of requests\n", out);
    print_lines(out, machine, policy, print_text, "");
}

static void print_json(FILE *out, const struct line *line) {
    (void)fprintf(out, "{\"op\": \"%s\", \"from_bits\": %u, \"to_bits\": %u, \"routes\": [", ml_rule_name(line->op),
                  line->from_bits, line->to_bits);
    for (const struct step *step = line->steps; step->from; step++)
        (void)fprintf(out, "%s{\"from\": %zu, \"route\": \"%s\", \"threads\": %u}", step->from > 1 ? ", " : "",
                      step->from, step->route, step->threads);
    (void)fputs("]}", out);
}

void ml_print_routes_json(FILE *out, const struct ml_machine *machine, const struct ml_policy *policy) {
    (void)fputc('[', out);
    print_lines(out, machine, policy, print_json, ",\n  ");
    (void)fputc(']', out);
}
