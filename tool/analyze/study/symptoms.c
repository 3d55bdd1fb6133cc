#include "study/symptoms.h"

#include <string.h>

enum {
    DEFAULT_GOAL_MS = 400,
    DEFAULT_ZGC_GOAL_MS = 30,
    FUTILE_STREAK = 3,
    FUTILE_FREED_PERCENT = 5,
    FULL_HEAP_PERCENT = 80,
    HEAVY_PROMOTION_PERCENT = 20, /* of the young generation's content */
    HUMONGOUS_PERCENT = 50,
    FULL_METASPACE_PERCENT = 80,
    NOTICEABLE_MS = 100,       /* CPU times come in steps of 10 ms, so less than this is noise */
    SAME_REQUEST_US = 1000000, /* Parallel answers one System.gc() with two pauses */
};

static void note(struct symptoms *symptoms, enum symptom_kind kind, const struct entry *entry,
                 double weight) {
    struct symptom *symptom = &symptoms->of[kind];
    int64_t place = least(symptom->count++, WITNESSES);
    symptom->total_weight += weight;
    while (place > 0 && symptom->worst[place - 1].weight < weight) place--;
    if (place == WITNESSES) return;
    memmove(&symptom->worst[place + 1], &symptom->worst[place],
            (size_t)(WITNESSES - 1 - place) * sizeof *symptom->worst);
    symptom->worst[place] = (struct witness){weight, *entry};
}

static bool exceeds(int64_t part, int percent, int64_t whole) {
    return whole > 0 && part * 100 > whole * percent;
}

int64_t pause_goal_ms(const struct symptoms *symptoms, const struct run *run) {
    if (symptoms->goal_ms) return symptoms->goal_ms;
    if (run->jvm.pause_goal_ms) return run->jvm.pause_goal_ms;
    return run->jvm.collector == COLLECTOR_ZGC ? DEFAULT_ZGC_GOAL_MS : DEFAULT_GOAL_MS;
}

int64_t survivor_bytes(const struct event *pause) {
    int64_t bytes = 0;
    for (int i = 0; i < MAX_AGE; i++) bytes += pause->age_bytes[i];
    return bytes;
}

static void watch_full(struct symptoms *symptoms, const struct entry *entry) {
    const struct event *pause = &entry->event;
    const struct change *heap = &pause->sizes[SPACE_HEAP], *old = &pause->sizes[SPACE_OLD];
    if (symptoms->follows_evacuation_failure)
        note(symptoms, SYMPTOM_FULL_AFTER_EVACUATION_FAILURE, entry, event_ms(pause));
    bool is_full = exceeds(heap->after_kb, FULL_HEAP_PERCENT, heap->capacity_kb) ||
                   exceeds(old->after_kb, FULL_HEAP_PERCENT, old->capacity_kb);
    bool is_futile = is_full && !exceeds(freed_kb(heap), FUTILE_FREED_PERCENT, heap->before_kb) &&
                     !(pause->flags & (CAUSED_BY_REQUEST | CAUSED_BY_METASPACE));
    symptoms->futile_streak =
        is_futile ? (int)least(symptoms->futile_streak + 1, FUTILE_STREAK) : 0;
    if (symptoms->futile_streak == FUTILE_STREAK)
        note(symptoms, SYMPTOM_FUTILE_FULL, entry, event_ms(pause));
}

