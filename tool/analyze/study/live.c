#include "study/live.h"

#include <stdlib.h>

/* G1 has one young pause between its cleanup and its mixed pauses. A second means there are none.
 */
enum { YOUNG_PAUSES_BEFORE_MIXED = 1 };

/* Live data must fit in the old generation, unless the collector lets that take the whole heap. */
static int64_t room_for_live_data(const struct entry *entry) {
    const struct jvm *jvm = &entry->run->jvm;
    const struct change *sizes = entry->event.sizes;
    int64_t heap_kb = greatest(heap_limit_kb(jvm), sizes[SPACE_HEAP].capacity_kb);
    if (jvm->collector < COLLECTOR_G1) heap_kb -= greatest(0, sizes[SPACE_YOUNG].capacity_kb);
    return heap_kb > 0 ? heap_kb : ABSENT;
}

static struct sample sample_of(const struct entry *entry, int64_t kb, int64_t capacity_kb) {
    return (struct sample){entry->run, entry_place(entry), entry->time_us,
                           kb,         capacity_kb,        entry->event.start};
}

static void add_sample(struct live *live, const struct entry *entry, int64_t kb) {
    live->has_sample = kb != ABSENT;
    live->sample_gc_id = entry->event.gc_id;
    if (kb != ABSENT) PUSH(live->heap.samples, sample_of(entry, kb, room_for_live_data(entry)));
}

/* Each step of a cycle may free more, and the program allocates in between: keep the lowest. */
static void improve_sample(struct live *live, const struct entry *entry, int64_t kb) {
    if (kb == ABSENT || (live->has_sample && live_latest(live)->kb < kb)) return;
    live->heap.samples.count -= live->has_sample;
    add_sample(live, entry, kb);
}

/* Survivors have not been marked, and most will die. */
static int64_t left_outside_young_kb(const struct event *pause) {
    const struct change *sizes = pause->sizes;
    if (!is_known(&sizes[SPACE_HEAP])) return ABSENT;
    return greatest(0, sizes[SPACE_HEAP].after_kb - greatest(0, sizes[SPACE_YOUNG].after_kb));
}

static void take_evacuation(struct live *live, const struct entry *entry) {
    const struct event *pause = &entry->event;
    int64_t kb = left_outside_young_kb(pause);
    if (kb != ABSENT) live->ceiling = sample_of(entry, kb, ABSENT);
    live->highest_ceiling_kb =
        greatest(live->highest_ceiling_kb, pause->sizes[SPACE_HEAP].after_kb);
    if (live->stage != LIVE_RECLAIMING) return;
    if (pause->kind == KIND_MIXED || live->evacuations++ < YOUNG_PAUSES_BEFORE_MIXED)
        improve_sample(live, entry, kb);
    else
        live->stage = LIVE_IDLE;
    if (pause->kind == KIND_MIXED) live->evacuations = YOUNG_PAUSES_BEFORE_MIXED;
}

static void take_whole_collection(struct live *live, const struct entry *entry) {
    const struct event *event = &entry->event;
    int64_t kb = event->live_kb != ABSENT ? event->live_kb : event->sizes[SPACE_HEAP].after_kb;
    if (event->gc_id == ABSENT || event->gc_id != live->sample_gc_id) {
        bool follows_cleanup = event->type == EVENT_CONCURRENT && live->stage == LIVE_RECLAIMING;
        live->has_sample &= follows_cleanup; /* Shenandoah's log for JDK 8 has no ids */
    }
    improve_sample(live, entry, kb);
    live->stage =
        event->type == EVENT_CONCURRENT && event->gc_id == ABSENT ? LIVE_RECLAIMING : LIVE_IDLE;
}

static void take_pause(struct live *live, const struct entry *entry) {
    const struct event *pause = &entry->event;
    if (live->stage == LIVE_SWEPT) {
        if (pause->kind != KIND_FULL) add_sample(live, entry, pause->sizes[SPACE_OLD].before_kb);
        live->stage = LIVE_IDLE;
    }
    switch (pause->kind) {
    case KIND_YOUNG:
    case KIND_MIXED: take_evacuation(live, entry); break;
    case KIND_YOUNG_INITIAL_MARK:
        take_evacuation(live, entry);
        live->stage = LIVE_MARKING;
        break;
    case KIND_INIT_MARK:
    case KIND_INITIAL_MARK:
    case KIND_REMARK: live->stage = LIVE_MARKING; break;
    case KIND_CLEANUP:
        if (live->stage == LIVE_MARKING) live->stage = LIVE_RECLAIMING;
        live->has_sample = false;
        live->evacuations = 0;
        break;
    case KIND_FULL:
    case KIND_DEGENERATED: take_whole_collection(live, entry); break;
    default: break;
    }
    int64_t class_kb = pause->sizes[SPACE_META].after_kb, limit_kb = entry->run->jvm.max_meta_kb;
    if (pause->kind == KIND_FULL && class_kb != ABSENT)
        PUSH(live->classes.samples, sample_of(entry, class_kb, limit_kb ? limit_kb : ABSENT));
}

static void take_concurrent(struct live *live, const struct entry *entry) {
    const struct event *event = &entry->event;
    if (event->flags & ENDS_SWEEP && live->stage == LIVE_MARKING) live->stage = LIVE_SWEPT;
    if (event->flags & ABORTS_CYCLE) live->stage = LIVE_IDLE;
    if (event->flags & LEAVES_LIVE_DATA) take_whole_collection(live, entry);
    if (live->stage == LIVE_SWEPT && is_known(&event->sizes[SPACE_OLD])) { /* unified logs say it */
        add_sample(live, entry, event->sizes[SPACE_OLD].after_kb);
        live->stage = LIVE_IDLE;
    }
}

static void end_run(struct series_of_samples *series, const struct sample *ceiling) {
    size_t count = series->samples.count - series->run_start;
    struct trend trend =
        find_trend(count ? &series->samples.at[series->run_start] : NULL, count, ceiling);
    if (trend.shape == SHAPE_GROWING ||
        (series->trend.shape != SHAPE_GROWING && count >= series->trend.count))
        series->trend = trend;
    series->run_start = series->samples.count;
}

void live_finish(struct live *live) {
    end_run(&live->heap, &live->ceiling);
    end_run(&live->classes, &(struct sample){0});
    live->ceiling.run = NULL;
    live->stage = LIVE_IDLE;
    live->has_sample = false;
}

void live_take(struct live *live, const struct entry *entry) {
    if (live->run != entry->run) live_finish(live);
    live->run = entry->run;
    if (entry->event.type == EVENT_PAUSE) take_pause(live, entry);
    if (entry->event.type == EVENT_CONCURRENT) take_concurrent(live, entry);
}

const struct sample *live_latest(const struct live *live) {
    const sample_list *samples = &live->heap.samples;
    return samples->count > live->heap.run_start ? &samples->at[samples->count - 1] : NULL;
}

void live_destroy(struct live *live) {
    free(live->heap.samples.at);
    free(live->classes.samples.at);
}
