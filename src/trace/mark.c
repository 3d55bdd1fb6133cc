#include "trace/mark.h"

#include <stdlib.h>

#include "roots/owned.h"
#include "space/cards.h"
#include "space/offsets.h"

#define TASKS_BEFORE_SHARING 4096
#define TASKS_BETWEEN_YIELDS 256
#define DEEP_STACK_TASKS ((size_t)4096)

/* ---- Making objects gray ---- */

void tn_marker_shade(struct tn_marker *marker, const tn_ref *objects, size_t count) {
    tn_ref unmarked[TN_SATB_ENTRIES];
    for (size_t next = 0; next < count;) {
        size_t found = 0;
        /* With no branch on the mark, the cache misses overlap. */
        for (; next < count && found < TN_COUNT_OF(unmarked); next++) {
            unmarked[found] = objects[next];
            found += !tn_counts_as_marked(marker, objects[next]);
        }
        tn_gray_add(&marker->tasks.gray, unmarked, found);
    }
}

static TN_COLD void overflow(struct tn_mark_worker *w, tn_ref object) {
    tn_marker_shade(w->marker, &object, 1);
}

static TN_ALWAYS_INLINE void push_object(struct tn_mark_worker *w, tn_ref object) {
    if (tn_extent_holds(w->scope.extent, object) && !tn_stack_push(&w->stack, object))
        overflow(w, object);
}

static TN_ALWAYS_INLINE void push_target(void *context, tn_slot slot) {
    struct tn_mark_worker *w = context;
    push_object(w, tn_slot_load(&w->memory.model, slot)); /* Note [born marked] */
}

/* For where most targets are marked already, or the stack is not drained meanwhile. With no branch
 * on the mark, the cache misses overlap. */
void tn_mark_object(struct tn_mark_worker *w, tn_ref object) {
    if (!tn_in_mark_scope(&w->scope, &w->memory, object)) return;
    if (!tn_stack_push_if(&w->stack, object, !tn_is_marked(&w->memory, object)))
        overflow(w, object);
}

static TN_ALWAYS_INLINE void push_if_unmarked(void *context, tn_slot slot) {
    struct tn_mark_worker *w = context;
    tn_mark_object(w, tn_slot_load(&w->memory.model, slot));
}

/* Invariant [owner]. */
static TN_ALWAYS_INLINE void push_owner(struct tn_mark_worker *w, const struct tn_layout *layout) {
    if (TN_UNLIKELY(layout->owner)) tn_mark_object(w, *layout->owner);
}

static void visit_roots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    struct tn_mark_worker *w = TN_CONTAINER_OF(visitor, struct tn_mark_worker, root_visitor);
    for (size_t i = 0; i < count; i++) push_if_unmarked(w, tn_slot_at(&slots[i], kind));
}

static void visit_owned(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    visit_roots(&((struct tn_mark_worker *)visitor->context)->root_visitor, kind, slots, count);
}

/* Invariant [touched]. An owner that is out of scope may move, so it cannot be listed. */
static TN_NOINLINE void scan_owned(struct tn_mark_worker *w, const struct tn_layout *layout,
                                   tn_ref owner) {
    const struct tn_world *world = w->marker->world;
    struct tn_owner_scan scan = {
        {.visit = visit_owned, .context = w}, &w->marker->tracer, w->index, owner, 0};
    if (tn_in_mark_scope(&w->scope, &w->memory, owner)) scan.visitor.visit_weak = tn_discover_owned;
    if (!tn_owned_try_visit(world, layout, owner, &scan.visitor) && !world->marking)
        tn_card_set(w->memory.cards, owner, TN_CARD_DIRTY);
}

bool tn_marker_list_touched(struct tn_marker *marker, tn_ref owner) {
    return tn_in_mark_scope(&marker->scope, marker->tracer.memory, owner) &&
           tn_list_owner(&marker->tracer, TN_OWNERS_TOUCHED, owner);
}

static TN_ALWAYS_INLINE void scan_young(void *context, const struct tn_layout *layout,
                                        tn_ref object, struct tn_extent range) {
    if (object < range.start) return;
    push_owner(context, layout);
    tn_each_slot(layout, object, push_if_unmarked, context);
    if (TN_UNLIKELY(tn_owns_roots(layout))) scan_owned(context, layout, object);
}

