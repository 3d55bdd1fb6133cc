#include "study/cycles.h"

#include <stdlib.h>

/* G1 has one young pause between its cleanup and its mixed pauses; a second means there are none.
 */
enum { YOUNG_PAUSES_BEFORE_MIXED = 1 };

/* What Shenandoah does this long after a cycle's last phase, such as uncommitting, is not of it. */
enum { IDLE_US = 1000000 };

static struct cycle *current(struct cycles *cycles) {
    return &cycles->all.at[cycles->all.count - 1];
}

static void close_cycle(struct cycles *cycles, enum cycle_outcome outcome) {
    if (cycles->stage != NO_CYCLE) current(cycles)->outcome = outcome;
    cycles->stage = NO_CYCLE;
}

static void add_to(struct cycle *cycle, const struct entry *entry) {
    cycle->last = entry_place(entry);
    cycle->end_us = greatest(cycle->end_us, entry_end_us(entry));
    if (cycle->is_partial && entry->time_us != ABSENT) /* a phase is logged after those inside it */
        cycle->start_us = least(cycle->start_us, entry->time_us);
    if (entry->event.type != EVENT_PAUSE) return;
    cycle->pauses++;
    cycle->mixed_pauses += entry->event.kind == KIND_MIXED;
    cycle->pause_ms += event_ms(&entry->event);
}

static void extend_cycle(struct cycles *cycles, const struct entry *entry) {
    if (cycles->stage == NO_CYCLE) return;
    add_to(current(cycles), entry);
    if (entry->event.type == EVENT_PAUSE) cycles->young_pauses = 0;
}

static void open_cycle(struct cycles *cycles, const struct entry *entry, bool is_partial) {
    /* A CMS log without details shows nothing after the remark. */
    close_cycle(cycles, cycles->stage > MARKING ? CYCLE_COMPLETED : CYCLE_UNFINISHED);
    PUSH(cycles->all, (struct cycle){.run = entry->run,
                                     .first = entry_place(entry),
                                     .start_us = entry->time_us,
                                     .end_us = ABSENT,
                                     .is_partial = is_partial,
                                     .gc_id = ABSENT});
    cycles->stage = MARKING;
    cycles->is_past_start = true;
}

static bool is_sum(const struct event *event) {
    return event->type == EVENT_CONCURRENT && name_meaning(event->name)->role == TERM_SUM;
}

static void take_young(struct cycles *cycles) {
    if (cycles->stage != RECLAIMING) return;
    if (current(cycles)->mixed_pauses > 0 || ++cycles->young_pauses > YOUNG_PAUSES_BEFORE_MIXED)
        close_cycle(cycles, CYCLE_COMPLETED);
}

/* A concurrent phase, or a pause that only a cycle has. */
static void take_step(struct cycles *cycles, const struct entry *entry) {
    const struct event *event = &entry->event;
    if (!cycles->is_past_start) open_cycle(cycles, entry, true);
    if (cycles->stage == NO_CYCLE) return;
    extend_cycle(cycles, entry);
    if (event->kind == KIND_REMARK) cycles->stage = REMARKED;
    if (event->kind == KIND_CLEANUP || event->kind == KIND_MIXED || is_sum(event))
        cycles->stage = RECLAIMING;
    if (event->flags & ENDS_CYCLE) close_cycle(cycles, CYCLE_COMPLETED);
    if (event->flags & ABORTS_CYCLE) close_cycle(cycles, CYCLE_ABORTED);
}

static void take_g1_or_cms(struct cycles *cycles, const struct entry *entry) {
    switch (entry->event.kind) {
    case KIND_YOUNG_INITIAL_MARK:
    case KIND_INITIAL_MARK:
        open_cycle(cycles, entry, false);
        extend_cycle(cycles, entry);
        break;
    case KIND_NONE:
    case KIND_REMARK:
    case KIND_CLEANUP:
    case KIND_MIXED: take_step(cycles, entry); break;
    case KIND_YOUNG: take_young(cycles); break;
    case KIND_FULL:
        close_cycle(cycles, cycles->stage == RECLAIMING ? CYCLE_COMPLETED : CYCLE_ABORTED);
        cycles->is_past_start = true;
        break;
    default: break;
    }
}

