/* Compares all that is reachable with its mirror, cuts the graph down to size, and gives back the
 * other mirrors. An exact audit follows a full collection, and also checks that nothing dead is
 * left: no object, weak target, loader or external byte. Nothing collects during a trace. */
#include <inttypes.h>
#include <stdlib.h>

#include "model.h"

struct ref_list {
    struct ref *items; /* an object is listed once, so MIRROR_COUNT is enough */
    size_t count;
};

struct trace {
    struct worker *w;
    bool exact;
    uint64_t pauses; /* so far, when an exact audit's full collection ended */
    struct ref_list unscanned, holders;
    size_t objects, bytes, external_bytes, loaders;
};

static bool reached(struct trace *trace, uint64_t id) {
    struct mirror *m = mirror_of(trace->w, id);
    return RELAXED_GET(m->id) == id && m->audit == trace->w->world->audit;
}

static void reach(struct trace *trace, struct ref ref) {
    if (!ref.object || reached(trace, ref.id)) return;
    struct mirror *m = mirror_of(trace->w, ref.id);
    m->audit = trace->w->world->audit;
    trace->objects++;
    trace->bytes += charge_for(trace->w, m->shape, m->length);
    trace->external_bytes += m->external_bytes;
    trace->loaders += m->role == LOADER_OWNER;
    trace->unscanned.items[trace->unscanned.count++] = ref;
}

static bool is_surplus(struct trace *trace, struct ref ref) {
    if (trace->exact || !ref.object || reached(trace, ref.id)) return false;
    struct mirror *m = mirror_of(trace->w, ref.id);
    size_t charge = charge_for(trace->w, m->shape, m->length);
    /* A few large arrays must not crowd out the many small objects. */
    if (charge > 32 * KB && one_in(&trace->w->dice, 2)) return true;
    return trace->bytes + charge > trace->w->world->kept_bytes || trace->objects > MIRROR_COUNT / 2;
}

static void scan(struct trace *trace, struct ref ref) {
    struct worker *w = trace->w;
    struct mirror *m = mirror_of(w, ref.id);
    check_header(w, ref);
    if (m->owner) reach(trace, read_owner(w, ref));
    if (m->role <= WEAK_HANDLE) trace->holders.items[trace->holders.count++] = ref;
    for (size_t i = 0; i < m->slot_count; i++) {
        struct slot slot = slot_at(w, ref, i);
        struct ref target = read_slot(w, slot);
        if (is_surplus(trace, target))
            write_slot(w, slot, (struct ref){0});
        else
            reach(trace, target);
    }
}

/* In random order, so that cutting favours neither deep nor wide structures. */
static void scan_all(struct trace *trace) {
    struct ref_list *list = &trace->unscanned;
    while (list->count) {
        struct ref *chosen = &list->items[below(&trace->w->dice, list->count)], ref = *chosen;
        *chosen = list->items[--list->count];
        scan(trace, ref);
    }
}

/* In an exact audit, follows only what may keep an object alive through a full collection. */
static void follow_holder(struct trace *trace, struct ref holder) {
    struct worker *w = trace->w;
    struct mirror *m = mirror_of(w, holder.id);
    struct ref target = read_target(w, holder);
    if (m->role == EPHEMERON) {
        if (is_surplus(trace, read_ephemeron_value(w, holder))) let_go(w, holder);
        if (!trace->exact || reached(trace, target.id))
            reach(trace, read_ephemeron_value(w, holder));
    } else if (m->role <= PHANTOM && is_surplus(trace, target)) {
        let_go(w, holder);
        return;
    }
    if (!trace->exact || m->role == SOFT || (m->role == FINAL && m->delivered))
        reach(trace, target);
}

static void reach_roots(struct trace *trace) {
    struct worker *w = trace->w;
    struct world *world = w->world;
    reach(trace, check_identity(w, tn_handle_get(w->t, world->table), world->table_id));
    for (size_t i = 0; i < world->plan->threads; i++)
        for (size_t j = 0; j < CELL_COUNT; j++)
            reach(trace, read_cell(w, &world->workers[i].cells[j]));
    /* A pending final reference keeps itself alive, and so its attachment. */
    for (struct mirror *m = world->mirrors; m < world->mirrors + MIRROR_COUNT; m++)
        if (m->role == FINAL && m->weak_handle)
            reach(trace,
                  check_identity(w, tn_weak_handle_get(w->t, m->weak_handle), RELAXED_GET(m->id)));
}

