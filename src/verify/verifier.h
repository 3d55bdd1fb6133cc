/* Shared by the files of the verifier. */
#ifndef TN_VERIFY_VERIFIER_H
#define TN_VERIFY_VERIFIER_H

#include "base/bits.h"
#include "verify/stores.h"
#include "verify/stress.h"
#include "verify/verify.h"

#define TN_DESCRIPTION_BYTES 400

/* What lasts from one pause to the next. */
struct tn_verification {
    struct tn_store_watch stores;
    struct tn_stress_budget budget;
    uint64_t warned_places[64]; /* see fields.c */
    size_t warning_count;
};

struct tn_presented_slot {
    uintptr_t address;
    tn_ref owner;
};

struct tn_verifier {
    struct tn_collector *gc;
    const struct tn_memory *memory;
    const char *when;               /* the flag that asked for it */
    const struct tn_marker *marker; /* for VerifyDuringGC */
    bool checks_young_cards, checks_fields, checks_callbacks;
    bool has_owners;                   /* of roots */
    uint64_t *starts, *held, *reached; /* a bit for each word of the heap */
    tn_ref *stack;
    size_t depth;
    struct tn_mapping bitmaps, stack_mapping;
    struct tn_presented_slot *presented; /* the owned slots that hold references; from malloc */
    size_t presented_count, presented_capacity;
    struct rehearsal *rehearsal; /* see rehearsal.c */
};

/* A slot of an object, with what a message needs to name it. */
struct tn_checked_slot {
    tn_ref holder, target;
    uintptr_t address;
    const tn_field *field;
    size_t element; /* SIZE_MAX for a fixed field */
};

static inline size_t tn_verifier_bit(const struct tn_verifier *v, uintptr_t address) {
    return (address - v->memory->model.start) / TN_WORD;
}

static inline bool tn_verifier_is_object(const struct tn_verifier *v, uintptr_t address) {
    return address % TN_WORD == 0 && tn_bits_test(v->starts, tn_verifier_bit(v, address));
}

static inline const char *tn_verifier_type_name(const struct tn_verifier *v, tn_ref object) {
    return tn_layout_of(&v->memory->model, object)->details->name;
}

/* Whether the object is fixed, or a pin or a C stack holds it in place. */
static inline bool tn_verifier_stays(const struct tn_verifier *v, tn_ref object) {
    return tn_header_stays(tn_header_load(object)) ||
           tn_bits_test(v->held, tn_verifier_bit(v, object));
}

/* The live object that holds an address of the heap, or 0. It is slow. */
tn_ref tn_verifier_holder(const struct tn_verifier *v, uintptr_t address);
bool tn_verifier_has_card(const struct tn_verifier *v, uintptr_t address);

/* Visits all but fillers and objects that are known to be dead. */
void tn_verifier_each_object(struct tn_verifier *v,
                             void (*visit)(struct tn_verifier *v, tn_ref object));

/* Visits the slots that refer into the heap. It reads the embedder's fields, not the layout's
 * compiled slots that the collectors use. */
void tn_verifier_each_slot(struct tn_verifier *v, tn_ref object,
                           void (*visit)(struct tn_verifier *v,
                                         const struct tn_checked_slot *slot));
uintptr_t tn_verifier_load(const struct tn_verifier *v, uintptr_t address, tn_kind kind);

/* "field node.left of the node at 0x...". */
void tn_verifier_describe(const struct tn_verifier *v, const struct tn_checked_slot *slot,
                          char *text, size_t capacity);

/* Walks every space: headers, offsets and free lists. Fills in `starts` and `has_owners`. */
void tn_verify_spaces(struct tn_verifier *v);
/* Fills in `held`. */
void tn_verifier_find_held(struct tn_verifier *v);
/* See rehearsal.c and fields.c. */
void tn_verify_callbacks(struct tn_verifier *v);
void tn_verify_fields(struct tn_verifier *v);
/* Traces from the roots, checking each reference and its card. */
void tn_verify_reachable(struct tn_verifier *v);

/* On the running thread `m`, at a point that may collect. See anchors.c. */
void tn_verify_anchors(struct tn_collector *gc, struct tn_mutator *m);

/* If the object owns roots: gives them to `check_roots`, and checks that they were recorded. */
void tn_verify_owned(struct tn_verifier *v, tn_ref object, tn_visit_fn *check_roots);
/* After the last of those calls. */
void tn_verify_presented_once(struct tn_verifier *v);

#endif
