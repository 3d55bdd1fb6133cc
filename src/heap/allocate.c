/* The slow path of allocation.
 *
 * A TLAB is zeroed a window at a time, just ahead of the program: the zeroes are still in the cache
 * when the objects are written, and each new window is a chance to stop at a safepoint. Eden is
 * larger than the cache, so a later window is fetched meanwhile. */
#include <string.h>
#include <tenure/alloc.h>
#include <tenure/roots.h>

#include "heap/heap.h"
#include "mutator/bulk.h"
#include "report/report.h"
#include "space/offsets.h"
#include "verify/stress.h"

/* As many lines as a core can be fetching at once, roughly. */
#define WINDOW_BYTES TN_KB
#define FETCH_AHEAD_BYTES (4 * TN_KB)
#define SMALLEST_TLAB (2 * TN_KB)
/* A TLAB with more than this share left is not given up for one large object. */
#define TLAB_WASTE_DIVISOR 16

/* The inline path takes what fits the window, so that must be less than what is born old. */
static size_t window_bytes(const struct tn_flags *flags) {
    size_t threshold = flags->PretenureSizeThreshold;
    return threshold ? tn_min(WINDOW_BYTES, tn_align_down(threshold - 1, TN_WORD)) : WINDOW_BYTES;
}

static TN_NOINLINE void align_in_tlab(struct tn_mutator *m, struct tn_request *request) {
    tn_ref object = tn_align_up(m->fast.alloc_top, request->padding + TN_WORD);
    if (object > m->fast.alloc_top) tn_memory_fill(m->memory, m->fast.alloc_top, object);
    m->fast.alloc_top = object;
    m->fast.alloc_end = tn_max(m->fast.alloc_end, object);
    request->bytes -= request->padding;
}

static TN_ALWAYS_INLINE tn_ref allocate_in_tlab(struct tn_mutator *m, struct tn_request *request) {
    if (TN_UNLIKELY(request->padding)) align_in_tlab(m, request);
    tn_ref object = m->fast.alloc_top;
    uintptr_t end = m->fast.alloc_top = object + request->bytes;
    uintptr_t zeroed = m->fast.alloc_end;
    m->fast.alloc_end = request->zeroes_tail
                            ? tn_min(end + window_bytes(m->world->flags), m->tlab_end)
                            : tn_max(zeroed, end);
    tn_prefetch_range(zeroed + FETCH_AHEAD_BYTES,
                      tn_min(m->fast.alloc_end - zeroed, FETCH_AHEAD_BYTES));
    if (!request->zeroes_tail) {
        tn_format_object(request, object);
        return object;
    }
    memset((void *)zeroed, 0, m->fast.alloc_end - zeroed);
    tn_write_header(request->type, object, request->length);
    return object;
}

static size_t tlab_bytes(const struct tn_collector *gc) {
    size_t bytes = gc->flags->TLABSize;
    if (!bytes) bytes = gc->tlab_bytes / tn_divide_up(tn_load_relaxed(&gc->world.mutator_count), 4);
    return tn_align_down(tn_max(bytes, SMALLEST_TLAB), TN_WORD);
}

static bool may_use_tlab(const struct tn_collector *gc, size_t bytes) {
    size_t threshold = gc->flags->PretenureSizeThreshold;
    return gc->flags->UseTLAB && !gc->memory.poisons && bytes < TN_LARGE_OBJECT_BYTES &&
           (!threshold || bytes < threshold);
}

static void ask_for_tlab(struct tn_collector *gc, struct tn_mutator *m,
                         struct tn_request *request) {
    size_t bytes = tlab_bytes(gc), left = m->tlab_end - m->fast.alloc_top;
    /* A heap walk could not parse the unused part of a TLAB. */
    if (!may_use_tlab(gc, request->bytes) || m->has_stopped_world || request->bytes >= bytes ||
        left > bytes / TLAB_WASTE_DIVISOR)
        return;
    tn_retire_tlab(gc, m);
    request->most_bytes = bytes;
}

