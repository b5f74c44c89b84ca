/* Counting. Each CPU has its own shard, so threads and workers that run at once share no cache line. */
#include "engine_src/stats/stats.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "engine_src/core/backends.h"
#include "engine_src/core/clock.h"
#include "engine_src/stats/format.h"

_Static_assert((int)ML_OPS <= ML_STATS_NAMES && (int)ML_BACKENDS <= ML_STATS_NAMES, "the label holds every name");

enum { EXACT_ROW_TRIES = 16, CHECK_EVERY_NANOSECONDS = 50000 };

struct ml_stats {
    struct ml_stats_file *file;
    uint32_t shards; /* our own copy: nothing read from the file ever steers an address */
    bool named;
    atomic_bool damaged;
    struct {
        alignas(ML_STATS_LINE) _Atomic uint64_t at;
    } checked[];
};

static void write_label(struct ml_stats_label *label) {
    long cpus = sysconf(_SC_NPROCESSORS_CONF);
    *label = (struct ml_stats_label){.magic = ML_STATS_MAGIC,
                                     .format = ML_STATS_FORMAT,
                                     .shards = (uint32_t)ML_MIN(ML_MAX(cpus, 1), ML_STATS_MAX_SHARDS),
                                     .version = MONTLANE_VERSION};
    const char *program = program_invocation_short_name;
    strncpy(label->program, program && *program ? program : "unnamed", sizeof label->program - 1);
    const size_t most = ML_STATS_NAME_BYTES - 1;
    for (int i = 0; i < ML_OPS; i++) strncpy(label->ops[i], ml_op_name(i), most);
    for (int i = 0; i < ML_BACKENDS; i++) strncpy(label->backends[i], ml_backend_name(i), most);
    for (int i = 0; i < ML_MODES; i++) strncpy(label->modes[i], ml_mode_name(i), most);
    for (int i = 0; i < ML_REASONS; i++) strncpy(label->reasons[i], ml_reason_name(i), most);
    for (int i = 0; i < ML_EVENTS; i++) strncpy(label->events[i], ml_event_name(i), most);
}

struct ml_stats *ml_stats_open(const char *directory) {
    struct ml_stats_label label;
    write_label(&label);
    size_t bytes = sizeof(struct ml_stats) + (size_t)label.shards * ML_STATS_LINE;
    struct ml_stats *stats = aligned_alloc(ML_STATS_LINE, bytes);
    if (!stats) return NULL;
    memset(stats, 0, bytes);
    stats->shards = label.shards;
    stats->named = directory != NULL;
    stats->file = ml_stats_map(directory, &label);
    if (stats->file) return stats;
    free(stats);
    return NULL;
}

struct ml_stats *ml_stats_open_anonymous(void) {
    return ml_stats_open(NULL);
}

void ml_stats_close(struct ml_stats *stats) {
    if (!stats) return;
    munmap(stats->file, ml_stats_file_bytes(stats->shards));
    free(stats);
}

const void *ml_stats_address(const struct ml_stats *stats) { return stats ? stats->file : NULL; }

/* Touching a mapping past the end of a truncated file raises SIGBUS, and a guest may not handle signals. So the kernel
 * reads the tail first: a futex wait, which sandboxes allow, gives EAGAIN for a non-zero word and EFAULT for none. */
static bool is_whole(const struct ml_stats *stats) {
    const char *tail = (const char *)stats->file + ml_stats_tail_offset(stats->shards);
    int saved = errno;
    bool readable = syscall(SYS_futex, tail, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){0}) != 0 && errno == EAGAIN;
    errno = saved;
    return readable && memcmp(tail, ML_STATS_MAGIC, sizeof ML_STATS_MAGIC) == 0;
}

/* The system call would cost the shortest operations 2%, so a recent answer is trusted. */
static bool may_touch(struct ml_stats *stats, unsigned shard) {
    if (!stats->named) return true;
    if (atomic_load_explicit(&stats->damaged, memory_order_relaxed)) return false;
    const uint64_t now = (uint64_t)ml_nanoseconds();
    if (now - atomic_load_explicit(&stats->checked[shard].at, memory_order_relaxed) < CHECK_EVERY_NANOSECONDS)
        return true;
    if (!is_whole(stats)) {
        atomic_store_explicit(&stats->damaged, true, memory_order_relaxed);
        return false;
    }
    atomic_store_explicit(&stats->checked[shard].at, now, memory_order_relaxed);
    return true;
}

/* Finds or claims the key's row among `rows` rows from `first`, by open addressing. Returns -1 if it finds none. */
static int find_row(struct ml_stats_file *file, union ml_stats_key key, unsigned first, unsigned rows, unsigned tries) {
    unsigned hash = (unsigned)(((key.word ^ key.word >> 29) * 0x9e3779b97f4a7c15) >> 40);
    for (unsigned i = 0; i < tries; i++) {
        unsigned row = first + (hash + i) % rows;
        uint64_t found = atomic_load_explicit(&file->keys[row], memory_order_relaxed);
        if (found == 0 && atomic_compare_exchange_strong(&file->keys[row], &found, key.word)) return (int)row;
        if (found == key.word) return (int)row;
    }
    return -1;
}

static void add(struct ml_stats *stats, union ml_stats_key key, size_t count) {
    if (!stats) return;
    unsigned shard = (unsigned)sched_getcpu();
    if (shard >= stats->shards) shard %= stats->shards;
    if (!may_touch(stats, shard)) return;
    int row = find_row(stats->file, key, 0, ML_STATS_EXACT_ROWS, EXACT_ROW_TRIES);
    if (row < 0) {
        key.bits = 0;
        row = find_row(stats->file, key, ML_STATS_EXACT_ROWS, ML_STATS_SPARE_ROWS, ML_STATS_SPARE_ROWS);
    }
    if (row < 0) return;
    if (count > 1)
        atomic_fetch_add_explicit(&stats->file->shards[shard].rows[row].extra, count - 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&stats->file->shards[shard].rows[row].batches, 1, memory_order_relaxed);
}

void ml_stats_served(struct ml_stats *stats, enum ml_op op, unsigned bits, enum ml_backend_id backend,
                     enum ml_mode mode, size_t count) {
    union ml_stats_key key = {.bits = bits, .kind = ML_STATS_SERVED, .op = op, .backend = backend, .detail = mode};
    if (count) add(stats, key, count);
}

void ml_stats_delegated(struct ml_stats *stats, enum ml_op op, unsigned bits, enum ml_reason reason) {
    add(stats, (union ml_stats_key){.bits = bits, .kind = ML_STATS_DELEGATED, .op = op, .detail = reason}, 1);
}

void ml_stats_event(struct ml_stats *stats, enum ml_event event) {
    add(stats, (union ml_stats_key){.kind = ML_STATS_EVENT, .detail = event}, 1);
}
