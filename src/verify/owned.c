/* Checking the roots that objects own. */
#include "roots/owned.h"

#include <stdlib.h>

#include "verify/verifier.h"

struct owned_check {
    struct tn_verifier *v;
    tn_ref owner;
    struct tn_visitor *targets;
};

static bool is_young(const struct tn_verifier *v, tn_ref object) {
    return tn_attributes_at(v->memory, object) & TN_YOUNG;
}

/* Invariant [owned]. A young owner that has survived a pause is held to it too, so that a mistake
 * shows early. */
static bool is_recorded(const struct tn_verifier *v, tn_ref owner, tn_ref target) {
    bool is_settled = tn_owner_state_of(owner) == TN_OWNER_SETTLED;
    if (is_young(v, owner))
        return !is_settled || !is_young(v, target) || !tn_header_age(tn_header_load(owner));
    if (!is_settled && tn_verifier_has_card(v, owner)) return true;
    return !is_young(v, target) &&
           (!v->gc->ops->remembers_slot || v->gc->ops->remembers_slot(v->gc, owner, target));
}

/* Without memory, a slot is left out of that check. */
static void note_presented(struct tn_verifier *v, const uint64_t *slot, tn_ref owner) {
    if (v->presented_count == v->presented_capacity) {
        size_t capacity = tn_max(2 * v->presented_capacity, TN_KB);
        struct tn_presented_slot *grown = realloc(v->presented, capacity * sizeof *grown);
        if (!grown) return;
        v->presented = grown;
        v->presented_capacity = capacity;
    }
    v->presented[v->presented_count++] = (struct tn_presented_slot){(uintptr_t)slot, owner};
}

static void check_slots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    const struct owned_check *check = visitor->context;
    struct tn_verifier *v = check->v;
    check->targets->name = visitor->name;
    check->targets->site = visitor->site;
    tn_visit(check->targets, kind, slots, count);
    for (size_t i = 0; i < count; i++) {
        tn_ref target = tn_verifier_load(v, (uintptr_t)&slots[i], kind);
        if (!tn_in_heap(&v->memory->model, target)) continue;
        note_presented(v, &slots[i], check->owner);
        if (!is_recorded(v, check->owner, target))
            tn_fatal("%s: missing tn_touch(): the slot at %p, which the %s at %p owns, refers to "
                     "the %s at %p, but the collector does not know. Does a call that may collect "
                     "come between the touch and the write?",
                     v->when, (void *)&slots[i], visitor->name, (void *)check->owner,
                     tn_verifier_type_name(v, target), (void *)target);
    }
}

void tn_verify_owned(struct tn_verifier *v, tn_ref object, tn_visit_fn *check_roots) {
    const struct tn_layout *layout = tn_layout_of(&v->memory->model, object);
    if (!tn_owns_roots(layout)) return;
    struct tn_visitor targets = {.visit = check_roots, .context = v, .root_kind = TN_ROOT_OWNED};
    tn_owned_visit(layout, object,
                   &(struct tn_visitor){.visit = check_slots,
                                        .context = &(struct owned_check){v, object, &targets}});
}

static int by_address(const void *a, const void *b) {
    uintptr_t first = ((const struct tn_presented_slot *)a)->address;
    uintptr_t second = ((const struct tn_presented_slot *)b)->address;
    return (first > second) - (first < second);
}

void tn_verify_presented_once(struct tn_verifier *v) {
    const struct tn_presented_slot *slots = v->presented;
    if (!slots) return;
    qsort(v->presented, v->presented_count, sizeof *slots, by_address);
    for (size_t i = 1; i < v->presented_count; i++)
        if (slots[i].address == slots[i - 1].address)
            tn_fatal("%s: the slot at %p is presented twice, for the %s at %p and for the %s at "
                     "%p. A full collection would move its target twice.",
                     v->when, (void *)slots[i].address,
                     tn_verifier_type_name(v, slots[i - 1].owner), (void *)slots[i - 1].owner,
                     tn_verifier_type_name(v, slots[i].owner), (void *)slots[i].owner);
    free(v->presented);
}
