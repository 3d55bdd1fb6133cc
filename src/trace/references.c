#include "trace/references.h"

#include <stdlib.h>
#include <string.h>

#include "sched/phase.h"
#include "space/cards.h"
#include "trace/destructibles.h"

#define REFERENCES_BETWEEN_YIELDS 256

bool tn_tracer_init(struct tn_tracer *tracer, const struct tn_memory *memory,
                    unsigned worker_count) {
    tracer->memory = memory;
    tn_mutex_init(&tracer->weak_owners.lock);
    tracer->discovered = tn_calloc(memory->probes, worker_count, sizeof *tracer->discovered);
    tracer->worker_count = tracer->discovered ? worker_count : 0;
    return tracer->discovered;
}

void tn_tracer_destroy(struct tn_tracer *tracer) {
    tn_abandon_references(tracer);
    free(tracer->discovered);
}

/* Relaxed: the program may be using the reference. Whatever it reads, it keeps alive itself. */
static bool is_strong_for_now(const struct tn_tracer *tracer, enum tn_weakness weakness,
                              const struct tn_reference *reference) {
    if (weakness == TN_WEAKNESS_SOFT)
        return tn_load_relaxed(&reference->last_used_ms) >= tracer->clear_soft_before_ms;
    return weakness == TN_WEAKNESS_FINAL && !tn_load_relaxed(&reference->queue);
}

bool tn_discover(struct tn_tracer *tracer, unsigned worker, const struct tn_layout *layout,
                 tn_ref object) {
    struct tn_weak *weak = (struct tn_weak *)object, *unlisted = NULL;
    if (tn_load_relaxed(&weak->discovered)) return true;
    tn_ref referent = tn_load_relaxed(&weak->referent);
    if (!tn_in_heap(&tracer->memory->model, referent) || tracer->survivor(tracer, referent) ||
        is_strong_for_now(tracer, layout->weakness, (struct tn_reference *)object))
        return false;
    if (tn_cas_relaxed(&weak->discovered, &unlisted, weak)) {
        tn_weak_push(&tracer->discovered[worker].lists[layout->weakness], weak);
        tracer->discovered[worker].counts[layout->weakness]++;
    }
    return true;
}

/* If a pause abandons the lists meanwhile, this finds them empty. */
static void preclean_list(struct tn_tracer *tracer, struct tn_discovered *discovered,
                          int weakness) {
    size_t done = 0;
    for (struct tn_weak *weak; (weak = tn_weak_pop(&discovered->lists[weakness]));) {
        tn_ref referent = tn_load_relaxed(&weak->referent); /* the program may clear it */
        if (referent && !tracer->survivor(tracer, referent))
            tn_weak_push(&discovered->precleaned, weak);
        else
            discovered->counts[weakness]--;
        if (++done % REFERENCES_BETWEEN_YIELDS == 0) tracer->yield(tracer);
    }
    discovered->lists[weakness] = discovered->precleaned;
    discovered->precleaned = NULL;
}

void tn_preclean_references(struct tn_tracer *tracer) {
    for (unsigned i = 0; i < tracer->worker_count; i++)
        for (int weakness = 0; weakness < TN_WEAKNESS_EPHEMERON; weakness++)
            preclean_list(tracer, &tracer->discovered[i], weakness);
}

/* The collector's own stores keep Invariant [card] too. */
static void store(const struct tn_memory *memory, void *place, tn_ref target) {
    *(tn_ref *)place = target;
    if (tn_needs_card(memory, (uintptr_t)place, target, tn_attributes_of(memory, target)))
        tn_card_set(memory->cards, (uintptr_t)place, TN_CARD_DIRTY);
}

struct sweep {
    struct tn_tracer *tracer;
    enum tn_weakness weakness;
    size_t claim;
};

