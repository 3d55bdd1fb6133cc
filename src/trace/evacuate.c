/* The steps of an evacuation, and how they are shared among workers. */
#include "trace/evacuate.h"

#include <stdlib.h>
#include <string.h>

#include "space/marks.h"
#include "space/offsets.h"
#include "trace/copier.h"

/* Waking a worker takes about as long as copying this much, or running this many tasks. */
#define BYTES_PER_WORKER (128 * TN_KB)
#define TASKS_BEFORE_SHARING 4096
/* The workers' stacks may take this part of the heap's size, and each at least so many tasks. */
#define STACKS_SHARE_DIVISOR 32
#define FEWEST_TASKS ((size_t)65536)

static uint64_t now_ns(const struct tn_evacuator *e) { return tn_world_now_ns(e->roots->world); }

/* Adds the time since `*clock_ns` to `*total_ns`. */
static void charge(const struct tn_evacuator *e, uint64_t *clock_ns, uint64_t *total_ns) {
    uint64_t now = now_ns(e);
    *total_ns += now - *clock_ns;
    *clock_ns = now;
}

static uint64_t begin_job(struct tn_evacuator *e, unsigned job) {
    uint64_t now = now_ns(e);
    if (!e->records[job].span.start_ns) e->records[job].span.start_ns = now;
    return now;
}

/* For a worker that has done enough to pay for waking another, and has more. One that is alone is
 * using no atomics, so it has to stop first: then this returns false. */
static bool call_for_help(struct tn_evacuator *e) {
    if (e->is_shared)
        tn_workers_recruit(e->pool, e->pool->size);
    else if (e->pool->size > 1)
        e->wants_help = true;
    return e->is_shared || !e->wants_help;
}

static void run_step(struct tn_evacuator *e, const char *name, tn_job_fn *job) {
    do {
        e->is_shared = e->workers > 1;
        e->wants_help = false;
        e->workers = tn_tasks_run(&e->tasks, e->pool, name, e->workers, e->pool->size, job, e);
        e->workers += e->wants_help;
    } while (e->wants_help);
    e->is_shared = false;
}

static void scan_cards(void *context, unsigned job) {
    struct tn_evacuator *e = context;
    struct tn_copier *w = &e->copiers[job];
    struct tn_worker_record *record = &e->records[job];
    uint64_t clock_ns = begin_job(e, job);
    size_t paid_cards = w->scanned_cards;
    for (size_t index; (index = tn_fetch_add(&e->card_claim, 1)) < e->plan.card_ranges;) {
        struct tn_extent range = e->plan.card_range(e->plan.policy, index);
        if (range.start == range.end) continue;
        size_t scanned = w->scanned_cards;
        record->card_batches += tn_copier_scan_cards(w, w->memory.cards, range);
        w->dirty_cards += w->scanned_cards - scanned;
        if (e->plan.extra_cards) {
            charge(e, &clock_ns, &record->dirty_cards_ns);
            tn_copier_scan_cards(w, e->plan.extra_cards, range);
            charge(e, &clock_ns, &record->remembered_cards_ns);
        }
        if ((w->scanned_cards - paid_cards) * TN_CARD_BYTES < 2 * BYTES_PER_WORKER) continue;
        paid_cards = w->scanned_cards;
        if (!call_for_help(e)) break;
    }
    charge(e, &clock_ns, &record->dirty_cards_ns);
}

static void visit_roots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    struct tn_copier *w = TN_CONTAINER_OF(visitor, struct tn_copier, root_visitor);
    for (size_t i = 0; (i = tn_next_root_with(&w->memory, TN_COLLECTED | TN_UNREACHED, kind, slots,
                                              i, count)) < count;
         i++)
        tn_copier_evacuate(w, tn_slot_at(&slots[i], kind));
    tn_stack_share(&w->stack, &w->order, count);
}

