#include "model/replay.h"

static void enter_segment(struct replay *replay, const struct segment *segment) {
    replay->segment = segment;
    replay->offset = 0;
    replay->entry.event = blank_event;
    replay->entry.file = segment->file;
}

static void enter_run(struct replay *replay, const struct run *run) {
    replay->entry.run = run;
    replay->first_date_us = ABSENT;
    replay->previous.heap_kb = ABSENT;
    enter_segment(replay, run->first);
}

void replay_start(struct replay *replay, const struct gc_log *log, const struct range *range) {
    *replay = (struct replay){.log = log, .range = *range};
    if (log->runs.count > 0) enter_run(replay, log->runs.at);
}

static bool read_event(struct replay *replay) {
    if (!replay->segment) return false;
    while (!journal_read(&replay->segment->journal, &replay->offset, &replay->entry.event)) {
        if (replay->segment->next)
            enter_segment(replay, replay->segment->next);
        else if (replay->entry.run + 1 < replay->log->runs.at + replay->log->runs.count)
            enter_run(replay, replay->entry.run + 1);
        else
            return false;
    }
    return true;
}

static int64_t time_of(struct replay *replay, const struct stamp *stamp) {
    if (stamp->uptime_us != ABSENT || stamp->date_us == ABSENT) return stamp->uptime_us;
    if (replay->first_date_us == ABSENT) replay->first_date_us = stamp->date_us;
    return greatest(0, stamp->date_us - replay->first_date_us);
}

/* A concurrent sweep hides allocation from the heap's size, and allocation straight into the old
 * generation does not show in the young one's. The larger growth is the better lower bound. */
static void find_allocation(struct replay *replay) {
    struct entry *entry = &replay->entry;
    const struct change *heap = &entry->event.sizes[SPACE_HEAP];
    const struct change *young = &entry->event.sizes[SPACE_YOUNG];
    entry->allocated_kb = entry->interval_us = ABSENT;
    if (!is_known(heap)) return;
    if (replay->previous.heap_kb != ABSENT) {
        entry->allocated_kb = greatest(0, heap->before_kb - replay->previous.heap_kb);
        if (is_known(young) && replay->previous.young_kb != ABSENT)
            entry->allocated_kb =
                greatest(entry->allocated_kb, young->before_kb - replay->previous.young_kb);
        if (entry->time_us != ABSENT && replay->previous.time_us != ABSENT)
            entry->interval_us = greatest(0, entry_end_us(entry) - replay->previous.time_us);
    }
    replay->previous.heap_kb = heap->after_kb;
    replay->previous.young_kb = young->after_kb;
    replay->previous.time_us = entry_end_us(entry);
}

/* A log shows only the old generation's net change. In a young pause that is promotion; a mixed or
 * full pause promotes and frees at once, so its promotion is unknown. */
static void find_old_change(struct entry *entry) {
    const struct event *event = &entry->event;
    const struct change *old = &event->sizes[SPACE_OLD];
    const struct change *humongous = &event->sizes[SPACE_HUMONGOUS];
    entry->promoted_kb = entry->old_freed_kb = ABSENT;
    if (event->kind == KIND_CLEANUP) old = &event->sizes[SPACE_HEAP];
    if (!is_known(old) || event->kind == KIND_INITIAL_MARK || event->kind == KIND_REMARK) return;
    if (is_young(event->kind)) entry->promoted_kb = greatest(0, -freed_kb(old));
    entry->old_freed_kb = greatest(0, freed_kb(old)) + greatest(0, freed_kb(humongous));
}

/* Negative, zero or positive as the entry is before, at or after the bound. */
static int compare_with(const struct entry *entry, const struct bound *bound) {
    const struct stamp *start = &entry->event.start;
    if (bound->clock == BOUND_ELAPSED) return order_of(entry->time_us, bound->us);
    int64_t zone_us = bound->clock == BOUND_LOCAL_DATE ? start->zone_minutes * 60000000 : 0;
    return order_of(start->date_us + zone_us, bound->us);
}

static bool is_within(const struct entry *entry, const struct bound *bound, int wrong_side) {
    if (bound->clock == BOUND_NONE) return true;
    int64_t time = bound->clock == BOUND_ELAPSED ? entry->time_us : entry->event.start.date_us;
    return time != ABSENT && compare_with(entry, bound) != wrong_side;
}

const struct entry *replay_next(struct replay *replay) {
    struct entry *entry = &replay->entry;
    while (read_event(replay)) {
        entry->time_us = time_of(replay, &entry->event.start);
        find_allocation(replay);
        find_old_change(entry);
        if (is_within(entry, &replay->range.from, -1) && is_within(entry, &replay->range.to, 1))
            return entry;
    }
    return NULL;
}
