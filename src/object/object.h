/* Objects as the collector sees them: a layout, a size, and slots that may hold references. */
#ifndef TN_OBJECT_OBJECT_H
#define TN_OBJECT_OBJECT_H

#include <tenure/heap.h>
#include <tenure/roots.h>
#include <tenure/type.h>

#include "object/header.h"
#include "object/unions.h"

/* Below this, an offset in words fits 32 bits. */
#define TN_MAX_OBJECT_BYTES (32 * TN_GB - TN_MB)

/* A layout's index in the header is its distance from the start of its arena in these units. */
#define TN_LAYOUT_SHIFT 6
#define TN_LAYOUT_ARENA_LIMIT (4 * TN_GB)

/* The first four are tn_strength's. */
enum tn_weakness {
    TN_WEAKNESS_SOFT,
    TN_WEAKNESS_WEAK,
    TN_WEAKNESS_FINAL,
    TN_WEAKNESS_PHANTOM,
    TN_WEAKNESS_EPHEMERON,
    TN_WEAKNESS_NONE,
    TN_OWNS_ROOTS, /* not weak either; it is here so that one test finds all that needs more work */
};

/* What the tracing loops do not read, for most types. */
struct tn_type_details {
    const char *name;
    const tn_field *fields, *element_fields;
    size_t field_count, element_field_count;
    tn_loader *loader;
    struct tn_layout *next_in_loader;
    void *user;
    tn_roots_fn *owned_roots; /* see roots/owned.h */
    size_t alignment;
    size_t length_offset, length_size; /* of a type with a tail */
    tn_destructor_fn *destructor;
};

/* A type. Tracing a small object reads one cache line of it. The library takes the size of the
 * fixed part from `type.tail_offset`, as `type.size` may have TN_NOT_INLINE in it. */
struct tn_layout {
    tn_type type;
    uint16_t field_slots, element_slots;
    uint16_t strong_slots; /* the first of the field slots; the rest depend on `weakness` */
    uint8_t weakness;
    bool is_ordinary : 1; /* all that tracing has to do is visit its fields */
    bool is_filler : 1;
    bool has_own_length : 1; /* it has a tail, but does not start with a tn_array */
    const tn_ref *owner;     /* where its loader's owner is kept; NULL if it is never unloaded */
    const struct tn_type_details *details;
    uint64_t slots[]; /* the tn_slots of an object at address 0: the fields', then one element's */
};

/* All that it takes to read the objects of one heap. It never changes. */
struct tn_model {
    uintptr_t start; /* of the reserved heap */
    size_t bytes;
    uintptr_t layouts;
    uintptr_t compressed_base;
    tn_encoding encoding;
    uint64_t word_filler, array_filler, ephemeron; /* headers */
    struct tn_unions *unions;
};

static inline bool tn_in_heap(const struct tn_model *model, uintptr_t address) {
    return address - model->start < model->bytes;
}

static inline const struct tn_layout *tn_layout_of_type(const tn_type *type) {
    return (const struct tn_layout *)type;
}

static inline const struct tn_layout *tn_layout_in(const struct tn_model *model, uint64_t header) {
    return (const struct tn_layout *)(model->layouts +
                                      (header >> TN_TYPE_SHIFT << TN_LAYOUT_SHIFT));
}

static inline const struct tn_layout *tn_layout_of(const struct tn_model *model, tn_ref object) {
    return tn_layout_in(model, tn_header_load(object));
}

static inline void tn_set_weakness(struct tn_layout *layout, enum tn_weakness weakness) {
    layout->weakness = weakness;
    layout->is_ordinary = false;
}

static inline bool tn_owns_roots(const struct tn_layout *layout) {
    return layout->weakness == TN_OWNS_ROOTS;
}

static inline bool tn_is_plain_kind(tn_kind kind) { return kind >= TN_INT8 && kind <= TN_DOUBLE; }

/* An owner's callback may present its tail. */
static inline bool tn_may_have_tail_slots(const struct tn_layout *layout) {
    return layout->element_slots || tn_owns_roots(layout);
}

static inline bool tn_has_slots(const struct tn_layout *layout) {
    return layout->field_slots || tn_may_have_tail_slots(layout);
}

size_t tn_own_length(const struct tn_layout *layout, tn_ref object);
void tn_set_own_length(const struct tn_layout *layout, tn_ref object, size_t length);

/* Only for an object with a tail. */
static inline size_t tn_tail_length(const struct tn_layout *layout, tn_ref object) {
    if (TN_UNLIKELY(layout->has_own_length)) return tn_own_length(layout, object);
    return ((const tn_array *)object)->length;
}

/* Whether each new object has a guard: 0 or 1. */
static inline size_t tn_new_guard_bytes(const tn_type *type) { return type->guard_bytes & 1; }

/* Note [guard] */
static inline size_t tn_guard_bytes(const tn_type *type, uint64_t header) {
    return header >> TN_GUARD_SHIFT & type->guard_bytes;
}

