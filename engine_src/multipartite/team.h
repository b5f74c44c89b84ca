/* A team: threads that share each multiplication of one exponentiation.
 *
 * Every member runs the whole exponentiation on a ring of its own, and ends each multiplication with the same limbs
 * as the others. So operands never travel, and nobody gives orders: only partial sums are exchanged. A member that
 * has waited too long dismisses the team, and the first member then finishes alone. */
#ifndef ENGINE_MULTIPARTITE_TEAM_H
#define ENGINE_MULTIPARTITE_TEAM_H

#include <stdatomic.h>

#include "engine_src/multipartite/long_ring.h"
#include "engine_src/power/power.h"

enum { ML_MOST_MEMBERS = ML_LONG_MOST_QUOTIENTS };

struct ml_member;

/* A way to share out a multiplication. */
struct ml_method {
    enum ml_long_shift shift;
    /* Fills member->schedule, which has schedule_bytes, before the first multiplication. */
    size_t schedule_bytes;
    void (*schedule)(struct ml_member *member);
    /* r = a * b, or a * a if b is NULL. False, with r untouched, if an exchange failed. */
    bool (*multiply)(struct ml_member *member, ml_limb *r, const ml_limb *a, const ml_limb *b);
};

struct ml_team_plan {
    const struct ml_backend *backend;
    const struct ml_method *method;
    unsigned members; /* in each team: 1 to ML_MOST_MEMBERS */
    unsigned k;       /* for the method */
    /* Nanoseconds that a member may lose to stalls. 0 for 1/32 of the time that one thread would need. */
    int64_t patience;
};

/* Computes 1 or 2 parts at once, with a team for each. ML_DELEGATE if the threads cannot be had.
 * Sets *dismissed if a team did not last. */
enum ml_status ml_power_teams(const struct ml_team_plan *plan, const struct ml_power_part parts[], unsigned count,
                              bool *dismissed);

/* What the members of a team share. */
struct ml_team {
    _Alignas(ML_ALIGN) atomic_bool dismissed;
    unsigned members;
    char *mailboxes; /* two for each member, used in turn */
    size_t mailbox_bytes;
};

enum ml_channel { ML_SUM, ML_LOW_QUOTIENT, ML_HIGH_QUOTIENT, ML_CHANNELS };
struct ml_post {
    struct ml_span span;
    int at; /* in the mailbox */
};

struct ml_member {
    struct ml_ring ring; /* first, so that the ring's calls can find the rest */
    struct ml_long l;
    const struct ml_team_plan *plan;
    struct ml_team *team;
    unsigned index;
    void *schedule;

    unsigned round;
    struct ml_post posts[ML_CHANNELS];
    int posted, posted_before[2]; /* columns in the next mailbox, and in each when it was last used */
    int64_t normal, patience;     /* a wait longer than `normal` is a stall */
};

/* A round is: posts, one exchange, gathers. Each of the channels takes one post in a round, of any span, and all of
 * them together take 3 * length + 8 * block columns. */
size_t ml_mailbox_bytes(const struct ml_ring *ring);
/* Empties a team's mailboxes, before any member starts. */
void ml_team_open(struct ml_team *team);

/* A hint, for a method to give when it starts on the work that it will post. */
void ml_prepare_posts(const struct ml_member *member);
/* Offers columns[span] to the team, relaxed so that they can be summed. */
void ml_post(struct ml_member *member, enum ml_channel channel, const ml_column *columns, struct ml_span span);
/* Waits for every member's posts. False if the team is dismissed. */
bool ml_exchange(struct ml_member *member);
/* columns[span] = the sum of what was posted there. */
void ml_gather(const struct ml_member *member, enum ml_channel channel, ml_column *columns, struct ml_span span);

/* The last round of a multiplication: r = the sum of every member's reduced sum, of which this one's is in `span`. */
bool ml_team_finish(struct ml_member *member, ml_limb *r, struct ml_span span);

#endif
