/* The hot loop of an evacuation. A task is a slot that refers into the collection set. The loop is
 * written once and compiled twice, with `shared` constant: a worker that is alone uses no atomics.
 *
 * Note [forwarding]: workers race for an object by compare-and-swap on its header, and the winner
 * copies afterwards; the others need only the new address. The swap's release pairs with their
 * acquire of the header. Without that, they could read the attributes of a region that the winner
 * has just claimed as they were before, and miss a card. */
#include "trace/copier.h"

#include <string.h>

#include "roots/owned.h"
#include "space/cards.h"
#include "space/marks.h"
#include "space/offsets.h"

#define BUFFER_FETCH_BYTES TN_KB
#define LARGE_FETCH_BYTES (2 * TN_KB)
#define MANY_TASKS 16384

static uint8_t *attributes_place(const struct tn_memory *memory, tn_ref object) {
    return &memory->attributes[object >> memory->granule_shift];
}

/* For a slot whose target has its final address. */
static TN_ALWAYS_INLINE void note_target(struct tn_copier *w, tn_slot slot, tn_ref target,
                                         unsigned attributes) {
    if (TN_UNLIKELY(attributes & TN_UNREACHED))
        tn_fetch_and(attributes_place(&w->memory, target), ~TN_UNREACHED);
    if (tn_needs_card(&w->memory, tn_slot_address(slot), target, attributes))
        tn_card_set(w->memory.cards, tn_slot_address(slot), TN_CARD_DIRTY);
}

/* ---- Scanning: pushing an object's slots ---- */

struct scan {
    struct tn_copier *w;
    tn_ref holder;
    struct tn_cluster *cluster; /* that the holder is part of; or NULL */
    uintptr_t to_original; /* from the holder; reading there need not wait for the copy's stores */
};

/* For a slot that does not fit the stack. */
static TN_COLD void rescan_later(struct tn_copier *w, tn_ref holder) {
    tn_gray_add(&w->evacuator->tasks.gray, &holder, 1);
}

static TN_ALWAYS_INLINE void push_slot(void *context, tn_slot slot) {
    struct scan *scan = context;
    struct tn_copier *w = scan->w;
    tn_ref target = tn_slot_load(&w->memory.model, (tn_slot){slot.bits + scan->to_original});
    if (scan->cluster && tn_push_if_near(&w->order, scan->cluster, slot.bits, target)) return;
    if (TN_LIKELY(!tn_in_heap(&w->memory.model, target))) return;
    unsigned attributes = tn_attributes_at(&w->memory, target);
    if (attributes & TN_COLLECTED) {
        if (!tn_stack_push(&w->stack, slot.bits)) rescan_later(w, scan->holder);
    } else if (attributes) {
        note_target(w, slot, target, attributes);
    }
}

static TN_NOINLINE void push_owned(struct tn_copier *w, tn_ref owner) {
    if (!tn_stack_push(&w->stack, tn_lone_chunk(owner, 0))) rescan_later(w, owner);
}

static TN_ALWAYS_INLINE void scan_object(struct tn_copier *w, struct tn_cluster *cluster,
                                         const struct tn_layout *layout, tn_ref object) {
    struct scan scan = {w, object, cluster, 0};
    size_t fields = layout->field_slots;
    if (TN_UNLIKELY(layout->weakness != TN_WEAKNESS_NONE)) {
        if (tn_owns_roots(layout))
            push_owned(w, object);
        else if (tn_discover(&w->evacuator->tracer, w->index, layout, object))
            fields = layout->strong_slots;
    }
    tn_each_field(layout, object, 0, fields, push_slot, &scan);
    if (layout->element_slots)
        tn_scan_chunk(&w->stack, layout, tn_first_chunk(object), push_slot, &scan);
}

/* Returns the cluster's new count of near tasks. */
static TN_NOINLINE size_t scan_unusual(struct tn_copier *w, struct tn_cluster cluster,
                                       const struct tn_layout *layout, tn_ref object) {
    scan_object(w, &cluster, layout, object);
    return cluster.near_count;
}

void tn_copier_scan_object(struct tn_copier *w, tn_ref object) {
    const struct tn_layout *layout = tn_layout_of(&w->memory.model, object);
    tn_each_slot(layout, object, push_slot, &(struct scan){.w = w, .holder = object});
    if (tn_owns_roots(layout)) push_owned(w, object);
}

/* ---- One object ---- */

