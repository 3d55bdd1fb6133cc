/* Carrying out a compaction that has been planned. */
#include "trace/compact.h"

#include <string.h>

#include "os/thread.h"
#include "roots/owned.h"
#include "space/cards.h"
#include "space/marks.h"
#include "space/offsets.h"

#define RUN_FETCH_BYTES (4 * TN_KB)

static TN_ALWAYS_INLINE tn_ref new_address(const struct tn_memory *memory, tn_ref object) {
    size_t card = object >> TN_CARD_SHIFT;
    uint64_t entry = memory->forwarding[card];
    if (TN_UNLIKELY(entry == TN_UNIT_STAYS)) return object;
    return entry + tn_popcount(memory->marks[card] & (tn_bit(object / TN_WORD) - 1)) * TN_WORD;
}

/* ---- Roots ----
 *
 * One slot may be presented twice, and must not be moved twice. So one walk sends it to its new
 * place in an *alias*, a range of addresses as long as the heap, where a second visit ignores it;
 * and the next walk brings it back. Nothing is mapped for the alias. All that matters is that no
 * root points there beforehand, which a first walk checks. Two workers that have one slot at once
 * store the same value. */

/* Addresses have 48 bits, and on x86-64 a process gets only the lower half. */
#define FIRST_ALIAS ((uintptr_t)1 << 47)

struct root_update {
    const struct tn_memory *memory;
    struct tn_extent alias;
    enum { CHECKING, LEAVING, RETURNING } step;
    bool alias_is_taken;
};

static void update_roots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots, size_t count) {
    struct root_update *update = visitor->context;
    const struct tn_model *model = &update->memory->model;
    size_t distance = update->alias.start - model->start;
    for (size_t i = 0; i < count; i++) {
        tn_slot slot = tn_slot_at(&slots[i], kind);
        tn_ref target = tn_slot_load(model, slot);
        if (update->step == LEAVING) {
            if (tn_in_heap(model, target))
                tn_slot_redirect(model, slot, new_address(update->memory, target) + distance);
        } else if (tn_extent_holds(update->alias, target)) {
            if (update->step == RETURNING)
                tn_slot_redirect(model, slot, target - distance);
            else
                tn_store_relaxed(&update->alias_is_taken, true);
        }
    }
}

static void choose_alias(struct root_update *update, struct tn_root_set *roots) {
    const struct tn_model *model = &update->memory->model;
    update->alias.end = FIRST_ALIAS;
    do {
        update->alias = (struct tn_extent){update->alias.end, update->alias.end + model->bytes};
        TN_CHECK(update->alias.end <= 2 * FIRST_ALIAS);
        update->alias_is_taken =
            tn_in_heap(model, update->alias.start) || tn_in_heap(model, update->alias.end - 1);
        tn_roots_run(roots, "choose alias", TN_ROOTS_ALL, update_roots, update);
    } while (update->alias_is_taken);
}

void tn_compactor_update_roots(struct tn_compactor *c, struct tn_root_set *roots) {
    struct root_update update = {.memory = c->memory};
    choose_alias(&update, roots);
    for (update.step = LEAVING; update.step <= RETURNING; update.step++)
        tn_roots_run(roots, "update roots", TN_ROOTS_ALL, update_roots, &update);
}

/* ---- Objects ---- */

struct update {
    struct tn_memory memory;
    uintptr_t shift; /* from where the objects are to where they will be */
    bool needs_cards;
    const struct tn_memory *original; /* for calls: the copy must be free to stay in registers */
};

static TN_ALWAYS_INLINE void update_slot(void *context, tn_slot slot) {
    const struct update *update = context;
    const struct tn_memory *memory = &update->memory;
    tn_ref target = tn_slot_load(&memory->model, slot);
    if (!tn_in_heap(&memory->model, target)) return;
    tn_ref moved = new_address(memory, target);
    /* Not storing keeps the cache lines of a prefix that stays put from being written back. */
    if (moved != target) tn_slot_redirect(&memory->model, slot, moved);
    uintptr_t address = tn_slot_address(slot) + update->shift;
    if (update->needs_cards &&
        tn_needs_card(memory, address, moved, tn_attributes_at(memory, moved)))
        tn_card_set(memory->cards, address, TN_CARD_DIRTY);
}

struct owned_update {
    const struct tn_memory *memory;
    unsigned attributes; /* of all targets */
};

static void update_owned_slots(struct tn_visitor *visitor, tn_kind kind, uint64_t *slots,
                               size_t count) {
    struct owned_update *update = visitor->context;
    const struct tn_memory *memory = update->memory;
    for (size_t i = 0; i < count; i++) {
        tn_slot slot = tn_slot_at(&slots[i], kind);
        tn_ref target = tn_slot_load(&memory->model, slot);
        if (!tn_in_heap(&memory->model, target)) continue;
        tn_ref moved = new_address(memory, target);
        if (moved != target) tn_slot_redirect(&memory->model, slot, moved);
        update->attributes |= tn_attributes_at(memory, moved);
    }
}

/* For an owner that belongs at `to`. Keeps Invariant [owned]. */
static TN_NOINLINE void update_owned(const struct tn_memory *memory, tn_ref owner, tn_ref to) {
    struct owned_update update = {memory, 0};
    tn_owned_visit(tn_layout_of(&memory->model, owner), owner,
                   &(struct tn_visitor){.visit = update_owned_slots, .context = &update});
    tn_owner_settle(owner, update.attributes);
    if (tn_owner_state_of(owner) != TN_OWNER_SETTLED && !(tn_attributes_at(memory, to) & TN_YOUNG))
        tn_card_set(memory->cards, to, TN_CARD_DIRTY);
}

