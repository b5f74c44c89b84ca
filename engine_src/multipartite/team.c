/* Forms teams, and runs an exponentiation on each member. */
#include "engine_src/multipartite/team.h"

#include "engine_src/core/memory.h"
#include "engine_src/threads/threads.h"

/* Times in nanoseconds. A helper on an idle core may take this long to wake. */
enum { SHORTEST_STALL = 20000, LEAST_PATIENCE = 500000 };

/* One team, and all that its members need. Each has `member_bytes` of the memory. */
struct assignment {
    struct ml_team team;
    struct ml_ring ring;
    struct ml_power_part part;
    const struct ml_modulus *modulus;
    char *memory;
    size_t member_bytes;
};

struct meeting {
    const struct ml_team_plan *plan;
    unsigned teams;
    struct assignment assignments[ML_MOST_PARTS];
};

static void skip_pick(const struct ml_ring *ring, void *r, const void *table, unsigned entries,
                      const unsigned index[]) {
    (void)ring, (void)r, (void)table, (void)entries, (void)index;
}

/* After a dismissal the others run to the end with no work, and the first does all of it. */
static void multiply(const struct ml_ring *ring, void *r, const void *a, const void *b) {
    struct ml_member *member = (struct ml_member *)ring;
    if (!atomic_load_explicit(&member->team->dismissed, memory_order_relaxed) &&
        member->plan->method->multiply(member, r, a, b))
        return;
    if (member->index == 0)
        ml_long_multiply(&member->l, r, a, b);
    else
        member->ring.pick = skip_pick;
}

static void square(const struct ml_ring *ring, void *r, const void *a, unsigned times) {
    for (; times--; a = r) multiply(ring, r, a, NULL);
}

static void skip_store(const struct ml_ring *ring, ml_word *const x[], const void *a) { (void)ring, (void)x, (void)a; }

static size_t result_bytes(const struct assignment *assignment) { return assignment->modulus->count * sizeof(ml_word); }

/* The first tasks are the teams' first members, so that those start soonest. The result is staged at the start of
 * the memory, since it may be an operand that a late member has yet to read. */
static void take_part(void *argument, size_t task) {
    struct meeting *meeting = argument;
    struct assignment *assignment = &meeting->assignments[task % meeting->teams];
    if (task >= meeting->teams && assignment->team.dismissed) return;
    struct ml_member member = {.ring = assignment->ring,
                               .plan = meeting->plan,
                               .team = &assignment->team,
                               .index = (unsigned)(task / meeting->teams)};
    struct ml_power power = *assignment->part.power;
    char *memory = assignment->memory + member.index * assignment->member_bytes;
    power.result[assignment->part.part] = (ml_word *)memory;
    member.schedule = memory += ML_ALIGNED(result_bytes(assignment));
    member.ring.scratch = memory += ML_ALIGNED(member.plan->method->schedule_bytes);
    member.ring.multiply = multiply;
    member.ring.square = square;
    if (member.index) member.ring.store = skip_store;
    member.l = ml_long_view(&member.ring);

    /* A multiplication is 1.5 * length^2 limb products, and a fast core does a block of them in 1/3 ns. */
    const int64_t one_thread = (int64_t)member.l.length * member.l.length / member.l.block / 2;
    member.normal = SHORTEST_STALL + 4 * one_thread;
    member.patience =
        member.plan->patience ? member.plan->patience : ML_MAX(LEAST_PATIENCE, one_thread * power.exponent_bits / 32);
    member.plan->method->schedule(&member);
    ml_power_on_ring(&member.ring, ML_EXPONENT_SECRET, &(struct ml_power_part){&power, assignment->part.part},
                     memory + member.ring.scratch_bytes);
}

static void build_tables(void *tables, const void *argument) {
    const struct assignment *assignment = argument;
    ml_word *seed = (ml_word *)assignment->memory;
    struct ml_ring ring = assignment->ring;
    ring.scratch = assignment->memory + ML_ALIGNED(result_bytes(assignment));
    ml_modulus_power_of_two(assignment->modulus, seed, ring.seed_bits);
    ring.build(&ring, tables, &assignment->modulus, &(const ml_word *){seed});
}

static enum ml_status assign(struct assignment *assignment, const struct ml_team_plan *plan,
                             struct ml_power_part part) {
    struct ml_ring *ring = &assignment->ring;
    struct ml_team *team = &assignment->team;
    assignment->part = part;
    assignment->modulus = &part.power->moduli->part[part.part];
    if (!ml_long_plan(plan->backend, ring, assignment->modulus->bits, plan->method->shift)) return ML_DELEGATE;
    assignment->member_bytes = ML_ALIGNED(result_bytes(assignment)) + ML_ALIGNED(plan->method->schedule_bytes) +
                               ring->scratch_bytes + ml_power_workspace_bytes(ring, part.power->exponent_bits);
    team->members = plan->members;
    team->mailbox_bytes = ml_mailbox_bytes(ring);
    assignment->memory = ml_alloc(team->members * (assignment->member_bytes + 2 * team->mailbox_bytes));
    if (!assignment->memory) return ML_NO_MEMORY;
    team->mailboxes = assignment->memory + team->members * assignment->member_bytes;
    ml_team_open(team);

    ring->moduli = &assignment->modulus;
    ring->tables = ml_moduli_tables(part.power->moduli, ring->context, plan->method->shift * ML_MOST_PARTS + part.part,
                                    ring->table_bytes, build_tables, assignment);
    return ring->tables ? ML_OK : ML_NO_MEMORY;
}

enum ml_status ml_power_teams(const struct ml_team_plan *plan, const struct ml_power_part parts[], unsigned count,
                              bool *dismissed) {
    struct meeting meeting = {.plan = plan, .teams = count};
    enum ml_status status = ML_OK;
    for (unsigned i = 0; status == ML_OK && i < count; i++) status = assign(&meeting.assignments[i], plan, parts[i]);

    const unsigned threads = count * plan->members;
    if (status == ML_OK && threads == 1) take_part(&meeting, 0);
    if (status == ML_OK && threads > 1 && !ml_team_run_together(threads, take_part, &meeting)) status = ML_DELEGATE;

    for (unsigned i = 0; i < count; i++) {
        const struct assignment *assignment = &meeting.assignments[i];
        if (status == ML_OK)
            memcpy(parts[i].power->result[parts[i].part], assignment->memory, result_bytes(assignment));
        *dismissed |= assignment->team.dismissed;
        ml_free(assignment->memory);
    }
    return status;
}