static void watch_concurrent_collector(struct symptoms *symptoms, const struct entry *entry,
                                       const struct cycles *cycles) {
    const struct event *pause = &entry->event;
    const struct change *old = &pause->sizes[SPACE_OLD], *young = &pause->sizes[SPACE_YOUNG];
    enum collector collector = entry->run->jvm.collector;
    bool is_forced =
        pause->kind == KIND_FULL && !(pause->flags & (CAUSED_BY_REQUEST | CAUSED_BY_METASPACE));
    if (pause->kind == KIND_DEGENERATED || (collector == COLLECTOR_SHENANDOAH && is_forced))
        note(symptoms, SYMPTOM_DEGENERATED, entry, event_ms(pause));
    if (collector != COLLECTOR_CMS) return;
    /* Unified logs do not name the failure at their usual level, but show it all the same. */
    if (pause->flags & CONCURRENT_MODE_FAILED ||
        (is_forced && pause->gc_id != ABSENT && cycle_is_running(cycles, entry->run)))
        note(symptoms, SYMPTOM_CONCURRENT_MODE_FAILURE, entry, event_ms(pause));
    if (!(pause->flags & PROMOTION_FAILED)) return;
    note(symptoms, SYMPTOM_PROMOTION_FAILURE, entry, event_ms(pause));
    if (is_known(young) && is_known(old) && old->capacity_kb - old->before_kb > young->before_kb)
        note(symptoms, SYMPTOM_FRAGMENTATION, entry, event_ms(pause));
}

/* Weights are the kilobytes promoted. Parallel prints no ages, and lowers its threshold whenever
 * that is cheaper, so its threshold proves nothing. */
static void watch_promotion(struct symptoms *symptoms, const struct entry *entry) {
    const struct event *pause = &entry->event;
    bool has_ages = pause->threshold != ABSENT && survivor_bytes(pause) > 0;
    bool is_lowered = pause->threshold * 3 <= pause->max_threshold;
    if (has_ages && survivor_bytes(pause) > pause->desired_survivor_bytes &&
        (is_lowered || pause->age_bytes[0] > pause->desired_survivor_bytes))
        note(symptoms, SYMPTOM_CROWDED_SURVIVORS, entry, (double)greatest(0, entry->promoted_kb));
    if (exceeds(entry->promoted_kb, HEAVY_PROMOTION_PERCENT, pause->sizes[SPACE_YOUNG].before_kb))
        note(symptoms, SYMPTOM_HEAVY_PROMOTION, entry, (double)entry->promoted_kb);
}

static void watch_request(struct symptoms *symptoms, const struct entry *entry) {
    note(symptoms, SYMPTOM_REQUESTED, entry, event_ms(&entry->event));
    int64_t last_us = symptoms->request_gaps.last_us, gap_us = entry->time_us - last_us;
    if (last_us != ABSENT && gap_us < SAME_REQUEST_US) return;
    symptoms->request_gaps.last_us = entry->time_us;
    if (last_us == ABSENT) return;
    if (symptoms->request_gaps.count++ == 0) symptoms->request_gaps.shortest_us = gap_us;
    symptoms->request_gaps.shortest_us = least(symptoms->request_gaps.shortest_us, gap_us);
    symptoms->request_gaps.longest_us = greatest(symptoms->request_gaps.longest_us, gap_us);
}

static void watch_causes(struct symptoms *symptoms, const struct entry *entry) {
    const struct event *event = &entry->event;
    if (event->flags & CAUSED_BY_REQUEST) watch_request(symptoms, entry);
    if (event->flags & CAUSED_BY_HUMONGOUS)
        note(symptoms, SYMPTOM_HUMONGOUS_CAUSE, entry, event_ms(event));
    if (event->flags & CAUSED_BY_METASPACE)
        note(symptoms, SYMPTOM_METASPACE_CAUSE, entry, event_ms(event));
    symptoms->saw_last_ditch |= event->name == NAME_LAST_DITCH;
}

/* Weights are kilobytes. The figure in brackets after Metaspace is not a limit, and a permanent
 * generation's is one only once it has forced a full collection. */
static void watch_spaces(struct symptoms *symptoms, const struct entry *entry) {
    const struct event *pause = &entry->event;
    const struct change *meta = &pause->sizes[SPACE_META];
    int64_t humongous_kb = pause->sizes[SPACE_HUMONGOUS].before_kb;
    if (exceeds(humongous_kb, HUMONGOUS_PERCENT, pause->sizes[SPACE_HEAP].capacity_kb))
        note(symptoms, SYMPTOM_HUMONGOUS_HEAP, entry, (double)humongous_kb);
    bool filled_perm_gen = pause->flags & HAS_PERM_GEN && !(pause->flags & CAUSED_BY_REQUEST) &&
                           meta->before_kb * 1000 > meta->capacity_kb * 998;
    if (filled_perm_gen ||
        exceeds(meta->after_kb, FULL_METASPACE_PERCENT, entry->run->jvm.max_meta_kb))
        note(symptoms, SYMPTOM_METASPACE_FULL, entry, (double)meta->after_kb);
}

