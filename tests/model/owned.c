/* Objects whose last slots are roots that they own: bags, which have them in malloc memory, and
 * fibers. The other steps read and write those like any slot.
 *
 * A fiber is a holder of a tn_fiber, and its slots are in its frames and on its stack. Any thread
 * that finds it parked may resume it, and it then takes that thread's steps for a while. */
#include <stdlib.h>
#include <string.h>

#include "../support/context.h"
#include "model.h"

enum { MOST_FIBERS = 40, STACK_BYTES = 512 * KB, FIBER_SLOTS = 4 };

/* ---- Bags ---- */

struct storage {
    struct storage *next_retired;
    size_t count;
    struct {
        uint64_t word, tag;
    } slots[];
};

static tn_kind bag_kind(size_t index) {
    return (const tn_kind[]){TN_POINTER, TN_VALUE, TAG_AFTER}[index % 3];
}

static struct storage **storage_of(void *bag) {
    return (struct storage **)&((struct bag *)bag)->storage;
}

void visit_bag(void *bag, tn_visitor *visitor) {
    struct storage *storage = *storage_of(bag);
    for (size_t i = 0; storage && i < storage->count; i++) {
        if (is_union(bag_kind(i)))
            tn_visit_unions(visitor, bag_kind(i), &storage->slots[i], 1, sizeof *storage->slots);
        else
            tn_visit(visitor, bag_kind(i), &storage->slots[i], 1);
    }
}

static size_t storage_bytes(size_t count) {
    return sizeof(struct storage) + count * sizeof((struct storage *)0)->slots[0];
}

static struct storage *new_storage(size_t count) {
    struct storage *storage = calloc(1, storage_bytes(count));
    EXPECT(storage, "no memory for a bag");
    storage->count = count;
    return storage;
}

/* Before any other thread knows the object. */
static void add_owned_slots(struct mirror *m, size_t count) {
    m->owned_count = count;
    m->slot_count += count;
    free(m->edges);
    m->edges = calloc(m->slot_count, sizeof *m->edges);
    EXPECT(m->edges, "no memory for a mirror");
}

static bool has_destructor(const struct mirror *m) {
    return m->shape->destructs_in && m->type == m->shape->type;
}

void open_bag(struct worker *w, struct ref ref) {
    struct mirror *m = mirror_of(w, ref.id);
    add_owned_slots(m, 1 + any_scale(&w->dice, one_in(&w->dice, 16) ? 8 : 3));
    tn_touch(w->t, ref.object);
    m->storage = *storage_of(ref.object) = new_storage(m->owned_count);
}

/* As realloc() would. What is left behind must never be read again. */
static void move_storage(struct mirror *m, void *bag) {
    size_t bytes = storage_bytes(m->owned_count);
    struct storage *old = *storage_of(bag);
    m->storage = *storage_of(bag) = memcpy(new_storage(m->owned_count), old, bytes);
    memset(old, 0xa5, bytes);
    free(old);
}

void destroy_bag(void *bag) { free(*storage_of(bag)); }

void free_retired_storage(struct world *world) {
    for (struct storage *s; (s = world->retired); free(s)) world->retired = s->next_retired;
}

/* Holds a bag open across other steps. Every write to it meanwhile goes without a touch. */
void step_open(struct worker *w) {
    if (w->depth > 2) return;
    struct ref ref = {0};
    for (int tries = 0; !ref.object || !mirror_of(w, ref.id)->owned_count; tries++) {
        if (tries == 8) return;
        ref = pick(w);
    }
    struct mirror *m = mirror_of(w, ref.id);
    TN_FRAME(w->t, f, struct ref ref;);
    f->ref = ref;
    tn_handle *open = tn_open(w->t, m->fiber ? ((struct holder *)ref.object)->thing : ref.object);
    EXPECT(open, "an owner could not be opened: %s", tn_last_error(w->t)->message);
    lock_objects(w, ref.id, ref.id);
    m->openers++;
    unlock_objects(w, ref.id, ref.id);
    for (size_t n = any_scale(&w->dice, 4); n > 0; n--) {
        take_steps(w, 4);
        exchange_with_graph(w, slot_at(w, f->ref, below(&w->dice, m->slot_count)));
    }
    lock_objects(w, ref.id, ref.id);
    m->openers--;
    unlock_objects(w, ref.id, ref.id);
    tn_handle_free(w->t, open);
}

/* ---- Fibers ---- */

struct fiber {
    struct context context;
    tn_weak_handle *object;
    uint64_t *slots[FIBER_SLOTS];

    /* While it runs. */
    struct worker *worker;
    struct context *caller;
    struct resumption {
        struct ref holder;
        tn_fiber *caller;
    } * roots;
};

static tn_kind fiber_kind(size_t index) { return index == 0 ? TN_VALUE : TN_POINTER; }

static void park(struct fiber *fiber) {
    tn_thread *t = tn_fiber_switch(fiber->worker->t, fiber->roots->caller, swap_contexts,
                                   FROM_TO(&fiber->context, fiber->caller));
    EXPECT(t == fiber->worker->t, "a fiber was resumed with another thread's attachment");
}

static void take_turn(struct fiber *fiber) {
    struct worker *w = fiber->worker;
    EXPECT(tn_fiber_current(w->t) == ((struct holder *)fiber->roots->holder.object)->thing,
           "the thread has another fiber");
    for (size_t n = below(&w->dice, 4); n > 0; n--) {
        size_t index = below(&w->dice, mirror_of(w, fiber->roots->holder.id)->slot_count);
        exchange_with_graph(w, slot_at(w, fiber->roots->holder, index));
        if (one_in(&w->dice, 8)) step_block(w);
        if (one_in(&w->dice, 4)) step_resume(w);
        take_steps(w, any_scale(&w->dice, 3));
    }
}