void tn_mark_from_young(struct tn_mark_worker *w, struct tn_extent range, bool finds_start) {
    if (range.start == range.end) return;
    tn_each_object_from(&w->memory,
                        finds_start ? tn_offsets_lookup(&w->memory, range.start) : range.start,
                        range, scan_young, w);
}

static TN_ALWAYS_INLINE void scan_fields(struct tn_mark_worker *w, const struct tn_layout *layout,
                                         tn_ref object, tn_slot_fn *push, void *context) {
    size_t fields = layout->field_slots;
    if (TN_UNLIKELY(layout->weakness != TN_WEAKNESS_NONE)) {
        if (tn_owns_roots(layout))
            scan_owned(w, layout, object);
        else if (tn_discover(&w->marker->tracer, w->index, layout, object))
            fields = layout->strong_slots;
    }
    tn_each_field(layout, object, 0, fields, push, context);
}

static TN_ALWAYS_INLINE void rescan(void *context, const struct tn_layout *layout, tn_ref object,
                                    struct tn_extent run) {
    struct tn_mark_worker *w = context;
    if (!tn_is_marked(&w->memory, object)) return;
    push_owner(w, layout);
    if (TN_UNLIKELY(tn_owns_roots(layout)) && object >= run.start) scan_owned(w, layout, object);
    if (layout->weakness < TN_WEAKNESS_NONE)
        scan_fields(w, layout, object, push_if_unmarked, w);
    else
        tn_each_slot_within(layout, object, run.start, run.end, push_if_unmarked, w);
}

void tn_mark_from_cards(struct tn_mark_worker *w, struct tn_extent run) {
    tn_each_object_in(&w->memory, run, rescan, w);
}

/* ---- The loop ---- */

static TN_NOINLINE void scan_chunk(struct tn_mark_worker *w, tn_task chunk) {
    tn_scan_chunk(&w->stack, tn_layout_of(&w->memory.model, tn_chunk_array(chunk)), chunk,
                  push_if_unmarked, w);
}

/* Note [pending marks]: the marks of one card are a word, and setting them is the dearest step when
 * it has to be atomic. So those of ordinary objects are then gathered, and published when the
 * worker moves on to another card. Meanwhile another worker may scan the same objects, which only
 * repeats some pushes. The others, which may be discovered, and those that cover a card's start,
 * which may span words and need offsets, are claimed one by one. */
struct walk {
    struct tn_mark_worker *w;
    struct tn_cluster *cluster;
    bool shared;
    bool wakes_waiters; /* then no object is ordinary */
    uintptr_t limit;    /* of the scope */
    size_t card;
    uint64_t pending;
};

static TN_ALWAYS_INLINE void push_field(void *context, tn_slot slot) {
    const struct walk *walk = context;
    struct tn_mark_worker *w = walk->w;
    tn_ref target = tn_slot_load(&w->memory.model, slot); /* Note [born marked] */
    if (!tn_push_if_near(&w->order, walk->cluster, target, target)) push_object(w, target);
}

static TN_ALWAYS_INLINE void publish_marks(struct walk *walk) {
    if (!walk->pending) return;
    uint64_t before = tn_fetch_or(&walk->w->memory.marks[walk->card], walk->pending);
    walk->w->marked_bytes += tn_popcount(walk->pending & ~before) * TN_WORD;
    walk->pending = 0;
}

static TN_ALWAYS_INLINE bool claim(struct tn_mark_worker *w, tn_ref object, size_t bytes,
                                   bool shared) {
    if (!tn_mark_range(&w->memory, object, object + bytes, shared)) return false;
    w->marked_bytes += bytes;
    if (w->scope.records_offsets) tn_offsets_record(&w->memory, object, object + bytes);
    return true;
}

/* Returns the cluster's new count of near tasks. */
static TN_NOINLINE size_t mark_unusual(struct tn_mark_worker *w, struct tn_cluster cluster,
                                       tn_ref object, bool shared) {
    const struct tn_layout *layout = tn_layout_of(&w->memory.model, object);
    if (!claim(w, object, tn_object_bytes(layout, object), shared)) return cluster.near_count;
    if (tn_is_watching(&w->marker->tracer)) tn_wake_waiters(&w->marker->tracer, object);
    push_owner(w, layout);
    scan_fields(w, layout, object, push_field, &(struct walk){.w = w, .cluster = &cluster});
    if (layout->element_slots) scan_chunk(w, tn_first_chunk(object));
    return cluster.near_count;
}