/* What holds for all the objects of a cluster. */
struct source {
    struct tn_copier *w;
    unsigned attributes;
    bool shared;
};

static TN_ALWAYS_INLINE bool claim_header(tn_ref object, uint64_t *header, uint64_t claimed,
                                          bool shared) {
    if (shared)
        return tn_cas_acq_rel(tn_header_of(object), header, claimed); /* Note [forwarding] */
    tn_store_relaxed(tn_header_of(object), claimed);
    return true;
}

/* For a header that some worker has claimed. */
static inline tn_ref address_by(uint64_t header, tn_ref object) {
    return tn_header_stays(header) ? object : tn_header_forwardee(header);
}

static TN_ALWAYS_INLINE void found_alive(struct source source, struct tn_cluster *cluster,
                                         const struct tn_layout *layout, tn_ref from, tn_ref to) {
    struct tn_copier *w = source.w;
    if (!source.shared && TN_UNLIKELY(tn_is_watching(&w->evacuator->tracer)))
        tn_wake_waiters(&w->evacuator->tracer, from);
    if (!cluster)
        scan_object(w, NULL, layout, to);
    else if (TN_LIKELY(layout->is_ordinary))
        tn_each_field(layout, to, 0, layout->field_slots, push_slot,
                      &(struct scan){w, to, cluster, from - to});
    else
        cluster->near_count = scan_unusual(w, *cluster, layout, to);
}

/* A fixed object's header stays as it is, so its mark decides which worker scans it. */
static TN_COLD tn_ref keep(struct tn_copier *w, tn_ref object, uint64_t header, unsigned why) {
    struct source source = {.w = w, .shared = w->evacuator->is_shared};
    if (!tn_header_stays(header) &&
        !claim_header(object, &header, header | TN_HEADER_KEPT, source.shared))
        return address_by(header, object);
    const struct tn_layout *layout = tn_layout_in(&w->memory.model, header);
    size_t bytes = tn_object_bytes(layout, object);
    if (!tn_mark_range(&w->memory, object, object + bytes, true)) return object;
    if (tn_header_state(header) == TN_HEADER_FIXED) w->kept_fixed_bytes += bytes;
    tn_fetch_or(attributes_place(&w->memory, object), why);
    if (why & TN_COPY_FAILED) tn_store_relaxed(&w->evacuator->failed, true);
    found_alive(source, NULL, layout, object, object);
    return object;
}

/* Nothing is copied out of a granule that is promoted in place, so setting the mark is what decides
 * which worker scans an object. */
static TN_ALWAYS_INLINE void promote_in_place(void *context, struct tn_cluster *cluster,
                                              tn_task slot, tn_ref object) {
    (void)slot; /* it stays as it is, and its target will be old */
    const struct source *source = context;
    struct tn_copier *w = source->w;
    uint64_t header = tn_header_load(object);
    const struct tn_layout *layout = tn_layout_in(&w->memory.model, header);
    size_t bytes = tn_object_bytes(layout, object);
    if (!tn_mark_range(&w->memory, object, object + bytes, source->shared)) return;
    tn_offsets_record(&w->memory, object, object + bytes);
    w->bytes[TN_PROMOTED_IN_PLACE][tn_header_age(header)] += bytes;
    found_alive(*source, cluster, layout, object, object);
}

static TN_ALWAYS_INLINE tn_ref target_of(void *context, tn_task task) {
    struct tn_copier *w = context;
    return tn_task_is_chunk(task) ? task : tn_slot_load(&w->memory.model, (tn_slot){task});
}

/* The prefetch queue fetches only an object's first line. Objects that are queued together tend to
 * be of one size, so this fetches that much of a later one, and of the place where that will go. */
static TN_NOINLINE void copy_large(struct tn_copier *w, char *to, const char *from, size_t bytes) {
    size_t fetched = tn_min(bytes, LARGE_FETCH_BYTES);
    tn_task later = tn_queued_task(&w->order, 1);
    if (later) tn_prefetch_range(target_of(w, later) + TN_CACHE_LINE, fetched);
    tn_prefetch_range((uintptr_t)to + LARGE_FETCH_BYTES, fetched);
    memcpy(to, from, bytes);
}

/* Two moves that overlap cover any small size without a loop. */
static TN_ALWAYS_INLINE void copy_ends(char *to, const char *from, size_t bytes, size_t width) {
    memcpy(to, from, width);
    memcpy(to + bytes - width, from + bytes - width, width);
}

