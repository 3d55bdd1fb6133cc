#include "model/replay.h"

#include <string.h>

static void enter_segment(struct replay *replay, const struct segment *segment) {
    replay->segment = segment;
    journal_rewind(&replay->journal);
    replay->entry.file = segment->file;
}

static void enter_run(struct replay *replay, const struct run *run) {
    replay->entry.run = run;
    replay->first_date_us = ABSENT;
    replay->previous.heap_kb = replay->paused_since_stop_ns = ABSENT;
    replay->previous.overcounted_kb = replay->stalled.end_us = 0;
    enter_segment(replay, run->first);
}

void replay_start(struct replay *replay, const struct gc_log *log, const struct range *range) {
    *replay = (struct replay){.log = log, .range = *range};
    size_t first = range->run ? range->run - 1 : 0;
    if (first < log->runs.count) enter_run(replay, &log->runs.at[first]);
}

static bool read_event(struct replay *replay) {
    if (!replay->segment) return false;
    const struct event *event;
    while (!(event = journal_read(&replay->segment->journal, &replay->journal))) {
        if (replay->segment->next)
            enter_segment(replay, replay->segment->next);
        else if (!replay->range.run &&
                 replay->entry.run + 1 < replay->log->runs.at + replay->log->runs.count)
            enter_run(replay, replay->entry.run + 1);
        else
            return false;
    }
    replay->entry.event = *event;
    return true;
}

static int64_t time_of(struct replay *replay, const struct stamp *stamp) {
    if (stamp->uptime_us != ABSENT || stamp->date_us == ABSENT) return stamp->uptime_us;
    if (replay->first_date_us == ABSENT) replay->first_date_us = stamp->date_us;
    return greatest(0, stamp->date_us - replay->first_date_us);
}

/* ZGC's collections overlap, and one that ends late has freed some of its memory long before. */
static int64_t allocation_from_reclaimed(struct replay *replay, const struct event *event) {
    int64_t kb = event->sizes[SPACE_HEAP].after_kb - replay->previous.heap_kb +
                 event->reclaimed_kb - replay->previous.overcounted_kb;
    replay->previous.overcounted_kb = least(greatest(0, -kb), replay->previous.heap_kb);
    return greatest(0, kb);
}

/* A concurrent sweep hides allocation from the heap's size, and allocation straight into the old
 * generation does not show in the young one's. The larger growth is the better lower bound. */
static int64_t allocation_from_growth(const struct replay *replay, const struct event *event) {
    const struct change *heap = &event->sizes[SPACE_HEAP], *young = &event->sizes[SPACE_YOUNG];
    int64_t kb = greatest(0, heap->before_kb - replay->previous.heap_kb);
    if (is_known(young) && replay->previous.young_kb != ABSENT)
        kb = greatest(kb, young->before_kb - replay->previous.young_kb);
    if (event->type == EVENT_CONCURRENT)
        kb += greatest(0, greatest(event->allocated_kb, -freed_kb(heap)));
    return kb;
}

static void find_allocation(struct replay *replay) {
    struct entry *entry = &replay->entry;
    const struct change *heap = &entry->event.sizes[SPACE_HEAP];
    const struct change *young = &entry->event.sizes[SPACE_YOUNG];
    entry->allocated_kb = entry->interval_us = ABSENT;
    if (!is_known(heap)) return;
    if (replay->previous.heap_kb != ABSENT) {
        entry->allocated_kb = entry->event.reclaimed_kb != ABSENT
                                  ? allocation_from_reclaimed(replay, &entry->event)
                                  : allocation_from_growth(replay, &entry->event);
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

bool is_collectors_operation(const char *name) {
    static const char *const beginnings[] = {
        "G1",    "CMS",       "CGC",   "Parallel",  "Serial",     "GenCollect", "CollectFor",
        "ZMark", "ZRelocate", "XMark", "XRelocate", "Shenandoah", "ZOperation"};
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if ((*name | 0x20) == (*beginnings[i] | 0x20) &&
            !strncasecmp(name, beginnings[i], strlen(beginnings[i])))
            return true;
    return false;
}

/* Stalls come in the order of their ends, and a later one may have begun earlier. */
static int64_t newly_stalled_us(struct replay *replay, int64_t start_us, int64_t end_us) {
    if (start_us >= replay->stalled.end_us) {
        replay->stalled.earlier_end_us = replay->stalled.end_us;
        replay->stalled.start_us = replay->stalled.end_us = start_us;
    }
    int64_t before_us = replay->stalled.end_us - replay->stalled.start_us;
    replay->stalled.start_us =
        least(replay->stalled.start_us, greatest(start_us, replay->stalled.earlier_end_us));
    replay->stalled.end_us = greatest(replay->stalled.end_us, end_us);
    return replay->stalled.end_us - replay->stalled.start_us - before_us;
}

static int64_t stopped_outside_pauses_ns(const struct replay *replay, const struct event *stop) {
    if (replay->paused_since_stop_ns != ABSENT)
        return greatest(0, stop->duration_ns - replay->paused_since_stop_ns);
    bool may_hold_pause = stop->name == NAME_NONE ||
                          is_collectors_operation(names_text(replay->log->names, stop->name));
    return may_hold_pause ? greatest(0, stop->reaching_ns) : stop->duration_ns;
}

static void find_lost_time(struct replay *replay) {
    struct entry *entry = &replay->entry;
    const struct event *event = &entry->event;
    int64_t *paused_ns = &replay->paused_since_stop_ns;
    entry->lost_us = 0;
    switch (event->type) {
    case EVENT_PAUSE:
        entry->lost_us = event->duration_ns / 1000;
        if (*paused_ns != ABSENT)
            *paused_ns = least(*paused_ns + event->duration_ns, INT64_MAX / 2);
        break;
    case EVENT_STALL:
        entry->lost_us = entry->time_us == ABSENT
                             ? event->duration_ns / 1000
                             : newly_stalled_us(replay, entry->time_us, entry_end_us(entry));
        break;
    case EVENT_SAFEPOINT:
        entry->lost_us = stopped_outside_pauses_ns(replay, event) / 1000;
        *paused_ns = 0;
        break;
    case EVENT_UNREADABLE: *paused_ns = ABSENT; break;
    default: break;
    }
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
        find_lost_time(replay);
        if (is_within(entry, &replay->range.from, -1) && is_within(entry, &replay->range.to, 1))
            return entry;
    }
    return NULL;
}
