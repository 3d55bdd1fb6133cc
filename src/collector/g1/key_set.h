/* A set of cards, or of code root ids, in bounded memory. When it would outgrow its bound it gets
 * coarser: each entry then stands for twice as many neighbouring keys. So it may report keys that
 * were never added, which costs its reader only time. All zero is an empty set. */
#ifndef TN_COLLECTOR_G1_KEY_SET_H
#define TN_COLLECTOR_G1_KEY_SET_H

#include "os/probe.h"

struct tn_key_set {
    uint32_t *entries; /* (key >> shift) + 1, or 0; open addressing, at most half full */
    uint32_t capacity, count;
    /* The keys of the entry added last: their number, above the first. Also read without the
     * caller's lock; relaxed, as a set only grows between pauses. */
    uint64_t last;
    uint8_t shift;
    bool incomplete; /* a key was dropped for lack of memory */
};

/* Slots on one card often refer into one region, so this spares most of the locking. */
static inline bool tn_key_set_just_added(const struct tn_key_set *set, uint32_t key) {
    uint64_t last = tn_load_relaxed(&set->last);
    return key - (uint32_t)last < last >> 32;
}

/* `max_capacity` is a power of two. Returns false if the key was dropped. */
bool tn_key_set_add(struct tn_key_set *set, uint32_t key, size_t max_capacity,
                    struct tn_probes *probes);
bool tn_key_set_has(const struct tn_key_set *set, uint32_t key);
void tn_key_set_clear(struct tn_key_set *set);

static inline size_t tn_key_set_size(const struct tn_key_set *set) {
    return (size_t)set->count << set->shift;
}

/* Visits ranges of keys, [first, end). */
void tn_key_set_each(const struct tn_key_set *set,
                     void (*visit)(void *context, size_t first, size_t end), void *context);

#endif
