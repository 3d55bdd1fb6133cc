#include "collector/g1/key_set.h"

#include <stdlib.h>

#define SMALLEST_CAPACITY 16

static uint32_t *find(const struct tn_key_set *set, uint32_t entry) {
    size_t index = tn_hash_index(entry, set->capacity);
    while (set->entries[index] && set->entries[index] != entry)
        index = (index + 1) & (set->capacity - 1);
    return &set->entries[index];
}

static void insert(struct tn_key_set *set, uint32_t coarse_key) {
    uint32_t *place = find(set, coarse_key + 1);
    set->count += !*place;
    *place = coarse_key + 1;
}

static bool rebuild(struct tn_key_set *set, size_t capacity, unsigned coarsening,
                    struct tn_probes *probes) {
    uint32_t *old = set->entries, *entries = tn_calloc(probes, capacity, sizeof *entries);
    if (!entries) return false;
    size_t old_capacity = set->capacity;
    set->entries = entries;
    set->capacity = (uint32_t)capacity;
    set->count = 0;
    set->shift += coarsening;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i]) insert(set, (old[i] - 1) >> coarsening);
    free(old);
    return true;
}

bool tn_key_set_has(const struct tn_key_set *set, uint32_t key) {
    return set->count && *find(set, (key >> set->shift) + 1);
}

bool tn_key_set_add(struct tn_key_set *set, uint32_t key, size_t max_capacity,
                    struct tn_probes *probes) {
    while (2 * set->count >= set->capacity && !tn_key_set_has(set, key)) {
        bool grows = set->capacity < max_capacity;
        size_t capacity =
            grows ? tn_max(2 * (size_t)set->capacity, SMALLEST_CAPACITY) : set->capacity;
        if (rebuild(set, capacity, !grows, probes)) continue;
        set->incomplete = true;
        return false;
    }
    insert(set, key >> set->shift);
    tn_store_relaxed(&set->last, (uint64_t)1 << set->shift << 32 | key >> set->shift << set->shift);
    return true;
}

void tn_key_set_clear(struct tn_key_set *set) {
    free(set->entries);
    *set = (struct tn_key_set){0};
}

void tn_key_set_each(const struct tn_key_set *set,
                     void (*visit)(void *context, size_t first, size_t end), void *context) {
    for (size_t i = 0; i < set->capacity; i++)
        if (set->entries[i])
            visit(context, (size_t)(set->entries[i] - 1) << set->shift,
                  (size_t)set->entries[i] << set->shift);
}
