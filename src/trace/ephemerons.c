/* Resolving ephemerons: a value is alive only if its key is, and tracing it may find other keys.
 *
 * Most need a round or two of "trace the values of those whose keys are alive", which the workers
 * share. A round that traces nothing has changed nothing, so every key that it found dead is. A
 * chain, in which each value is the next key, would need a round for each link; so after a few
 * rounds the rest wait in a table by key, and one worker wakes them as it finds their keys.
 *
 * Invariant [listed]: whenever a pause can begin, each undecided ephemeron is in a list of the
 * tracer's, and none is in a local variable. So a pause that abandons the marking finds them all.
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
    for (unsigned i = 0; i < tracer->worker_count; i++) {
        struct tn_discovered *own = &tracer->discovered[i];
        move_all(&own->undecided, &tracer->waiters.pending);
        move_all(&own->to_test[0], &tracer->waiters.pending);
        move_all(&own->to_test[1], &tracer->waiters.pending);
    }
}

/* Invariant [listed]. */
static struct tn_weak *next_of(struct tn_tracer *tracer, struct tn_weak **list) {
    if (tracer->yield) tracer->yield(tracer);
    return tn_weak_pop(list);
}

static bool trace_if_key_lives(struct tn_tracer *tracer, unsigned worker, struct tn_weak *weak) {
    if (!tracer->survivor(tracer, weak->referent)) return false;
    const struct tn_layout *layout = tn_layout_of(&tracer->memory->model, (tn_ref)weak);
    for (size_t i = 0; i < layout->field_slots; i++)
        tracer->trace_slot(tracer, worker, (tn_slot){(tn_ref)weak + layout->slots[i]});
    return true;
}

/* ---- Rounds ---- */

/* Relaxed: the counter only hands out lists, and the flag is read when the workers have ended. */
struct round {
    struct tn_tracer *tracer;
    size_t claim;
    bool has_traced;
};

static void test_keys(void *context, unsigned worker) {
    struct round *round = context;
    struct tn_tracer *tracer = round->tracer;
    bool has_traced = false;
    for (size_t i; (i = tn_fetch_add(&round->claim, 1)) / 2 < tracer->worker_count;) {
        struct tn_weak **list = &tracer->discovered[i / 2].to_test[i % 2];
        for (struct tn_weak *weak; (weak = next_of(tracer, list));) {
            if (trace_if_key_lives(tracer, worker, weak))
                has_traced = true;
            else
                tn_weak_push(&tracer->discovered[worker].undecided, weak);
        }
    }
    if (has_traced) tn_store_relaxed(&round->has_traced, true);
}

/* Returns how many ephemerons have been discovered in all. */
static size_t deal_lists(struct tn_tracer *tracer) {
    size_t count = 0;
    move_all(&tracer->waiters.pending, &tracer->discovered->undecided);
    for (struct tn_discovered *own = tracer->discovered;
         own < tracer->discovered + tracer->worker_count; own++) {
        own->to_test[0] = own->undecided;
        own->to_test[1] = own->lists[TN_WEAKNESS_EPHEMERON];
        own->undecided = own->lists[TN_WEAKNESS_EPHEMERON] = NULL;
        count += own->counts[TN_WEAKNESS_EPHEMERON];
    }
    return count;
}

/* False if the tracer was aborted. */
static bool run_round(struct round *round) {
    struct tn_tracer *tracer = round->tracer;
    size_t count = deal_lists(tracer);
    if (count > TN_REFERENCES_PER_WORKER) return tracer->trace_from(tracer, test_keys, round);
    if (!count) return true;
    test_keys(round, 0);
    return tracer->drain(tracer);
}

/* ---- The table ---- */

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
    tn_gather_ephemerons(tracer);
    move_all(&waiters->pending, &waiters->ready);
    waiters->by_key = waiters->spare_table;
    waiters->capacity = TN_COUNT_OF(waiters->spare_table);
    for (;;) {
        take_discovered(tracer, &waiters->ready);
        if (!waiters->ready) break;
        for (struct tn_weak *weak; (weak = next_of(tracer, &waiters->ready));) {
            if (trace_if_key_lives(tracer, 0, weak)) continue;
            tn_weak_push(bucket_of(waiters, weak->referent), weak);
            if (++waiters->count > waiters->capacity) grow_table(tracer);
        }
        if (!tracer->drain(tracer)) return false;
    }
    drop_table(waiters);
    return true;
}

bool tn_resolve_ephemerons(struct tn_tracer *tracer) {
    for (int i = 0; i < PLAIN_ROUNDS; i++) {
        struct round round = {.tracer = tracer};
        if (!run_round(&round)) return false;
        if (!round.has_traced) return true;
    }
    return resolve_by_table(tracer);
}
