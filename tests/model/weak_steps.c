/* Steps for references, ephemerons and weak handles. The model cannot tell when one will be
 * cleared. It takes clearing as the library's word that the target is dead, and fails if it meets
 * the target again. After a full collection, an audit checks the converse. */
#include "model.h"

static void *thing_of(struct ref holder) { return ((struct holder *)holder.object)->thing; }

static void note_cleared(struct worker *w, struct mirror *m) {
    EXPECT(m->role != FINAL, "the collector cleared a final reference");
    /* A finalizer may bring back what a soft or weak reference has let go. */
    if (m->role > WEAK || !w->world->plan->finalizers)
        RELAXED_SET(mirror_of(w, m->target)->dead_id, m->target);
    m->target = 0;
    m->value = (struct edge){0};
}

void visit_weak_owner(void *object, tn_visitor *visitor) {
    struct weak_owner *owner = object;
    if (owner->role == EPHEMERON)
        tn_visit_ephemeron(visitor, TN_POINTER, &owner->target, owner->value_kind, &owner->value);
    else
        tn_visit_weak(visitor, owner->role == WEAK ? TN_WEAK : TN_PHANTOM, TN_POINTER,
                      &owner->target, 1);
}

static void *read_owned_target(struct worker *w, struct weak_owner *owner) {
    tn_barrier_read(w->t, &owner->target, TN_POINTER);
    if (one_in(&w->dice, 4)) tn_touch(w->t, owner);
    return owner->target;
}

static uint64_t read_owned_value(struct worker *w, struct weak_owner *owner) {
    tn_barrier_read(w->t, &owner->value, owner->value_kind);
    return owner->value;
}

/* May collect. */
static struct weak_owner *new_weak_owner(struct worker *w, const struct mirror *m, void *target,
                                         uint64_t word) {
    TN_FRAME(w->t, f, void *target;);
    uint64_t *value = tn_frame_push(w->t, m->value_kind, sizeof *value);
    f->target = target;
    *value = word;
    struct weak_owner *owner = tn_alloc(w->t, w->world->weak_owner_type);
    if (owner) {
        tn_touch(w->t, owner);
        owner->role = (int)m->role;
        owner->value_kind = m->value_kind;
        owner->target = f->target;
        owner->value = *value;
    }
    tn_frame_pop(w->t, m->value_kind, value);
    return owner;
}

struct ref read_target(struct worker *w, struct ref holder) {
    struct mirror *m = mirror_of(w, holder.id);
    void *object = m->is_owned              ? read_owned_target(w, thing_of(holder))
                   : m->role == WEAK_HANDLE ? tn_weak_handle_get(w->t, m->weak_handle)
                   : m->role == EPHEMERON   ? tn_ephemeron_key(w->t, thing_of(holder))
                                            : tn_reference_get(w->t, thing_of(holder));
    if (m->has_tagged_key)
        EXPECT(tn_ephemeron_key_value(w->t, thing_of(holder)) ==
                   (object ? (uintptr_t)object | m->key_bits : 0),
               "an ephemeron's key has lost its tag");
    if (m->role <= PHANTOM && !m->is_owned)
        EXPECT(tn_reference_attachment(w->t, thing_of(holder)) == holder.object,
               "a reference has lost its attachment");
    if (object) {
        EXPECT(m->target && m->role != PHANTOM, "role %d gave a target that it should not",
               m->role);
        return check_identity(w, object, m->target);
    }
    if (m->target && m->role != PHANTOM) note_cleared(w, m);
    return (struct ref){0};
}

/* Reads the key only if the value is gone, as that read would keep the key alive for a marker. */
struct ref read_ephemeron_value(struct worker *w, struct ref holder) {
    struct mirror *m = mirror_of(w, holder.id);
    uint64_t word = m->is_owned ? read_owned_value(w, thing_of(holder))
                    : m->value_kind == TN_VALUE
                        ? tn_ephemeron_get_value(w->t, thing_of(holder))
                        : (uintptr_t)tn_ephemeron_get(w->t, thing_of(holder));
    if (!word && (m->value.id || m->value.bits)) read_target(w, holder);
    return check_word(w, m->value_kind, word, m->value);
}

