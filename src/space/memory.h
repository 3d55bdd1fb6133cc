/* The reserved heap and the tables beside it. Each table's pointer is biased, so that it is indexed
 * by a shifted address.
 *
 * Invariant [committed]: wherever the heap is committed, so are its tables. A collection therefore
 * never has to ask the system for them. Elsewhere only the attributes may be read. */
#ifndef TN_SPACE_MEMORY_H
#define TN_SPACE_MEMORY_H

#include "flags/flags.h"
#include "object/object.h"
#include "os/memory.h"

#define TN_CARD_BYTES ((size_t)1 << TN_CARD_SHIFT)

struct tn_extent {
    uintptr_t start, end;
};

static inline size_t tn_extent_bytes(struct tn_extent extent) { return extent.end - extent.start; }
static inline bool tn_extent_holds(struct tn_extent extent, uintptr_t address) {
    return address - extent.start < extent.end - extent.start;
}

#define TN_SMALLEST_GRANULE (64 * TN_KB)

/* What a policy tells the shared parts about each granule: a G1 region, or 64 KB of a space. */
enum tn_attribute {
    TN_YOUNG = 1,      /* its own slots need no cards, and slots that point into it do */
    TN_REMEMBERED = 2, /* old, and has a remembered set */
    /* The rest last for one evacuation. */
    TN_COLLECTED = 4,
    TN_IN_PLACE = 8,   /* collected, but its survivors become old where they are */
    TN_UNREACHED = 16, /* a humongous object to which no reference has been found yet */
    TN_HAS_KEPT = 32,  /* holds an object that was pinned or could not be copied */
    TN_COPY_FAILED = 64,
};

struct tn_memory {
    struct tn_model model;
    uint8_t *attributes;
    unsigned granule_shift;
    uint8_t *cards;                    /* see cards.h */
    uint8_t *other_cards;              /* NULL, unless the barrier takes turns between two tables */
    uint32_t *offsets;                 /* see offsets.h */
    struct tn_unrecorded *unrecorded;  /* see unrecorded.h */
    struct tn_untouched *untouched;    /* see untouched.h */
    uint64_t *marks;                   /* see marks.h */
    uint64_t *forwarding;              /* the compactor's: an entry for each card */
    uint64_t *pause_gray, *cycle_gray; /* see trace/gray.h */
    size_t huge_page_bytes;            /* 0 if the heap is not to have any */
    bool poisons;                      /* stress modes: memory that is freed is overwritten */
    bool young_offsets;                /* something looks up objects by address in young spaces */
    bool pretouches;
    struct tn_probes *probes;
    struct tn_mapping heap_mapping, table_mapping;
};

/* Fills in all but the model's layouts, fillers and encoding. */
bool tn_memory_init(struct tn_memory *memory, const struct tn_flags *flags,
                    struct tn_probes *probes, size_t bytes, unsigned granule_shift);
void tn_memory_destroy(struct tn_memory *memory);

/* A card table beside the barrier's, for a collector to use as it likes. */
uint8_t *tn_memory_second_cards(const struct tn_memory *memory);

/* `part` of the reserved heap is committed from its start up to `end`. This moves that to
 * `new_end`. Only growing can fail. */
bool tn_memory_move_end(const struct tn_memory *memory, struct tn_extent part, uintptr_t end,
                        uintptr_t new_end);
/* Returns the pages of a committed range that is free, and those of its tables. */
void tn_memory_discard(const struct tn_memory *memory, uintptr_t start, uintptr_t end);
/* While nothing is marked or gray: returns the pages of the tables that only collections use. */
void tn_memory_discard_scratch(const struct tn_memory *memory);
/* Under AlwaysPreTouch, takes the pages of a committed range that is free. */
void tn_memory_pretouch(const struct tn_memory *memory, uintptr_t start, uintptr_t end);

/* Relaxed: see Note [forwarding] for the one case in which they change under a reader. */
static inline unsigned tn_attributes_at(const struct tn_memory *memory, uintptr_t address) {
    return tn_load_relaxed(&memory->attributes[address >> memory->granule_shift]);
}

/* Also takes an address outside the heap, which has none. */
static inline unsigned tn_attributes_of(const struct tn_memory *memory, uintptr_t address) {
    return tn_in_heap(&memory->model, address) ? tn_attributes_at(memory, address) : 0;
}

void tn_attributes_set(const struct tn_memory *memory, uintptr_t start, uintptr_t end,
                       unsigned attributes);
/* All the attributes that some granule of the range has. */
unsigned tn_attributes_within(const struct tn_memory *memory, uintptr_t start, uintptr_t end);

/* Turns a range into a dead object, so that its space can be walked. */
void tn_memory_fill(const struct tn_memory *memory, uintptr_t start, uintptr_t end);

/* Under a stress mode, makes every use of the range fail until it is unpoisoned. */
void tn_memory_poison(const struct tn_memory *memory, uintptr_t start, uintptr_t end);

static inline void tn_memory_unpoison(const struct tn_memory *memory, uintptr_t start,
                                      uintptr_t end) {
    if (TN_UNLIKELY(memory->poisons)) tn_os_set_accessible(start, end, true);
}

#endif