static TN_ALWAYS_INLINE void copy_body(struct tn_copier *w, tn_ref to_object, tn_ref from_object,
                                       size_t object_bytes) {
    char *to = (char *)(to_object + TN_WORD);
    const char *from = (const char *)(from_object + TN_WORD);
    size_t bytes = object_bytes - TN_WORD;
    if (TN_LIKELY(bytes <= 16)) {
        if (TN_LIKELY(bytes)) copy_ends(to, from, bytes, 8);
    } else if (bytes <= 32) {
        copy_ends(to, from, bytes, 16);
    } else if (bytes <= 64) {
        copy_ends(to, from, bytes, 32);
    } else if (bytes <= 128) {
        copy_ends(to, from, bytes, 64);
    } else {
        copy_large(w, to, from, bytes);
    }
}

static TN_ALWAYS_INLINE tn_ref copy(struct source source, struct tn_cluster *cluster, tn_ref object,
                                    uint64_t header) {
    struct tn_copier *w = source.w;
    const struct tn_layout *layout = tn_layout_in(&w->memory.model, header);
    size_t bytes = tn_bytes_by_header(layout, object, header);
    unsigned age = tn_header_age(header);
    struct tn_copy_buffer *buffer = w->buffer_by_age[source.attributes & TN_YOUNG][age];
    if (TN_UNLIKELY(bytes > buffer->end - buffer->top)) {
        buffer = tn_copier_refill(w, buffer->destination, bytes);
        if (!buffer) return keep(w, object, header, TN_HAS_KEPT | TN_COPY_FAILED);
    }
    tn_ref to = buffer->top;
    if (!claim_header(object, &header, to | TN_HEADER_FORWARDED, source.shared))
        return address_by(header, object);
    buffer->top = to + bytes;
    /* The next swap waits for this copy's stores, so they must not miss the cache. */
    __builtin_prefetch((void *)(to + BUFFER_FETCH_BYTES), 1);

    if (buffer->destination == TN_TO_SURVIVOR) {
        *tn_header_of(to) = tn_header_aged(header);
        w->bytes[TN_SURVIVED][age] += bytes;
    } else {
        *tn_header_of(to) = header;
        tn_offsets_record(&w->memory, to, to + bytes);
        w->bytes[source.attributes & TN_YOUNG ? TN_PROMOTED : TN_MOVED_OLD][age] += bytes;
    }
    copy_body(w, to, object, bytes);
    found_alive(source, cluster, layout, object, to);
    return to;
}

/* A slot may come here twice, also on two workers at once; they store the same value. */
static TN_ALWAYS_INLINE void move(void *context, struct tn_cluster *cluster, tn_task task,
                                  tn_ref object) {
    const struct source *source = context;
    struct tn_copier *w = source->w;
    tn_slot slot = {task};
    if (!object) __builtin_unreachable();                    /* it is in the heap */
    uint64_t header = tn_load_acquire(tn_header_of(object)); /* Note [forwarding] */
    if (!tn_header_state(header))
        object = copy(*source, cluster, object, header);
    else if (TN_LIKELY(!tn_header_stays(header)))
        object = tn_header_forwardee(header);
    else if (tn_header_state(header) == TN_HEADER_FIXED)
        object = keep(w, object, header, TN_HAS_KEPT);
    tn_slot_redirect(&w->memory.model, slot, object);
    /* Most copies land beside the object that refers to them, and so need no card. */
    if (TN_UNLIKELY((slot.bits ^ object) >= TN_SMALLEST_GRANULE))
        note_target(w, slot, object, tn_attributes_at(&w->memory, object));
}

/* For a slot that refers into the heap. Returns the number of slots dealt with. */
static TN_ALWAYS_INLINE size_t evacuate_slot(struct tn_copier *w, tn_slot slot, tn_ref object,
                                             bool shared) {
    struct source source = {w, tn_attributes_at(&w->memory, object), shared};
    if (source.attributes & TN_IN_PLACE)
        return tn_run_cluster(&w->order, slot.bits, object, promote_in_place, &source);
    if (TN_LIKELY(source.attributes & TN_COLLECTED))
        return tn_run_cluster(&w->order, slot.bits, object, move, &source);
    note_target(w, slot, object, source.attributes);
    return 1;
}