struct collection {
    tn_heap *heap;
    struct tn_request *request;
    bool allocated;
    bool is_hindered; /* it has failed, but beside another thread's unfinished object */
};

static void collect_and_allocate(void *argument) {
    struct collection *c = argument;
    c->allocated = c->heap->gc->ops->collect_and_allocate(c->heap->gc, c->request);
    c->is_hindered = !c->allocated && c->request->failure != TN_ERROR_OVERHEAD_LIMIT &&
                     tn_has_unfinished_objects(&c->heap->large);
}

/* The thread that collects allocates before the others run again, so it fails only when the heap is
 * really full. If another thread's pause comes first, that may have made room. */
static void allocate_or_collect(struct tn_mutator *m, struct collection *c) {
    struct tn_collector *gc = c->heap->gc;
    c->is_hindered = false;
    for (bool has_waited = false;;) {
        if ((c->allocated = gc->ops->allocate(gc, c->request)) || !c->request->may_collect) return;
        if (!has_waited && (has_waited = tn_sizing_let_cycle_catch_up(gc, m))) continue;
        if (tn_try_at_safepoint(&gc->world, m, "CollectForAllocation", collect_and_allocate, c))
            return;
    }
}

static TN_COLD void allocate_once_unhindered(struct tn_mutator *m, struct collection *c) {
    tn_fetch_add(&c->heap->large.waiters, 1);
    while (c->is_hindered) {
        tn_await_unfinished_objects(m);
        allocate_or_collect(m, c);
    }
    tn_fetch_sub(&c->heap->large.waiters, 1);
}

static bool take_memory(struct tn_mutator *m, struct tn_request *request) {
    struct collection collection = {.heap = tn_heap_of(m), .request = request};
    allocate_or_collect(m, &collection);
    if (collection.is_hindered) allocate_once_unhindered(m, &collection);
    if (collection.allocated) return true;
    if (!request->may_collect)
        return tn_fail(&m->error, TN_ERROR_WOULD_COLLECT, "allocating %zu bytes needs a collection",
                       request->bytes);
    bool overhead = request->failure == TN_ERROR_OVERHEAD_LIMIT;
    tn_out_of_memory(m, overhead ? TN_ERROR_OVERHEAD_LIMIT : TN_ERROR_HEAP_FULL,
                     overhead ? "GC overhead limit exceeded" : "Java heap space", request->bytes);
    return false;
}

static void report_usage(struct tn_collector *gc, struct tn_mutator *m) {
    struct tn_usage usage;
    tn_measure_usage(gc, &usage);
    tn_report_usage(tn_heap_of(m)->reporter, &usage);
}

static TN_NOINLINE tn_ref allocate_outside_tlab(struct tn_mutator *m, struct tn_request *request) {
    struct tn_collector *gc = tn_collector_of(m);
    if (TN_UNLIKELY(gc->memory.poisons) && request->may_collect) tn_stress(gc, m, request->bytes);
    if (request->may_collect) tn_collect_for_bypass(m, gc->ops->born_old_cause);
    request->most_bytes = request->bytes;
    request->is_large = request->bytes >= TN_LARGE_OBJECT_BYTES && request->may_collect &&
                        !m->has_stopped_world && !tn_load_relaxed(&tn_heap_of(m)->large.waiters);
    request->is_blank =
        request->is_large && (tn_may_have_tail_slots(tn_layout_of_type(request->type)) ||
                              request->type->tail_offset >= TN_LARGE_OBJECT_BYTES);
    if (!request->apart_bytes) ask_for_tlab(gc, m, request);
    if (request->is_large && gc->memory.pretouches) tn_untouched_begin(gc->memory.untouched);
    bool is_taken = take_memory(m, request);
    struct tn_extent untouched = tn_untouched_end(gc->memory.untouched);
    if (!is_taken) {
        if (untouched.end) tn_os_populate(untouched.start, untouched.end);
        return 0;
    }

    struct tn_extent memory = request->result;
    tn_fetch_add(&gc->allocated_bytes, tn_extent_bytes(memory));
    if (gc->flags->UsePerfData) report_usage(gc, m);
    tn_idle_watch_note_allocation(&gc->idle);
    if (request->born_old) tn_sizing_note_bypass(&gc->sizing, request->bytes);
    if (request->born_old || request->most_bytes == request->bytes) {
        if (!request->born_old) tn_place_object(&gc->memory, request);
        if (request->is_large) tn_finish_large_object(m, request, untouched);
        return request->result.start;
    }
    if (gc->memory.young_offsets) tn_offsets_record(&gc->memory, memory.start, memory.end);
    m->fast.tlab_start = m->fast.alloc_top = m->fast.alloc_end = memory.start;
    m->fast.tlab_bytes = tn_extent_bytes(memory);
    m->tlab_end = memory.end;
    return allocate_in_tlab(m, request);
}