static inline size_t tn_bytes_with_guard(const tn_type *type, size_t length, size_t guard_bytes) {
    return tn_align_up(type->tail_offset + length * type->element_size + guard_bytes, TN_WORD);
}

/* The size and the header of a new object. */
static inline size_t tn_bytes_for(const tn_type *type, size_t length) {
    return tn_bytes_with_guard(type, length, tn_new_guard_bytes(type));
}
static inline uint64_t tn_header_for(const tn_type *type) {
    return type->header.opaque | (uint64_t)tn_new_guard_bytes(type) << TN_GUARD_SHIFT;
}

/* Gives zeroed memory the header and the length of a new object. */
static inline void tn_write_header(const tn_type *type, tn_ref object, size_t length) {
    *tn_header_of(object) = tn_header_for(type);
    if (TN_UNLIKELY(tn_layout_of_type(type)->has_own_length))
        tn_set_own_length(tn_layout_of_type(type), object, length);
    else if (type->element_size)
        ((tn_array *)object)->length = length;
}

/* For a copier, which has `header` from before another could replace it. */
static inline size_t tn_bytes_by_header(const struct tn_layout *layout, tn_ref object,
                                        uint64_t header) {
    const tn_type *type = &layout->type;
    if (TN_LIKELY(!type->element_size)) return type->tail_offset;
    return tn_bytes_with_guard(type, tn_tail_length(layout, object), tn_guard_bytes(type, header));
}

static inline size_t tn_object_bytes(const struct tn_layout *layout, tn_ref object) {
    if (TN_LIKELY(!layout->type.element_size)) return layout->type.tail_offset;
    return tn_bytes_by_header(layout, object, tn_header_load(object));
}

static inline uintptr_t tn_object_end(const struct tn_model *model, tn_ref object) {
    return object + tn_object_bytes(tn_layout_of(model, object), object);
}

/* ---- Slots ---- */

static inline tn_kind tn_kind_class(tn_kind kind) { return kind & 0x7f; }
static inline size_t tn_interior_offset(tn_kind kind) { return (uint32_t)kind >> 7; }

/* A place that may hold a reference: its address, with its tn_kind in the low two bits.
 *
 * Interior pointers and unions are *detailed* slots. They look like TN_VALUEs with one more low bit
 * set, so no other slot pays to tell them apart. Their top 16 bits, which no address uses, hold the
 * offset into the target; or TN_SLOT_UNION and an index into the heap's kinds of union. */
typedef struct {
    uintptr_t bits;
} tn_slot;

#define TN_SLOT_DETAILED ((uintptr_t)TN_VALUE | 4)
#define TN_SLOT_DETAIL_SHIFT 48
#define TN_SLOT_UNION ((uintptr_t)1 << 15)
#define TN_INTERIOR_LIMIT TN_SLOT_UNION

/* Of any kind but a union. */
static inline tn_slot tn_slot_at(const void *place, tn_kind kind) {
    if (kind <= TN_VALUE) return (tn_slot){(uintptr_t)place | kind};
    return (tn_slot){(uintptr_t)place | TN_SLOT_DETAILED |
                     tn_interior_offset(kind) << TN_SLOT_DETAIL_SHIFT};
}

/* An address within the slot: enough to find its card, or to compare it with a range of words. */
static inline uintptr_t tn_slot_address(tn_slot slot) {
    return slot.bits & (((uintptr_t)1 << TN_SLOT_DETAIL_SHIFT) - 1);
}

static inline uintptr_t tn_slot_word(tn_slot slot) {
    return tn_align_down(tn_slot_address(slot), TN_WORD);
}

static inline uintptr_t tn_slot_detail(tn_slot slot) { return slot.bits >> TN_SLOT_DETAIL_SHIFT; }

static inline bool tn_slot_is_detailed(tn_slot slot) {
    return (slot.bits & TN_SLOT_DETAILED) == TN_SLOT_DETAILED;
}

static inline bool tn_slot_is_union(tn_slot slot) { return tn_slot_detail(slot) & TN_SLOT_UNION; }

static inline tn_kind tn_slot_union_kind(const struct tn_model *model, tn_slot slot) {
    return model->unions->kinds[tn_slot_detail(slot) - TN_SLOT_UNION];
}

/* Out of line, to keep it out of the loops of programs that have no such slots. */
uintptr_t tn_detailed_slot_load(const struct tn_model *model, tn_slot slot);

static inline uintptr_t tn_decode_value(const tn_encoding *encoding, tn_value value) {
    unsigned tag = (unsigned)(value >> encoding->tag_shift) & encoding->tag_mask;
    bool is_reference = (value & encoding->match_mask) == encoding->match_bits &&
                        encoding->reference_tags >> tag & 1;
    return is_reference ? value & encoding->address_mask : 0;
}

/* The address that the slot refers to. Null and immediates give an address outside the heap, so one
 * tn_in_heap() sorts out all that is to be ignored. Relaxed: see Note [test before reading]. */
