/* The tables of a set of moduli: a list that only grows, so that readers need no lock. */
#include <stdatomic.h>

#include "engine_src/core/memory.h"
#include "engine_src/power/power.h"

struct ml_cache_entry {
    struct ml_cache_entry *next;
    const void *owner;
    unsigned variant;
    _Alignas(ML_ALIGN) char tables[];
};

static const void *find(const struct ml_cache_entry *entry, const void *owner, unsigned variant) {
    while (entry && (entry->owner != owner || entry->variant != variant)) entry = entry->next;
    return entry ? entry->tables : NULL;
}

const void *ml_moduli_tables(struct ml_moduli *moduli, const void *owner, unsigned variant, size_t bytes,
                             void (*build)(void *tables, const void *argument), const void *argument) {
    struct ml_cache_entry *head = atomic_load_explicit(&moduli->cache, memory_order_acquire);
    const void *found = find(head, owner, variant);
    if (found) return found;

    struct ml_cache_entry *entry = ml_alloc(sizeof *entry + bytes);
    if (!entry) return NULL;
    entry->owner = owner;
    entry->variant = variant;
    build(entry->tables, argument);
    while (!found) {
        entry->next = head;
        if (atomic_compare_exchange_strong(&moduli->cache, &head, entry)) return entry->tables;
        found = find(head, owner, variant);
    }
    ml_free(entry);
    return found;
}

void ml_moduli_clear(struct ml_moduli *moduli) {
    struct ml_cache_entry *entry = atomic_exchange(&moduli->cache, NULL);
    while (entry) {
        struct ml_cache_entry *next = entry->next;
        ml_free(entry);
        entry = next;
    }
}