static size_t longest_length(const tn_type *type) {
    const struct tn_layout *layout = tn_layout_of_type(type);
    return layout->has_own_length ? SIZE_MAX >> (64 - 8 * layout->details->length_size) : SIZE_MAX;
}

static TN_COLD void refuse_length(struct tn_mutator *m, const tn_type *type, size_t length) {
    if (length > longest_length(type))
        tn_fail(&m->error, TN_ERROR_INVALID, "the length of a %s holds at most %zu, not %zu",
                tn_type_name(type), longest_length(type), length);
    else if (type->element_size)
        tn_fail(&m->error, TN_ERROR_INVALID, "a %s of length %zu would pass the limit of 32 GB",
                tn_type_name(type), length);
    else
        tn_fail(&m->error, TN_ERROR_INVALID,
                "type %s has no elements, so it cannot have length %zu", tn_type_name(type),
                length);
}

static bool is_valid(struct tn_mutator *m, const tn_type *type, size_t length) {
    if (!tn_may_use_heap(m, "allocating")) return false;
    if (tn_layout_in(&m->memory->model, type->header.opaque) != tn_layout_of_type(type))
        return tn_misuse(m, "allocating with a type of another heap, or one that is unloaded");
    if (!length ||
        (type->element_size && length <= tn_min(TN_MAX_OBJECT_BYTES, longest_length(type)) &&
         tn_bytes_for(type, length) <= TN_MAX_OBJECT_BYTES))
        return true;
    refuse_length(m, type, length);
    return false;
}

static TN_ALWAYS_INLINE tn_ref allocate_anywhere(struct tn_mutator *m, struct tn_request *request) {
    bool fits = request->bytes <= m->tlab_end - m->fast.alloc_top &&
                may_use_tlab(tn_collector_of(m), request->bytes);
    return fits ? allocate_in_tlab(m, request) : allocate_outside_tlab(m, request);
}

/* For an object that is born fixed, and for all of a type with TN_NOT_INLINE. One that is aligned
 * above a word is fixed, so that no loop that moves objects has to keep its alignment. */
static TN_NOINLINE tn_ref allocate_with_options(struct tn_mutator *m, struct tn_request *request,
                                                bool is_fixed) {
    const struct tn_type_details *details = tn_layout_of_type(request->type)->details;
    tn_ref object = m->fast.alloc_top;
    request->padding = details->alignment - TN_WORD;
    request->bytes += request->padding;
    is_fixed |= request->padding;
    if (is_fixed) request->apart_bytes = tn_count_new_fixed(tn_collector_of(m), request->bytes);
    if (request->apart_bytes) {
        object = allocate_outside_tlab(m, request);
    } else if (!request->padding && request->bytes <= m->fast.alloc_end - object) {
        m->fast.alloc_top += request->bytes;
        tn_write_header(request->type, object, request->length);
    } else {
        object = allocate_anywhere(m, request);
    }
    if (!object) return 0;
    if (is_fixed) tn_fix(&m->fast, (void *)object);
    return !details->destructor || tn_add_destructible(m, object) ? object : 0;
}

enum manner { USUAL, UNFILLED, WITHOUT_COLLECTING, FIXED };

