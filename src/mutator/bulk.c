/* Copy, fill and clone. A collector thread may be reading the slots that they write, so each
 * reference is written whole, which memmove() does not promise. */
#include "mutator/bulk.h"

#include <string.h>
#include <tenure/roots.h>
#include <tenure/store.h>
#include <tenure/thread.h>

#include "mutator/world.h"
#include "space/cards.h"

/* Under a millisecond even if all of its pages are new. */
#define BYTES_BETWEEN_POLLS (128 * TN_KB)

/* In the widest unit that the addresses and the size allow. That is at least as wide as any
 * reference in the range, since those are aligned wherever an element lies. */
static void move_whole(uintptr_t to, uintptr_t from, size_t bytes, size_t unit) {
    bool backward = to - from < bytes;
    for (size_t done = 0; done < bytes; done += unit) {
        size_t offset = backward ? bytes - unit - done : done;
        if (unit == sizeof(uint64_t))
            tn_store_relaxed((uint64_t *)(to + offset),
                             tn_load_relaxed((uint64_t *)(from + offset)));
        else
            tn_store_relaxed((uint32_t *)(to + offset),
                             tn_load_relaxed((uint32_t *)(from + offset)));
    }
}

static void move_slots(uintptr_t to, uintptr_t from, size_t bytes) {
    if ((to | from | bytes) % sizeof(uint64_t))
        move_whole(to, from, bytes, sizeof(uint32_t));
    else
        move_whole(to, from, bytes, sizeof(uint64_t));
}

/* Gives the unions among `slots` their new values as Note [union] asks. Moving the words around
 * them afterwards only writes the same again. */
static void move_unions(const struct tn_model *model, const uint64_t *slots, size_t count,
                        uintptr_t to, uintptr_t from) {
    for (size_t i = 0; i < count; i++) {
        tn_slot slot = {slots[i]};
        if (!tn_slot_is_union(slot)) continue;
        tn_kind kind = tn_slot_union_kind(model, slot);
        const uint64_t *payload = (uint64_t *)(from + tn_slot_word(slot));
        tn_union_write(model->unions, to + tn_slot_word(slot), kind, tn_load_relaxed(payload),
                       tn_load_relaxed(tn_union_tag(payload, kind)));
    }
}

static bool has_unions(const uint64_t *slots, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tn_slot_is_union((tn_slot){slots[i]})) return true;
    return false;
}

static void move_elements(struct tn_mutator *m, const struct tn_layout *layout, uintptr_t to,
                          uintptr_t from, size_t bytes) {
    const uint64_t *slots = layout->slots + layout->field_slots;
    if (!m->fast.tracing || !has_unions(slots, layout->element_slots)) {
        move_slots(to, from, bytes);
        return;
    }
    size_t stride = layout->type.element_size;
    for (size_t done = 0; done < bytes; done += stride) {
        size_t offset = to - from < bytes ? bytes - stride - done : done;
        move_unions(&m->memory->model, slots, layout->element_slots, to + offset, from + offset);
        move_slots(to + offset, from + offset, stride);
    }
}

static void dirty_cards(struct tn_mutator *m, uintptr_t start, size_t bytes) {
    tn_cards_set((uint8_t *)m->fast.cards, (struct tn_extent){start, start + bytes}, TN_CARD_DIRTY);
}

/* A piece that ends near `end` must not split a word, nor part a payload from its tag, or a
 * collection between the two would not update the reference. Fixed fields with unions go in one
 * piece. */
static size_t end_of_piece(const struct tn_layout *layout, size_t end) {
    size_t tail = layout->type.tail_offset, stride = layout->type.element_size;
    end = tn_align_up(end, TN_WORD);
    if (!has_unions(layout->slots, (size_t)layout->field_slots + layout->element_slots)) return end;
    if (end <= tail || !stride) return tn_align_up(tail, TN_WORD);
    return layout->element_slots ? tail + tn_divide_up(end - tail, stride) * stride : end;
}