static TN_ALWAYS_INLINE uintptr_t tn_slot_load(const struct tn_model *model, tn_slot slot) {
    if (slot.bits & TN_COMPRESSED) {
        uintptr_t words = tn_load_relaxed((tn_compressed *)(slot.bits - TN_COMPRESSED));
        return model->compressed_base + words * TN_WORD;
    }
    if (!(slot.bits & TN_VALUE)) return tn_load_relaxed((uintptr_t *)slot.bits);
    if (TN_UNLIKELY(tn_slot_is_detailed(slot))) return tn_detailed_slot_load(model, slot);
    return tn_decode_value(&model->encoding, tn_load_relaxed((tn_value *)(slot.bits - TN_VALUE)));
}

/* Makes a slot that holds a reference refer to `target`, keeping its tag. */
static TN_ALWAYS_INLINE void tn_slot_redirect(const struct tn_model *model, tn_slot slot,
                                              tn_ref target) {
    if (slot.bits & TN_COMPRESSED) {
        tn_store_relaxed((tn_compressed *)(slot.bits - TN_COMPRESSED),
                         (tn_compressed)((target - model->compressed_base) / TN_WORD));
    } else if (!(slot.bits & TN_VALUE)) {
        tn_store_relaxed((uintptr_t *)slot.bits, target);
    } else if (TN_UNLIKELY(tn_slot_is_detailed(slot))) {
        tn_store_relaxed((uintptr_t *)tn_slot_word(slot),
                         target + (tn_slot_is_union(slot) ? 0 : tn_slot_detail(slot)));
    } else {
        tn_value *place = (tn_value *)(slot.bits - TN_VALUE);
        tn_store_relaxed(place, (tn_load_relaxed(place) & ~model->encoding.address_mask) | target);
    }
}

/* Makes a slot that holds a reference hold zero. A union keeps its tag. */
static inline void tn_slot_clear(tn_slot slot) {
    if (slot.bits & TN_COMPRESSED)
        *(tn_compressed *)(slot.bits - TN_COMPRESSED) = 0;
    else
        *(uint64_t *)tn_slot_word(slot) = 0;
}

/* The one way to visit references. Pass a constant `visit`, and the call disappears. */
typedef void tn_slot_fn(void *context, tn_slot slot);

/* Visits field slots `first` to `end`, last first: a stack then pops them in declaration order. */
static TN_ALWAYS_INLINE void tn_each_field(const struct tn_layout *layout, tn_ref object,
                                           size_t first, size_t end, tn_slot_fn *visit,
                                           void *context) {
    while (end > first) visit(context, (tn_slot){object + layout->slots[--end]});
}

static TN_ALWAYS_INLINE void tn_each_field_in_order(const struct tn_layout *layout, tn_ref object,
                                                    tn_slot_fn *visit, void *context) {
    for (size_t i = 0, end = layout->field_slots; i < end; i++)
        visit(context, (tn_slot){object + layout->slots[i]});
}

static TN_ALWAYS_INLINE void tn_each_element(const struct tn_layout *layout, tn_ref object,
                                             size_t first, size_t end, tn_slot_fn *visit,
                                             void *context) {
    size_t stride = layout->type.element_size;
    uintptr_t tail = object + layout->type.tail_offset;
    for (size_t i = 0; i < layout->element_slots; i++) {
        uintptr_t column = tail + layout->slots[layout->field_slots + i];
        for (size_t n = first; n < end; n++) visit(context, (tn_slot){column + n * stride});
    }
}

/* Visits every slot, weak ones too. */
static TN_ALWAYS_INLINE void tn_each_slot(const struct tn_layout *layout, tn_ref object,
                                          tn_slot_fn *visit, void *context) {
    tn_each_field(layout, object, 0, layout->field_slots, visit, context);
    if (TN_UNLIKELY(layout->element_slots))
        tn_each_element(layout, object, 0, tn_tail_length(layout, object), visit, context);
}

/* Whether visiting all its fields is all there is to do for [start, end). */
static inline bool tn_is_ordinary_within(const struct tn_layout *layout, tn_ref object,
                                         uintptr_t start, uintptr_t end) {
    return layout->is_ordinary && object >= start && object + layout->type.tail_offset <= end;
}

/* Visits the slots in [start, end), which overlaps the object, and perhaps others of an element
 * that straddles its edge. */
static TN_ALWAYS_INLINE void tn_each_slot_within(const struct tn_layout *layout, tn_ref object,
                                                 uintptr_t start, uintptr_t end, tn_slot_fn *visit,
                                                 void *context) {
    for (size_t i = 0; i < layout->field_slots; i++) {
        tn_slot slot = {object + layout->slots[i]};
        if (tn_slot_address(slot) - start < end - start) visit(context, slot);
    }
    uintptr_t tail = object + layout->type.tail_offset;
    if (!layout->element_slots || end <= tail) return;
    size_t stride = layout->type.element_size;
    tn_each_element(layout, object, tn_saturating_sub(start, tail) / stride,
                    tn_min(tn_tail_length(layout, object), tn_divide_up(end - tail, stride)), visit,
                    context);
}

#endif
