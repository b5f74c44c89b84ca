/* How members pass columns to one another. A mailbox has one writer. Members use their two in turn, so one is
 * rewritten only after an exchange which shows that everybody has read it. */
#include "engine_src/multipartite/team.h"
#include "engine_src/threads/pool.h"

enum { SPINS_PER_LOOK = 64, COLUMNS_PER_LINE = ML_ALIGN / sizeof(ml_column) };

/* The header is one cache line, so seeing the round brings the spans too. */
struct mailbox {
    atomic_uint round;
    struct ml_post posts[ML_CHANNELS];
    _Alignas(ML_ALIGN) ml_column columns[];
};

size_t ml_mailbox_bytes(const struct ml_ring *ring) {
    const struct ml_long_kernels *kernels = ring->context;
    return ML_ALIGNED(sizeof(struct mailbox) + (3 * ring->limbs + 8 * (size_t)kernels->block) * sizeof(ml_column));
}

static struct mailbox *mailbox_of(const struct ml_team *team, unsigned member, unsigned round) {
    return (struct mailbox *)(team->mailboxes + (2 * member + round % 2) * team->mailbox_bytes);
}

void ml_team_open(struct ml_team *team) {
    atomic_init(&team->dismissed, false);
    for (unsigned i = 0; i < 2 * team->members; i++) memset(mailbox_of(team, i / 2, i), 0, sizeof(struct mailbox));
}

void ml_post(struct ml_member *member, enum ml_channel channel, const ml_column *columns, struct ml_span span) {
    if (span.from >= span.to) return;
    struct mailbox *box = mailbox_of(member->team, member->index, member->round + 1);
    member->posts[channel] = (struct ml_post){span, member->posted};
    member->l.kernels->relax(box->columns + member->posted, columns + span.from, span.to - span.from);
    member->posted += span.to - span.from;
}

static bool has_arrived(const struct mailbox *box, unsigned round) {
    return atomic_load_explicit(&box->round, memory_order_acquire) == round;
}

/* Spins through a normal wait. In a stall it yields, in case the other member needs this very core. All of a
 * stall counts as lost, its spinning too. */
static bool wait_for(struct ml_member *member, const struct mailbox *box) {
    int64_t since = 0, stall = 0;
    for (;;) {
        for (int spins = stall ? 1 : SPINS_PER_LOOK; spins--; ml_spin())
            if (has_arrived(box, member->round)) {
                member->patience -= stall;
                return true;
            }
        if (stall) sched_yield();
        const int64_t now = ml_nanoseconds();
        if (!since) since = now;
        if (now - since > member->normal) stall = now - since;
        if (stall > member->patience) member->team->dismissed = true;
        if (member->team->dismissed) return false;
    }
}

/* Takes the line back from its readers now, so that the write need not wait for that. */
static void prefetch_to_write(const void *line) {
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)line));
#else
    __builtin_prefetch(line, 1);
#endif
}

bool ml_exchange(struct ml_member *member) {
    const struct ml_team *team = member->team;
    struct mailbox *own = mailbox_of(team, member->index, ++member->round);
    memcpy(own->posts, member->posts, sizeof own->posts);
    atomic_store_explicit(&own->round, member->round, memory_order_release);
    memset(member->posts, 0, sizeof member->posts);
    member->posted_before[member->round % 2] = member->posted;
    member->posted = 0;

    /* Asking for every header first overlaps the misses. */
    for (unsigned i = 0; i < team->members; i++) __builtin_prefetch(mailbox_of(team, i, member->round));
    for (unsigned i = 0; i < team->members; i++)
        if (!wait_for(member, mailbox_of(team, i, member->round))) return false;
    return true;
}

void ml_gather(const struct ml_member *member, enum ml_channel channel, ml_column *columns, struct ml_span span) {
    const struct ml_team *team = member->team;
    for (unsigned i = 0; i < team->members; i++) {
        const struct mailbox *box = mailbox_of(team, i, member->round);
        const struct ml_post post = box->posts[channel];
        const struct ml_span both = ml_span_overlap(post.span, span);
        for (int c = both.from; i != member->index && c < both.to; c += COLUMNS_PER_LINE)
            __builtin_prefetch(box->columns + post.at + c - post.span.from);
    }
    ml_long_clear(columns, span);
    for (unsigned i = 0; i < team->members; i++) {
        const struct mailbox *box = mailbox_of(team, i, member->round);
        const struct ml_post post = box->posts[channel];
        const struct ml_span both = ml_span_overlap(post.span, span);
        if (both.from < both.to)
            member->l.kernels->add(columns + both.from, box->columns + post.at + both.from - post.span.from,
                                   both.to - both.from);
    }
}

void ml_prepare_posts(const struct ml_member *member) {
    const struct mailbox *box = mailbox_of(member->team, member->index, member->round + 1);
    for (int c = 0; c < member->posted_before[(member->round + 1) % 2]; c += COLUMNS_PER_LINE)
        prefetch_to_write(box->columns + c);
}

bool ml_team_finish(struct ml_member *member, ml_limb *r, struct ml_span span) {
    const struct ml_long *l = &member->l;
    ml_post(member, ML_SUM, l->sum, ml_span_overlap(span, ml_long_result_span(l)));
    if (!ml_exchange(member)) return false;
    ml_gather(member, ML_SUM, l->sum, ml_long_result_span(l));
    ml_long_finish(l, r);
    return true;
}