/* Copies the bytes from offset `start` to `end`, each in the widest unit that it lies in. Those of
 * a union go from zero to their last values, and tag 0 is no reference's; so a marker finds no
 * number beside a reference's tag. */
static void copy_part(struct tn_mutator *m, const struct tn_layout *layout, tn_ref to, tn_ref from,
                      size_t start, size_t end) {
    if (!tn_has_slots(layout)) {
        memcpy((void *)(to + start), (void *)(from + start), end - start);
        return;
    }
    for (size_t at = start, bytes; at < end; at += bytes) {
        bytes = at % TN_WORD ? 0 : tn_align_down(end - at, TN_WORD);
        if (!bytes) bytes = at % sizeof(uint32_t) || end - at < sizeof(uint32_t) ? 1 : 4;
        if (bytes > 1)
            move_slots(to + at, from + at, bytes);
        else
            tn_store_relaxed((uint8_t *)(to + at), *(const uint8_t *)(from + at));
    }
    if (start < end && !tn_is_new(&m->fast, (void *)to)) dirty_cards(m, to + start, end - start);
}

void tn_copy_body(struct tn_mutator *m, const tn_ref *to, const tn_ref *from) {
    const struct tn_layout *layout = tn_layout_of(&m->memory->model, *from);
    size_t done = sizeof(tn_header), end = layout->type.tail_offset;
    if (layout->type.element_size) {
        const struct tn_type_details *details = layout->details;
        size_t length = tn_min(tn_tail_length(layout, *to), tn_tail_length(layout, *from));
        copy_part(m, layout, *to, *from, done, details->length_offset);
        done = details->length_offset + details->length_size;
        end += length * layout->type.element_size;
    }
    for (;; tn_poll(&m->fast)) {
        size_t next = tn_min(end, end_of_piece(layout, done + BYTES_BETWEEN_POLLS));
        copy_part(m, layout, *to, *from, done, next);
        if ((done = next) == end) return;
    }
}

struct elements {
    const struct tn_layout *layout;
    tn_ref object;
    size_t index, count;
    uintptr_t start;
    size_t bytes;
};

static bool find_elements(struct tn_mutator *m, const void *object, size_t index, size_t count,
                          struct elements *found) {
    tn_ref array = (tn_ref)object;
    const struct tn_layout *layout = tn_layout_of(&m->memory->model, array);
    size_t stride = layout->type.element_size, length = stride ? tn_tail_length(layout, array) : 0;
    *found = (struct elements){
        layout,        array, index, count, array + layout->type.tail_offset + index * stride,
        count * stride};
    if (!stride)
        return tn_fail(&m->error, TN_ERROR_INVALID, "type %s has no elements",
                       layout->details->name);
    if (index > length || count > length - index)
        return tn_fail(&m->error, TN_ERROR_INVALID,
                       "%zu elements from index %zu are out of bounds for a %s of length %zu",
                       count, index, layout->details->name, length);
    return true;
}

static bool has_element_slot(const struct tn_layout *layout, uint64_t slot) {
    for (size_t i = 0; i < layout->element_slots; i++)
        if (layout->slots[layout->field_slots + i] == slot) return true;
    return false;
}

static bool have_like_elements(const struct tn_layout *a, const struct tn_layout *b) {
    if (a == b) return true;
    if (a->type.element_size != b->type.element_size || a->element_slots != b->element_slots)
        return false;
    for (size_t i = 0; i < a->element_slots; i++)
        if (!has_element_slot(b, a->slots[a->field_slots + i])) return false;
    return true;
}

static void report_overwritten(void *context, tn_slot slot) {
    struct tn_mutator *m = context;
    tn_satb_enqueue(m, tn_slot_load(&m->memory->model, slot));
}

static TN_COLD void check_stores(struct tn_mutator *m, const struct elements *target) {
    const struct tn_type_details *type = target->layout->details;
    for (size_t done = 0; done < target->bytes; done += target->layout->type.element_size) {
        for (size_t i = 0; i < type->element_field_count; i++) {
            const tn_field *field = &type->element_fields[i];
            if (!tn_is_plain_kind(field->kind))
                tn_check_store_if_asked(m, (void *)(target->start + done + field->offset),
                                        field->kind);
        }
    }
}