static unsigned handle_selection(const struct tn_evacuator *e) {
    return e->plan.collects_old ? 0 : TN_ROOTS_FRESH_HANDLES;
}

static unsigned moving_selection(const struct tn_evacuator *e) {
    return TN_ROOTS_STRONG | TN_ROOTS_OWNERS | handle_selection(e);
}

static void visit_pinned(struct tn_visitor *visitor, tn_kind kind, uint64_t *objects,
                         size_t count) {
    (void)kind;
    for (size_t i = 0; i < count; i++) tn_copier_pin(visitor->context, objects[i]);
}

static void keep_pinned(void *context, unsigned job) {
    struct tn_evacuator *e = context;
    uint64_t clock_ns = begin_job(e, job);
    tn_roots_walk(e->roots, TN_ROOTS_PINNED | handle_selection(e),
                  &(struct tn_visitor){.visit = visit_pinned, .context = &e->copiers[job]},
                  &e->pin_claim);
    charge(e, &clock_ns, &e->records[job].roots_ns);
}

/* Returns false if the worker has to stop with tasks left. */
static bool drain_or_call_for_help(struct tn_copier *w) {
    while (!tn_copier_drain(w, TASKS_BEFORE_SHARING)) {
        if (w->evacuator->is_shared)
            tn_stack_recruit(&w->stack);
        else if (!call_for_help(w->evacuator))
            return false;
    }
    return true;
}

static void copy_and_steal(void *context, unsigned job) {
    struct tn_evacuator *e = context;
    struct tn_copier *w = &e->copiers[job];
    struct tn_worker_record *record = &e->records[job];
    uint64_t clock_ns = begin_job(e, job);
    tn_tasks_begin(&e->tasks);
    if (e->walks_roots) {
        tn_roots_walk(e->roots, moving_selection(e), &w->root_visitor, &e->root_claim);
        charge(e, &clock_ns, &record->roots_ns);
        tn_roots_walk(e->roots, TN_ROOTS_CODE | TN_ROOTS_FRESH_CODE, &w->root_visitor,
                      &e->code_claim);
        charge(e, &clock_ns, &record->code_roots_ns);
    }
    if (e->seed) e->seed(e->seed_context, job);
    bool has_drained, more;
    do {
        has_drained = drain_or_call_for_help(w);
        charge(e, &clock_ns, &record->copy_ns);
        record->termination_attempts += has_drained;
        more = has_drained && tn_tasks_await(&w->stack, NULL);
        charge(e, &clock_ns, &record->termination_ns);
    } while (more);
    record->span.end_ns = clock_ns;
    if (!has_drained) tn_tasks_leave(&e->tasks);
}

/* ---- For the reference processor. Its time is not the workers'. ---- */

static void trace_slot(struct tn_tracer *tracer, unsigned worker, tn_slot slot) {
    struct tn_evacuator *e = (struct tn_evacuator *)tracer;
    tn_copier_evacuate(&e->copiers[worker], slot);
}

static bool trace_from(struct tn_tracer *tracer, tn_job_fn *seed, void *context) {
    struct tn_evacuator *e = (struct tn_evacuator *)tracer;
    e->workers = seed ? e->pool->size : tn_min(2, e->pool->size);
    e->seed = seed;
    e->seed_context = context;
    e->records += e->pool->size; /* a second set, which no log prints */
    run_step(e, "copy", copy_and_steal);
    e->records -= e->pool->size;
    e->seed = NULL;
    return true;
}

static bool drain(struct tn_tracer *tracer) {
    struct tn_evacuator *e = (struct tn_evacuator *)tracer;
    size_t budget = tn_is_watching(tracer) ? SIZE_MAX : TASKS_BEFORE_SHARING;
    return tn_copier_drain(&e->copiers[0], budget) || trace_from(tracer, NULL, NULL);
}

/* ---- The steps ---- */

