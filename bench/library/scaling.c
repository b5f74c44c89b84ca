/* The library over cores, and its memory for a million requests.
 * Usage: bench_library_scaling [WORD...], for only the lines that contain one of the words; "million" is one. */
#include <malloc.h>
#include <openssl/crypto.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/library/load.h"
#include "bench/support/race.h"
#include "engine_src/threads/threads.h"
#include "kernels/common.h"

enum { MOST_STEPS = 10, MICROSECONDS_A_CORE = 10000 };

/* 1, 2, 4 and so on, then every core. */
static size_t list_threads(unsigned threads[MOST_STEPS]) {
    size_t steps = 0;
    for (unsigned count = 1; count < ml_cores(); count *= 2) threads[steps++] = count;
    threads[steps++] = ml_cores();
    return steps;
}

/* Every thread gets about as much work, whatever the subject. */
static size_t requests_a_core(const struct subject *subject) {
    enum { SAMPLE = 64 };
    struct call call = {load_new(subject, SAMPLE), context_with((struct montlane_options){.threads = 1}), SAMPLE};
    struct contender sample = {.call = call_library, .argument = &call};
    race(&sample, 1, 0);
    montlane_context_free(call.context);
    load_free(call.load);
    return SAMPLE * (1 + (size_t)(MICROSECONDS_A_CORE / sample.best));
}

static const size_t small_batches[] = {1, 4, 16, 64, 256};

/* What every core gains on one, where waking the helpers counts. */
static void time_small_batches(const struct call *one, const struct call *all) {
    for (size_t i = 0; i < ML_COUNT(small_batches) && small_batches[i] <= all->count; i++) {
        struct call calls[] = {{one->load, one->context, small_batches[i]},
                               {all->load, all->context, small_batches[i]}};
        struct contender pair[] = {{.call = call_library, .argument = &calls[0]},
                                   {.call = call_library, .argument = &calls[1]}};
        race(pair, ML_COUNT(pair), 0.02);
        printf(" %7.2fx", pair[0].median / pair[1].median);
    }
    printf("\n");
}

static void time_subject(const struct subject *subject, const unsigned threads[], size_t steps) {
    const size_t each = requests_a_core(subject);
    struct load *load = load_new(subject, each * threads[steps - 1]);
    struct call calls[MOST_STEPS];
    struct contender all[MOST_STEPS];
    for (size_t i = 0; i < steps; i++) {
        calls[i] =
            (struct call){load, context_with((struct montlane_options){.threads = threads[i]}), each * threads[i]};
        all[i] = (struct contender){.call = call_library, .argument = &calls[i]};
    }
    race(all, steps, 0.4);
    printf("%-22s %10.0f", subject->name, 1e6 * (double)each / all[0].best);
    for (size_t i = 1; i < steps; i++) printf(" %7.2fx", all[0].best / all[i].best * threads[i]);
    printf(" %13.0f", 1e6 * (double)calls[steps - 1].count / all[steps - 1].best);
    time_small_batches(&calls[0], &calls[steps - 1]);
    for (size_t i = 0; i < steps; i++) montlane_context_free(calls[i].context);
    load_free(load);
}

/* The library and the engine take their working memory from OpenSSL's allocator. */
static atomic_bool counting;
static atomic_long held, most_held;

static void note(void *memory, long sign) {
    if (!counting) return;
    const long change = sign * (long)malloc_usable_size(memory), now = atomic_fetch_add(&held, change) + change;
    for (long most = most_held; now > most && !atomic_compare_exchange_weak(&most_held, &most, now);) continue;
}

static void *counted_realloc(void *memory, size_t bytes, const char *file, int line) {
    (void)file, (void)line;
    note(memory, -1);
    memory = realloc(memory, bytes);
    note(memory, 1);
    return memory;
}

static void *counted_malloc(size_t bytes, const char *file, int line) {
    return counted_realloc(NULL, bytes, file, line);
}

static void counted_free(void *memory, const char *file, int line) {
    (void)file, (void)line;
    note(memory, -1);
    free(memory);
}

static void weigh(const struct subject *subject) {
    enum { MILLION = 1000000, MOST_BYTES_A_CORE = 1 << 20 };
    struct call call = {load_new(subject, MILLION), context_with((struct montlane_options){0}), 100};
    call_library(&call);
    printf("%-22s", subject->name);
    for (call.count = 100; call.count <= MILLION; call.count *= 100) {
        held = most_held = 0;
        counting = true;
        call_library(&call);
        counting = false;
        printf(" %9ld", most_held / 1024);
        require(most_held < (long)MOST_BYTES_A_CORE * ml_cores(), "bounded memory");
    }
    printf("\n");
    montlane_context_free(call.context);
    load_free(call.load);
}

int main(int argc, char *argv[]) {
    require(CRYPTO_set_mem_functions(counted_malloc, counted_realloc, counted_free), "counting allocations");
    unsigned threads[MOST_STEPS];
    const size_t steps = list_threads(threads);
    printf("%-22s %10s", "threads", "1/s");
    for (size_t i = 1; i < steps; i++) printf(" %8u", threads[i]);
    printf(" %13s", "all/s");
    for (size_t i = 0; i < ML_COUNT(small_batches); i++) printf(" %4s %3zu", "on", small_batches[i]);
    printf("\n");
    for (const struct subject *subject = subjects; subject->name; subject++)
        if (subject->task != TASK_VERIFY_NEW_KEY && is_wanted(subject, argc - 1, argv + 1))
            time_subject(subject, threads, steps);

    if (!is_wanted(&(struct subject){.name = "million"}, argc - 1, argv + 1)) return 0;
    printf("\n%-22s %9d %9d %9d\n", "peak KiB, for requests", 100, 10000, 1000000);
    for (const struct subject *subject = subjects; subject->name; subject++)
        if (is_wanted(subject, 3, (char *[]){"2048 PSS verify", "256 sign", "X25519"})) weigh(subject);
    return 0;
}
