/* A cell is one root of a thread. It changes its kind now and then, and keeps its object. */
#include <sched.h>

#include "model.h"

static void visit_cell(void *context, tn_visitor *visitor) {
    struct cell *cell = context;
    tn_visit(visitor, cell->slot_kind, cell->storage, COUNT_OF(cell->storage));
    tn_visit(visitor, cell->slot_kind, cell->slot, 1); /* twice is harmless */
}

struct ref read_cell(struct worker *w, struct cell *cell) {
    uint64_t word;
    if (cell->kind != IN_HANDLE)
        word = *cell->slot - cell->interior;
    else if (cell->slot_kind == TN_VALUE)
        word = tn_handle_get_value(w->t, cell->handle);
    else
        word = (uintptr_t)tn_handle_get(w->t, cell->handle);
    return check_word(w, cell->slot_kind, word, cell->edge);
}

void write_cell(struct worker *w, struct cell *cell, struct ref target) {
    struct ref old = read_cell(w, cell);
    struct content content = content_for(w, cell->slot_kind, target);
    cell->edge = content.edge;
    if (cell->kind == IN_PIN) {
        EXPECT(!target.object || tn_pin(w->t, target.object), "a pin failed");
        EXPECT(!old.object || tn_unpin(w->t, old.object), "a pin was forgotten");
    } else if (cell->kind == IN_STACK) {
        cell->interior = target.object ? below(&w->dice, tn_size_of(w->t, target.object)) : 0;
    }
    if (cell->kind != IN_HANDLE)
        *cell->slot = content.word + cell->interior;
    else if (cell->slot_kind == TN_VALUE)
        tn_handle_set_value(w->t, cell->handle, content.word);
    else
        tn_handle_set(w->t, cell->handle, (void *)content.word);
    if (cell->kind == IN_CODE) tn_roots_changed(w->t, cell->roots);
}

static void open_cell(struct worker *w, struct cell *cell, enum cell_kind kind) {
    bool values = kind < IN_PIN && one_in(&w->dice, 2);
    size_t index = cell - w->cells, count = COUNT_OF(cell->storage);
    *cell = (struct cell){.kind = kind, .slot_kind = values ? TN_VALUE : TN_POINTER};
    cell->slot = &cell->storage[below(&w->dice, count)];
    switch (kind) {
    case IN_HANDLE:
        cell->handle = values ? tn_handle_new_value(w->t, 0) : tn_handle_new(w->t, NULL);
        break;
    case IN_RANGE:
        cell->roots = tn_roots_add_range(w->t, "range", cell->slot_kind, cell->storage, count);
        break;
    case IN_CALLBACK:
        cell->roots = tn_roots_add_callback(w->t, "callback", visit_cell, cell);
        break;
    case IN_CODE:
        cell->roots = tn_roots_add_code(w->t, "code", cell->slot_kind, cell->storage, count);
        break;
    case IN_FRAME: cell->slot = &w->frames[values][index]; return;
    case IN_STACK: cell->slot = &w->stack[index]; return;
    case IN_PIN: return;
    }
    EXPECT(cell->handle || cell->roots, "a root was refused: %s", tn_last_error(w->t)->message);
}

static void close_cell(struct worker *w, struct cell *cell) {
    if (cell->kind == IN_PIN) write_cell(w, cell, (struct ref){0});
    if (cell->handle) tn_handle_free(w->t, cell->handle);
    if (cell->roots) tn_roots_remove(w->t, cell->roots);
    *cell->slot = 0;
}

static enum cell_kind any_cell_kind(struct worker *w) {
    enum cell_kind kind = below(&w->dice, IN_STACK + 1);
    if (kind == IN_PIN && !w->world->plan->pins) return IN_FRAME;
    return kind == IN_STACK && !w->world->plan->conservative ? IN_FRAME : kind;
}

static void rebind(struct worker *w, struct cell *cell, enum cell_kind kind) {
    struct ref ref = read_cell(w, cell);
    close_cell(w, cell);
    open_cell(w, cell, kind);
    write_cell(w, cell, ref);
}

static void push_frames(struct worker *w) {
    w->frames[0] = tn_frame_push(w->t, TN_POINTER, CELL_COUNT * sizeof(uint64_t));
    w->frames[1] = tn_frame_push(w->t, TN_VALUE, CELL_COUNT * sizeof(uint64_t));
}

static void pop_frames(struct worker *w) {
    tn_frame_pop(w->t, TN_POINTER, w->frames[0]);
    tn_frame_pop(w->t, TN_VALUE, w->frames[1]);
}

void open_cells(struct worker *w) {
    push_frames(w);
    for (size_t i = 0; i < CELL_COUNT; i++) open_cell(w, &w->cells[i], any_cell_kind(w));
}

void close_cells(struct worker *w) {
    for (size_t i = 0; i < CELL_COUNT; i++) close_cell(w, &w->cells[i]);
    pop_frames(w);
}

void step_rebind(struct worker *w) {
    struct cell *cell = &w->cells[below(&w->dice, CELL_COUNT)];
    rebind(w, cell, any_cell_kind(w));
}

/* Leaves the heap with whatever its barrier has buffered, and joins again in any phase. */
void step_reattach(struct worker *w) {
    if (w->depth > 1) return;
    for (struct cell *cell = w->cells; cell < w->cells + CELL_COUNT; cell++)
        if (cell->kind == IN_FRAME || cell->kind == IN_STACK) rebind(w, cell, IN_HANDLE);
    pop_frames(w);
    tn_detach(w->t);
    EXPECT(!tn_current_thread(w->world->heap), "the thread is still attached");
    if (one_in(&w->dice, 4)) sched_yield();
    w->t = tn_attach(w->world->heap, "returned");
    EXPECT(w->t, "the thread could not attach again");
    push_frames(w);
}
