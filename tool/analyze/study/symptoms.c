#include "study/symptoms.h"

#include <string.h>

enum {
    DEFAULT_GOAL_MS = 400,
    DEFAULT_ZGC_GOAL_MS = 30,
    FUTILE_FREED_PERCENT = 5,
    FUTILE_GROWTH_PERCENT = 110,  /* beyond this, a program is loading data, and cycles must run */
    HEAVY_PROMOTION_PERCENT = 20, /* of the young generation's content */
    HUMONGOUS_PERCENT = 50,
    FULL_METASPACE_PERCENT = 80,
    LONG_STOP_MS = 100,
    SAME_REQUEST_US = 1000000, /* Parallel answers one System.gc() with two pauses */
    CMS_WAIT_US = 2500000,     /* CMS looks for work every two seconds */
    G1_WAIT_US = 60000000,     /* G1 starts a cycle only at a young pause, */
    G1_WAIT_PAUSES = 2,        /* and not at the first after the last cycle */
};

static void book(struct ledger *ledger, enum cause cause, const struct entry *entry) {
    ledger->count[cause]++;
    ledger->ms[cause] += (double)entry->lost_us / 1e3;
}

static void note(struct symptoms *symptoms, enum symptom_kind kind, const struct entry *entry,
                 enum cause cause, double weight) {
    struct symptom *symptom = &symptoms->of[kind];
    if (symptom->count == 0) symptom->first = (struct witness){weight, cause, *entry};
    symptom->last = entry_moment(entry);
    symptom->last.time_us = entry_end_us(entry);
    symptom->total_weight += weight;
    symptom->lost_ms += (double)entry->lost_us / 1e3;
    book(&symptom->by_cause, cause, entry);
    int64_t place = least(symptom->count++, WITNESSES);
    while (place > 0 && symptom->worst[place - 1].weight < weight) place--;
    if (place == WITNESSES) return;
    memmove(&symptom->worst[place + 1], &symptom->worst[place],
            (size_t)(WITNESSES - 1 - place) * sizeof *symptom->worst);
    symptom->worst[place] = (struct witness){weight, cause, *entry};
}

static void note_time(struct symptoms *symptoms, enum symptom_kind kind, const struct entry *entry,
                      enum cause cause) {
    note(symptoms, kind, entry, cause, (double)entry->lost_us / 1e3);
}

