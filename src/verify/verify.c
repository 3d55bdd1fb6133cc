#include "verify/verifier.h"

#include <stdio.h>
#include <stdlib.h>

#include "space/cards.h"

bool tn_verification_init(struct tn_collector *gc) {
    if (!gc->flags->VerifyBeforeGC && !gc->memory.poisons) return true;
    gc->verification = tn_calloc(gc->probes, 1, sizeof *gc->verification);
    return gc->verification;
}

void tn_verification_destroy(struct tn_collector *gc) {
    if (gc->verification) tn_store_watch_destroy(&gc->verification->stores);
    free(gc->verification);
}

/* ---- Reading the heap ---- */

/* Relaxed: the barrier calls it too, while other threads run. */
uintptr_t tn_verifier_load(const struct tn_verifier *v, uintptr_t address, tn_kind kind) {
    const struct tn_model *model = &v->memory->model;
    if (kind == TN_POINTER) return tn_load_relaxed((uintptr_t *)address);
    if (kind == TN_VALUE)
        return tn_decode_value(&model->encoding, tn_load_relaxed((tn_value *)address));
    if (tn_kind_class(kind) == TN_UNION_CLASS) return tn_union_peek(address, kind);
    if (tn_kind_class(kind) == TN_INTERIOR_CLASS)
        return tn_load_relaxed((uintptr_t *)address) - tn_interior_offset(kind);
    tn_compressed words = kind == TN_COMPRESSED ? tn_load_relaxed((tn_compressed *)address) : 0;
    return words ? model->compressed_base + (uintptr_t)words * TN_WORD : 0;
}

static void visit_fields(struct tn_verifier *v, struct tn_checked_slot slot, uintptr_t base,
                         const tn_field *fields, size_t count,
                         void (*visit)(struct tn_verifier *, const struct tn_checked_slot *)) {
    for (slot.field = fields; slot.field < fields + count; slot.field++) {
        slot.address = base + slot.field->offset;
        slot.target = tn_verifier_load(v, slot.address, slot.field->kind);
        if (tn_in_heap(&v->memory->model, slot.target)) visit(v, &slot);
    }
}

void tn_verifier_each_slot(struct tn_verifier *v, tn_ref object,
                           void (*visit)(struct tn_verifier *v,
                                         const struct tn_checked_slot *slot)) {
    const struct tn_layout *layout = tn_layout_of(&v->memory->model, object);
    const struct tn_type_details *type = layout->details;
    struct tn_checked_slot slot = {.holder = object, .element = SIZE_MAX};
    visit_fields(v, slot, object, type->fields, type->field_count, visit);
    if (!layout->element_slots) return;
    for (slot.element = 0; slot.element < tn_tail_length(layout, object); slot.element++)
        visit_fields(v, slot,
                     object + layout->type.tail_offset + slot.element * layout->type.element_size,
                     type->element_fields, type->element_field_count, visit);
}

void tn_verifier_describe(const struct tn_verifier *v, const struct tn_checked_slot *slot,
                          char *text, size_t capacity) {
    const char *type = tn_verifier_type_name(v, slot->holder);
    if (slot->element == SIZE_MAX)
        snprintf(text, capacity, "field %s.%s of the object at %p", type, slot->field->name,
                 (void *)slot->holder);
    else
        snprintf(text, capacity, "field %s[%zu].%s of the object at %p", type, slot->element,
                 slot->field->name, (void *)slot->holder);
}

tn_ref tn_verifier_holder(const struct tn_verifier *v, uintptr_t address) {
    struct tn_extent occupied = v->gc->ops->occupied_at(v->gc, address);
    if (!tn_extent_holds(occupied, address)) return 0;
    tn_ref object = tn_align_down(address, TN_WORD);
    while (object >= occupied.start && !tn_verifier_is_object(v, object)) object -= TN_WORD;
    return object >= occupied.start && address < tn_object_end(&v->memory->model, object) ? object
                                                                                          : 0;
}

bool tn_verifier_has_card(const struct tn_verifier *v, uintptr_t address) {
    const uint8_t *other = v->memory->other_cards;
    return tn_card_get(v->memory->cards, address) != TN_CARD_CLEAN ||
           (other && tn_card_get(other, address) != TN_CARD_CLEAN);
}

struct object_walk {
    struct tn_verifier *verifier;
    void (*visit)(struct tn_verifier *v, tn_ref object);
};

static void walk_space(void *context, struct tn_extent occupied, const struct tn_space *space) {
    (void)space;
    const struct object_walk *walk = context;
    struct tn_collector *gc = walk->verifier->gc;
    const struct tn_model *model = &gc->memory.model;
    for (tn_ref object = occupied.start; object < occupied.end;
         object = tn_object_end(model, object))
        if (!tn_layout_of(model, object)->is_filler &&
            !(gc->ops->is_dead && gc->ops->is_dead(gc, object)))
            walk->visit(walk->verifier, object);
}