static bool count_model_object(void *context, void *object) {
    struct trace *left = context;
    left->objects += tn_type_user(tn_type_of(left->w->t, object)) != NULL;
    return true;
}

static tn_stats stats_of(struct worker *w) {
    tn_stats stats = {.size = sizeof stats};
    tn_get_stats(w->t, &stats);
    return stats;
}

/* A cycle may start by itself after the full collection, and is free to clear soft references that
 * the audit has followed. Its pauses are the only way in which the heap can change meanwhile. */
static bool is_undisturbed(const struct trace *trace) {
    return stats_of(trace->w).pauses == trace->pauses;
}

static void check_holders_settled(struct trace *trace) {
    for (size_t i = 0; i < trace->holders.count; i++) {
        struct mirror *m = mirror_of(trace->w, trace->holders.items[i].id);
        EXPECT(!m->target || reached(trace, m->target),
               "role %d still has its dead target after a full collection", m->role);
        EXPECT(m->target || !m->queued || m->delivered || m->cancelled,
               "role %d was cleared but not enqueued", m->role);
    }
}

static void check_nothing_dead_is_left(struct trace *trace) {
    struct worker *w = trace->w;
    struct trace left = {.w = w};
    tn_heap_walk(w->t, count_model_object, &left);
    if (!is_undisturbed(trace)) return;
    check_holders_settled(trace);
    tn_stats stats = stats_of(w);
    EXPECT(stats.external_bytes == trace->external_bytes, "%zu external bytes, not %zu",
           stats.external_bytes, trace->external_bytes);
    size_t loaders = RELAXED_GET(w->world->loaders) - stats.unloaded_loaders;
    EXPECT(loaders == trace->loaders, "%zu loaders are left, not %zu", loaders, trace->loaders);
    EXPECT(left.objects == trace->objects, "the heap has %zu objects, but %zu are reachable",
           left.objects, trace->objects);
}

/* `pauses` is 0, or their number so far if the last was a full collection: the audit is then exact.
 */
static void trace_graph(struct worker *w, uint64_t pauses) {
    bool exact = pauses;
    struct ref *items = malloc(2 * MIRROR_COUNT * sizeof *items);
    EXPECT(items, "no memory for an audit");
    struct trace trace = {w, exact, pauses, .unscanned = {items, 0},
                          .holders = {items + MIRROR_COUNT, 0}};
    w->world->audit++;
    reach_roots(&trace);
    for (size_t followed = 0; trace.unscanned.count;) {
        scan_all(&trace);
        if (exact) followed = 0; /* a newly reached key may belong to any ephemeron */
        while (followed < trace.holders.count)
            follow_holder(&trace, trace.holders.items[followed++]);
    }
    if (exact) check_nothing_dead_is_left(&trace);
    RELAXED_SET(w->world->charged_bytes, trace.bytes);
    RELAXED_SET(w->world->external_bytes, trace.external_bytes);
    free(items);
}

static void release_unreached(struct worker *w) {
    struct world *world = w->world;
    world->unused_count = 0;
    for (uint32_t i = 0; i < MIRROR_COUNT; i++) {
        struct mirror *m = &world->mirrors[i];
        if (m->audit == world->audit) continue;
        if (m->shape) release_mirror(w, m);
        world->unused[world->unused_count++] = i;
    }
    RELAXED_SET(world->taken, 0);
}

void audit(struct worker *w) {
    drain_queue(w, true); /* what waits there is live, and must not pile up uncounted */
    trace_graph(w, 0);
    if (w->world->plan->exact_fulls && one_in(&w->dice, 4)) {
        /* What was in the queue or due lived through the collection, and must die in another. */
        uint64_t pauses;
        do {
            tn_collect(w->t, TN_COLLECT_FULL);
            pauses = stats_of(w).pauses;
        } while (drain_queue(w, false) + tn_run_destructors(w->t));
        trace_graph(w, pauses);
    }
    release_unreached(w);
    drain_queue(w, false); /* of what a cycle has enqueued meanwhile */
}