static TN_ALWAYS_INLINE void *allocate(tn_thread *t, const tn_type *type, size_t length,
                                       enum manner manner) {
    bool may_collect = manner != WITHOUT_COLLECTING;
    struct tn_mutator *m = tn_mutator_of(t);
    if (!is_valid(m, type, length)) return NULL;
    if (may_collect && TN_UNLIKELY(tn_load_relaxed(&t->poll))) tn_answer_poll(m);
    struct tn_request request = {.type = type,
                                 .length = length,
                                 .bytes = tn_bytes_for(type, length),
                                 .zeroes_tail = manner != UNFILLED,
                                 .may_collect = may_collect};
    if (manner == FIXED || TN_UNLIKELY(type->size & TN_NOT_INLINE))
        return (void *)allocate_with_options(m, &request, manner == FIXED);
    return (void *)allocate_anywhere(m, &request);
}

static TN_NOINLINE void *allocate_usual(tn_thread *t, const tn_type *type, size_t length) {
    TN_COVER_TOP_OF_FRAME();
    return allocate(t, type, length, USUAL);
}

static TN_NOINLINE void *allocate_fixed(tn_thread *t, const tn_type *type, size_t length) {
    TN_COVER_TOP_OF_FRAME();
    return allocate(t, type, length, FIXED);
}

static TN_NOINLINE void *allocate_unfilled(tn_thread *t, const tn_type *type, size_t length) {
    TN_COVER_TOP_OF_FRAME();
    bool is_plain = type->element_size && !tn_may_have_tail_slots(tn_layout_of_type(type));
    return allocate(t, type, length, is_plain ? UNFILLED : USUAL);
}

/* In a loop that only allocates, nothing else would overwrite a stale word in these frames, and its
 * object would never die. Once for each TLAB is enough. */
static TN_ALWAYS_INLINE void wipe_stack_if_tlab_ends(tn_thread *t, const tn_type *type,
                                                     size_t length) {
    const struct tn_mutator *m = tn_mutator_of(t);
    if (m->world->conservative && tn_bytes_for(type, length) > m->tlab_end - t->alloc_top)
        tn_os_wipe_stack_below();
}

void *tn_alloc_slow(tn_thread *t, const tn_type *type, size_t length) {
    wipe_stack_if_tlab_ends(t, type, length);
    return allocate_usual(t, type, length);
}

void *tn_alloc_fixed(tn_thread *t, const tn_type *type, size_t length) {
    wipe_stack_if_tlab_ends(t, type, length);
    return allocate_fixed(t, type, length);
}

void *tn_alloc_unfilled(tn_thread *t, const tn_type *type, size_t length) {
    /* Small objects share the cost of a window, and what is zeroed already costs nothing. */
    if (length < WINDOW_BYTES &&
        tn_bytes_for(type, length) <= tn_max(t->alloc_end - t->alloc_top, WINDOW_BYTES / 2))
        return tn_alloc_array(t, type, length);
    wipe_stack_if_tlab_ends(t, type, length);
    return allocate_unfilled(t, type, length);
}

void *tn_try_alloc(tn_thread *t, const tn_type *type, size_t length) {
    return allocate(t, type, length, WITHOUT_COLLECTING);
}

void *tn_resize(tn_thread *t, const void *object, size_t length) {
    struct tn_mutator *m = tn_mutator_of(t);
    const tn_type *type = tn_type_of(t, object);
    if (tn_layout_of_type(type)->weakness != TN_WEAKNESS_NONE ||
        type == tn_heap_of(m)->builtins.queue || tn_layout_of_type(type)->details->destructor) {
        tn_fail(&m->error, TN_ERROR_INVALID, "a %s cannot be cloned", tn_type_name(type));
        return NULL;
    }
    TN_FRAME(t, f, tn_ref original, clone;);
    f->original = (tn_ref)object;
    f->clone = (tn_ref)(length > tn_length(t, object) ? tn_alloc_array(t, type, length)
                                                      : tn_alloc_unfilled(t, type, length));
    if (f->clone) tn_copy_body(m, &f->clone, &f->original);
    return (void *)f->clone;
}

void *tn_clone(tn_thread *t, const void *object) {
    return tn_resize(t, object, tn_length(t, object));
}