static TN_ALWAYS_INLINE void mark(void *context, struct tn_cluster *cluster, tn_task task,
                                  tn_ref object) {
    (void)task;
    struct walk *walk = context;
    struct tn_mark_worker *w = walk->w;
    if (TN_UNLIKELY(object >= walk->limit)) return;
    size_t card = object >> TN_CARD_SHIFT;
    if (walk->shared && TN_UNLIKELY(card != walk->card)) publish_marks(walk);
    walk->card = card;
    uint64_t marks = tn_load_relaxed(&w->memory.marks[card]), first_bit = tn_bit(object / TN_WORD);
    if ((marks | walk->pending) & first_bit) return;

    const struct tn_layout *layout = tn_layout_of(&w->memory.model, object);
    if (TN_UNLIKELY(!layout->is_ordinary || walk->wakes_waiters)) {
        cluster->near_count = mark_unusual(w, *cluster, object, walk->shared);
        return;
    }
    size_t bytes = tn_object_bytes(layout, object);
    if (TN_UNLIKELY(tn_covers_card_start(object, object + bytes))) {
        if (!claim(w, object, bytes, walk->shared)) return;
    } else if (walk->shared) {
        walk->pending |= (first_bit << bytes / TN_WORD) - first_bit;
    } else {
        tn_store_relaxed(&w->memory.marks[card],
                         marks | ((first_bit << bytes / TN_WORD) - first_bit));
        w->marked_bytes += bytes;
    }
    walk->cluster = cluster;
    /* Most programs make an object's parts in order and then the object, while a copy comes before
     * its parts. Taking the nearest part first walks straight through memory either way. */
    if (w->order.descends)
        tn_each_field_in_order(layout, object, push_field, walk);
    else
        tn_each_field(layout, object, 0, layout->field_slots, push_field, walk);
}

/* Returns the number of objects looked at. */
static TN_ALWAYS_INLINE size_t mark_cluster(struct tn_mark_worker *w, tn_ref first, bool shared) {
    const uintptr_t *limits = w->scope.limits;
    struct walk walk = {.w = w,
                        .shared = shared,
                        .wakes_waiters = tn_is_watching(&w->marker->tracer),
                        .limit = limits ? limits[first >> w->memory.granule_shift] : UINTPTR_MAX};
    size_t count = tn_run_cluster(&w->order, first, first, mark, &walk);
    publish_marks(&walk);
    return count;
}

static TN_ALWAYS_INLINE tn_ref prefetch_mark(void *context, tn_task task) {
    struct tn_mark_worker *w = context;
    __builtin_prefetch(&w->memory.marks[task / TN_WORD / 64], 1);
    return task;
}

/* Moves objects from the gray set to the prefetch queue, which is empty and cannot overflow. */
static bool take_gray(struct tn_mark_worker *w) {
    struct tn_gray_set *gray = &w->marker->tasks.gray;
    if (tn_gray_is_empty(gray)) return false;
    w->order.head = 0;
    w->order.tail = tn_gray_take(gray, w->index, w->order.queue, TN_PREFETCH_DEPTH);
    for (size_t i = 0; i < w->order.tail; i++)
        __builtin_prefetch((void *)prefetch_mark(w, w->order.queue[i]));
    return w->order.tail;
}

/* Runs until it is time to yield. Returns how much it did, in objects; or 0 if it has run out. */
static TN_ALWAYS_INLINE size_t run_tasks(struct tn_mark_worker *w, bool shared) {
    size_t done = 0;
    while (done < TASKS_BETWEEN_YIELDS) {
        tn_task task = tn_next_task(&w->stack, &w->order, prefetch_mark, w);
        size_t objects = 0;
        if (TN_UNLIKELY(!task)) {
            if (!take_gray(w)) return 0;
        } else if (TN_UNLIKELY(tn_task_is_chunk(task))) {
            scan_chunk(w, task);
            objects = TN_CHUNK_COST;
        } else {
            objects = mark_cluster(w, task, shared);
        }
        done += objects;
        if (shared) tn_stack_share(&w->stack, &w->order, objects);
    }
    return done;
}

/* Where objects have many references to them, a stack fills with repeats and with objects that have
 * been marked since. The gray set holds each once, and gives them back in order of address. */
