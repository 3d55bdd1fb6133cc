/* Checking all that the roots lead to. Weak slots count as strong: until the collector clears one,
 * the program can read it. */
#include <stdio.h>

#include "verify/verifier.h"

static bool is_young(const struct tn_verifier *v, uintptr_t address) {
    return tn_attributes_at(v->memory, address) & TN_YOUNG;
}

static bool is_unmarked(const struct tn_verifier *v, tn_ref object) {
    return v->marker && !tn_counts_as_marked(v->marker, object);
}

static bool is_faulty(const struct tn_verifier *v, tn_ref target) {
    return !tn_verifier_is_object(v, target) || is_unmarked(v, target);
}

static TN_COLD __attribute__((noreturn)) void
bad_target(const struct tn_verifier *v, const char *kind, const char *place, tn_ref target) {
    if (tn_verifier_is_object(v, target))
        tn_fatal("%s: marking missed the %s at %p, which %s refers to. Was a reference to it "
                 "overwritten or stored without the barrier?",
                 v->when, tn_verifier_type_name(v, target), (void *)target, place);
    tn_ref around = tn_verifier_holder(v, target);
    if (around)
        tn_fatal("%s: bad %s: %s holds %p, an interior pointer to offset %zu of the %s at %p. A "
                 "reference must lead to an object's start. Does it have an offset or a tag, or is "
                 "it stale?",
                 v->when, kind, place, (void *)target, (size_t)(target - around),
                 tn_verifier_type_name(v, around), (void *)around);
    tn_fatal("%s: bad %s: %s holds %p, which is not the start of a live object. Was that pointer "
             "kept outside a root across a call that may collect?",
             v->when, kind, place, (void *)target);
}

static void reach(struct tn_verifier *v, tn_ref object) {
    size_t bit = tn_verifier_bit(v, object);
    if (tn_bits_claim(v->reached, bit, bit + 1, false)) v->stack[v->depth++] = object;
}

/* ---- Fields ---- */

/* Invariant [card], and the verifier's own for survivors. */
static bool is_recorded(const struct tn_verifier *v, const struct tn_checked_slot *slot) {
    if (tn_verifier_has_card(v, slot->address)) return true;
    if (is_young(v, slot->holder))
        return !v->checks_young_cards || !tn_header_age(tn_header_load(slot->holder)) ||
               !is_young(v, slot->target) || tn_header_age(tn_header_load(slot->target));
    if (is_young(v, slot->target)) return false;
    return !v->gc->ops->remembers_slot ||
           v->gc->ops->remembers_slot(v->gc, slot->address, slot->target);
}

static void check_slot(struct tn_verifier *v, const struct tn_checked_slot *slot) {
    if (!is_faulty(v, slot->target) && is_recorded(v, slot)) {
        reach(v, slot->target);
        return;
    }
    char place[TN_DESCRIPTION_BYTES];
    tn_verifier_describe(v, slot, place, sizeof place);
    if (is_faulty(v, slot->target)) bad_target(v, "reference", place, slot->target);
    tn_fatal("%s: missing barrier: %s refers to the %s %s at %p, but its card is clean. Was it "
             "written without TN_SET?",
             v->when, place, is_young(v, slot->target) ? "young" : "old",
             tn_verifier_type_name(v, slot->target), (void *)slot->target);
}

/* Invariant [owner]. */
static void check_owner(struct tn_verifier *v, tn_ref object) {
    const tn_ref *owner = tn_layout_of(&v->memory->model, object)->owner;
    if (owner && !*owner)
        tn_fatal("%s: the %s at %p is alive, but its type has been unloaded", v->when,
                 tn_verifier_type_name(v, object), (void *)object);
}

/* ---- Roots ---- */

static void hold(struct tn_visitor *visitor, tn_kind kind, uint64_t *objects, size_t count) {
    (void)kind;
    struct tn_verifier *v = visitor->context;
    for (size_t i = 0; i < count; i++) {
        size_t bit = tn_verifier_bit(v, objects[i]);
        tn_bits_claim(v->held, bit, bit + 1, false);
    }
}

void tn_verifier_find_held(struct tn_verifier *v) {
    tn_roots_walk(&v->gc->roots, TN_ROOTS_PINS | TN_ROOTS_STACKS | TN_ROOTS_HELD,
                  &(struct tn_visitor){.visit = hold, .context = v}, NULL);
}