static void set_ephemeron(struct worker *w, struct ref holder, struct ref value) {
    struct mirror *m = mirror_of(w, holder.id);
    struct content content = content_for(w, m->value_kind, value);
    if (m->is_owned) {
        struct weak_owner *owner = thing_of(holder);
        tn_touch(w->t, owner);
        if (owner->target) owner->value = content.word;
    } else if (m->value_kind == TN_VALUE) {
        tn_ephemeron_set_value(w->t, thing_of(holder), content.word);
    } else {
        tn_ephemeron_set(w->t, thing_of(holder), (void *)content.word);
    }
    if (m->target) m->value = content.edge;
}

static void stop_pending(struct worker *w, struct mirror *m) {
    if (m->weak_handle) tn_weak_handle_free(w->t, m->weak_handle);
    m->weak_handle = NULL;
}

/* Drops a reference's referent or an ephemeron's value. */
void let_go(struct worker *w, struct ref holder) {
    struct mirror *m = mirror_of(w, holder.id);
    if (m->role == EPHEMERON) set_ephemeron(w, holder, (struct ref){0});
    if (m->role > PHANTOM) return;
    if (m->is_owned) {
        tn_touch(w->t, thing_of(holder));
        ((struct weak_owner *)thing_of(holder))->target = NULL;
    } else {
        tn_reference_clear(w->t, thing_of(holder));
    }
    stop_pending(w, m);
    m->target = 0;
    m->cancelled = true;
}

static void *new_thing(struct worker *w, struct ref holder, struct ref target) {
    struct mirror *m = mirror_of(w, holder.id);
    if (m->role != EPHEMERON) {
        if (m->is_owned) return new_weak_owner(w, m, target.object, 0);
        m->queued = m->role >= FINAL || one_in(&w->dice, 2);
        tn_queue *queue = m->queued ? tn_handle_get(w->t, w->world->queue) : NULL;
        return tn_reference_new(w->t, (tn_strength)m->role, target.object, queue, holder.object);
    }
    m->value_kind = ONE_OF(&w->dice, TN_POINTER, TN_VALUE);
    struct content value = content_for(w, m->value_kind, one_in(&w->dice, 8) ? target : pick(w));
    m->value = value.edge;
    if (m->is_owned) return new_weak_owner(w, m, target.object, value.word);
    struct content key = content_for(w, TN_VALUE, target);
    m->has_tagged_key = m->value_kind == TN_VALUE && key.edge.id && one_in(&w->dice, 2);
    m->key_bits = key.edge.bits;
    if (m->has_tagged_key) return tn_ephemeron_new_tagged(w->t, key.word, value.word);
    return m->value_kind == TN_VALUE ? tn_ephemeron_new_value(w->t, target.object, value.word)
                                     : tn_ephemeron_new(w->t, target.object, (void *)value.word);
}

/* A holder of any weak role for `target`, or NULL. May collect. */
static struct ref new_holder(struct worker *w, struct ref target) {
    if (!target.object) return target;
    TN_FRAME(w->t, f, struct ref holder, target;);
    f->target = target;
    const struct shape *shape = &w->world->shapes[HOLDER_SHAPE];
    f->holder = new_object(w, shape, shape->type, 0);
    if (!f->holder.object) return f->holder;
    struct mirror *m = mirror_of(w, f->holder.id);
    m->role = ONE_OF(&w->dice, SOFT, WEAK, WEAK, FINAL, PHANTOM, EPHEMERON, EPHEMERON, WEAK_HANDLE);
    if (m->role == FINAL && !w->world->plan->finalizers) m->role = WEAK;
    m->target = target.id;
    m->is_owned = (m->role == WEAK || m->role > PHANTOM) && one_in(&w->dice, 2);
    bool has_handle = m->role == WEAK_HANDLE && !m->is_owned;
    if (!has_handle) {
        void *thing = new_thing(w, f->holder, f->target);
        if (!thing) {
            check_allocation_failure(w, 0);
            return (struct ref){0};
        }
        TN_INIT(w->t, (struct holder *)f->holder.object, thing, thing);
    }
    if (has_handle || m->role == FINAL) {
        m->weak_handle =
            tn_weak_handle_new(w->t, (m->role == FINAL ? f->holder : f->target).object);
        EXPECT(m->weak_handle, "a weak handle was refused");
    }
    if (m->queued) {
        m->queued_holder = tn_weak_handle_new(w->t, f->holder.object);
        EXPECT(m->queued_holder, "a weak handle was refused");
    }
    return f->holder;
}

