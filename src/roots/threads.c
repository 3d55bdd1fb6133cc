#include "roots/threads.h"

#include <stdlib.h>

#include "roots/source.h"

/* A word of a C stack may need an object looked up. */
#define SLOTS_PER_STACK_WORD 4

bool tn_thread_roots_add(struct tn_root_set *set, struct tn_mutator *m) {
    struct tn_thread_roots *roots = tn_calloc(set->world->probes, 1, sizeof *roots);
    if (!roots) return false;
    *roots = (struct tn_thread_roots){.set = set, .mutator = m};
    tn_lock(&set->threads.lock);
    if (tn_roster_add(&set->threads.roster, set->world->probes, &roots->member)) m->roots = roots;
    set->threads.measured_at = 0;
    tn_unlock(&set->threads.lock);
    if (!m->roots) free(roots);
    return m->roots;
}

void tn_thread_roots_remove(struct tn_mutator *m) {
    if (!m->roots) return;
    struct tn_thread_table *threads = &m->roots->set->threads;
    for (int kind = 0; kind < TN_HANDLE_KINDS; kind++)
        tn_handles_give_up(m->roots->handle_blocks[kind]);
    tn_lock(&threads->lock);
    tn_roster_remove(&threads->roster, &m->roots->member);
    threads->measured_at = 0;
    tn_unlock(&threads->lock);
    free(m->roots);
    m->roots = NULL;
}

static struct tn_thread_roots *thread_at(const struct tn_thread_table *threads, size_t index) {
    return TN_ROSTER_AT(struct tn_thread_roots, &threads->roster, index);
}

/* On its own stack: a fiber's frames belong to the fiber. */
static size_t frame_slots(const struct tn_mutator *m, tn_kind kind) {
    const uintptr_t *tops = m->roots->fiber ? m->own_frames.top : m->fast.frame_top;
    return (tops[kind == TN_VALUE] - m->own_frames.bottom[kind == TN_VALUE]) / TN_WORD;
}

static void measure(struct tn_thread_table *threads, enum tn_thread_part part) {
    threads->chunks[part] = threads->words[part] = 0;
    for (size_t i = 0; i < threads->roster.count; i++) {
        struct tn_thread_roots *thread = thread_at(threads, i);
        const struct tn_mutator *m = thread->mutator;
        size_t words = part == TN_THREAD_STACK
                           ? tn_stack_words(m) * SLOTS_PER_STACK_WORD
                           : frame_slots(m, TN_POINTER) + frame_slots(m, TN_VALUE);
        thread->chunks[part].first = threads->chunks[part];
        threads->chunks[part] += thread->chunks[part].count = words / TN_CHUNK_SLOTS + 1;
        threads->words[part] += words;
    }
}

/* The release pairs with the acquire, so a worker that skips the lock sees the numbers. */
struct tn_root_load tn_threads_load(struct tn_root_set *set, unsigned part, bool only_fresh) {
    (void)only_fresh;
    struct tn_thread_table *threads = &set->threads;
    uint64_t now = set->world->resumptions + 1;
    if (tn_load_acquire(&threads->measured_at) != now) {
        tn_lock(&threads->lock);
        for (int each = 0; each < TN_THREAD_PARTS && threads->measured_at != now; each++)
            measure(threads, each);
        tn_store_release(&threads->measured_at, now);
        tn_unlock(&threads->lock);
    }
    return (struct tn_root_load){threads->chunks[part], threads->words[part]};
}

struct tn_thread_chunk tn_threads_chunk(struct tn_root_set *set, unsigned part, size_t chunk,
                                        struct tn_visitor *visitor) {
    /* Each thread has a chunk, so this one's is at most as far before it as there are spare ones.
     */
    const struct tn_thread_table *threads = &set->threads;
    size_t low = tn_saturating_sub(chunk, threads->chunks[part] - threads->roster.count);
    for (size_t high = tn_min(chunk, threads->roster.count - 1); low < high;) {
        size_t middle = (low + high + 1) / 2;
        if (thread_at(threads, middle)->chunks[part].first <= chunk)
            low = middle;
        else
            high = middle - 1;
    }
    const struct tn_thread_roots *thread = thread_at(threads, low);
    visitor->thread = thread->mutator;
    visitor->name = thread->mutator->name;
    return (struct tn_thread_chunk){thread->mutator, chunk - thread->chunks[part].first,
                                    thread->chunks[part].count};
}

static void visit_frames(struct tn_thread_chunk chunk, tn_kind kind, struct tn_visitor *visitor) {
    size_t count = frame_slots(chunk.mutator, kind);
    size_t first = visitor->first_slot = tn_share_start(chunk, count);
    tn_visit(visitor, kind, (uint64_t *)chunk.mutator->own_frames.bottom[kind == TN_VALUE] + first,
             tn_share_end(chunk, count) - first);
}

static void scan_frames(struct tn_root_set *set, unsigned part, bool only_fresh, size_t number,
                        struct tn_visitor *visitor) {
    (void)only_fresh;
    struct tn_thread_chunk chunk = tn_threads_chunk(set, part, number, visitor);
    visit_frames(chunk, TN_POINTER, visitor);
    visit_frames(chunk, TN_VALUE, visitor);
}

const struct tn_root_source tn_frame_source = {
    TN_ROOT_FRAME, "frame", TN_ROOTS_STRONG, 0, TN_THREAD_FRAMES, tn_threads_load, scan_frames};

static struct tn_root_load load_unfinished(struct tn_root_set *set, unsigned table,
                                           bool only_fresh) {
    (void)table, (void)only_fresh;
    return (struct tn_root_load){set->threads.roster.count, set->threads.roster.count};
}

static void scan_unfinished(struct tn_root_set *set, unsigned table, bool only_fresh, size_t chunk,
                            struct tn_visitor *visitor) {
    (void)table, (void)only_fresh;
    uint64_t object = thread_at(&set->threads, chunk)->unfinished;
    if (object) tn_visit(visitor, TN_POINTER, &object, 1);
}

const struct tn_root_source tn_unfinished_source = {
    TN_ROOT_PIN, "unfinished object", TN_ROOTS_UNFINISHED, 0, 0, load_unfinished, scan_unfinished};