/* A callback may present many ranges, so only the address tells its slots apart. */
static void describe_root(const struct tn_visitor *visitor, const uint64_t *slots, size_t index,
                          char place[TN_DESCRIPTION_BYTES]) {
    const void *slot = &slots[index];
    size_t number = visitor->first_slot + index;
    if (visitor->site)
        snprintf(place, TN_DESCRIPTION_BYTES,
                 "the slot at %p of the compiled frame that resumes at %p, in maps \"%s\",", slot,
                 (void *)visitor->site->return_address, visitor->site->maps->name);
    else if (visitor->root_kind == TN_ROOT_FRAME)
        snprintf(place, TN_DESCRIPTION_BYTES, "frame slot %zu of thread \"%s\", at %p,", number,
                 visitor->name, slot);
    else if (visitor->root_kind == TN_ROOT_REGISTERED || visitor->root_kind == TN_ROOT_CODE)
        snprintf(place, TN_DESCRIPTION_BYTES, "slot %zu of roots \"%s\", at %p,", number,
                 visitor->name, slot);
    else if (visitor->root_kind == TN_ROOT_OWNED)
        snprintf(place, TN_DESCRIPTION_BYTES, "the slot at %p of a %s", slot, visitor->name);
    else if (visitor->root_kind == TN_ROOT_PIN)
        snprintf(place, TN_DESCRIPTION_BYTES, "a pin");
    else
        snprintf(place, TN_DESCRIPTION_BYTES, "the %s at %p", visitor->name, slot);
}

static void check_slots_stay(const struct tn_visitor *visitor, const uint64_t *slots) {
    const struct tn_verifier *v = visitor->context;
    if (!tn_in_heap(&v->memory->model, (uintptr_t)slots)) return;
    tn_ref holder = tn_verifier_holder(v, (uintptr_t)slots);
    if (holder && tn_verifier_stays(v, holder)) return;
    if (holder && visitor->root_kind == TN_ROOT_OWNED &&
        tn_owns_roots(tn_layout_of(&v->memory->model, holder)))
        return;
    tn_fatal("%s: bad root: the slots of roots \"%s\", at %p, lie in the heap, in a %s that is not "
             "pinned or fixed. Roots belong in memory that does not move.",
             v->when, visitor->name, (const void *)slots,
             holder ? tn_verifier_type_name(v, holder) : "dead object");
}

static void check_roots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    struct tn_verifier *v = visitor->context;
    if (count) check_slots_stay(visitor, slots);
    for (size_t i = 0; i < count; i++) {
        tn_ref target = tn_verifier_load(v, (uintptr_t)&slots[i], kind);
        if (!tn_in_heap(&v->memory->model, target)) continue;
        if (!is_faulty(v, target)) {
            reach(v, target);
            continue;
        }
        char place[TN_DESCRIPTION_BYTES];
        describe_root(visitor, slots, i, place);
        bad_target(v, "root", place, target);
    }
}

/* Invariant [code roots]. */
static void check_code_roots(const struct tn_verifier *v, const struct tn_roots *roots) {
    const struct tn_collector_ops *ops = v->gc->ops;
    for (size_t i = 0; i < roots->count; i++) {
        tn_ref target = tn_verifier_load(v, (uintptr_t)&roots->slots[i], roots->kind);
        if (tn_in_heap(&v->memory->model, target) &&
            (is_young(v, target) ||
             (ops->remembers_code && !ops->remembers_code(v->gc, roots->code_id, target))))
            tn_fatal("%s: slot %zu of code roots \"%s\", at %p, refers to the %s at %p, but the "
                     "collector does not know. Was it written without tn_roots_changed()?",
                     v->when, i, roots->name, (void *)&roots->slots[i],
                     tn_verifier_type_name(v, target), (void *)target);
    }
}

void tn_verify_reachable(struct tn_verifier *v) {
    struct tn_root_set *roots = &v->gc->roots;
    /* A stale word may point at garbage, which a marking is right to leave unmarked. */
    tn_roots_walk(roots, TN_ROOTS_ALL | TN_ROOTS_PINS | (v->marker ? 0 : TN_ROOTS_STACKS),
                  &(struct tn_visitor){.visit = check_roots, .context = v}, NULL);
    const struct tn_roster *code = &roots->registry.pieces[TN_CODE_ROOTS];
    for (size_t i = code->fresh_count; i < code->count; i++)
        check_code_roots(v, TN_ROSTER_AT(struct tn_piece, code, i)->whole);
    while (v->depth) {
        tn_ref object = v->stack[--v->depth];
        check_owner(v, object);
        tn_verifier_each_slot(v, object, check_slot);
        tn_verify_owned(v, object, check_roots);
    }
    tn_verify_presented_once(v);
}
