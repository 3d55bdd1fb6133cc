#include "roots/fibers.h"

#include <stdlib.h>

#include "roots/compiled.h"
#include "roots/owned.h"
#include "roots/source.h"
#include "sched/phase.h"

#define FIBERS_PER_WORKER 256
#define SLOTS_PER_FIBER 64 /* a guess */

static struct tn_fiber_state *fiber_at(const struct tn_root_set *set, size_t index) {
    return TN_ROSTER_AT(struct tn_fiber_state, &set->fibers.roster, index);
}

static size_t count_of(const struct tn_root_set *set, bool all) {
    return all ? set->fibers.roster.count : set->fibers.roster.fresh_count;
}

void tn_fiber_roots(void *fiber, struct tn_visitor *visitor) {
    const struct tn_fiber_state *state = ((tn_fiber *)fiber)->state;
    if (!state) return;
    const uintptr_t *bottoms = state->frames.bottom;
    const uintptr_t *tops = state->runner ? state->runner->fast.frame_top : state->frames.top;
    tn_visit(visitor, TN_POINTER, (void *)bottoms[0], (tops[0] - bottoms[0]) / TN_WORD);
    tn_visit(visitor, TN_VALUE, (void *)bottoms[1], (tops[1] - bottoms[1]) / TN_WORD);
    tn_visit(visitor, TN_POINTER, state->held, state->held_count);
    if (tn_has_compiled_code(state->set))
        tn_compiled_visit(state->set, (struct tn_extent){bottoms[0], tops[0]}, visitor);
}

/* ---- The table ---- */

/* The frames are not zeroed, so only the pages in use take memory. Note [moved frames] needs the
 * word between the two kinds. */
static struct tn_fiber_state *new_state(struct tn_probes *probes, size_t frame_bytes) {
    if (tn_fault(probes, TN_FAULT_MALLOC)) return NULL;
    struct tn_fiber_state *state = malloc(sizeof *state + 2 * frame_bytes + TN_WORD);
    if (!state) return NULL;
    uintptr_t pointers = (uintptr_t)(state + 1), values = pointers + frame_bytes + TN_WORD;
    *state = (struct tn_fiber_state){.frames = {.bottom = {pointers, values},
                                                .top = {pointers, values},
                                                .end = {values - TN_WORD, values + frame_bytes}},
                                     .is_fresh = true};
    return state;
}

bool tn_fibers_add(struct tn_mutator *m, tn_fiber *fiber, struct tn_c_stack stack,
                   size_t frame_bytes) {
    struct tn_fiber_table *table = &m->roots->set->fibers;
    struct tn_fiber_state *state = new_state(m->world->probes, frame_bytes);
    if (!state) return false;
    state->set = m->roots->set;
    state->stack = stack;
    state->object = tn_handles_add(m, TN_HANDLES_WEAK, (tn_ref)fiber);
    tn_lock(&table->lock);
    if (state->object && tn_roster_add(&table->roster, m->world->probes, &state->member))
        fiber->state = state;
    tn_unlock(&table->lock);
    if (fiber->state) return true;
    if (state->object) tn_handles_remove(state->object);
    free(state);
    return false;
}

void tn_fibers_remove(struct tn_root_set *set, struct tn_fiber_state *state) {
    tn_lock(&set->fibers.lock);
    tn_roster_remove(&set->fibers.roster, &state->member);
    tn_unlock(&set->fibers.lock);
    if (*state->object) ((tn_fiber *)*state->object)->state = NULL;
    tn_handles_remove(state->object);
    free(state->held);
    free(state);
}

/* Keeps Invariant [fresh fibers]. Relaxed, as in tn_handles_write(). */
void tn_fibers_note_touched(struct tn_root_set *set, tn_ref owner) {
    if (tn_layout_of(&set->memory->model, owner)->details->owned_roots != tn_fiber_roots) return;
    struct tn_fiber_state *state = ((const tn_fiber *)owner)->state;
    if (!state || tn_load_relaxed(&state->is_fresh)) return;
    tn_lock(&set->fibers.lock);
    tn_roster_set_fresh(&set->fibers.roster, &state->member, true);
    tn_store_relaxed(&state->is_fresh, true);
    tn_unlock(&set->fibers.lock);
}

void tn_fibers_destroy(struct tn_root_set *set) {
    while (count_of(set, true)) tn_fibers_remove(set, fiber_at(set, count_of(set, true) - 1));
    tn_roster_destroy(&set->fibers.roster);
}

void tn_fibers_free_dead(struct tn_root_set *set, bool all) {
    for (size_t i = count_of(set, all); i-- > 0;)
        if (!*fiber_at(set, i)->object) tn_fibers_remove(set, fiber_at(set, i));
}

static bool stays_fresh(const struct tn_root_set *set, const struct tn_fiber_state *state) {
    return tn_attributes_at(set->memory, *state->object) & TN_YOUNG ||
           (set->world->conservative && (state->runner || state->is_unlisted ||
                                         tn_owner_state_of(*state->object) != TN_OWNER_SETTLED));
}