static void spill(struct tn_mark_worker *w) {
    tn_task *first = w->stack.top;
    while (first > w->stack.bottom + DEEP_STACK_TASKS / 2 && !tn_task_is_chunk(first[-1])) first--;
    tn_marker_shade(w->marker, first, (size_t)(w->stack.top - first));
    w->stack.top = first;
}

static TN_NOINLINE size_t run_alone(struct tn_mark_worker *w) { return run_tasks(w, false); }
static TN_NOINLINE size_t run_shared(struct tn_mark_worker *w) { return run_tasks(w, true); }

static bool is_cancelled(const struct tn_marker *marker) {
    return marker->is_concurrent && *marker->cancelled;
}

static void yield(struct tn_tracer *tracer) {
    const struct tn_marker *marker = (struct tn_marker *)tracer;
    if (marker->is_concurrent) tn_world_make_way(marker->world);
}

/* Returns true if the worker has run out of tasks; false if out of budget, or cancelled. */
static bool work(struct tn_mark_worker *w, size_t budget) {
    struct tn_marker *marker = w->marker;
    bool shared = marker->jobs > 1 || (marker->is_concurrent && w->scope.program_marks);
    while (budget) {
        yield(&marker->tracer);
        if (is_cancelled(marker)) return false;
        size_t done = shared ? run_shared(w) : run_alone(w);
        if (!done) return true;
        if (tn_stack_depth(&w->stack) > DEEP_STACK_TASKS) spill(w);
        if (marker->jobs > 1) tn_stack_recruit(&w->stack);
        budget = tn_saturating_sub(budget, done);
    }
    return false;
}

static bool wants_more_workers(const struct tn_marker *marker) {
    return marker->is_concurrent && marker->jobs < marker->pool->size &&
           tn_load_relaxed(&marker->is_late);
}

/* Returns false if it has stopped early, perhaps with tasks left. */
static bool work_and_steal(struct tn_mark_worker *w) {
    const struct tn_marker *marker = w->marker;
    const bool *interrupt = marker->is_concurrent ? &marker->world->stopping : NULL;
    while (!is_cancelled(marker) && !wants_more_workers(marker))
        if (work(w, TASKS_BEFORE_SHARING) && !tn_tasks_await(&w->stack, interrupt)) return true;
    return false;
}

static void mark_and_steal(void *context, unsigned job) {
    struct tn_marker *marker = context;
    struct tn_mark_worker *w = &marker->workers[job];
    if (marker->is_concurrent) tn_world_join(marker->world, NULL);
    tn_tasks_begin(&marker->tasks);
    if (!w->is_seeded && !is_cancelled(marker)) marker->seed(marker->seed_context, w);
    w->is_seeded = true;
    if (!work_and_steal(w)) tn_tasks_leave(&marker->tasks);
    if (marker->is_concurrent) tn_world_leave(marker->world, NULL);
}

/* Seeding may have used more workers than will run now. */
static void gather_from_unused_workers(struct tn_marker *marker) {
    for (unsigned i = marker->jobs; i < marker->tasks.stack_count; i++) {
        struct tn_stack *stack = &marker->workers[i].stack;
        tn_marker_shade(marker, stack->bottom, tn_stack_depth(stack));
        stack->top = stack->bottom = stack->start;
    }
}

static void seed_only(void *context, unsigned job) {
    struct tn_marker *marker = context;
    marker->seed(marker->seed_context, &marker->workers[job]);
}

void tn_marker_seed(struct tn_marker *marker, tn_seed_fn *seed, void *context) {
    marker->seed = seed;
    marker->seed_context = context;
    TN_CHECK_STOPPED(marker->world);
    tn_workers_run(marker->pool, "seed", marker->max_jobs, seed_only, marker);
}

static void run_jobs(struct tn_marker *marker, unsigned jobs, bool seeds) {
    marker->jobs = jobs;
    for (unsigned i = 0; i < jobs; i++) marker->workers[i].is_seeded = !seeds;
    gather_from_unused_workers(marker);
    /* While it waits for the other workers, the caller must not hold up a pause. */
    if (marker->is_concurrent) tn_world_leave(marker->world, NULL);
    tn_tasks_run(&marker->tasks, marker->pool, "mark", jobs, jobs, mark_and_steal, marker);
    if (marker->is_concurrent) tn_world_join(marker->world, NULL);
}

