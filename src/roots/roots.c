/* Walking all the sources as one. */
#include "roots/source.h"

/* Waking a worker takes about as long as looking at this many slots. */
#define SLOTS_PER_WORKER (32 * TN_KB)
/* With more chunks than this, a worker claims several at a time. */
#define MOST_CLAIMS 4096

/* Callbacks and compiled frames cannot be split, so they start first. */
static const struct tn_root_source *const sources[] = {
    &tn_callback_source,
    &tn_compiled_source,
    &tn_frame_source,
    &tn_range_source,
    &tn_handle_sources[TN_HANDLES_POINTER],
    &tn_handle_sources[TN_HANDLES_VALUE],
    &tn_handle_sources[TN_HANDLES_OPEN],
    &tn_handle_sources[TN_HANDLES_FINALIZABLE],
    &tn_handle_sources[TN_HANDLES_OWNER],
    &tn_handle_sources[TN_HANDLES_WEAK],
    &tn_handle_sources[TN_HANDLES_CHARGED],
    &tn_handle_sources[TN_HANDLES_DESTRUCTIBLE],
    &tn_code_source,
    &tn_pin_source,
    &tn_stack_source,
    &tn_unfinished_source,
    &tn_held_source,
    &tn_unlisted_source,
};

void tn_root_set_init(struct tn_root_set *set) {
    for (int kind = 0; kind < TN_HANDLE_KINDS; kind++)
        tn_handles_init(&set->handles[kind], set->world->probes, kind);
    set->pins.memory = set->memory;
    set->registry.probes = set->world->probes;
    tn_site_index_init(&set->sites, set->world->probes);
    tn_root_set_reset_locks(set);
}

void tn_root_set_reset_locks(struct tn_root_set *set) {
    tn_mutex_init(&set->threads.lock);
    tn_mutex_init(&set->registry.lock);
    tn_mutex_init(&set->sites.lock);
    tn_mutex_init(&set->fibers.lock);
    for (int kind = 0; kind < TN_HANDLE_KINDS; kind++) tn_mutex_init(&set->handles[kind].lock);
    for (size_t i = 0; i < TN_PIN_SHARDS; i++) tn_mutex_init(&set->pins.shards[i].lock);
}

void tn_root_set_destroy(struct tn_root_set *set) {
    tn_fibers_destroy(set);
    tn_roster_destroy(&set->threads.roster);
    tn_registry_destroy(&set->registry);
    tn_site_index_destroy(&set->sites);
    for (int kind = 0; kind < TN_HANDLE_KINDS; kind++) tn_handles_destroy(&set->handles[kind]);
    tn_pins_destroy(&set->pins);
}

void tn_visit(tn_visitor *visitor, tn_kind kind, void *slots, size_t count) {
    if (kind != TN_POINTER && kind != TN_VALUE)
        tn_fatal("roots \"%s\": tn_visit() takes TN_POINTER or TN_VALUE", visitor->name);
    visitor->visit(visitor, kind, slots, count);
}

void tn_visit_unions(tn_visitor *visitor, tn_kind kind, void *payloads, size_t count,
                     size_t stride) {
    if (tn_kind_class(kind) != TN_UNION_CLASS || ((uintptr_t)payloads | stride) % TN_WORD)
        tn_fatal("roots \"%s\": tn_visit_unions() takes aligned payloads of a kind from TN_UNION()",
                 visitor->name);
    for (char *payload = payloads; count; count--, payload += stride)
        if (tn_union_refers(kind, *tn_union_tag(payload, kind)))
            tn_visit(visitor, TN_POINTER, payload, 1);
}

/* Source i has the chunks from starts[i] up to starts[i + 1]. */
struct numbering {
    size_t starts[TN_COUNT_OF(sources) + 1];
    size_t slots;
};

static struct numbering number_chunks(struct tn_root_set *set, unsigned selection) {
    TN_CHECK_STOPPED(set->world);
    struct numbering numbering = {{0}, 0};
    for (size_t i = 0; i < TN_COUNT_OF(sources); i++) {
        struct tn_root_load load = {0, 0};
        if (selection & sources[i]->selected_by)
            load = sources[i]->load(set, sources[i]->table, selection & sources[i]->narrowed_by);
        numbering.starts[i + 1] = numbering.starts[i] + load.chunks;
        numbering.slots += load.slots;
    }
    return numbering;
}

static void scan(struct tn_root_set *set, const struct tn_root_source *source, unsigned selection,
                 size_t chunk, struct tn_visitor *visitor) {
    *visitor = (struct tn_visitor){visitor->visit, visitor->context, source->kind, source->name,
                                   .thread = NULL};
    source->scan(set, source->table, selection & source->narrowed_by, chunk, visitor);
}

void tn_roots_walk(struct tn_root_set *set, unsigned selection, struct tn_visitor *visitor,
                   size_t *claim) {
    const struct numbering numbering = number_chunks(set, selection);
    const size_t *starts = numbering.starts;
    size_t total = starts[TN_COUNT_OF(sources)], step = total / MOST_CLAIMS + 1, own_claim = 0;
    if (!claim) claim = &own_claim;
    /* Relaxed: the counter only hands out numbers. */
    for (size_t first, i = 0; (first = tn_fetch_add(claim, step)) < total;) {
        for (size_t chunk = first; chunk < tn_min(first + step, total); chunk++) {
            while (chunk >= starts[i + 1]) i++;
            scan(set, sources[i], selection, chunk - starts[i], visitor);
        }
    }
}

unsigned tn_roots_workers(struct tn_root_set *set, unsigned selection) {
    size_t slots = number_chunks(set, selection).slots;
    return (unsigned)tn_clamp(slots / SLOTS_PER_WORKER, 1, set->pool->size);
}

struct run {
    struct tn_root_set *set;
    unsigned selection;
    struct tn_visitor visitor;
    size_t claim;
};

static void walk_as_job(void *context, unsigned job) {
    (void)job;
    struct run *run = context;
    struct tn_visitor visitor = run->visitor;
    tn_roots_walk(run->set, run->selection, &visitor, &run->claim);
}

void tn_roots_run(struct tn_root_set *set, const char *name, unsigned selection, tn_visit_fn *visit,
                  void *context) {
    tn_workers_run(set->pool, name, tn_roots_workers(set, selection), walk_as_job,
                   &(struct run){set, selection, {.visit = visit, .context = context}, 0});
}

void tn_roots_settle(struct tn_root_set *set, bool all, tn_code_root_fn *remember, void *context) {
    TN_CHECK_STOPPED(set->world);
    tn_fibers_settle(set, all);
    tn_handles_settle(set, all);
    tn_pins_settle(set, all);
    tn_code_roots_settle(set, remember, context);
}
