/* From a rule and the user's policy to a route. The first that applies wins: the GPU, OpenSSL, threads, the lanes. */
#include "engine_src/dispatch/rules.h"
#include "engine_src/gpu/gpu.h"
#include "engine_src/threads/threads.h"

/* Enough that a shared inversion costs each request little. A multiple of every backend's lanes. */
enum { LONGEST_CPU_BATCH = 64 };

struct question {
    const struct ml_machine *machine;
    const struct ml_policy *policy;
    enum ml_op op;
    unsigned bits;
    size_t count;
    unsigned barred_modes;
    struct ml_rule rule;
};

static bool allows(const struct question *asked, enum ml_mode mode) { return !(asked->barred_modes >> mode & 1); }

static bool reaches(size_t count, unsigned from) { return from != ML_NEVER && count >= from; }

static bool goes_to_gpu(const struct question *asked) {
    const struct ml_policy *policy = asked->policy;
    const bool wanted =
        policy->gpu == ML_GPU_ALWAYS || (policy->gpu == ML_GPU_AUTO && reaches(asked->count, asked->rule.gpu_from));
    return wanted && allows(asked, ML_MODE_GPU) && asked->machine->has_gpu(policy, asked->op, asked->bits);
}

/* The fewest requests that stay with us. */
static unsigned ours_from(const struct question *asked) {
    const struct ml_policy *policy = asked->policy;
    const bool common_key = asked->op == ML_OP_RSA_PRIVATE && asked->bits >= ML_SHORTEST_COMMON_RSA &&
                            asked->bits <= ML_LONGEST_COMMON_RSA && ml_backend_is_proven(asked->machine->backend->id);
    if (policy->backend || policy->never_delegate || common_key) return 1;
    /* Several requests beat OpenSSL where one does not only as a batch. */
    return asked->rule.ours_from == 1 || allows(asked, ML_MODE_BATCH) ? asked->rule.ours_from : ML_NEVER;
}

/* How many threads each request should have. */
static unsigned threads_each(const struct question *asked) {
    const struct ml_policy *policy = asked->policy;
    if (policy->threads == 1) return 1;
    if (policy->split == ML_SPLIT_PRIMES) return asked->op == ML_OP_RSA_PRIVATE ? 2 : 1;
    if (policy->split == ML_SPLIT_MULTIPARTITE) {
        const bool splits = ml_has_secret_exponent(asked->op) || asked->op == ML_OP_MODMUL;
        return splits && (policy->threads || asked->op == ML_OP_RSA_PRIVATE) ? ML_MOST_THREADS : 1;
    }
    const bool own_long_key = asked->op == ML_OP_RSA_PRIVATE && asked->bits >= ML_SHORTEST_THREADED_RSA;
    return ml_has_secret_exponent(asked->op) && (policy->threads || own_long_key) ? asked->rule.threads : 1;
}

/* Returns false to leave the requests on the calling thread. */
static bool spread(const struct question *asked, struct ml_route *route) {
    const struct ml_policy *policy = asked->policy;
    const unsigned each = threads_each(asked), parts = asked->op == ML_OP_RSA_PRIVATE ? 2 : 1;
    const bool may_share_products = policy->split != ML_SPLIT_PRIMES && allows(asked, ML_MODE_MULTIPARTITE);
    const bool may_part = policy->split != ML_SPLIT_MULTIPARTITE && allows(asked, ML_MODE_THREADS);
    if (each < 2 || !(may_share_products || may_part)) return false;
    const unsigned cores = asked->machine->cores(), usable = policy->threads ? ML_MIN(policy->threads, cores) : cores;
    if (usable < 2) return false;

    /* Whole parts on different threads never wait for one another, so they come first. */
    const size_t take = ML_MIN(asked->count, LONGEST_CPU_BATCH), tasks = take * parts;
    const unsigned team = ML_MIN(each, usable);
    const bool team_is_faster = team >= 2 * tasks || policy->split == ML_SPLIT_MULTIPARTITE;
    if (may_share_products && team_is_faster)
        *route = (struct ml_route){route->backend, ML_MODE_MULTIPARTITE, team, 1};
    else if (may_part && tasks > 1)
        *route = (struct ml_route){route->backend, ML_MODE_THREADS, (unsigned)ML_MIN(usable, tasks), take};
    else
        return false;
    return true;
}

/* How many requests to take as a batch: those that fill the lanes, and the rest if they are enough to repay it. */
static size_t batch_size(const struct question *asked) {
    const size_t full = ml_requests_in_lanes(asked->machine->backend, asked->op);
    if (asked->count < 2 || asked->rule.batch_from == ML_NEVER || !allows(asked, ML_MODE_BATCH)) return 0;
    const size_t count = ML_MIN(asked->count, LONGEST_CPU_BATCH), rest = count % full;
    return rest >= ML_MAX(asked->rule.batch_from, ours_from(asked)) ? count : count - rest;
}

struct ml_route ml_dispatch_on(const struct ml_machine *machine, const struct ml_policy *policy, enum ml_op op,
                               unsigned bits, size_t count, unsigned barred_modes) {
    const struct ml_backend *backend = machine->backend;
    const struct ml_route delegate = {.take = count};
    if (!backend || barred_modes >> ML_MODE_SINGLE & 1) return delegate;
    const struct question asked = {
        machine, policy, op, bits, count, barred_modes, ml_rule_for(policy->tuning, backend->id, op, bits)};

    if (goes_to_gpu(&asked)) {
        const size_t most = ml_is_curve_op(op) ? ML_GPU_CURVE_BATCH : ML_GPU_POWER_BATCH;
        return (struct ml_route){backend, ML_MODE_GPU, 1, ML_MIN(count, most)};
    }
    if (!reaches(count, ours_from(&asked))) return delegate;
    struct ml_route route = {backend, ML_MODE_SINGLE, 1, 1};
    if (spread(&asked, &route)) return route;
    const size_t batch = batch_size(&asked);
    return batch ? (struct ml_route){backend, ML_MODE_BATCH, 1, batch} : route;
}
