/* Pin counts, in hash tables by address, which is stable for as long as it is a key.
 *
 * The address also chooses one of many shards, each with a lock of its own, so threads seldom meet.
 * A shard is a chunk of roots. It keeps its fresh pins and its settled ones in two tables, and an
 * object's count is the sum of its entries in both. */
#ifndef TN_ROOTS_PINS_H
#define TN_ROOTS_PINS_H

#include "space/memory.h"

#define TN_PIN_SHARDS 64

struct tn_root_set;

struct tn_pin {
    tn_ref object; /* 0 in an empty entry */
    size_t count;
};

struct tn_pin_table {
    struct tn_pin *entries; /* open addressing; at most half full */
    size_t capacity, used;
};

struct tn_pin_shard {
    tn_mutex lock;
    struct tn_pin_table fresh, settled;
    bool is_unsorted; /* some of `settled` may have become young, so all of it counts as fresh */
    char apart[TN_CACHE_LINE]; /* from the next shard's lock */
};

struct tn_pins {
    const struct tn_memory *memory;
    struct tn_pin_shard shards[TN_PIN_SHARDS];
    bool were_used; /* atomic; most programs never pin, and their pauses read no shard */
};

void tn_pins_destroy(struct tn_pins *pins);

/* Fails for lack of memory. */
bool tn_pins_add(struct tn_pins *pins, tn_ref object);
/* Fails if the object has no pin. */
bool tn_pins_remove(struct tn_pins *pins, tn_ref object);

/* For tn_roots_settle(). */
void tn_pins_settle(struct tn_root_set *set, bool all);

#endif