/* A worker that is alone uses no atomics, so others cannot just join it. All stop where they are,
 * and a second run takes up their tasks. */
bool tn_marker_run(struct tn_marker *marker, tn_seed_fn *seed, void *context) {
    marker->seed = seed;
    marker->seed_context = context;
    run_jobs(marker, marker->max_jobs, seed);
    if (!is_cancelled(marker) && wants_more_workers(marker))
        run_jobs(marker, marker->pool->size, false);
    return !is_cancelled(marker);
}

bool tn_marker_step(struct tn_marker *marker, size_t budget) {
    marker->jobs = 1;
    gather_from_unused_workers(marker);
    return work(&marker->workers[0], budget);
}

/* ---- For the reference processor ---- */

static tn_ref survivor(void *marker, tn_ref object) {
    return tn_counts_as_marked(marker, object) ? object : 0;
}

static void trace_slot(struct tn_tracer *tracer, unsigned worker, tn_slot slot) {
    push_target(&((struct tn_marker *)tracer)->workers[worker], slot);
}

static void scan_owner(struct tn_tracer *tracer, tn_ref owner) {
    scan_owned(((struct tn_marker *)tracer)->workers, tn_layout_of(&tracer->memory->model, owner),
               owner);
}

struct numbered_seed {
    tn_job_fn *seed;
    void *context;
};

static void seed_by_number(void *context, struct tn_mark_worker *w) {
    const struct numbered_seed *numbered = context;
    numbered->seed(numbered->context, w->index);
}

static bool trace_from(struct tn_tracer *tracer, tn_job_fn *seed, void *context) {
    return tn_marker_run((struct tn_marker *)tracer, seed_by_number,
                         &(struct numbered_seed){seed, context});
}

static bool drain(struct tn_tracer *tracer) {
    struct tn_marker *marker = (struct tn_marker *)tracer;
    marker->jobs = 1;
    if (work(&marker->workers[0], tn_is_watching(tracer) ? SIZE_MAX : TASKS_BEFORE_SHARING))
        return true;
    return !is_cancelled(marker) && tn_marker_run(marker, NULL, NULL);
}

/* ---- Setting up ---- */

bool tn_marker_init(struct tn_marker *marker, struct tn_world *world,
                    const struct tn_memory *memory, uint64_t *gray_table, unsigned workers) {
    marker->world = world;
    marker->tracer.survivor = survivor;
    marker->tracer.trace_slot = trace_slot;
    marker->tracer.drain = drain;
    marker->tracer.trace_from = trace_from;
    marker->tracer.yield = yield;
    marker->tracer.scan_owner = scan_owner;
    marker->workers = tn_calloc(memory->probes, workers, sizeof *marker->workers);
    return marker->workers && tn_tracer_init(&marker->tracer, memory, workers) &&
           tn_tasks_init(&marker->tasks, memory, gray_table, &marker->workers->stack,
                         sizeof *marker->workers, workers, world->flags->MarkStackSize);
}

void tn_marker_destroy(struct tn_marker *marker) {
    tn_tracer_destroy(&marker->tracer);
    tn_tasks_destroy(&marker->tasks);
    free(marker->workers);
}

void tn_marker_begin(struct tn_marker *marker, struct tn_mark_scope scope) {
    marker->scope = scope;
    marker->is_late = false;
    marker->tracer.clear_soft_before_ms = scope.clear_soft_before_ms;
    tn_tasks_reset(&marker->tasks);
    for (unsigned i = 0; i < marker->tasks.stack_count; i++) {
        struct tn_mark_worker *w = &marker->workers[i];
        w->order.head = w->order.tail = 0;
        w->memory = *marker->tracer.memory;
        w->scope = scope;
        w->marker = marker;
        w->index = i;
        w->marked_bytes = 0;
        w->root_visitor.visit = visit_roots;
    }
}

void tn_marker_use(struct tn_marker *marker, struct tn_workers *pool, unsigned workers,
                   const bool *cancelled) {
    marker->max_jobs = workers;
    marker->pool = pool;
    marker->is_concurrent = cancelled != NULL;
    marker->cancelled = cancelled;
}

size_t tn_marker_bytes(const struct tn_marker *marker) {
    size_t bytes = 0;
    for (unsigned i = 0; i < marker->tasks.stack_count; i++)
        bytes += marker->workers[i].marked_bytes;
    return bytes;
}
