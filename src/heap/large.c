/* Finishing a large object without holding up a safepoint.
 *
 * Zeroing a gigabyte takes seconds if its pages are new. So the collector only finds the room and
 * writes a header, and the thread does the rest in a blocking region.
 *
 * Invariant [unfinished]: meanwhile the object is the thread's `unfinished` root, which keeps it
 * alive and in place, and no collector reads the part that is being zeroed. For plain data that is
 * so anyway. An object with references there starts *blank*, as a filler of the same size, and gets
 * its own header last.
 *
 * The program may be about to drop such an object, and has not pinned it. So a request that finds
 * no room beside one waits for it and tries again. Until that request is settled, new large objects
 * are finished like small ones, or there might always be another to wait for. */
#include <string.h>
#include <tenure/store.h>

#include "collector/cycle.h"
#include "heap/heap.h"
#include "mutator/blocking.h"

void tn_large_objects_init(struct tn_large_objects *large) {
    *large = (struct tn_large_objects){0};
    tn_mutex_init(&large->lock);
    tn_condition_init(&large->all_finished);
}

bool tn_has_unfinished_objects(struct tn_large_objects *large) {
    tn_lock(&large->lock);
    bool has_any = large->unfinished;
    tn_unlock(&large->lock);
    return has_any;
}

static void *await_all_finished(void *argument) {
    struct tn_large_objects *large = argument;
    tn_lock(&large->lock);
    while (large->unfinished) tn_wait_until(&large->all_finished, &large->lock, TN_NEVER);
    tn_unlock(&large->lock);
    return NULL;
}

void tn_await_unfinished_objects(struct tn_mutator *m) {
    tn_wait_blocked(m, await_all_finished, &tn_heap_of(m)->large);
}

static void set_unfinished(struct tn_mutator *m, tn_ref object) {
    struct tn_large_objects *large = &tn_heap_of(m)->large;
    m->roots->unfinished = object;
    tn_lock(&large->lock);
    large->unfinished = object ? large->unfinished + 1 : large->unfinished - 1;
    if (!large->unfinished) tn_wake_all(&large->all_finished);
    tn_unlock(&large->lock);
}

struct unfinished {
    const struct tn_memory *memory;
    const struct tn_request *request;
    struct tn_extent untouched;
};

static void *write_body(void *argument) {
    const struct unfinished *unfinished = argument;
    const struct tn_request *request = unfinished->request;
    tn_ref object = request->result.start;
    if (unfinished->untouched.end)
        tn_os_populate(unfinished->untouched.start, unfinished->untouched.end);
    tn_offsets_catch_up(unfinished->memory, object);
    size_t done = request->is_blank ? sizeof(tn_array) : request->type->tail_offset;
    if (request->zeroes_tail || request->is_blank)
        memset((void *)(object + done), 0, request->bytes - done);
    return NULL;
}

static void write_header(void *argument) {
    const struct tn_request *request = ((const struct unfinished *)argument)->request;
    ((tn_array *)request->result.start)->length = 0; /* the filler's */
    tn_write_header(request->type, request->result.start, request->length);
}

void tn_finish_large_object(struct tn_mutator *m, const struct tn_request *request,
                            struct tn_extent untouched) {
    struct tn_collector *gc = tn_collector_of(m);
    struct unfinished unfinished = {&gc->memory, request, untouched};
    uint64_t pauses = gc->counts.pauses;
    set_unfinished(m, request->result.start);
    tn_wait_blocked(m, write_body, &unfinished);
    if (request->is_blank) {
        /* A concurrent thread must not read one header with the other's length. It can come upon
         * the object only during a cycle, or after a pause has made its memory known. */
        if (gc->cycle && (tn_cycle_is_active(gc->cycle) || gc->counts.pauses != pauses))
            tn_at_safepoint(m->world, m, "FinishLargeObject", write_header, &unfinished);
        else
            write_header(&unfinished);
        /* So that a marker which follows cards looks at it again: Invariant [owner]. */
        tn_barrier_after(&m->fast, (void *)request->result.start);
    }
    set_unfinished(m, 0);
}
