#include "study/cycles.h"

#include <stdlib.h>

/* G1 has one young pause between its cleanup and its mixed pauses; a second means there are none.
 */
enum { YOUNG_PAUSES_BEFORE_MIXED = 1 };

static struct cycle *current(struct cycles *cycles) {
    return &cycles->all.at[cycles->all.count - 1];
}

static void close_cycle(struct cycles *cycles, enum cycle_outcome outcome) {
    if (cycles->stage != NO_CYCLE) current(cycles)->outcome = outcome;
    cycles->stage = NO_CYCLE;
}

static void extend_cycle(struct cycles *cycles, const struct entry *entry) {
    if (cycles->stage == NO_CYCLE) return;
    struct cycle *cycle = current(cycles);
    cycle->last = entry_place(entry);
    cycle->end_us = greatest(cycle->end_us, entry_end_us(entry));
    if (entry->event.type != EVENT_PAUSE) return;
    cycle->pauses++;
    cycle->mixed_pauses += entry->event.kind == KIND_MIXED;
    cycle->pause_ms += event_ms(&entry->event);
    cycles->young_pauses = 0;
}

static void open_cycle(struct cycles *cycles, const struct entry *entry) {
    /* A CMS log without details shows nothing after the remark. */
    close_cycle(cycles, cycles->stage > MARKING ? CYCLE_COMPLETED : CYCLE_UNFINISHED);
    PUSH(cycles->all, (struct cycle){.run = entry->run,
                                     .first = entry_place(entry),
                                     .start_us = entry->time_us,
                                     .end_us = ABSENT});
    cycles->stage = MARKING;
    extend_cycle(cycles, entry);
}

static void take_young(struct cycles *cycles) {
    if (cycles->stage != RECLAIMING) return;
    if (current(cycles)->mixed_pauses > 0 || ++cycles->young_pauses > YOUNG_PAUSES_BEFORE_MIXED)
        close_cycle(cycles, CYCLE_COMPLETED);
}

static void take_pause(struct cycles *cycles, const struct entry *entry) {
    const struct event *pause = &entry->event;
    switch (pause->kind) {
    case KIND_YOUNG_INITIAL_MARK:
    case KIND_INITIAL_MARK: open_cycle(cycles, entry); break;
    case KIND_REMARK:
    case KIND_CLEANUP:
        extend_cycle(cycles, entry);
        if (cycles->stage != NO_CYCLE)
            cycles->stage = pause->kind == KIND_REMARK ? REMARKED : RECLAIMING;
        break;
    case KIND_MIXED: extend_cycle(cycles, entry); break;
    case KIND_YOUNG: take_young(cycles); break;
    case KIND_FULL:
        close_cycle(cycles, cycles->stage == RECLAIMING ? CYCLE_COMPLETED : CYCLE_ABORTED);
        break;
    default: break;
    }
}

static void take_concurrent(struct cycles *cycles, const struct entry *entry) {
    const struct event *event = &entry->event;
    extend_cycle(cycles, entry);
    if (event->flags & ENDS_CYCLE) close_cycle(cycles, CYCLE_COMPLETED);
    if (event->flags & ABORTS_CYCLE) close_cycle(cycles, CYCLE_ABORTED);
}

void cycles_finish(struct cycles *cycles) {
    close_cycle(cycles, cycles->stage == RECLAIMING ? CYCLE_COMPLETED : CYCLE_UNFINISHED);
}

void cycles_take(struct cycles *cycles, const struct entry *entry) {
    if (cycles->run != entry->run) cycles_finish(cycles);
    cycles->run = entry->run;
    if (entry->event.type == EVENT_PAUSE) take_pause(cycles, entry);
    if (entry->event.type == EVENT_CONCURRENT) take_concurrent(cycles, entry);
}

void cycles_destroy(struct cycles *cycles) { free(cycles->all.at); }

const char *outcome_id(enum cycle_outcome outcome) {
    return outcome == CYCLE_COMPLETED ? "completed"
           : outcome == CYCLE_ABORTED ? "aborted"
                                      : "unfinished";
}