void tn_copier_evacuate(struct tn_copier *w, tn_slot slot) {
    tn_ref object = tn_slot_load(&w->memory.model, slot);
    if (tn_in_heap(&w->memory.model, object))
        evacuate_slot(w, slot, object, w->evacuator->is_shared);
}

void tn_copier_pin(struct tn_copier *w, tn_ref object) {
    uint64_t header = tn_header_load(object);
    if ((tn_attributes_at(&w->memory, object) & (TN_COLLECTED | TN_IN_PLACE)) != TN_COLLECTED)
        tn_copier_evacuate(w, tn_slot_at(&object, TN_POINTER)); /* which does not move it */
    else if (tn_header_state(header) != TN_HEADER_KEPT)
        keep(w, object, header, TN_HAS_KEPT);
}

tn_ref tn_evacuated_address(void *evacuator, tn_ref object) {
    const struct tn_memory *memory = ((struct tn_evacuator *)evacuator)->tracer.memory;
    unsigned attributes = tn_attributes_at(memory, object);
    /* Eager reclaim is only for objects to which nothing refers, however weakly. */
    if (attributes & TN_UNREACHED) tn_fetch_and(attributes_place(memory, object), ~TN_UNREACHED);
    if (!(attributes & TN_COLLECTED)) return object;
    uint64_t header = tn_header_load(object);
    if (attributes & TN_IN_PLACE || tn_header_state(header) == TN_HEADER_FIXED)
        return tn_is_marked(memory, object) ? object : 0;
    return tn_header_state(header) ? address_by(header, object) : 0;
}

/* ---- The loop ---- */

static void evacuate_now(void *w, tn_slot slot) { tn_copier_evacuate(w, slot); }

/* Between clusters, a slot that does not fit the stack can be evacuated on the spot. So an object
 * that is being scanned again never returns to the gray set, even if no push succeeds. */
static TN_ALWAYS_INLINE void push_or_evacuate(void *context, tn_slot slot) {
    struct tn_copier *w = context;
    if (TN_UNLIKELY(w->stack.top >= w->stack.limit))
        evacuate_now(w, slot);
    else
        push_slot(&(struct scan){.w = w}, slot);
}

static TN_NOINLINE void run_chunk(struct tn_copier *w, tn_task chunk) {
    tn_ref object = tn_chunk_array(chunk);
    const struct tn_layout *layout = tn_layout_of(&w->memory.model, object);
    size_t number = chunk >> TN_CHUNK_INDEX_SHIFT;
    if (!(chunk & TN_LONE_CHUNK)) {
        tn_scan_chunk(&w->stack, layout, chunk, push_or_evacuate, w);
    } else if (number) {
        size_t length = tn_tail_length(layout, object), step = tn_chunk_length(length);
        tn_each_element(layout, object, (number - 1) * step, tn_min(number * step, length),
                        push_or_evacuate, w);
    } else {
        tn_copier_evacuate_owned(w, object);
    }
}

static void rescan(struct tn_copier *w, tn_ref holder) {
    const struct tn_layout *layout = tn_layout_of(&w->memory.model, holder);
    tn_each_field(layout, holder, 0, layout->field_slots, evacuate_now, w);
    if (layout->element_slots) run_chunk(w, tn_first_chunk(holder));
    if (tn_owns_roots(layout)) tn_copier_evacuate_owned(w, holder);
}

static TN_ALWAYS_INLINE size_t run_tasks(struct tn_copier *w, size_t budget, bool shared) {
    for (tn_task task; budget && (task = tn_next_task(&w->stack, &w->order, target_of, w));) {
        size_t slots = TN_CHUNK_COST;
        if (TN_UNLIKELY(tn_task_is_chunk(task)))
            run_chunk(w, task);
        else
            slots = evacuate_slot(w, (tn_slot){task}, target_of(w, task), shared);
        budget = tn_saturating_sub(budget, slots);
        if (shared) tn_stack_share(&w->stack, &w->order, slots);
    }
    return budget;
}

static TN_NOINLINE size_t run_alone(struct tn_copier *w, size_t budget) {
    return run_tasks(w, budget, false);
}

static TN_NOINLINE size_t run_shared(struct tn_copier *w, size_t budget) {
    return run_tasks(w, budget, true);
}

