/* The buffers that workers copy into. */
#include "space/offsets.h"
#include "trace/copier.h"

/* A buffer with more than this share left is not given up for one large object. */
#define WASTE_DIVISOR 32
/* Survivor space that has no room for an object of this size is full. */
#define SMALL_OBJECT_BYTES 256

static void promote_from_age(struct tn_copier *w, unsigned threshold) {
    for (unsigned age = 0; age < TN_AGES; age++) {
        w->buffer_by_age[0][age] = &w->buffers[TN_TO_OLD];
        w->buffer_by_age[TN_YOUNG][age] = &w->buffers[age < threshold ? TN_TO_SURVIVOR : TN_TO_OLD];
    }
}

void tn_copier_open_buffers(struct tn_copier *w) {
    for (int destination = TN_TO_SURVIVOR; destination <= TN_TO_OLD; destination++) {
        w->buffers[destination].destination = destination;
        w->refused_bytes[destination] = SIZE_MAX;
    }
    promote_from_age(w, w->evacuator->plan.tenuring_threshold);
}

static void retire(struct tn_copier *w, struct tn_copy_buffer *buffer) {
    const struct tn_evacuation_plan *plan = &w->evacuator->plan;
    if (!buffer->start) return;
    if (buffer->destination == TN_TO_SURVIVOR && w->memory.young_offsets)
        tn_offsets_record(&w->memory, buffer->start, buffer->top);
    plan->retire(plan->policy, w->index, buffer->destination,
                 (struct tn_extent){buffer->start, buffer->end}, buffer->top);
    *buffer = (struct tn_copy_buffer){.destination = buffer->destination};
}

void tn_copier_retire_buffers(struct tn_copier *w) {
    for (int destination = TN_TO_SURVIVOR; destination <= TN_TO_OLD; destination++) {
        retire(w, &w->large_buffers[destination]);
        retire(w, &w->buffers[destination]);
    }
}

static struct tn_copy_buffer *refill_from(struct tn_copier *w, enum tn_destination destination,
                                          size_t bytes) {
    struct tn_evacuator *e = w->evacuator;
    struct tn_copy_buffer *buffer = &w->buffers[destination];
    size_t left = buffer->end - buffer->top;
    if (left >= bytes) return buffer;
    if (bytes >= w->refused_bytes[destination]) return NULL;

    /* When faults are injected each object gets its own buffer, so that each comes here. */
    bool alone = e->injects_faults || (e->is_shared && left > e->plan.buffer_bytes / WASTE_DIVISOR);
    if (alone) buffer = &w->large_buffers[destination];
    retire(w, buffer);
    struct tn_extent taken;
    size_t most = alone ? bytes : tn_max(bytes, e->plan.buffer_bytes);
    if (!e->plan.take(e->plan.policy, w->index, destination, bytes, most, &taken)) {
        w->refused_bytes[destination] = bytes;
        return NULL;
    }
    *buffer = (struct tn_copy_buffer){taken.start, taken.end, taken.start, destination};
    return buffer;
}

static bool is_to_fail(struct tn_evacuator *e) {
    size_t limit = e->plan.copies_before_failure;
    return tn_fault(e->tasks.probes, TN_FAULT_COPY) ||
           (limit && tn_fetch_add(&e->copies, 1) >= limit);
}

struct tn_copy_buffer *tn_copier_refill(struct tn_copier *w, enum tn_destination destination,
                                        size_t bytes) {
    struct tn_copy_buffer *buffer = refill_from(w, destination, bytes);
    if (!buffer && destination == TN_TO_SURVIVOR) {
        if (bytes <= SMALL_OBJECT_BYTES) promote_from_age(w, 0);
        buffer = refill_from(w, TN_TO_OLD, bytes);
    }
    /* After the memory is taken, so that giving it back unused is tested too. */
    if (!buffer || !w->evacuator->injects_faults || !is_to_fail(w->evacuator)) return buffer;
    retire(w, buffer);
    return NULL;
}
