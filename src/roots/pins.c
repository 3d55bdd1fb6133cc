#include "roots/pins.h"

#include <stdlib.h>

#include "roots/source.h"
#include "sched/phase.h"

#define SMALLEST_CAPACITY 16
/* Neighbours share a shard, so a thread that pins what it has just made stays with one lock. */
#define NEIGHBOURHOOD_SHIFT 15
/* Holding an object in place costs about as much as looking at this many slots. */
#define SLOTS_PER_PIN 16

void tn_pins_destroy(struct tn_pins *pins) {
    for (size_t i = 0; i < TN_PIN_SHARDS; i++) {
        free(pins->shards[i].fresh.entries);
        free(pins->shards[i].settled.entries);
    }
}

/* ---- One table ---- */

/* The object's entry, or the empty one where it would go. */
static struct tn_pin *find(const struct tn_pin_table *table, tn_ref object) {
    size_t index = tn_hash_index(object, table->capacity);
    while (table->entries[index].object && table->entries[index].object != object)
        index = (index + 1) & (table->capacity - 1);
    return &table->entries[index];
}

static bool resize(struct tn_pin_table *table, struct tn_probes *probes, size_t capacity) {
    struct tn_pin_table old = *table;
    struct tn_pin *entries = tn_calloc(probes, capacity, sizeof *entries);
    if (!entries) return false;
    *table = (struct tn_pin_table){entries, capacity, old.used};
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].object) *find(table, old.entries[i].object) = old.entries[i];
    free(old.entries);
    return true;
}

/* Makes room for `count` more entries. */
static bool reserve(struct tn_pin_table *table, struct tn_probes *probes, size_t count) {
    size_t capacity = tn_max(table->capacity, SMALLEST_CAPACITY);
    while (2 * (table->used + count) > capacity) capacity *= 2;
    return capacity == table->capacity || resize(table, probes, capacity);
}

static void insert(struct tn_pin_table *table, struct tn_pin added) {
    struct tn_pin *pin = find(table, added.object);
    table->used += !pin->object;
    *pin = (struct tn_pin){added.object, pin->count + added.count};
}

/* The entries after it may have been displaced by it, so they are placed again. */
static void erase(struct tn_pin_table *table, struct tn_pin *pin) {
    *pin = (struct tn_pin){0};
    table->used--;
    size_t mask = table->capacity - 1;
    for (size_t i = (size_t)(pin - table->entries + 1) & mask; table->entries[i].object;
         i = (i + 1) & mask) {
        struct tn_pin displaced = table->entries[i];
        table->entries[i] = (struct tn_pin){0};
        *find(table, displaced.object) = displaced;
    }
}

/* A pause reads the whole table. */
static void shrink(struct tn_pin_table *table, struct tn_probes *probes) {
    size_t capacity = table->capacity;
    while (capacity > SMALLEST_CAPACITY && table->used < capacity / 16) capacity /= 2;
    if (capacity < table->capacity) resize(table, probes, capacity);
}

static bool count_down(struct tn_pin_table *table, struct tn_probes *probes, tn_ref object) {
    struct tn_pin *pin = table->used ? find(table, object) : NULL;
    if (!pin || !pin->object) return false;
    if (--pin->count) return true;
    erase(table, pin);
    shrink(table, probes);
    return true;
}

/* ---- The shards ---- */

static struct tn_pin_shard *lock_shard(struct tn_pins *pins, tn_ref object) {
    struct tn_pin_shard *shard =
        &pins->shards[tn_hash_index(object >> NEIGHBOURHOOD_SHIFT, TN_PIN_SHARDS)];
    tn_lock(&shard->lock);
    return shard;
}

static bool is_fresh(const struct tn_pins *pins, tn_ref object) {
    return tn_attributes_at(pins->memory, object) & TN_CONCERNS_YOUNG_PAUSE;
}

/* Keeps Invariant [fresh]. */
bool tn_pins_add(struct tn_pins *pins, tn_ref object) {
    if (!tn_load_relaxed(&pins->were_used)) tn_store_relaxed(&pins->were_used, true);
    struct tn_pin_shard *shard = lock_shard(pins, object);
    struct tn_pin_table *table = is_fresh(pins, object) ? &shard->fresh : &shard->settled;
    bool has_room = reserve(table, pins->memory->probes, 1);
    if (has_room) insert(table, (struct tn_pin){object, 1});
    tn_unlock(&shard->lock);
    return has_room;
}