void tn_fibers_settle(struct tn_root_set *set, bool all) {
    struct tn_roster *roster = &set->fibers.roster;
    tn_fibers_free_dead(set, all);
    if (all) roster->fresh_count = roster->count;
    for (size_t i = roster->fresh_count; i-- > 0;) {
        struct tn_fiber_state *state = fiber_at(set, i);
        state->is_fresh = stays_fresh(set, state);
        tn_roster_set_fresh(roster, &state->member, state->is_fresh);
    }
}

/* ---- Conservative stacks ---- */

struct listing {
    struct tn_root_set *set;
    struct tn_fiber_state *state;
};

static bool make_room(struct tn_fiber_state *state, struct tn_probes *probes, size_t count) {
    if (count <= state->held_capacity - state->held_count) return true;
    if (tn_fault(probes, TN_FAULT_MALLOC)) return false;
    size_t capacity = tn_max(2 * state->held_capacity, state->held_count + count);
    tn_ref *held = realloc(state->held, capacity * sizeof *held);
    if (!held) return false;
    state->held = held;
    state->held_capacity = capacity;
    return true;
}

/* A stale word may lead to an object that is not in the snapshot, and the list must never hold one
 * that the marking finds dead. */
static void add_to_list(struct tn_visitor *visitor, tn_kind kind, uint64_t *objects, size_t count) {
    (void)kind;
    const struct listing *listing = visitor->context;
    const struct tn_world *world = listing->set->world;
    struct tn_fiber_state *state = listing->state;
    if (world->marking) world->hooks.shade(world->hooks.context, objects, count);
    state->is_unlisted |= !make_room(state, world->probes, count);
    for (size_t i = 0; i < count && !state->is_unlisted; i++)
        state->held[state->held_count++] = objects[i];
}

static void list_held(void *context, size_t index, unsigned worker) {
    (void)worker;
    struct tn_root_set *set = context;
    struct tn_fiber_state *state = fiber_at(set, index);
    if (state->is_unlisted) tn_owner_touch(set, set->memory->cards, *state->object);
    state->is_unlisted = false;
    if (state->runner || tn_owner_state_of(*state->object) != TN_OWNER_TOUCHED) return;
    state->held_count = 0;
    tn_scan_locals(
        set, &state->locals,
        &(struct tn_visitor){.visit = add_to_list, .context = &(struct listing){set, state}});
    /* Even if this pause is no evacuation, the next one has no need to read the stack. */
    tn_owner_settle(*state->object, TN_YOUNG);
}

void tn_fibers_list_held(struct tn_root_set *set) {
    if (!set->world->conservative || !count_of(set, false)) return;
    tn_run_phase(set->pool, (struct tn_phase){"scan fibers", count_of(set, false), list_held, set,
                                              .units_per_worker = FIBERS_PER_WORKER});
}

void tn_fibers_fix_held(struct tn_root_set *set, bool all) {
    for (size_t i = 0; set->world->conservative && i < count_of(set, all); i++) {
        struct tn_fiber_state *state = fiber_at(set, i);
        for (size_t n = 0; n < state->held_count; n++) {
            tn_ref object = state->held[n];
            if (!(tn_attributes_at(set->memory, object) & TN_COLLECTED) ||
                tn_header_stays(tn_header_load(object)))
                continue;
            *tn_header_of(object) |= TN_HEADER_FIXED;
            state->held[n] = state->held[state->fixed_count];
            state->held[state->fixed_count++] = object;
        }
    }
}

void tn_fibers_unfix_held(struct tn_root_set *set, bool all) {
    for (size_t i = 0; set->world->conservative && i < count_of(set, all); i++) {
        struct tn_fiber_state *state = fiber_at(set, i);
        while (state->fixed_count)
            *tn_header_of(state->held[--state->fixed_count]) &= ~TN_HEADER_FIXED;
    }
}

enum { HELD, UNLISTED };

static struct tn_root_load load(struct tn_root_set *set, unsigned table, bool only_fresh) {
    (void)only_fresh;
    size_t count = set->world->conservative ? count_of(set, table == HELD) : 0;
    return (struct tn_root_load){count, count * SLOTS_PER_FIBER};
}

static void scan(struct tn_root_set *set, unsigned table, bool only_fresh, size_t chunk,
                 struct tn_visitor *visitor) {
    (void)only_fresh;
    const struct tn_fiber_state *state = fiber_at(set, chunk);
    if (table == HELD)
        tn_visit(visitor, TN_POINTER, state->held, state->held_count);
    else if (state->is_unlisted && !state->runner)
        tn_scan_locals(set, &state->locals, visitor);
}

const struct tn_root_source tn_held_source = {TN_ROOT_PIN, "fiber", TN_ROOTS_HELD, 0,
                                              HELD,        load,    scan};
const struct tn_root_source tn_unlisted_source = {
    TN_ROOT_PIN, "fiber", TN_ROOTS_STACKS, 0, UNLISTED, load, scan};
