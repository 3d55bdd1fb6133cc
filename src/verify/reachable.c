/* Checking all that the roots lead to. Weak slots count as strong: until the collector clears one,
 * the program can read it. */
#include <stdio.h>

#include "space/cards.h"
#include "verify/verifier.h"

#define DESCRIPTION_BYTES 400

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
                 "overwritten or "
                 "stored without the barrier?",
                 v->when, tn_verifier_type_name(v, target), (void *)target, place);
    tn_fatal("%s: bad %s: %s holds %p, which is not the start of a live object. Was that pointer "
             "kept outside "
             "a root across a call that may collect?",
             v->when, kind, place, (void *)target);
}

static void reach(struct tn_verifier *v, tn_ref object) {
    size_t bit = tn_verifier_bit(v, object);
    if (tn_bits_claim(v->reached, bit, bit + 1, false)) v->stack[v->depth++] = object;
}

/* ---- Fields ---- */

bool tn_verifier_has_card(const struct tn_verifier *v, uintptr_t address) {
    const uint8_t *other = v->memory->other_cards;
    return tn_card_get(v->memory->cards, address) != TN_CARD_CLEAN ||
           (other && tn_card_get(other, address) != TN_CARD_CLEAN);
}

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
    char place[DESCRIPTION_BYTES];
    tn_verifier_describe(v, slot, place, sizeof place);
    if (is_faulty(v, slot->target)) bad_target(v, "reference", place, slot->target);
    tn_fatal("%s: missing barrier: %s refers to the %s %s at %p, but its card is clean. Was it "
             "written without "
             "TN_SET?",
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

static void check_roots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    struct tn_verifier *v = visitor->context;
    for (size_t i = 0; i < count; i++) {
        tn_ref target = tn_verifier_load(v, (uintptr_t)&slots[i], kind);
        if (!tn_in_heap(&v->memory->model, target)) continue;
        if (!is_faulty(v, target)) {
            reach(v, target);
            continue;
        }
        char place[DESCRIPTION_BYTES];
        if (visitor->root_kind == TN_ROOT_FRAME)
            snprintf(place, sizeof place, "frame slot %zu of thread \"%s\"",
                     visitor->first_slot + i, visitor->name);
        else if (visitor->root_kind == TN_ROOT_REGISTERED || visitor->root_kind == TN_ROOT_CODE)
            snprintf(place, sizeof place, "slot %zu of roots \"%s\"", visitor->first_slot + i,
                     visitor->name);
        else if (visitor->root_kind == TN_ROOT_OWNED)
            snprintf(place, sizeof place, "the slot at %p of a %s", (void *)&slots[i],
                     visitor->name);
        else if (visitor->root_kind == TN_ROOT_PIN)
            snprintf(place, sizeof place, "a pin");
        else
            snprintf(place, sizeof place, "the %s at %p", visitor->name, (void *)&slots[i]);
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
            tn_fatal("%s: slot %zu of code roots \"%s\" refers to the %s at %p, but the collector "
                     "does not know. "
                     "Was it written without tn_roots_changed()?",
                     v->when, i, roots->name, tn_verifier_type_name(v, target), (void *)target);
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