/* Of references whose referents are dead, final ones keep them and the others are cleared. */
static void sweep_lists(void *context, unsigned job) {
    (void)job;
    struct sweep *sweep = context;
    struct tn_tracer *tracer = sweep->tracer;
    for (size_t i; (i = tn_fetch_add(&sweep->claim, 1)) < tracer->worker_count;) {
        struct tn_discovered *discovered = &tracer->discovered[i];
        for (struct tn_weak *weak; (weak = tn_weak_pop(&discovered->lists[sweep->weakness]));) {
            if (!weak->referent) continue; /* the program has cleared it since */
            tn_ref survivor = tracer->survivor(tracer, weak->referent);
            if (survivor || sweep->weakness != TN_WEAKNESS_FINAL)
                store(tracer->memory, &weak->referent, survivor);
            /* tn_enqueue_waiting_finals() may have taken a final one's queue since. */
            if (!survivor && (((struct tn_reference *)weak)->queue || weak->referent))
                tn_weak_push(&discovered->to_enqueue, weak);
        }
    }
}

struct processing {
    struct tn_tracer *tracer;
    const struct tn_reference_plan *plan;
    struct tn_reference_record *record;
    struct tn_weak *to_enqueue;
    uint64_t clock_ns;
};

/* Charges the time since the last step to `span`, which may have had steps before. */
static void end_step(struct processing *p, struct tn_span *span) {
    uint64_t now = tn_world_now_ns(p->plan->roots->world);
    if (!tn_span_ran(*span)) *span = (struct tn_span){p->clock_ns, p->clock_ns};
    span->end_ns += now - p->clock_ns;
    p->clock_ns = now;
}

static size_t take_count(struct tn_tracer *tracer, enum tn_weakness weakness) {
    size_t count = 0;
    for (unsigned i = 0; i < tracer->worker_count; i++) {
        count += tracer->discovered[i].counts[weakness];
        tracer->discovered[i].counts[weakness] = 0;
    }
    return count;
}

/* Returns whether it brought a finalizable object back to life. That waits until the whole kind is
 * swept, so that all of a cycle of them are found dead together. */
static bool process_kind(struct processing *p, enum tn_weakness weakness) {
    struct tn_tracer *tracer = p->tracer;
    size_t count = take_count(tracer, weakness);
    p->record->discovered[weakness] += count;
    struct sweep sweep = {tracer, weakness, 0};
    tn_workers_run(p->plan->pool, "references",
                   tn_clamp(count / TN_REFERENCES_PER_WORKER, 1, p->plan->workers), sweep_lists,
                   &sweep);
    bool revived = false;
    for (unsigned i = 0; i < tracer->worker_count; i++) {
        for (struct tn_weak *weak; (weak = tn_weak_pop(&tracer->discovered[i].to_enqueue));) {
            tn_weak_push(&p->to_enqueue, weak);
            if (weakness != TN_WEAKNESS_FINAL) continue;
            if (!revived)
                tn_roots_note_finalizing(p->plan->roots, p->plan->swept_roots, tracer->survivor,
                                         tracer);
            tracer->trace_slot(tracer, 0, tn_slot_at(&weak->referent, TN_POINTER));
            revived = true;
        }
    }
    if (revived) tracer->drain(tracer);
    end_step(p, &p->record->by_strength[weakness]);
    return revived;
}

static void clear_ephemerons(struct tn_weak **list) {
    for (struct tn_weak *weak; (weak = tn_weak_pop(list));)
        weak->referent = ((struct tn_ephemeron *)weak)->value = 0;
}

static void clear_undecided(void *tracer, size_t list, unsigned worker) {
    (void)worker;
    clear_ephemerons(&((struct tn_tracer *)tracer)->discovered[list].undecided);
}