static void extend_streak(struct symptoms *symptoms, enum symptom_kind kind, struct streak *streak,
                          const struct witness *next) {
    if (streak->length < FUTILE_STREAK - 1) {
        streak->held[streak->length++] = *next;
        return;
    }
    for (int i = 0; streak->length < FUTILE_STREAK && i < FUTILE_STREAK - 1; i++)
        note(symptoms, kind, &streak->held[i].entry, streak->held[i].cause, streak->held[i].weight);
    streak->length = FUTILE_STREAK;
    note(symptoms, kind, &next->entry, next->cause, next->weight);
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

int64_t regular_gap_us(const struct gaps *gaps) {
    bool is_regular = gaps->count >= 2 && gaps->longest_us <= gaps->shortest_us * 21 / 20;
    return is_regular ? gaps->shortest_us : 0;
}

name_id longest_operation(const struct symptoms *symptoms) {
    bool is_long = symptoms->of[SYMPTOM_OTHER_STOP].count > 0;
    return symptoms->of[is_long ? SYMPTOM_OTHER_STOP : SYMPTOM_SHORT_STOP]
        .worst[0]
        .entry.event.name;
}

enum cause main_cause(const struct ledger *ledger) {
    enum cause main = CAUSE_NONE;
    for (enum cause cause = CAUSE_NONE; cause < CAUSE_COUNT; cause++)
        if (ledger->ms[cause] > ledger->ms[main] ||
            (ledger->ms[cause] == ledger->ms[main] && ledger->count[cause] > ledger->count[main]))
            main = cause;
    return main;
}

/* A concurrent collection is judged by the live data that it found. What the heap holds at its end
 * includes all that was allocated meanwhile. */
static void watch_whole_collection(struct symptoms *symptoms, const struct entry *entry) {
    const struct event *event = &entry->event;
    const struct change *heap = &event->sizes[SPACE_HEAP];
    if (event->flags & UNFORCED) return;
    bool is_futile =
        leaves_heap_full(entry) && !exceeds(freed_kb(heap), FUTILE_FREED_PERCENT,
                                            greatest(heap->before_kb, heap->capacity_kb));
    bool is_partial_cleanup = entry->run->jvm.collector == COLLECTOR_SHENANDOAH &&
                              event->type == EVENT_CONCURRENT; /* there are two in each cycle */
    if (!is_futile)
        symptoms->futile_fulls.length = 0;
    else if (!is_partial_cleanup)
        extend_streak(symptoms, SYMPTOM_FUTILE_FULL, &symptoms->futile_fulls,
                      &(struct witness){event_ms(event), CAUSE_HEAP_FULL, *entry});
}

static bool follows_at_once(const struct round *round, const struct entry *next) {
    if (next->time_us == ABSENT) return round->idle_pauses <= G1_WAIT_PAUSES;
    int64_t idle_us = next->time_us - round->busy_until_us;
    if (idle_us <= round->busy_until_us - round->start.entry.time_us) return true;
    if (next->run->jvm.collector == COLLECTOR_CMS) return idle_us <= CMS_WAIT_US;
    return idle_us <= G1_WAIT_US && round->idle_pauses <= G1_WAIT_PAUSES;
}

static void begin_round(struct symptoms *symptoms, const struct entry *entry, int64_t occupied_kb) {
    struct round *round = &symptoms->round;
    bool is_futile = round->start.entry.run && round->occupied_kb > 0 &&
                     !(round->start.entry.event.flags & (UNFORCED | CAUSED_BY_HUMONGOUS)) &&
                     !exceeds(round->freed_kb, FUTILE_FREED_PERCENT, round->occupied_kb) &&
                     !exceeds(occupied_kb, FUTILE_GROWTH_PERCENT, round->occupied_kb) &&
                     follows_at_once(round, entry);
    if (is_futile) {
        round->start.weight = (double)(round->busy_until_us - round->start.entry.time_us) / 1e3;
        symptoms->futile_occupancy_kb = occupied_kb;
        extend_streak(symptoms, SYMPTOM_FUTILE_CYCLE, &symptoms->futile_cycles, &round->start);
    } else {
        symptoms->futile_cycles.length = 0;
    }
    symptoms->rounds++;
    *round = (struct round){.start = {0, CAUSE_EARLY_CYCLE, *entry},
                            .occupied_kb = occupied_kb,
                            .floor_kb = occupied_kb,
                            .busy_until_us = entry_end_us(entry)};
}

/* Adds up what a cycle frees: each fall in the old generation, or in what a young pause leaves. */
static void watch_round(struct symptoms *symptoms, const struct entry *entry) {
    const struct event *event = &entry->event;
    const struct change *heap = &event->sizes[SPACE_HEAP], *old = &event->sizes[SPACE_OLD];
    struct round *round = &symptoms->round;
    bool is_cms = entry->run->jvm.collector == COLLECTOR_CMS;
    bool evacuates = is_young(event->kind) || event->kind == KIND_MIXED;
    int64_t now_kb = is_cms ? old->after_kb : evacuates ? heap->after_kb : ABSENT;
    if (now_kb != ABSENT) {
        int64_t lowest_kb = is_cms ? least(old->before_kb, now_kb) : now_kb;
        round->freed_kb =
            least(round->freed_kb + greatest(0, round->floor_kb - lowest_kb), round->occupied_kb);
        round->floor_kb = now_kb;
    } else if (is_known(heap) && !is_cms) {
        round->freed_kb = least(round->freed_kb + greatest(0, freed_kb(heap)), round->occupied_kb);
    }
    if (event->kind == KIND_INITIAL_MARK || event->kind == KIND_YOUNG_INITIAL_MARK) {
        begin_round(symptoms, entry, now_kb);
    } else if (event->kind == KIND_FULL) {
        round->start.entry.run = NULL;
    } else if (event->kind == KIND_YOUNG) {
        round->idle_pauses++;
    } else {
        round->busy_until_us = greatest(round->busy_until_us, entry_end_us(entry));
        round->idle_pauses = 0;
    }
}

static void watch_failures(struct symptoms *symptoms, const struct entry *entry, enum cause cause) {
    const struct event *pause = &entry->event;
    enum collector collector = entry->run->jvm.collector;
    bool is_forced = pause->kind == KIND_FULL && !(pause->flags & UNFORCED);
    if (pause->flags & EVACUATION_FAILED)
        note_time(symptoms, SYMPTOM_EVACUATION_FAILURE, entry, cause);
    if (pause->kind == KIND_DEGENERATED || (collector == COLLECTOR_SHENANDOAH && is_forced))
        note_time(symptoms, SYMPTOM_DEGENERATED, entry, cause);
    if (collector != COLLECTOR_CMS) return;
    /* Unified logs do not name the failure at their usual level, but show it all the same. */
    if (pause->flags & CONCURRENT_MODE_FAILED ||
        (is_forced && pause->gc_id != ABSENT && symptoms->history.is_in_cycle))
        note_time(symptoms, SYMPTOM_CONCURRENT_MODE_FAILURE, entry, cause);
    else if (pause->flags & PROMOTION_FAILED)
        note_time(symptoms, SYMPTOM_PROMOTION_FAILURE, entry, cause);
}

/* Weights are the kilobytes promoted. Parallel prints no ages, and lowers its threshold whenever
 * that is cheaper, so its threshold proves nothing. */
static void watch_promotion(struct symptoms *symptoms, const struct entry *entry) {
    const struct event *pause = &entry->event;
    const struct change *young = &pause->sizes[SPACE_YOUNG];
    double promoted_kb = (double)greatest(0, entry->promoted_kb);
    bool is_crowded = pause->threshold != ABSENT &&
                      survivor_bytes(pause) > pause->desired_survivor_bytes &&
                      (pause->threshold * 3 <= pause->max_threshold ||
                       pause->age_bytes[0] > pause->desired_survivor_bytes);
    bool is_heavy = exceeds(entry->promoted_kb, HEAVY_PROMOTION_PERCENT, young->before_kb);
    if (is_crowded)
        note(symptoms, SYMPTOM_CROWDED_SURVIVORS, entry, CAUSE_SMALL_SURVIVORS, promoted_kb);
    if (is_heavy)
        note(symptoms, SYMPTOM_HEAVY_PROMOTION, entry, CAUSE_SMALL_SURVIVORS, promoted_kb);
    if (is_crowded || is_heavy)
        symptoms->most_survived_kb =
            greatest(symptoms->most_survived_kb, young->after_kb + (int64_t)promoted_kb);
}

static void note_gap(struct gaps *gaps, const struct entry *entry) {
    int64_t last_us = gaps->last_us, gap_us = entry->time_us - last_us;
    if (last_us != ABSENT && gap_us < SAME_REQUEST_US) return;
    gaps->last_us = entry->time_us;
    if (last_us == ABSENT) return;
    gaps->shortest_us = gaps->count++ == 0 ? gap_us : least(gaps->shortest_us, gap_us);
    gaps->longest_us = greatest(gaps->longest_us, gap_us);
}

/* For pauses, concurrent collections and notices alike. */
static void watch_triggers(struct symptoms *symptoms, const struct entry *entry) {
    static const struct {
        uint32_t flag;
        enum symptom_kind symptom, at_limit;
        enum cause cause;
    } triggers[] = {
        {CAUSED_BY_TOOL, SYMPTOM_TOOL, SYMPTOM_TOOL, CAUSE_TOOL},
        {CAUSED_BY_REQUEST, SYMPTOM_SYSTEM_GC, SYMPTOM_SYSTEM_GC, CAUSE_SYSTEM_GC},
        {CAUSED_BY_HUMONGOUS, SYMPTOM_HUMONGOUS_CAUSE, SYMPTOM_HUMONGOUS_CAUSE, CAUSE_HUMONGOUS},
        {CAUSED_BY_METASPACE, SYMPTOM_METASPACE_CAUSE, SYMPTOM_METASPACE_LIMIT, CAUSE_CLASSES},
        {CAUSED_BY_CODE_CACHE, SYMPTOM_CODE_CACHE_CAUSE, SYMPTOM_CODE_CACHE_FULL, CAUSE_CODE_CACHE},
        {CAUSED_BY_GC_LOCKER, SYMPTOM_GC_LOCKER_CAUSE, SYMPTOM_GC_LOCKER_GAVE_UP, CAUSE_GC_LOCKER},
        {CAUSED_BY_DIRECT_MEMORY, SYMPTOM_OUT_OF_DIRECT_MEMORY, SYMPTOM_OUT_OF_DIRECT_MEMORY,
         CAUSE_DIRECT_MEMORY},
        {AT_LIMIT, SYMPTOM_OUT_OF_MEMORY, SYMPTOM_OUT_OF_MEMORY, CAUSE_HEAP_FULL},
    };
    uint32_t flags = entry->event.flags;
    for (size_t i = 0; i < COUNT_OF(triggers); i++) {
        if (!(flags & triggers[i].flag)) continue;
        note_time(symptoms, flags & AT_LIMIT ? triggers[i].at_limit : triggers[i].symptom, entry,
                  triggers[i].cause);
        break;
    }
    if (flags & CAUSED_BY_REQUEST)
        note_gap(flags & CAUSED_BY_TOOL ? &symptoms->tool_gaps : &symptoms->system_gc_gaps, entry);
}

/* Weights are kilobytes. The figure in brackets after Metaspace is not a limit, and a permanent
 * generation's is one only once it has forced a full collection. */
static void watch_spaces(struct symptoms *symptoms, const struct entry *entry, enum cause cause) {
    const struct event *pause = &entry->event;
    const struct change *meta = &pause->sizes[SPACE_META];
    int64_t humongous_kb = pause->sizes[SPACE_HUMONGOUS].before_kb;
    bool is_heavy = exceeds(humongous_kb, HUMONGOUS_PERCENT, pause->sizes[SPACE_HEAP].capacity_kb);
    if (humongous_kb != ABSENT) symptoms->history.is_heavy_with_humongous = is_heavy;
    if (is_heavy)
        note(symptoms, SYMPTOM_HUMONGOUS_HEAP, entry, CAUSE_HUMONGOUS, (double)humongous_kb);
    if ((cause == CAUSE_CLASS_LIMIT && !(pause->flags & AT_LIMIT)) ||
        exceeds(meta->after_kb, FULL_METASPACE_PERCENT, entry->run->jvm.max_meta_kb))
        note(symptoms, SYMPTOM_METASPACE_FULL, entry, CAUSE_CLASS_LIMIT, (double)meta->after_kb);
}

static void watch_host(struct symptoms *symptoms, const struct entry *entry) {
    double ms;
    enum cause cause = blame_host(entry, symptoms->history.names, &ms);
    if (cause == CAUSE_NONE) return;
    note(symptoms,
         cause == CAUSE_OFF_CPU  ? SYMPTOM_OFF_CPU
         : cause == CAUSE_KERNEL ? SYMPTOM_IN_KERNEL
                                 : SYMPTOM_FEW_CPUS,
         entry, cause, ms);
}

static void watch_pause(struct symptoms *symptoms, const struct entry *entry, struct blame blame) {
    const struct event *pause = &entry->event;
    enum pause_kind kind = pause->kind;
    if (event_ms(pause) > (double)symptoms->history.long_ms)
        note_time(symptoms, SYMPTOM_LONG_PAUSE, entry, blame.for_length);
    if (kind == KIND_FULL) {
        bool is_told = blame.for_happening < CAUSE_HEAP_FULL && blame.for_happening != CAUSE_TIMER;
        note_time(symptoms, is_told ? SYMPTOM_ASKED_FULL : SYMPTOM_FULL, entry,
                  blame.for_happening);
    }
    if (kind == KIND_FULL || kind == KIND_DEGENERATED) watch_whole_collection(symptoms, entry);
    if (is_young(kind)) watch_promotion(symptoms, entry);
    watch_failures(symptoms, entry, blame.for_happening);
    watch_spaces(symptoms, entry, blame.for_happening);
    watch_host(symptoms, entry);
    symptoms->collections += kind <= KIND_INITIAL_MARK || kind == KIND_DEGENERATED ||
                             kind == KIND_INIT_MARK || kind == KIND_MARK_START;
    const struct change *heap = &pause->sizes[SPACE_HEAP];
    if (pause->flags & EVACUATION_FAILED)
        symptoms->history.follows_evacuation_failure = true;
    else if (kind == KIND_FULL || exceeds(freed_kb(heap), FUTILE_FREED_PERCENT, heap->before_kb))
        symptoms->history.follows_evacuation_failure = false;
}

static void watch_safepoint(struct symptoms *symptoms, const struct entry *entry,
                            enum cause cause) {
    double reaching_ms = (double)greatest(0, entry->event.reaching_ns) / 1e6;
    if (reaching_ms >= (double)least(LONG_STOP_MS, symptoms->history.long_ms))
        note(symptoms, SYMPTOM_SLOW_TO_STOP, entry, CAUSE_SLOW_TO_STOP, reaching_ms);
    else if (cause != CAUSE_SAFEPOINTS && entry->lost_us * 2 > entry->event.duration_ns / 1000 &&
             !is_collectors_operation(names_text(symptoms->history.names, entry->event.name)))
        note_time(symptoms,
                  entry->lost_us >= LONG_STOP_MS * 1000 ? SYMPTOM_OTHER_STOP : SYMPTOM_SHORT_STOP,
                  entry, CAUSE_OTHER_OPERATION);
}

static void watch_stall(struct symptoms *symptoms, const struct entry *entry, enum cause cause) {
    name_id name = entry->event.name;
    note(symptoms,
         name == NAME_PACING             ? SYMPTOM_PACING
         : name == NAME_RELOCATION_STALL ? SYMPTOM_RELOCATION_STALL
                                         : SYMPTOM_STALL,
         entry, cause, event_ms(&entry->event));
}

static void begin_run(struct symptoms *symptoms, const struct run *run) {
    symptoms->run = run;
    symptoms->history =
        (struct history){.names = symptoms->history.names, .long_ms = pause_goal_ms(symptoms, run)};
    symptoms->futile_fulls.length = symptoms->futile_cycles.length = 0;
    symptoms->round.start.entry.run = NULL;
    symptoms->system_gc_gaps.last_us = symptoms->tool_gaps.last_us = ABSENT;
}

enum cause symptoms_take(struct symptoms *symptoms, const struct entry *entry,
                         const struct live *live) {
    const struct event *event = &entry->event;
    if (symptoms->run != entry->run) begin_run(symptoms, entry->run);
    symptoms->history.live = live->run == entry->run ? live_latest(live) : NULL;
    symptoms->history.is_in_cycle = live->run == entry->run && live->stage == LIVE_MARKING;

    struct blame verdict = blame(entry, &symptoms->history);
    /* A full collection that the host drew out had its own reason to happen, but not to cost. */
    bool is_hosts = causes[verdict.for_length].finding == FINDING_STARVED_HOST;
    enum cause cause = is_hosts ? verdict.for_length : verdict.for_happening;
    if (entry->lost_us > 0) book(&symptoms->lost, cause, entry);

    if (event->flags) watch_triggers(symptoms, entry);
    if (event->flags & LEAVES_LIVE_DATA) watch_whole_collection(symptoms, entry);
    if (event->type == EVENT_PAUSE) watch_pause(symptoms, entry, verdict);
    if (event->type == EVENT_SAFEPOINT) watch_safepoint(symptoms, entry, cause);
    if (event->type == EVENT_STALL) watch_stall(symptoms, entry, cause);
    enum collector collector = entry->run->jvm.collector;
    if (event->type <= EVENT_CONCURRENT &&
        (collector == COLLECTOR_CMS || collector == COLLECTOR_G1))
        watch_round(symptoms, entry);
    return cause;
}