/* Each turn ends a scope that began in the last one, perhaps on a thread that has since detached.
 */
static void run_fiber(void *context) {
    struct fiber *fiber = context;
    TN_VALUE_FRAME(fiber->worker->t, values, tn_value first;);
    TN_FRAME(fiber->worker->t, pointers, void *at[FIBER_SLOTS];);
    uint64_t local = 0;
    fiber->slots[0] = &values->first;
    for (size_t i = 1; i < FIBER_SLOTS; i++) fiber->slots[i] = (uint64_t *)&pointers->at[i];
    if (fiber->worker->world->plan->conservative) fiber->slots[1] = &local;
    for (;;) {
        TN_FRAME(fiber->worker->t, f, struct ref self;);
        f->self = fiber->roots->holder;
        park(fiber);
        EXPECT(f->self.object == fiber->roots->holder.object, "a parked frame was not updated");
        take_turn(fiber);
    }
}

/* The caller has made itself the fiber's writer. */
static void resume(struct worker *w, struct ref holder) {
    struct mirror *m = mirror_of(w, holder.id);
    struct fiber *fiber = m->fiber;
    TN_FRAME(w->t, f, struct resumption roots;);
    f->roots = (struct resumption){holder, tn_fiber_current(w->t)};
    struct context here = {0};
    fiber->worker = w;
    fiber->caller = &here;
    fiber->roots = &f->roots;
    w->fiber_depth++;
    EXPECT(tn_fiber_switch(w->t, ((struct holder *)holder.object)->thing, swap_contexts,
                           FROM_TO(&here, &fiber->context)) == w->t,
           "a switch failed: %s", tn_last_error(w->t)->message);
    w->fiber_depth--;
}

void step_fiber(struct worker *w) {
    struct world *world = w->world;
    if (RELAXED_GET(world->fibers) >= MOST_FIBERS || (w->fiber_depth && w->depth > 1) ||
        w->depth > 2)
        return;
    const struct shape *shape = &world->shapes[HOLDER_SHAPE];
    TN_FRAME(w->t, f, struct ref holder;);
    f->holder = new_object(w, shape, shape->type, 0);
    if (!f->holder.object) return;
    struct fiber *fiber = calloc(1, sizeof *fiber);
    EXPECT(fiber, "no memory for a fiber");
    make_context(&fiber->context, STACK_BYTES, run_fiber, fiber);
    tn_fiber *object = tn_fiber_new(w->t, fiber->context.stack, STACK_BYTES, 32 * KB);
    struct mirror *m = mirror_of(w, f->holder.id);
    m->role = FIBER;
    m->fiber = fiber;
    RELAXED_ADD(world->fibers, 1);
    if (!object) {
        check_allocation_failure(w, 0);
        return;
    }
    fiber->object = tn_weak_handle_new(w->t, object);
    EXPECT(fiber->object, "a weak handle was refused");
    TN_INIT(w->t, (struct holder *)f->holder.object, thing, object);
    add_owned_slots(m, FIBER_SLOTS);
    resume(w, f->holder);
    place(w, f->holder);
}

static bool claim(struct worker *w, struct ref holder) {
    struct mirror *m = mirror_of(w, holder.id);
    if (!holder.object || m->role != FIBER) return false;
    lock_objects(w, holder.id, holder.id);
    bool is_parked = !m->only_writer;
    if (is_parked) m->only_writer = w;
    unlock_objects(w, holder.id, holder.id);
    return is_parked;
}

/* A fiber's nested steps may be inside a blocking call, which it cannot leave by a switch. */
void step_resume(struct worker *w) {
    if (w->depth > (w->fiber_depth ? 1 : 2) || w->fiber_depth > 3) return;
    for (int tries = 0; tries < 16; tries++) {
        struct ref holder = pick(w);
        if (!claim(w, holder)) continue;
        resume(w, holder);
        lock_objects(w, holder.id, holder.id);
        mirror_of(w, holder.id)->only_writer = NULL;
        unlock_objects(w, holder.id, holder.id);
        return;
    }
}

/* ---- Both ---- */

tn_kind owned_kind(const struct mirror *m, size_t index) {
    return m->fiber ? fiber_kind(index) : bag_kind(index);
}

void *owned_place(struct worker *w, struct slot slot) {
    const struct mirror *m = mirror_of(w, slot.in.id);
    size_t index = slot.edge - m->edges - (m->slot_count - m->owned_count);
    return m->fiber ? m->fiber->slots[index] : &(*storage_of(slot.in.object))->slots[index].word;
}

void write_owned(struct worker *w, struct slot slot, struct content content) {
    struct mirror *m = mirror_of(w, slot.in.id);
    if (!m->openers && !m->only_writer)
        tn_touch(w->t, m->fiber ? ((struct holder *)slot.in.object)->thing : slot.in.object);
    if (!m->fiber && one_in(&w->dice, 8)) move_storage(m, slot.in.object);
    uint64_t *at = owned_place(w, slot);
    *at = content.word;
    if (is_union(slot.kind)) *tn_union_tag(at, slot.kind) = content.edge.tag;
}

/* Without a destructor there is no telling when the callback has seen the last of a bag. */
void release_owned(struct worker *w, struct mirror *m) {
    if (m->storage && !has_destructor(m)) {
        m->storage->next_retired = w->world->retired;
        w->world->retired = m->storage;
    }
    if (!m->fiber) return;
    if (m->fiber->object) {
        EXPECT(tn_fiber_end(w->t, tn_weak_handle_get(w->t, m->fiber->object)), "a fiber runs on");
        tn_weak_handle_free(w->t, m->fiber->object);
    }
    free_context(&m->fiber->context);
    free(m->fiber);
    RELAXED_ADD(w->world->fibers, -1);
}
