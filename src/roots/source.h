/* What every source of roots provides. To add one, write these functions and list it in roots.c. */
#ifndef TN_ROOTS_SOURCE_H
#define TN_ROOTS_SOURCE_H

#include "roots/roots.h"

/* A source splits what is longer than this, so that several workers can share it. */
#define TN_CHUNK_SLOTS ((size_t)4096)

struct tn_root_load {
    size_t chunks;
    size_t slots; /* an estimate, to tell whether workers are worth waking */
};

struct tn_root_source {
    enum tn_root_kind kind;
    const char *name;     /* for messages; scan() may give the visitor a better one */
    unsigned selected_by; /* any of these tn_root_selections */
    /* The selection that leaves out all but its fresh chunks; 0 if it cannot tell which they are.
     */
    enum tn_root_selection narrowed_by;
    unsigned table; /* which one, for functions that serve several sources */

    /* At a safepoint, on any worker, in constant time. Invariant [same chunks]. */
    struct tn_root_load (*load)(struct tn_root_set *set, unsigned table, bool only_fresh);
    /* Presents one chunk to the visitor. Other workers are scanning other chunks. */
    void (*scan)(struct tn_root_set *set, unsigned table, bool only_fresh, size_t chunk,
                 struct tn_visitor *visitor);
};

extern const struct tn_root_source tn_frame_source, tn_stack_source, tn_unfinished_source;
extern const struct tn_root_source tn_range_source, tn_callback_source, tn_code_source;
extern const struct tn_root_source tn_handle_sources[TN_HANDLE_KINDS], tn_pin_source;
extern const struct tn_root_source tn_held_source, tn_unlisted_source, tn_compiled_source;

/* Gathers the objects of a source that has no slots, to present them a batch at a time. */
struct tn_root_batch {
    struct tn_visitor *visitor;
    size_t count;
    uint64_t objects[64];
};

static inline void tn_batch_flush(struct tn_root_batch *batch) {
    if (batch->count) tn_visit(batch->visitor, TN_POINTER, batch->objects, batch->count);
    batch->count = 0;
}

static inline void tn_batch_add(struct tn_root_batch *batch, tn_ref object) {
    batch->objects[batch->count++] = object;
    if (batch->count == TN_COUNT_OF(batch->objects)) tn_batch_flush(batch);
}

/* The attributes of what a young pause may move or free: the second is for a humongous object. */
#define TN_CONCERNS_YOUNG_PAUSE (TN_YOUNG | TN_REMEMBERED)

#endif