void tn_verifier_each_object(struct tn_verifier *v,
                             void (*visit)(struct tn_verifier *v, tn_ref object)) {
    v->gc->ops->each_space(v->gc, walk_space, &(struct object_walk){v, visit});
}

/* ---- One verification ---- */

static void add_occupied(void *total, struct tn_extent occupied, const struct tn_space *space) {
    (void)space;
    *(size_t *)total += tn_extent_bytes(occupied);
}

static void verify(struct tn_collector *gc, struct tn_verifier v) {
    v.gc = gc;
    v.memory = &gc->memory;
    size_t occupied_bytes = 0, bitmap_bytes = gc->memory.model.bytes / TN_WORD / 8;
    gc->ops->each_space(gc, add_occupied, &occupied_bytes);
    struct tn_probes no_faults = {0};
    if (tn_os_map(&no_faults, &v.bitmaps, 3 * bitmap_bytes) &&
        tn_os_map(&no_faults, &v.stack_mapping, occupied_bytes)) {
        v.starts = (uint64_t *)v.bitmaps.start;
        v.reached = (uint64_t *)(v.bitmaps.start + bitmap_bytes);
        v.held = (uint64_t *)(v.bitmaps.start + 2 * bitmap_bytes);
        v.stack = (tn_ref *)v.stack_mapping.start;
        tn_verify_spaces(&v);
        tn_verifier_find_held(&v);
        if (v.checks_callbacks) tn_verify_callbacks(&v);
        if (v.checks_fields) tn_verify_fields(&v);
        tn_verify_reachable(&v);
    } else {
        tn_warn("%s was skipped: there is no address space for its tables", v.when);
    }
    tn_os_release(&v.bitmaps);
    tn_os_release(&v.stack_mapping);
}

/* ---- No collector needs the cards of young objects, but they show a missing barrier long before
 * its object is old. So after a pause they are made exact: dirty only where a survivor refers to a
 * young object of age 0, which then can only be one that stayed in place. ---- */

static void dirty_if_target_is_new(struct tn_verifier *v, const struct tn_checked_slot *slot) {
    if (tn_attributes_at(v->memory, slot->target) & TN_YOUNG &&
        !tn_header_age(tn_header_load(slot->target)))
        tn_card_set(v->memory->cards, slot->address, TN_CARD_DIRTY);
}

static void reset_young_cards(void *verifier, struct tn_extent occupied,
                              const struct tn_space *space) {
    struct tn_verifier *v = verifier;
    if (!space || occupied.start == occupied.end ||
        !(tn_attributes_at(v->memory, occupied.start) & TN_YOUNG))
        return;
    tn_cards_clear(v->memory->cards, occupied);
    if (v->memory->other_cards) tn_cards_clear(v->memory->other_cards, occupied);
    for (tn_ref object = occupied.start; object < occupied.end;
         object = tn_object_end(&v->memory->model, object))
        tn_verifier_each_slot(v, object, dirty_if_target_is_new);
}

static void verify_before(struct tn_collector *gc) {
    if (gc->flags->VerifyBeforeGC)
        verify(gc, (struct tn_verifier){.when = "VerifyBeforeGC",
                                        .checks_young_cards = true,
                                        .checks_fields = true,
                                        .checks_callbacks = true});
    if (!gc->world.checks_stores) return;
    tn_check_recorded_slots(gc);
    struct tn_mapping noted = gc->verification->stores.noted;
    tn_os_zero(noted.start, noted.start + noted.bytes);
}

static void verify_after(struct tn_collector *gc) {
    if (gc->flags->VerifyAfterGC)
        verify(gc, (struct tn_verifier){.when = "VerifyAfterGC", .checks_callbacks = true});
    if (gc->flags->VerifyBeforeGC)
        gc->ops->each_space(gc, reset_young_cards,
                            &(struct tn_verifier){.gc = gc, .memory = &gc->memory});
    if (gc->world.checks_stores) tn_record_slots(gc);
}

void tn_verify_pause(struct tn_collector *gc, enum tn_verify_point point) {
    if (point == TN_VERIFY_BEFORE)
        verify_before(gc);
    else
        verify_after(gc);
}

void tn_verify_marking(struct tn_collector *gc, const struct tn_marker *marker) {
    if (gc->flags->VerifyDuringGC && marker != &gc->marker)
        verify(gc, (struct tn_verifier){.when = "VerifyDuringGC", .marker = marker});
}
