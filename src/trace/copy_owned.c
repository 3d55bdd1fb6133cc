/* Evacuating the roots that an object owns. A slot that is a task does not lead back to its owner,
 * so these are evacuated on the spot, and the owner learns where all its targets went. */
#include "roots/owned.h"
#include "space/cards.h"
#include "trace/copier.h"

/* Targets are fetched this many slots ahead. */
#define FETCH_DISTANCE 8

/* A settled owner may be in the remembered set of an old region. A dead one's memory may be gone.
 */
bool tn_copier_needs_owned(const struct tn_copier *w, tn_ref owner) {
    const struct tn_evacuator *e = w->evacuator;
    return (e->plan.collects_old || tn_owner_state_of(owner) != TN_OWNER_SETTLED) &&
           !e->roots->is_dead(e->roots, owner);
}

struct owned {
    struct tn_copier *w;
    tn_ref owner;
    bool is_old;
    unsigned attributes; /* of all targets */
};

static void evacuate_slots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots,
                           size_t count) {
    struct owned *owned = visitor->context;
    struct tn_copier *w = owned->w;
    const struct tn_memory *memory = &w->memory;
    const struct tn_evacuation_plan *plan = &w->evacuator->plan;
    for (size_t i = 0; i < count; i++) {
        tn_slot slot = tn_slot_at(&slots[i], kind);
        tn_ref target = tn_slot_load(&memory->model, slot);
        unsigned attributes = tn_attributes_of(memory, target);
        if (attributes & (TN_COLLECTED | TN_UNREACHED)) {
            if (i + FETCH_DISTANCE < count)
                __builtin_prefetch((void *)tn_slot_load(
                    &memory->model, tn_slot_at(&slots[i + FETCH_DISTANCE], kind)));
            tn_copier_evacuate(w, slot);
            target = tn_slot_load(&memory->model, slot);
            attributes = tn_attributes_at(memory, target);
        }
        owned->attributes |= attributes;
        if (attributes & TN_REMEMBERED && owned->is_old)
            plan->remember(plan->policy, owned->owner, target);
    }
}

/* Keeps Invariant [owned]. */
static void evacuate_owned(struct tn_copier *w, tn_ref owner, tn_visit_weak_fn *visit_weak) {
    struct owned owned = {w, owner, !(tn_attributes_at(&w->memory, owner) & TN_YOUNG), 0};
    struct tn_owner_scan scan = {
        {.visit = evacuate_slots, .visit_weak = visit_weak, .context = &owned},
        &w->evacuator->tracer,
        w->index,
        owner,
        0};
    tn_owned_visit(tn_layout_of(&w->memory.model, owner), owner, &scan.visitor);
    tn_owner_settle(owner, owned.attributes);
    if (owned.is_old && owned.attributes & TN_YOUNG)
        tn_card_set(w->memory.cards, owner, TN_CARD_DIRTY);
}

/* An owner whose weak slots are put off is settled again when they are updated. */
void tn_copier_evacuate_owned(struct tn_copier *w, tn_ref owner) {
    evacuate_owned(w, owner, tn_discover_owned);
}

void tn_copier_update_owned(struct tn_tracer *tracer, tn_ref owner) {
    evacuate_owned(((struct tn_evacuator *)tracer)->copiers, owner, tn_clear_and_trace_owned);
}
