/* Checking each space by walking it. */
#include "collector/cycle.h"
#include "space/offsets.h"
#include "verify/verifier.h"

static TN_COLD __attribute__((noreturn)) void bad_object(const struct tn_verifier *v, tn_ref object,
                                                         tn_ref previous, const char *fault) {
    tn_fatal("%s: the object at %p, with header %#llx, %s. Did something write past the end of the "
             "%s at "
             "%p, or through a stale pointer?",
             v->when, (void *)object, (unsigned long long)tn_header_load(object), fault,
             previous ? tn_verifier_type_name(v, previous) : "space", (void *)previous);
}

/* Returns where the object ends. */
static uintptr_t check_header(const struct tn_verifier *v, tn_ref object, tn_ref previous,
                              uintptr_t limit) {
    uint64_t header = tn_header_load(object);
    const struct tn_layout *layout = tn_layout_in(&v->memory->model, header);
    if (!tn_metaspace_holds_layout(&v->gc->metaspace, (uintptr_t)layout) || !layout->details ||
        layout->type.header.opaque >> TN_TYPE_SHIFT != header >> TN_TYPE_SHIFT)
        bad_object(v, object, previous, "has no type");
    if (tn_header_state(header) && tn_header_state(header) != TN_HEADER_FIXED)
        bad_object(v, object, previous, "is still marked as forwarded");
    if (layout->type.tail_offset > limit - object ||
        (layout->type.element_size && tn_tail_length(layout, object) > limit - object) ||
        tn_object_bytes(layout, object) > limit - object)
        bad_object(v, object, previous, "reaches past the top of its space");
    return object + tn_object_bytes(layout, object);
}

/* Invariant [offsets]. `starts` has fillers too at this point. */
static void check_offsets(const struct tn_verifier *v, struct tn_extent occupied) {
    bool young = tn_attributes_at(v->memory, occupied.start) & TN_YOUNG;
    if (young && !v->memory->young_offsets) return;
    for (uintptr_t card = occupied.start; card < occupied.end; card += TN_CARD_BYTES) {
        tn_ref object = tn_offsets_lookup(v->memory, card);
        if (object < occupied.start || !tn_verifier_is_object(v, object) ||
            (!young && tn_object_end(&v->memory->model, object) <= card))
            tn_fatal(
                "%s: the block offset of the card at %p leads to %p, which is not the object there",
                v->when, (void *)card, (void *)object);
    }
}

static void check_holes(const struct tn_verifier *v, const struct tn_space *space) {
    size_t bytes = 0;
    for (unsigned size_class = 0; size_class < TN_HOLE_CLASSES; size_class++) {
        if (!space->holes[size_class] != !(space->classes_in_use & tn_bit(size_class)))
            tn_fatal("%s: free list %u disagrees with its summary bit", v->when, size_class);
        for (const struct tn_hole *hole = space->holes[size_class]; hole; hole = hole->next) {
            tn_ref start = (tn_ref)hole;
            if (!tn_extent_holds(tn_space_occupied(space), start) ||
                !tn_verifier_is_object(v, start) ||
                tn_header_load(start) != v->memory->model.array_filler)
                tn_fatal("%s: free list %u holds %p, which is not free memory", v->when, size_class,
                         (void *)hole);
            bytes += tn_object_end(&v->memory->model, start) - start;
            if (bytes > space->hole_bytes) break;
        }
    }
    if (bytes != space->hole_bytes)
        tn_fatal("%s: the free lists of the space at %p hold %zu bytes, not the %zu that it counts",
                 v->when, (void *)space->bottom, bytes, space->hole_bytes);
}

/* Invariant [clear marks]. */
static void check_marks(const struct tn_verifier *v, struct tn_extent occupied) {
    bool may_have_marks = v->gc->cycle && tn_cycle_is_live(v->gc->cycle) &&
                          !(tn_attributes_at(v->memory, occupied.start) & TN_YOUNG);
    uintptr_t marked =
        may_have_marks ? occupied.end : tn_next_marked(v->memory, occupied.start, occupied.end);
    if (marked < occupied.end) tn_fatal("%s: a mark was left at %p", v->when, (void *)marked);
}

static void forget_fillers_and_dead(struct tn_verifier *v, struct tn_extent occupied) {
    struct tn_collector *gc = v->gc;
    const struct tn_model *model = &v->memory->model;
    for (tn_ref object = occupied.start; object < occupied.end;
         object = tn_object_end(model, object))
        if (tn_layout_of(model, object)->is_filler ||
            (gc->ops->is_dead && gc->ops->is_dead(gc, object)))
            v->starts[tn_verifier_bit(v, object) / 64] &= ~tn_bit(tn_verifier_bit(v, object));
}

static void check_space(void *verifier, struct tn_extent occupied, const struct tn_space *space) {
    struct tn_verifier *v = verifier;
    for (tn_ref object = occupied.start, previous = 0; object < occupied.end;) {
        v->starts[tn_verifier_bit(v, object) / 64] |= tn_bit(tn_verifier_bit(v, object));
        uintptr_t end = check_header(v, object, previous, occupied.end);
        v->has_owners |= tn_owns_roots(tn_layout_of(&v->memory->model, object));
        previous = object;
        object = end;
    }
    if (space) check_holes(v, space);
    if (occupied.start == occupied.end) return;
    check_offsets(v, occupied);
    check_marks(v, occupied);
    forget_fillers_and_dead(v, occupied);
}

void tn_verify_spaces(struct tn_verifier *v) { v->gc->ops->each_space(v->gc, check_space, v); }
