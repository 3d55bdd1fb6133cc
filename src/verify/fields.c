/* Finding references in fields that their type does not declare.
 *
 * One that was stored through the barrier is a mistake for certain. Any other word that holds an
 * object's address may be a number, so it gets a warning. Both pass if their target stays in place,
 * as a program may point to such an object from anywhere. */
#include <stdio.h>

#include "verify/verifier.h"

/* A place in an object, as its type sees it. */
struct place {
    const struct tn_layout *layout;
    bool is_in_tail;
    size_t offset; /* in the object, or in an element */
};

static struct place place_of(const struct tn_verifier *v, tn_ref object, uintptr_t address) {
    const struct tn_layout *layout = tn_layout_of(&v->memory->model, object);
    const tn_type *type = &layout->type;
    size_t offset = address - object;
    if (!type->element_size || offset < type->tail_offset)
        return (struct place){layout, false, offset};
    return (struct place){layout, true, (offset - type->tail_offset) % type->element_size};
}

/* The field that starts there. Failing that, one that has a part or a tag in the `bytes` there. */
static const tn_field *field_at(struct place place, size_t bytes) {
    const struct tn_type_details *type = place.layout->details;
    const tn_field *fields = place.is_in_tail ? type->element_fields : type->fields, *near = NULL;
    for (size_t i = place.is_in_tail ? type->element_field_count : type->field_count; i-- > 0;) {
        size_t offset = fields[i].offset;
        if (offset == place.offset) return &fields[i];
        if (tn_kind_class(fields[i].kind) == TN_UNION_CLASS)
            offset = (size_t)tn_union_tag((void *)offset, fields[i].kind);
        if (offset - place.offset < bytes) near = &fields[i];
    }
    return near;
}

static tn_ref if_it_may_move(const struct tn_verifier *v, uintptr_t address) {
    return tn_in_heap(&v->memory->model, address) && tn_verifier_is_object(v, address) &&
                   !tn_verifier_stays(v, address)
               ? address
               : 0;
}

/* A blocked thread may be writing the plain data of a pinned object. */
TN_UNSANITIZED static uint64_t peek(uintptr_t address) { return *(volatile uint64_t *)address; }

static tn_ref target_of_word(const struct tn_verifier *v, uintptr_t address) {
    if (address % TN_WORD) return 0;
    uint64_t word = peek(address);
    tn_ref target = if_it_may_move(v, word);
    return target ? target : if_it_may_move(v, tn_decode_value(&v->memory->model.encoding, word));
}

static void describe(const struct tn_verifier *v, tn_ref object, struct place place, tn_ref target,
                     char text[TN_DESCRIPTION_BYTES]) {
    snprintf(text, TN_DESCRIPTION_BYTES, "offset %zu of %sthe %s at %p points to the %s at %p",
             place.offset, place.is_in_tail ? "an element of " : "",
             tn_verifier_type_name(v, object), (void *)object, tn_verifier_type_name(v, target),
             (void *)target);
}

/* ---- What the barrier has noted ---- */

static void check_noted_slot(struct tn_verifier *v, tn_ref object, uintptr_t address,
                             bool compressed) {
    struct place place = place_of(v, object, address);
    const tn_field *field = field_at(place, 0);
    if (field && !tn_is_plain_kind(field->kind)) return;
    tn_ref target = compressed ? if_it_may_move(v, tn_verifier_load(v, address, TN_COMPRESSED))
                               : target_of_word(v, address);
    if (!target && !compressed && address % TN_WORD == 0 &&
        tn_in_heap(&v->memory->model, peek(address)))
        target = if_it_may_move(v, tn_verifier_holder(v, peek(address)));
    if (!target) return;
    char text[TN_DESCRIPTION_BYTES];
    describe(v, object, place, target, text);
    tn_fatal("%s: undeclared reference: %s, stored by TN_SET, but its type %s. The collector "
             "neither keeps that object nor updates the field.",
             v->when, text, field ? "declares plain data there" : "lists no field there");
}

static void check_noted_slots(struct tn_verifier *v, tn_ref object) {
    const struct tn_model *model = &v->memory->model;
    const uint64_t *noted = (const uint64_t *)v->gc->verification->stores.noted.start;
    size_t first = tn_noted_bit(model, object, false);
    size_t end = tn_noted_bit(model, tn_object_end(model, object), false);
    for (size_t bit = first; (bit = tn_bits_find(noted, bit, end, true)) < end; bit++)
        check_noted_slot(v, object, object + (bit - first) / 2 * sizeof(tn_compressed), bit % 2);
}

/* ---- What looks like a reference ---- */

static bool is_first_warning(struct tn_verification *verification, struct place place) {
    uint64_t key = place.layout->type.header.opaque | place.offset << 1 | place.is_in_tail;
    for (size_t i = 0; i < verification->warning_count; i++)
        if (verification->warned_places[i] == key) return false;
    if (verification->warning_count == TN_COUNT_OF(verification->warned_places)) return false;
    verification->warned_places[verification->warning_count++] = key;
    return true;
}

/* Unless all checks are asked for, it takes a dirty card as well, which TN_INIT would leave. */
static void check_word(struct tn_verifier *v, tn_ref object, uintptr_t address) {
    tn_ref target = target_of_word(v, address);
    if (!target || !(v->gc->flags->VerifyEmbedding || tn_verifier_has_card(v, address))) return;
    struct place place = place_of(v, object, address);
    if (field_at(place, TN_WORD) || !is_first_warning(v->gc->verification, place)) return;
    char text[TN_DESCRIPTION_BYTES];
    describe(v, object, place, target, text);
    tn_warn("%s: undeclared reference? %s, but its type lists no field there. Declare one, with "
            "TN_I64 if it is only a number.",
            v->when, text);
}

/* A tail without references may be unfilled, or hold any bytes at all. */
static void check_object(struct tn_verifier *v, tn_ref object) {
    const struct tn_layout *layout = tn_layout_of(&v->memory->model, object);
    const tn_type *type = &layout->type;
    if (tn_owns_roots(layout)) return; /* its callback may present any part of it */
    if (v->gc->world.checks_stores) check_noted_slots(v, object);
    if (layout->weakness != TN_WEAKNESS_NONE) return;
    size_t bytes = type->element_size && !layout->element_slots ? type->tail_offset
                                                                : tn_object_bytes(layout, object);
    for (size_t offset = TN_WORD; offset + TN_WORD <= bytes; offset += TN_WORD)
        check_word(v, object, object + offset);
}

void tn_verify_fields(struct tn_verifier *v) { tn_verifier_each_object(v, check_object); }