static void before_overwriting(struct tn_mutator *m, const struct elements *target) {
    if (m->world->checks_stores) check_stores(m, target);
    if (m->fast.marking)
        tn_each_element(target->layout, target->object, target->index,
                        target->index + target->count, report_overwritten, m);
}

bool tn_copy(tn_thread *t, void *to, size_t to_index, const void *from, size_t from_index,
             size_t count) {
    struct tn_mutator *m = tn_mutator_of(t);
    struct elements target, source;
    if (!find_elements(m, to, to_index, count, &target) ||
        !find_elements(m, from, from_index, count, &source))
        return false;
    if (!have_like_elements(target.layout, source.layout))
        return tn_fail(&m->error, TN_ERROR_INVALID, "the elements of %s and %s differ in layout",
                       source.layout->details->name, target.layout->details->name);
    if (!target.layout->element_slots) {
        memmove((void *)target.start, (void *)source.start, target.bytes);
    } else if (count) {
        before_overwriting(m, &target);
        move_elements(m, target.layout, target.start, source.start, target.bytes);
        dirty_cards(m, target.start, target.bytes);
    }
    return true;
}

bool tn_fill(tn_thread *t, void *to, size_t index, size_t count, const void *element) {
    struct tn_mutator *m = tn_mutator_of(t);
    struct elements target;
    if (!find_elements(m, to, index, count, &target)) return false;
    size_t stride = target.layout->type.element_size;
    uintptr_t end = target.start + target.bytes;
    if (stride == 1) {
        memset((void *)target.start, *(const char *)element, count);
    } else if (!target.layout->element_slots) {
        for (uintptr_t at = target.start; at < end; at += stride)
            memmove((void *)at, element, stride);
    } else if (count) {
        before_overwriting(m, &target);
        for (uintptr_t at = target.start; at < end; at += stride)
            move_elements(m, target.layout, at, (uintptr_t)element, stride);
        dirty_cards(m, target.start, target.bytes);
    }
    return true;
}

/* ---- A piece at a time ---- */

static size_t piece_length(const struct elements *elements) {
    return tn_max(BYTES_BETWEEN_POLLS / elements->layout->type.element_size, 1);
}

bool tn_copy_polling(tn_thread *t, void *to, size_t to_index, const void *from, size_t from_index,
                     size_t count) {
    struct elements target; /* both ranges are checked whole before any piece is written */
    if (!find_elements(tn_mutator_of(t), to, to_index, count, &target) ||
        !find_elements(tn_mutator_of(t), from, from_index, count, &(struct elements){0}))
        return false;
    bool backward = to == from && to_index > from_index;
    TN_FRAME(t, f, void *to; const void *from;);
    f->to = to;
    f->from = from;
    for (size_t done = 0;; tn_poll(t)) {
        size_t length = tn_min(count - done, piece_length(&target));
        size_t offset = backward ? count - done - length : done;
        /* Only the first piece can fail, for layouts that differ. */
        if (!tn_copy(t, f->to, to_index + offset, f->from, from_index + offset, length))
            return false;
        if ((done += length) == count) return true;
    }
}

/* A collection would not update `element`. So later pieces copy the first that was written. */
bool tn_fill_polling(tn_thread *t, void *to, size_t index, size_t count, const void *element) {
    struct elements target;
    if (!find_elements(tn_mutator_of(t), to, index, count, &target)) return false;
    TN_FRAME(t, f, char *to;);
    f->to = to;
    for (size_t done = 0;;) {
        size_t length = tn_min(count - done, piece_length(&target));
        tn_fill(t, f->to, index + done, length, element);
        if ((done += length) == count) return true;
        tn_poll(t);
        element = f->to + (target.start - target.object);
    }
}