bool tn_copier_drain(struct tn_copier *w, size_t budget) {
    struct tn_gray_set *gray = &w->evacuator->tasks.gray;
    for (;;) {
        budget = w->evacuator->is_shared ? run_shared(w, budget) : run_alone(w, budget);
        if (!budget) return false;
        tn_ref holder;
        if (tn_gray_is_empty(gray) || !tn_gray_take(gray, w->index, &holder, 1)) return true;
        rescan(w, holder);
    }
}

/* ---- Cards ---- */

struct card_scan {
    struct scan scan;
    struct tn_extent run;
};

static TN_ALWAYS_INLINE void visit_card_slot(void *context, tn_slot slot) {
    struct card_scan *cards = context;
    struct tn_copier *w = cards->scan.w;
    tn_ref target = tn_slot_load(&w->memory.model, slot);
    unsigned attributes = tn_attributes_of(&w->memory, target);
    if (attributes & TN_COLLECTED) {
        if (tn_stack_push(&w->stack, slot.bits)) return;
        rescan_later(w, w->overflowed = cards->scan.holder);
    } else if (TN_UNLIKELY(attributes)) {
        const struct tn_evacuation_plan *plan = &w->evacuator->plan;
        if (attributes & TN_REMEMBERED) plan->remember(plan->policy, tn_slot_address(slot), target);
        note_target(w, slot, target, attributes & ~TN_REMEMBERED);
    }
}

/* A card outside the run may be another worker's. */
static TN_ALWAYS_INLINE void visit_slot_in_run(void *context, tn_slot slot) {
    const struct card_scan *cards = context;
    if (tn_extent_holds(cards->run, tn_slot_address(slot))) visit_card_slot(context, slot);
}

/* Leaves a long run of an array's elements to step 2, so that the stack does not take a task for
 * each. Returns the part of the run that is still to be scanned. */
static TN_NOINLINE struct tn_extent push_as_chunks(struct tn_copier *w,
                                                   const struct tn_layout *layout, tn_ref array,
                                                   struct tn_extent run) {
    uintptr_t tail = array + layout->type.tail_offset;
    size_t length = tn_tail_length(layout, array), stride = layout->type.element_size;
    size_t step = tn_chunk_length(length), first = tn_saturating_sub(run.start, tail) / stride;
    size_t end = tn_min(length, tn_divide_up(tn_saturating_sub(run.end, tail), stride));
    TN_CHECK(step);
    if (end < first + step) return run;
    for (size_t index = first / step; index * step < end; index++)
        if (!tn_stack_push(&w->stack, tn_lone_chunk(array, index + 1)))
            rescan_later(w, w->overflowed = array);
    return (struct tn_extent){run.start, tn_max(run.start, tail)};
}

static TN_ALWAYS_INLINE void visit_card_object(void *context, const struct tn_layout *layout,
                                               tn_ref object, struct tn_extent run) {
    struct tn_copier *w = context;
    if (tn_extent_holds(w->evacuator->plan.unswept, object) && !tn_is_marked(&w->memory, object))
        return;
    if (TN_LIKELY(tn_is_ordinary_within(layout, object, run.start, run.end))) {
        tn_each_field(layout, object, 0, layout->field_slots, visit_card_slot,
                      &(struct card_scan){{.w = w, .holder = object}, run});
        return;
    }
    if (object == w->overflowed) return; /* all of it is scanned in step 2 */
    if (TN_UNLIKELY(tn_owns_roots(layout)) && object >= run.start &&
        tn_copier_needs_owned(w, object))
        push_owned(w, object);
    if (TN_UNLIKELY(layout->element_slots) && tn_stack_depth(&w->stack) > MANY_TASKS)
        run = push_as_chunks(w, layout, object, run);
    tn_each_slot_within(layout, object, run.start, run.end, visit_slot_in_run,
                        &(struct card_scan){{.w = w, .holder = object}, run});
}

static TN_NOINLINE void scan_run(void *context, uint8_t *table, struct tn_extent run) {
    struct tn_copier *w = context;
    tn_cards_clear(table, run);
    uint8_t *cleaned_cards = w->evacuator->plan.cleaned_cards;
    if (cleaned_cards) tn_cards_set(cleaned_cards, run, TN_CARD_DIRTY);
    tn_each_object_in(&w->memory, run, visit_card_object, w);
    w->scanned_cards += tn_divide_up(tn_extent_bytes(run), TN_CARD_BYTES);
}

size_t tn_copier_scan_cards(struct tn_copier *w, uint8_t *table, struct tn_extent range) {
    return tn_cards_each_run(&w->memory, table, range, scan_run, w);
}