bool tn_pins_remove(struct tn_pins *pins, tn_ref object) {
    struct tn_pin_shard *shard = lock_shard(pins, object);
    bool was_pinned = count_down(&shard->fresh, pins->memory->probes, object) ||
                      count_down(&shard->settled, pins->memory->probes, object);
    tn_unlock(&shard->lock);
    return was_pinned;
}

/* ---- As a source ---- */

static bool reads_settled(const struct tn_pin_shard *shard, bool only_fresh) {
    return !only_fresh || shard->is_unsorted;
}

static struct tn_root_load load(struct tn_root_set *set, unsigned table, bool only_fresh) {
    (void)table;
    size_t count = 0;
    for (size_t i = 0; set->pins.were_used && i < TN_PIN_SHARDS; i++) {
        const struct tn_pin_shard *shard = &set->pins.shards[i];
        count += shard->fresh.used + (reads_settled(shard, only_fresh) ? shard->settled.used : 0);
    }
    return (struct tn_root_load){count ? TN_PIN_SHARDS : 0, count * SLOTS_PER_PIN};
}

static void gather(const struct tn_pin_table *table, struct tn_root_batch *batch) {
    for (size_t i = 0; table->used && i < table->capacity; i++)
        if (table->entries[i].object) tn_batch_add(batch, table->entries[i].object);
}

static void scan(struct tn_root_set *set, unsigned table, bool only_fresh, size_t chunk,
                 struct tn_visitor *visitor) {
    (void)table;
    struct tn_root_batch batch = {.visitor = visitor};
    const struct tn_pin_shard *shard = &set->pins.shards[chunk];
    gather(&shard->fresh, &batch);
    if (reads_settled(shard, only_fresh)) gather(&shard->settled, &batch);
    tn_batch_flush(&batch);
}

const struct tn_root_source tn_pin_source = {
    TN_ROOT_PIN, "pin", TN_ROOTS_PINS, TN_ROOTS_FRESH_HANDLES, 0, load, scan};

/* ---- Settling ---- */

static bool belongs(const struct tn_pins *pins, const struct tn_pin *pin, bool among_fresh) {
    return pin->object && is_fresh(pins, pin->object) == among_fresh;
}

/* Moves the pins that belong in the shard's other table. Fails for lack of memory. */
static bool move_pins(const struct tn_pins *pins, struct tn_pin_shard *shard, bool to_fresh) {
    struct tn_pin_table *from = to_fresh ? &shard->settled : &shard->fresh;
    struct tn_pin_table *to = to_fresh ? &shard->fresh : &shard->settled;
    size_t count = 0;
    for (size_t i = 0; i < from->capacity; i++) count += belongs(pins, &from->entries[i], to_fresh);
    if (!count) return true;
    if (!reserve(to, pins->memory->probes, count)) return false;
    for (size_t i = 0; i < from->capacity; i++) {
        while (belongs(pins, &from->entries[i], to_fresh)) { /* erasing may move another here */
            insert(to, from->entries[i]);
            erase(from, &from->entries[i]);
        }
    }
    shrink(from, pins->memory->probes);
    return true;
}

static void settle_shard(void *context, size_t index, unsigned worker) {
    (void)worker;
    struct tn_pins *pins = context;
    struct tn_pin_shard *shard = &pins->shards[index];
    move_pins(pins, shard, false); /* if that fails they stay fresh, which only costs time */
    if (shard->is_unsorted) shard->is_unsorted = !move_pins(pins, shard, true);
}

void tn_pins_settle(struct tn_root_set *set, bool all) {
    for (size_t i = 0; all && set->pins.were_used && i < TN_PIN_SHARDS; i++)
        set->pins.shards[i].is_unsorted = set->pins.shards[i].settled.used;
    unsigned workers = tn_roots_workers(set, TN_ROOTS_PINS | TN_ROOTS_FRESH_HANDLES);
    tn_run_phase(set->pool, (struct tn_phase){"settle pins", load(set, 0, true).chunks,
                                              settle_shard, &set->pins, .max_workers = workers});
}