/* For a holder that an audit has found unreachable. A young pause or a cycle may not know that yet,
 * and would enqueue its reference. That would bring back to life what no bound on room counts. */
void disarm_reference(struct worker *w, struct mirror *m) {
    if (!m->queued_holder) return;
    struct holder *holder = tn_weak_handle_get(w->t, m->queued_holder);
    if (holder) tn_reference_clear(w->t, holder->thing);
    tn_weak_handle_free(w->t, m->queued_holder);
}

void step_weak_new(struct worker *w) {
    place(w, new_holder(w, one_in(&w->dice, 4) ? new_small_object(w) : pick(w)));
}

/* Makes a weak target strong again, or changes a holder. */
void step_weak_change(struct worker *w) {
    struct ref holder = {0}, value = pick(w), target = {0};
    for (int tries = 0; !holder.object || mirror_of(w, holder.id)->role > WEAK_HANDLE; tries++) {
        if (tries == 8) return;
        holder = pick(w);
    }
    lock_objects(w, holder.id, holder.id);
    if (one_in(&w->dice, 2))
        target = read_target(w, holder);
    else if (mirror_of(w, holder.id)->role == EPHEMERON)
        set_ephemeron(w, holder, value);
    else if (one_in(&w->dice, 4))
        let_go(w, holder);
    unlock_objects(w, holder.id, holder.id);
    place(w, target);
}

/* Nothing is cleared or finalized while its target is in a root. */
void step_watch(struct worker *w) {
    if (w->depth > 2) return;
    TN_FRAME(w->t, f, struct ref holder, target;);
    f->target = pick(w);
    f->holder = new_holder(w, f->target);
    if (!f->holder.object) return;
    take_steps(w, any_scale(&w->dice, 8));
    struct mirror *m = mirror_of(w, f->holder.id);
    lock_objects(w, f->holder.id, f->holder.id);
    read_target(w, f->holder);
    EXPECT(m->target && !m->delivered, "role %d gave up an object that is in a root", m->role);
    unlock_objects(w, f->holder.id, f->holder.id);
}

static void deliver(struct worker *w, tn_reference *reference, bool revive) {
    struct holder *object = tn_reference_attachment(w->t, reference);
    struct ref holder = {object, object->id};
    struct mirror *m = mirror_of(w, holder.id);
    /* An audit found the holder unreachable, but the collector did not know that yet. */
    if (RELAXED_GET(m->id) != holder.id) return;
    lock_objects(w, holder.id, holder.id);
    check_identity(w, object, holder.id);
    EXPECT(object->thing == reference && m->queued,
           "the queue has a reference that is not its own");
    EXPECT(!m->delivered, "a reference was delivered twice");
    m->delivered = true;
    struct ref target = read_target(w, holder);
    EXPECT(!target.object || m->role == FINAL, "a reference was enqueued but not cleared");
    if (m->role == PHANTOM && m->target) note_cleared(w, m);
    stop_pending(w, m);
    unlock_objects(w, holder.id, holder.id);
    if (revive && one_in(&w->dice, 2)) place(w, one_in(&w->dice, 4) ? holder : target);
}

size_t drain_queue(struct worker *w, bool revive) {
    for (size_t count = 0;; count++) {
        tn_reference *reference = tn_queue_poll(w->t, tn_handle_get(w->t, w->world->queue));
        if (!reference) return count;
        deliver(w, reference, revive);
    }
}

void step_drain(struct worker *w) {
    if (one_in(&w->dice, 16)) {
        tn_reference *reference = tn_queue_wait(w->t, tn_handle_get(w->t, w->world->queue), 0);
        if (reference) deliver(w, reference, true);
    } else {
        drain_queue(w, true);
    }
}
