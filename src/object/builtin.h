/* The types that the library defines for itself. */
#ifndef TN_OBJECT_BUILTIN_H
#define TN_OBJECT_BUILTIN_H

#include <tenure/weak.h>

#include "object/metaspace.h"

/* What references and ephemerons start with. */
struct tn_weak {
    tn_header header;
    tn_ref referent; /* an ephemeron's key */
    /* Not 0 while a tracer has it on a list. It is no slot: the marker's lists hold only objects
     * that do not move, and an evacuation's hold final addresses and last for one pause. */
    struct tn_weak *discovered;
};

struct tn_reference {
    struct tn_weak weak;
    struct tn_queue *queue; /* until it is enqueued or cleared by hand */
    struct tn_reference *next;
    void *attachment;
    uint64_t last_used_ms; /* soft */
    tn_ref *keeper;        /* final: the handle that keeps it alive while it has a queue */
};

struct tn_ephemeron {
    struct tn_weak weak;
    uint64_t value; /* a pointer or a tn_value, by its type */
};

/* Its referent is the address in its key; or, for a key that has none, TN_IMMEDIATE_KEY. */
struct tn_tagged_ephemeron {
    struct tn_ephemeron ephemeron;
    tn_value key_bits; /* the rest of the key */
};

#define TN_IMMEDIATE_KEY ((tn_ref)1)

struct tn_queue {
    tn_header header;
    struct tn_reference *head, *tail;
};

struct tn_builtins {
    const tn_type *word_filler, *array_filler;
    const tn_type *references[4]; /* by tn_strength */
    const tn_type *pointer_ephemeron, *value_ephemeron, *tagged_ephemeron;
    const tn_type *queue, *reserve;
};

bool tn_builtins_define(struct tn_builtins *builtins, struct tn_metaspace *metaspace);

#endif