/* Cards can give a task for every slot in the heap. What does not fit goes to the gray set. */
static size_t most_tasks(const struct tn_memory *memory, const struct tn_flags *flags,
                         const struct tn_workers *pool) {
    size_t share = memory->model.bytes / STACKS_SHARE_DIVISOR / pool->size / sizeof(tn_task);
    return tn_min(flags->MarkStackSize, tn_max(share, FEWEST_TASKS));
}

bool tn_evacuator_init(struct tn_evacuator *e, struct tn_root_set *roots, struct tn_workers *pool) {
    const struct tn_memory *memory = roots->memory;
    const struct tn_flags *flags = roots->world->flags;
    e->roots = roots;
    e->pool = pool;
    e->dynamic_workers = flags->UseDynamicNumberOfGCThreads;
    e->tracer.survivor = tn_evacuated_address;
    e->tracer.trace_slot = trace_slot;
    e->tracer.update_owner = tn_copier_update_owned;
    e->tracer.mortal_attributes = TN_COLLECTED;
    e->tracer.drain = drain;
    e->tracer.trace_from = trace_from;
    e->copiers = tn_calloc(memory->probes, pool->size, sizeof *e->copiers);
    e->records = tn_calloc(memory->probes, 2 * (size_t)pool->size, sizeof *e->records);
    return e->copiers && e->records && tn_tracer_init(&e->tracer, memory, pool->size) &&
           tn_tasks_init(&e->tasks, memory, memory->pause_gray, &e->copiers->stack,
                         sizeof *e->copiers, pool->size, most_tasks(memory, flags, pool));
}

void tn_evacuator_destroy(struct tn_evacuator *e) {
    tn_tracer_destroy(&e->tracer);
    tn_tasks_destroy(&e->tasks);
    free(e->copiers);
    free(e->records);
}

void tn_evacuation_begin(struct tn_evacuator *e, const struct tn_evacuation_plan *plan) {
    TN_CHECK_STOPPED(e->roots->world);
    e->plan = *plan;
    e->tracer.clear_soft_before_ms = plan->clear_soft_before_ms;
    e->pin_claim = e->card_claim = e->root_claim = e->code_claim = e->copies = 0;
    e->walks_roots = true;
    e->failed = false;
    e->injects_faults =
        plan->copies_before_failure || tn_fault_is_armed(e->tasks.probes, TN_FAULT_COPY);
    tn_tasks_reset(&e->tasks);
    memset(e->records, 0, e->pool->size * sizeof *e->records);
    for (unsigned i = 0; i < e->pool->size; i++) {
        struct tn_copier *w = &e->copiers[i];
        w->memory = *e->tracer.memory;
        w->evacuator = e;
        w->index = i;
        w->root_visitor.visit = visit_roots;
        tn_copier_open_buffers(w);
        w->scanned_cards = w->dirty_cards = w->kept_fixed_bytes = w->overflowed = 0;
        memset(w->bytes, 0, sizeof w->bytes);
    }
}

void tn_evacuation_scan_space(struct tn_evacuator *e, const struct tn_space *space) {
    for (tn_ref object = space->bottom; object < space->top;
         object = tn_object_end(&space->memory->model, object))
        tn_copier_scan_object(&e->copiers[0], object);
}

uint64_t tn_evacuation_copying_ns(const struct tn_evacuator *e,
                                  const struct tn_evacuation_record *record) {
    uint64_t roots_ns = 0;
    for (unsigned i = 0; i < record->worker_count; i++)
        roots_ns = tn_max(roots_ns, record->workers[i].roots_ns);
    return tn_saturating_sub(tn_span_ns(record->parallel), roots_ns + e->cards_ns);
}

size_t tn_evacuated_bytes(const struct tn_evacuator *e, enum tn_fate fate) {
    size_t bytes = 0;
    for (int age = 0; age < TN_AGES; age++) bytes += e->bytes[fate][age];
    return bytes;
}