static void clear_dead_ephemerons(struct processing *p) {
    size_t count = take_count(p->tracer, TN_WEAKNESS_EPHEMERON);
    p->record->discovered[TN_WEAK] += count;
    clear_ephemerons(&p->tracer->waiters.pending);
    tn_run_phase(p->plan->pool,
                 (struct tn_phase){"clear ephemerons", count ? p->tracer->worker_count : 0,
                                   clear_undecided, p->tracer,
                                   .max_workers = count / TN_REFERENCES_PER_WORKER + 1});
    end_step(p, &p->record->by_strength[TN_WEAK]);
}

static void enqueue(const struct tn_memory *memory, struct tn_reference *reference) {
    struct tn_queue *queue = reference->queue;
    if (!queue) return;
    store(memory, queue->tail ? &queue->tail->next : &queue->head, (tn_ref)reference);
    store(memory, &queue->tail, (tn_ref)reference);
    reference->queue = NULL;
    if (reference->keeper) tn_handles_remove(reference->keeper);
    reference->keeper = NULL;
}

void tn_enqueue_waiting_finals(struct tn_root_set *roots, const struct tn_queue *queue) {
    TN_CHECK_STOPPED(roots->world);
    const struct tn_roster *blocks = &roots->handles[TN_HANDLES_FINALIZABLE].blocks;
    for (size_t i = 0; i < blocks->count; i++) {
        const struct tn_handle_block *block = TN_ROSTER_AT(struct tn_handle_block, blocks, i);
        for (size_t j = 0; j < TN_HANDLES_PER_BLOCK; j++) {
            struct tn_reference *reference = (struct tn_reference *)block->slots[j];
            if (tn_in_heap(&roots->memory->model, (tn_ref)reference) && reference->queue == queue)
                enqueue(roots->memory, reference);
        }
    }
}

bool tn_process_references(struct tn_tracer *tracer, const struct tn_reference_plan *plan,
                           struct tn_reference_record *record) {
    TN_CHECK_STOPPED(plan->roots->world);
    struct processing p = {tracer, plan, record, NULL, tn_world_now_ns(plan->roots->world)};
    *record = (struct tn_reference_record){.all.start_ns = p.clock_ns};
    tn_rescan_touched_owners(tracer);
    /* What a finalizable object reaches may hold more references. */
    do {
        tn_resolve_ephemerons(tracer);
        end_step(&p, &record->by_strength[TN_WEAK]);
        process_kind(&p, TN_WEAKNESS_SOFT);
        tn_clear_weak_owned(tracer);
        process_kind(&p, TN_WEAKNESS_WEAK);
    } while (process_kind(&p, TN_WEAKNESS_FINAL));
    clear_dead_ephemerons(&p);
    process_kind(&p, TN_WEAKNESS_PHANTOM);

    tn_roots_sweep(plan->roots, plan->swept_roots, tracer->survivor, tracer);
    tn_finish_weak_owned(tracer);
    tn_keep_dead_destructibles(tracer, plan->roots, plan->swept_roots & TN_ROOTS_FRESH_HANDLES);
    end_step(&p, &record->weak_handles);
    record->all.end_ns = p.clock_ns; /* logs give the enqueuing apart */

    bool enqueued = p.to_enqueue;
    for (struct tn_weak *weak; (weak = tn_weak_pop(&p.to_enqueue));)
        enqueue(tracer->memory, (struct tn_reference *)weak);
    end_step(&p, &record->enqueue);
    return enqueued;
}

void tn_abandon_references(struct tn_tracer *tracer) {
    tn_gather_ephemerons(tracer);
    while (tn_weak_pop(&tracer->waiters.pending)) continue;
    for (unsigned i = 0; i < tracer->worker_count; i++) {
        for (int weakness = 0; weakness < TN_WEAKNESS_NONE; weakness++)
            while (tn_weak_pop(&tracer->discovered[i].lists[weakness])) continue;
        while (tn_weak_pop(&tracer->discovered[i].precleaned)) continue;
        memset(tracer->discovered[i].counts, 0, sizeof tracer->discovered[i].counts);
    }
    tn_forget_weak_owned(tracer);
}