/* A cycle begins with a reset and has a GC id of its own, except in the logs of JDK 8. If it finds
 * nothing to evacuate, it ends soon after its final mark. */
static void take_shenandoah(struct cycles *cycles, const struct entry *entry) {
    const struct event *event = &entry->event;
    if (event->kind == KIND_DEGENERATED || event->kind == KIND_FULL) {
        bool interrupts = cycles->stage == MARKING ||
                          (cycles->stage == REMARKED && event->kind == KIND_DEGENERATED);
        close_cycle(cycles, interrupts ? CYCLE_ABORTED : CYCLE_COMPLETED);
        return;
    }
    bool is_reset = event->flags & ENDS_CYCLE; /* the same name ends a cycle of CMS */
    bool is_new = event->gc_id == ABSENT ? is_reset : event->gc_id != cycles->last_gc_id;
    if (is_new || !cycles->is_past_start)
        open_cycle(cycles, entry,
                   !cycles->is_past_start && !is_reset && event->kind != KIND_INIT_MARK);
    cycles->last_gc_id = event->gc_id;
    if (cycles->stage == NO_CYCLE) return;
    int64_t end_us = current(cycles)->end_us;
    if (event->gc_id == ABSENT && end_us != ABSENT && entry->time_us > end_us + IDLE_US) return;
    extend_cycle(cycles, entry);
    if (event->kind == KIND_FINAL_MARK) cycles->stage = REMARKED;
    if (event->kind == KIND_FINAL_UPDATE_REFS || event->kind == KIND_FINAL_ROOTS)
        cycles->stage = RECLAIMING;
}

/* A cycle's events share a GC id, and the last sums them up. Minor cycles run inside a major one.
 */
static void take_zgc(struct cycles *cycles, const struct entry *entry) {
    const struct event *event = &entry->event;
    struct cycle *cycle = cycles->outer ? &cycles->all.at[cycles->outer - 1] : NULL;
    if (cycle && cycle->gc_id == event->gc_id) {
        add_to(cycle, entry);
        if (is_sum(event)) cycle->outcome = CYCLE_COMPLETED;
        return;
    }
    if (cycles->stage == NO_CYCLE || current(cycles)->gc_id != event->gc_id) {
        if (is_sum(event) && event->duration_ns == 0) return; /* all that the log says of it */
        if (cycles->stage != NO_CYCLE) cycles->outer = cycles->all.count;
        open_cycle(cycles, entry, event->kind != KIND_MARK_START && !is_sum(event));
        current(cycles)->gc_id = event->gc_id;
    }
    extend_cycle(cycles, entry);
    if (event->kind == KIND_RELOCATE_START) cycles->stage = RECLAIMING; /* a log may lack the sum */
    if (is_sum(event)) close_cycle(cycles, CYCLE_COMPLETED);
}

void cycles_finish(struct cycles *cycles) {
    close_cycle(cycles, cycles->stage == RECLAIMING ? CYCLE_COMPLETED : CYCLE_UNFINISHED);
}

void cycles_take(struct cycles *cycles, const struct entry *entry) {
    if (cycles->run != entry->run) {
        cycles_finish(cycles);
        *cycles = (struct cycles){.all = cycles->all, .run = entry->run};
    }
    switch (entry->run->jvm.collector) {
    case COLLECTOR_SHENANDOAH: take_shenandoah(cycles, entry); break;
    case COLLECTOR_ZGC: take_zgc(cycles, entry); break;
    default: take_g1_or_cms(cycles, entry); break;
    }
}

void cycles_destroy(struct cycles *cycles) { free(cycles->all.at); }

const char *outcome_id(enum cycle_outcome outcome) {
    return outcome == CYCLE_COMPLETED ? "completed"
           : outcome == CYCLE_ABORTED ? "aborted"
                                      : "unfinished";
}
