/* Resolving ephemerons. Most need a round or two of "trace the values of those whose keys are
 * alive". A chain, in which each value is the next key, would need a round for each link; so after
 * a few rounds the rest wait in a table by key, and the tracer wakes them as it finds their keys.
 */
#include <stdlib.h>

#include "trace/references.h"

#define PLAIN_ROUNDS 3

static void move_all(struct tn_weak **from, struct tn_weak **to) {
    for (struct tn_weak *weak; (weak = tn_weak_pop(from));) tn_weak_push(to, weak);
}

static void take_discovered(struct tn_tracer *tracer, struct tn_weak **list) {
    for (unsigned i = 0; i < tracer->worker_count; i++)
        move_all(&tracer->discovered[i].lists[TN_WEAKNESS_EPHEMERON], list);
}

static void drop_table(struct tn_waiters *waiters) {
    for (size_t i = 0; i < waiters->capacity; i++) move_all(&waiters->by_key[i], &waiters->pending);
    if (waiters->by_key != waiters->spare_table) free(waiters->by_key);
    waiters->by_key = NULL;
    waiters->capacity = waiters->count = 0;
}

void tn_gather_ephemerons(struct tn_tracer *tracer) {
    drop_table(&tracer->waiters);
    move_all(&tracer->waiters.ready, &tracer->waiters.pending);
    take_discovered(tracer, &tracer->waiters.pending);
}

static void trace_if_key_lives(struct tn_tracer *tracer, struct tn_weak *weak,
                               struct tn_weak **otherwise, bool *traced) {
    if (!tracer->survivor(tracer, weak->referent)) {
        tn_weak_push(otherwise, weak);
        return;
    }
    const struct tn_layout *layout = tn_layout_of(&tracer->memory->model, (tn_ref)weak);
    for (size_t i = 0; i < layout->field_slots; i++)
        tracer->trace_slot(tracer, (tn_slot){(tn_ref)weak + layout->slots[i]});
    *traced = true;
}

static bool run_round(struct tn_tracer *tracer) {
    tn_gather_ephemerons(tracer);
    struct tn_weak *list = tracer->waiters.pending;
    tracer->waiters.pending = NULL;
    bool traced = false;
    for (struct tn_weak *weak; (weak = tn_weak_pop(&list));)
        trace_if_key_lives(tracer, weak, &tracer->waiters.pending, &traced);
    return traced;
}

static struct tn_weak **bucket_of(struct tn_waiters *waiters, tn_ref key) {
    return &waiters->by_key[tn_hash_index(key, waiters->capacity)];
}

/* Without memory for a larger table the chains grow longer, and the work still gets done. */
static void grow_table(struct tn_tracer *tracer) {
    struct tn_waiters *waiters = &tracer->waiters;
    size_t capacity = 4 * waiters->capacity;
    struct tn_weak **table = tn_calloc(tracer->memory->probes, capacity, sizeof *table);
    waiters->count = 0;
    if (!table) return;
    drop_table(waiters);
    waiters->by_key = table;
    waiters->capacity = capacity;
    for (struct tn_weak *weak; (weak = tn_weak_pop(&waiters->pending)); waiters->count++)
        tn_weak_push(bucket_of(waiters, weak->referent), weak);
}

void tn_wake_waiters(struct tn_tracer *tracer, tn_ref key) {
    struct tn_weak **bucket = bucket_of(&tracer->waiters, key), *list = *bucket;
    *bucket = NULL;
    for (struct tn_weak *weak; (weak = tn_weak_pop(&list));)
        tn_weak_push(weak->referent == key ? &tracer->waiters.ready : bucket, weak);
}

static bool resolve_by_table(struct tn_tracer *tracer) {
    struct tn_waiters *waiters = &tracer->waiters;
    move_all(&waiters->pending, &waiters->ready);
    waiters->by_key = waiters->spare_table;
    waiters->capacity = TN_COUNT_OF(waiters->spare_table);
    for (;;) {
        take_discovered(tracer, &waiters->ready);
        if (!waiters->ready) break;
        for (struct tn_weak *weak; (weak = tn_weak_pop(&waiters->ready));) {
            bool traced = false;
            trace_if_key_lives(tracer, weak, bucket_of(waiters, weak->referent), &traced);
            if (!traced && ++waiters->count > waiters->capacity) grow_table(tracer);
        }
        if (!tracer->drain(tracer)) return false;
    }
    drop_table(waiters);
    return true;
}

bool tn_resolve_ephemerons(struct tn_tracer *tracer) {
    for (int round = 0; round < PLAIN_ROUNDS; round++) {
        if (!run_round(tracer)) return true;
        if (!tracer->drain(tracer)) return false;
    }
    return resolve_by_table(tracer);
}