static void watch_host(struct symptoms *symptoms, const struct entry *entry) {
    const struct event *pause = &entry->event;
    if (pause->real_ms == ABSENT) return;
    int64_t cpu_ms = pause->user_ms + pause->sys_ms;
    int64_t off_cpu_ms = least(pause->real_ms, pause->duration_ns / 1000000) - cpu_ms;
    if (off_cpu_ms >= NOTICEABLE_MS && off_cpu_ms * 2 >= cpu_ms)
        note(symptoms, SYMPTOM_OFF_CPU, entry, (double)off_cpu_ms);
    else if (pause->sys_ms >= pause->user_ms + NOTICEABLE_MS && pause->real_ms >= NOTICEABLE_MS)
        note(symptoms, SYMPTOM_IN_KERNEL, entry,
             event_ms(pause) * (double)pause->sys_ms / (double)cpu_ms);
}

static void watch_pause(struct symptoms *symptoms, const struct entry *entry,
                        const struct cycles *cycles) {
    const struct event *pause = &entry->event;
    if (event_ms(pause) > (double)pause_goal_ms(symptoms, entry->run))
        note(symptoms, SYMPTOM_LONG_PAUSE, entry, event_ms(pause));
    if (pause->kind == KIND_FULL) watch_full(symptoms, entry);
    symptoms->follows_evacuation_failure = pause->flags & EVACUATION_FAILED;
    if (pause->flags & EVACUATION_FAILED)
        note(symptoms, SYMPTOM_EVACUATION_FAILURE, entry, event_ms(pause));
    if (is_young(pause->kind)) watch_promotion(symptoms, entry);
    watch_concurrent_collector(symptoms, entry, cycles);
    watch_causes(symptoms, entry);
    watch_spaces(symptoms, entry);
    watch_host(symptoms, entry);
    symptoms->pause_ms_since_stop += event_ms(pause);
}

static void watch_safepoint(struct symptoms *symptoms, const struct entry *entry) {
    const struct event *stop = &entry->event;
    double reaching_ms = (double)greatest(0, stop->reaching_ns) / 1e6;
    double other_ms = event_ms(stop) - symptoms->pause_ms_since_stop;
    if (reaching_ms >= (double)least(NOTICEABLE_MS, pause_goal_ms(symptoms, entry->run)))
        note(symptoms, SYMPTOM_SLOW_TO_STOP, entry, reaching_ms);
    if (symptoms->knows_pauses_since_stop && other_ms > symptoms->pause_ms_since_stop)
        note(symptoms, SYMPTOM_OTHER_STOP, entry, other_ms);
    symptoms->knows_pauses_since_stop = true;
    symptoms->pause_ms_since_stop = 0;
}

void symptoms_take(struct symptoms *symptoms, const struct entry *entry,
                   const struct cycles *cycles) {
    if (symptoms->run != entry->run) {
        symptoms->run = entry->run;
        symptoms->futile_streak = 0;
        symptoms->follows_evacuation_failure = symptoms->knows_pauses_since_stop = false;
        symptoms->pause_ms_since_stop = 0;
        symptoms->request_gaps.last_us = ABSENT;
    }
    switch (entry->event.type) {
    case EVENT_PAUSE: watch_pause(symptoms, entry, cycles); break;
    case EVENT_CONCURRENT: watch_causes(symptoms, entry); break;
    case EVENT_SAFEPOINT: watch_safepoint(symptoms, entry); break;
    case EVENT_STALL: note(symptoms, SYMPTOM_STALL, entry, event_ms(&entry->event)); break;
    case EVENT_UNREADABLE: symptoms->knows_pauses_since_stop = false; break;
    }
}
