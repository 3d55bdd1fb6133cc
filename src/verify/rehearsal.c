/* Checking root callbacks, by rehearsing what a full collection does to roots.
 *
 * While objects move, a root holds an address at which there is nothing (see trace/compact.c). A
 * callback that reads an object through one would then crash, but only in a full collection. So the
 * verifier sends every root to inaccessible memory and back, and explains a fault on the way. It
 * does the same for each owner of roots, with its fields too. */
#include "os/trap.h"
#include "roots/owned.h"
#include "verify/verifier.h"

#define TALLIES 64

struct rehearsal {
    struct tn_visitor visitor;
    struct tn_verifier *verifier;
    struct tn_extent away; /* as long as the heap */
    enum { CHECKING, LEAVING, RETURNING } step;
    bool away_is_taken;
    /* Slots that have left and not returned, by a hash of the name of their roots. */
    struct {
        const char *name;
        ptrdiff_t slots;
    } tallies[TALLIES];
};

static void tally(struct rehearsal *r, ptrdiff_t slots) {
    size_t index = (uintptr_t)r->visitor.name / TN_WORD % TALLIES;
    if (!r->tallies[index].name || r->visitor.root_kind == TN_ROOT_REGISTERED)
        r->tallies[index].name = r->visitor.name;
    r->tallies[index].slots += slots;
}

static void send_roots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    struct rehearsal *r = TN_CONTAINER_OF(visitor, struct rehearsal, visitor);
    const struct tn_model *model = &r->verifier->memory->model;
    size_t distance = r->away.start - model->start;
    for (size_t i = 0; i < count; i++) {
        tn_ref target = tn_verifier_load(r->verifier, (uintptr_t)&slots[i], kind);
        if (r->step == CHECKING) {
            r->away_is_taken |= tn_extent_holds(r->away, target);
        } else if (r->step == LEAVING && tn_in_heap(model, target)) {
            slots[i] += distance;
            tally(r, 1);
        } else if (r->step == RETURNING && tn_extent_holds(r->away, target)) {
            slots[i] -= distance;
            tally(r, -1);
        }
    }
}

static void send_fields(struct rehearsal *r, tn_ref owner, const struct tn_type_details *type) {
    for (const tn_field *field = type->fields; field < type->fields + type->field_count; field++)
        if (field->kind != TN_COMPRESSED && !tn_is_plain_kind(field->kind))
            send_roots(&r->visitor, field->kind, (uint64_t *)(owner + field->offset), 1);
}

static void rehearse_owner(struct tn_verifier *v, tn_ref object) {
    struct rehearsal *r = v->rehearsal;
    const struct tn_layout *layout = tn_layout_of(&v->memory->model, object);
    if (!tn_owns_roots(layout)) return;
    r->visitor.name = layout->details->name;
    r->away_is_taken = false;
    for (r->step = CHECKING; r->step <= RETURNING && !r->away_is_taken; r->step++) {
        if (r->step != RETURNING) send_fields(r, object, layout->details);
        tn_owned_visit(layout, object, &r->visitor);
        if (r->step == RETURNING) send_fields(r, object, layout->details);
    }
}

static bool has_callbacks(const struct tn_verifier *v) {
    return v->gc->roots.registry.pieces[TN_CALLBACK_ROOTS].count;
}

static void rehearse(void *argument) {
    struct rehearsal *r = argument;
    struct tn_verifier *v = r->verifier;
    for (r->step = CHECKING; has_callbacks(v) && r->step <= RETURNING && !r->away_is_taken;
         r->step++)
        tn_roots_walk(&v->gc->roots, TN_ROOTS_ALL, &r->visitor, NULL);
    v->rehearsal = r;
    if (v->has_owners) tn_verifier_each_object(v, rehearse_owner);
    v->rehearsal = NULL;
}

static void explain_fault(void *argument, uintptr_t address) {
    const struct rehearsal *r = argument;
    const struct tn_verifier *v = r->verifier;
    uintptr_t meant = address - r->away.start + v->memory->model.start;
    tn_ref object = tn_extent_holds(r->away, address) ? tn_verifier_holder(v, meant) : 0;
    if (object && r->visitor.root_kind == TN_ROOT_OWNED)
        tn_fatal("%s: the callback of type %s read offset %zu of the %s at %p. It may read no "
                 "object but the owner: the others are moving while it runs.",
                 v->when, r->visitor.name, (size_t)(meant - object),
                 tn_verifier_type_name(v, object), (void *)object);
    if (object)
        tn_fatal("%s: the callback of roots \"%s\" read offset %zu of the %s at %p through a root. "
                 "It must not: objects are moving while it runs. Keep what it needs outside the "
                 "heap.",
                 v->when, r->visitor.name, (size_t)(meant - object),
                 tn_verifier_type_name(v, object), (void *)object);
    tn_fatal("%s: roots \"%s\" led to memory that cannot be accessed. Did their callback read an "
             "object that has moved, or were their slots freed?",
             v->when, r->visitor.name);
}

void tn_verify_callbacks(struct tn_verifier *v) {
    struct tn_probes no_faults = {0};
    struct tn_mapping away = {0};
    size_t bytes = v->memory->model.bytes;
    if (!(has_callbacks(v) || v->has_owners) || !tn_os_reserve(&no_faults, &away, bytes, 0)) return;
    struct rehearsal r = {
        .visitor.visit = send_roots, .verifier = v, .away = {away.start, away.start + bytes}};
    tn_os_run_trapped(rehearse, explain_fault, &r); /* if it is busy, at the next pause */
    tn_os_release(&away);
    for (size_t i = 0; i < TALLIES; i++)
        if (r.tallies[i].slots)
            tn_fatal("%s: the callback of roots \"%s\" did not present the same slots each time. "
                     "Does it go by what they hold, or by how often it has run?",
                     v->when, r.tallies[i].name);
}