/* Updates the objects of `run`, which belong at `to`. */
static void update_run(struct update update, struct tn_extent run, uintptr_t to) {
    update.shift = to - run.start;
    for (tn_ref object = run.start, end; object < run.end; object = end) {
        const struct tn_layout *layout = tn_layout_of(&update.memory.model, object);
        end = object + tn_object_bytes(layout, object);
        tn_offsets_record(&update.memory, object + update.shift, end + update.shift);
        tn_each_slot(layout, object, update_slot, &update);
        if (TN_UNLIKELY(tn_owns_roots(layout)))
            update_owned(update.original, object, object + update.shift);
    }
}

static void update_before_moving(const struct update *update, const struct tn_move *move) {
    uintptr_t to = move->to;
    for (struct tn_extent run = {0, move->from.start};
         tn_next_marked_run(&update->memory, &run, move->from.end); to += tn_extent_bytes(run))
        update_run(*update, run, move->stays ? run.start : to);
}

/* The gaps defeat the processor's prefetcher, so each run is fetched while the one before it moves.
 */
static void slide(const struct tn_memory *memory, const struct tn_move *move) {
    uintptr_t to = move->to;
    tn_memory_unpoison(memory, to, to + move->bytes);
    struct tn_extent next = {0, move->from.start};
    for (bool more = tn_next_marked_run(memory, &next, move->from.end); more;) {
        struct tn_extent run = next;
        more = tn_next_marked_run(memory, &next, move->from.end);
        size_t fetched = tn_min(tn_extent_bytes(next), RUN_FETCH_BYTES);
        tn_prefetch_range(next.start, fetched);
        tn_prefetch_range(to + tn_extent_bytes(run), fetched);
        if (to != run.start) memmove((void *)to, (void *)run.start, tn_extent_bytes(run));
        to += tn_extent_bytes(run);
    }
}

static void fill_between_objects(const struct tn_memory *memory, const struct tn_move *move) {
    for (struct tn_extent gap = {0, move->from.start}; tn_next_gap(memory, &gap, move->from.end);) {
        tn_memory_fill(memory, gap.start, gap.end);
        tn_offsets_record(memory, gap.start, gap.end);
    }
}

/* Acquire: pairs with the release in run_move(). Without it we could overwrite objects that the
 * other worker has yet to read. */
static bool is_done(const struct tn_move *move) { return tn_load_acquire(&move->done); }

static bool destination_is_free(const struct tn_compactor *c, const struct tn_move *move) {
    for (size_t i = move->first_awaited; i < move->end_awaited; i++)
        if (!is_done(&c->moves[i])) return false;
    return !c->last_whole_move || move <= c->last_whole_move || is_done(c->last_whole_move);
}

static void await_destination(const struct tn_compactor *c, const struct tn_move *move,
                              unsigned worker) {
    if (destination_is_free(c, move)) return;
    tn_workers_begin_wait(c->pool, worker);
    for (unsigned rounds = 0; !destination_is_free(c, move);) tn_os_back_off(&rounds);
    tn_workers_end_wait(c->pool, worker);
}

/* Moving first is faster: it streams the objects into the cache for the update. But a worker that
 * would have to wait does the update meanwhile, so even a short slide is shared. */
static void run_move(void *context, size_t index, unsigned worker) {
    const struct tn_compactor *c = context;
    struct tn_move *move = &c->moves[index];
    struct update update = {*c->memory, 0, c->needs_cards, c->memory};
    if (move->stays) {
        update_before_moving(&update, move);
        fill_between_objects(c->memory, move);
    } else if (destination_is_free(c, move)) {
        slide(c->memory, move);
        update_run(update, (struct tn_extent){move->to, move->to + move->bytes}, move->to);
    } else {
        update_before_moving(&update, move);
        await_destination(c, move, worker);
        slide(c->memory, move);
    }
    tn_store_release(&move->done, true); /* pairs with is_done() */
}

static bool needs_cards(const struct tn_compactor *c) {
    for (const struct tn_area *area = c->areas; area < c->areas + c->area_count; area++)
        if (area->planned_bytes &&
            tn_attributes_at(c->memory, area->whole_to ? area->whole_to : area->start))
            return true;
    return false;
}

static void clear_marks(void *context, size_t index, unsigned worker) {
    (void)worker;
    const struct tn_compactor *c = context;
    tn_marks_clear(c->memory, c->blocks[index].cards.start, c->blocks[index].cards.end);
}

static void rebuild_spaces(struct tn_compactor *c) {
    for (struct tn_area *area = c->areas; area < c->areas + c->area_count; area++) {
        if (area->stays) continue;
        tn_space_forget_holes(area->space);
        area->space->top = area->space->end;
    }
    for (const struct tn_gap *gap = c->gaps; gap < c->gaps + c->gap_count; gap++) {
        const struct tn_area *area = &c->areas[gap->area];
        tn_memory_poison(c->memory, gap->extent.start, tn_min(gap->extent.end, area->top));
        tn_space_give_back(area->space, gap->extent);
    }
}

void tn_compactor_move(struct tn_compactor *c) {
    c->needs_cards = needs_cards(c);
    tn_run_phase(c->pool,
                 (struct tn_phase){"move", c->move_count, run_move, c, .max_workers = c->workers});
    tn_compactor_run_light_phase(c, "clear marks", c->block_count, clear_marks);
    rebuild_spaces(c);
    tn_os_release(&c->plan_with_pins);
}