size_t tn_evacuated_bytes_of_age(const struct tn_evacuator *e, unsigned age) {
    return e->bytes[TN_SURVIVED][age] + e->bytes[TN_PROMOTED][age] +
           e->bytes[TN_PROMOTED_IN_PLACE][age];
}

static void add_up(struct tn_evacuator *e, struct tn_evacuation_record *record) {
    memset(e->bytes, 0, sizeof e->bytes);
    e->scanned_cards = e->dirty_cards = e->kept_fixed_bytes = 0;
    for (struct tn_copier *w = e->copiers; w < e->copiers + e->pool->size; w++) {
        tn_copier_retire_buffers(w);
        e->scanned_cards += w->scanned_cards;
        e->dirty_cards += w->dirty_cards;
        e->kept_fixed_bytes += w->kept_fixed_bytes;
        for (int fate = 0; fate < TN_FATES; fate++)
            for (int age = 0; age < TN_AGES; age++) e->bytes[fate][age] += w->bytes[fate][age];
    }
    e->last_work = e->scanned_cards * TN_CARD_BYTES;
    for (int fate = 0; fate < TN_FATES; fate++) e->last_work += tn_evacuated_bytes(e, fate);
    for (unsigned age = 0; age < TN_AGES; age++)
        record->tenuring.bytes_by_age[tn_min(age + 1, TN_MAX_AGE)] += e->bytes[TN_SURVIVED][age];
    record->promoted_bytes = record->untraced_bytes + tn_evacuated_bytes(e, TN_PROMOTED) +
                             tn_evacuated_bytes(e, TN_PROMOTED_IN_PLACE);
    record->failed = e->failed;
}

void tn_evacuation_run(struct tn_evacuator *e, struct tn_evacuation_record *record) {
    record->parallel.start_ns = now_ns(e);
    tn_fibers_fix_held(e->roots, e->plan.collects_old);
    e->workers = tn_roots_workers(e->roots, TN_ROOTS_PINNED | handle_selection(e));
    run_step(e, "keep pinned", keep_pinned);
    /* Never fewer than in the step before, whose workers have tasks. */
    e->workers = e->dynamic_workers
                     ? tn_clamp(e->last_work / BYTES_PER_WORKER, e->workers, e->pool->size)
                     : e->pool->size;
    uint64_t cards_start_ns = now_ns(e);
    run_step(e, "scan cards", scan_cards);
    e->cards_ns = now_ns(e) - cards_start_ns;
    e->workers = tn_max(e->workers, tn_roots_workers(e->roots, moving_selection(e)));
    run_step(e, "copy", copy_and_steal);
    e->walks_roots = false;
    record->parallel.end_ns = now_ns(e);
    record->workers = e->records;
    record->worker_count = e->workers;

    bool parallel_references = e->roots->world->flags->ParallelRefProcEnabled;
    struct tn_reference_plan references = {e->roots, handle_selection(e), e->pool,
                                           parallel_references ? e->pool->size : 1};
    e->enqueued_references = tn_process_references(&e->tracer, &references, &record->references);
    tn_fibers_unfix_held(e->roots, e->plan.collects_old);
    add_up(e, record);
}

static void restore_kept_objects(const struct tn_space *space) {
    const struct tn_memory *memory = space->memory;
    for (tn_ref object = space->bottom, end;
         (object = tn_next_marked(memory, object, space->top)) < space->top; object = end) {
        if (tn_header_state(*tn_header_of(object)) == TN_HEADER_KEPT)
            *tn_header_of(object) &= ~TN_HEADER_STATE;
        end = tn_object_end(&memory->model, object);
        tn_offsets_record(memory, object, end);
    }
}

void tn_evacuation_release(struct tn_space *space) {
    unsigned attributes = tn_attributes_within(space->memory, space->bottom, space->top);
    if (attributes & TN_HAS_KEPT) restore_kept_objects(space);
    if (attributes & (TN_HAS_KEPT | TN_IN_PLACE))
        tn_space_sweep_all(space);
    else
        tn_space_clear(space);
}
