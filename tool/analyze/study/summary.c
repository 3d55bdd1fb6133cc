#include "study/summary.h"

#include <stdlib.h>
#include <string.h>

const struct percentile percentiles[PERCENTILES] = {
    {"p50_ms", 500}, {"p90_ms", 900}, {"p95_ms", 950}, {"p99_ms", 990}, {"p999_ms", 999},
};

static const int64_t window_seconds[WINDOWS] = {60, 10, 1};

/* A pause as one word that sorts by duration: microseconds, then its kind and its cause. */
enum { CAUSE_BITS = 12, KIND_BITS = 5, DURATION_SHIFT = CAUSE_BITS + KIND_BITS };
_Static_assert(MAX_NAMES <= 1 << CAUSE_BITS && KIND_COUNT <= 1 << KIND_BITS, "keys are too narrow");
typedef VECTOR(uint64_t) key_list;

static uint64_t key_of(const struct event *pause) {
    uint64_t us = (uint64_t)(pause->duration_ns + 500) / 1000;
    return us << DURATION_SHIFT | (uint64_t)pause->kind << CAUSE_BITS | (uint64_t)pause->name;
}

static double key_ms(uint64_t key) { return (double)(key >> DURATION_SHIFT) / 1e3; }

static int by_key(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Given its pauses from the shortest up, a distribution keeps those at the percentiles' ranks. */
static void rank_next(struct distribution *distribution, double ms) {
    int64_t below = distribution->ranked++ * 1000;
    for (int i = 0; i < PERCENTILES; i++)
        if (below < distribution->ms.count * percentiles[i].per_mille)
            distribution->percentile_ms[i] = ms;
}

static void find_percentiles(struct summary *summary, key_list *keys) {
    if (keys->count == 0) return;
    qsort(keys->at, keys->count, sizeof *keys->at, by_key);
    for (size_t i = 0; i < keys->count; i++) {
        uint64_t key = keys->at[i];
        rank_next(&summary->pauses, key_ms(key));
        rank_next(&summary->by_kind[key >> CAUSE_BITS & ((1 << KIND_BITS) - 1)], key_ms(key));
        rank_next(&summary->by_cause[key & ((1 << CAUSE_BITS) - 1)], key_ms(key));
    }
}

static void keep_if_long(struct summary *summary, const struct entry *entry) {
    int64_t place = least(summary->pauses.ms.count, LONGEST_PAUSES);
    while (place > 0 && summary->longest[place - 1].event.duration_ns < entry->event.duration_ns)
        place--;
    if (place == LONGEST_PAUSES) return;
    memmove(&summary->longest[place + 1], &summary->longest[place],
            (size_t)(LONGEST_PAUSES - 1 - place) * sizeof *summary->longest);
    summary->longest[place] = *entry;
}

static void tally_if_known(struct tally *tally, int64_t value) {
    if (value != ABSENT) tally_add(tally, (double)value);
}

static void take_tenuring(struct summary *summary, const struct event *pause) {
    if (pause->threshold == ABSENT) return;
    if (summary->threshold.count == 0 || pause->threshold < summary->lowest_threshold)
        summary->lowest_threshold = pause->threshold;
    summary->max_threshold = greatest(summary->max_threshold, pause->max_threshold);
    tally_if_known(&summary->threshold, pause->threshold);
    tally_if_known(&summary->desired_survivor_bytes, pause->desired_survivor_bytes);
    for (int i = 0; i < MAX_AGE; i++) tally_if_known(&summary->age_bytes[i], pause->age_bytes[i]);
}

static void take_metaspace(struct summary *summary, const struct event *pause) {
    if (!is_known(&pause->sizes[SPACE_META])) return;
    summary->last_meta_kb = pause->sizes[SPACE_META].after_kb;
    summary->has_perm_gen |= (pause->flags & HAS_PERM_GEN) != 0;
}

static void take_pause(struct summary *summary, struct run_summary *run,
                       const struct entry *entry) {
    const struct event *pause = &entry->event;
    double ms = event_ms(pause);
    keep_if_long(summary, entry);
    tally_add(&summary->pauses.ms, ms);
    tally_add(&summary->by_kind[pause->kind].ms, ms);
    tally_add(&summary->by_cause[pause->name].ms, ms);
    tally_add(&run->pause_ms, ms);
    run->full += pause->kind == KIND_FULL;
    for (int i = 0; i < pause->phase_count; i++)
        tally_add(&summary->phase_ms[pause->phases[i].name], pause->phases[i].us / 1e3);
    tally_if_known(&summary->user_ms, pause->user_ms);
    tally_if_known(&summary->sys_ms, pause->sys_ms);
    tally_if_known(&summary->real_ms, pause->real_ms);
    take_tenuring(summary, pause);
    take_metaspace(summary, pause);
}

static void take_sizes(struct summary *summary, const struct entry *entry) {
    const struct change *sizes = entry->event.sizes;
    for (enum space space = SPACE_HEAP; space < SPACE_COUNT; space++)
        tally_if_known(&summary->used_kb[space],
                       greatest(sizes[space].before_kb, sizes[space].after_kb));
    summary->used_kb[SPACE_HEAP].max =
        fmax(summary->used_kb[SPACE_HEAP].max, (double)entry->event.peak_kb);
    /* A pause prints the capacity that it left, which can be less than the heap held before it. */
    if (sizes[SPACE_HEAP].capacity_kb != ABSENT)
        tally_add(&summary->capacity_kb,
                  (double)greatest(sizes[SPACE_HEAP].capacity_kb, sizes[SPACE_HEAP].before_kb));
    tally_if_known(&summary->young_capacity_kb, sizes[SPACE_YOUNG].capacity_kb);
    tally_if_known(&summary->allocation.kb, entry->allocated_kb);
    tally_if_known(&summary->promotion.kb, entry->promoted_kb);
    tally_if_known(&summary->old_freed_kb, entry->old_freed_kb);
    if (entry->promoted_kb != ABSENT)
        tally_if_known(&summary->young_collected_kb, sizes[SPACE_YOUNG].before_kb);
    if (entry->interval_us == ABSENT) return;
    summary->allocation.timed_kb += (double)entry->allocated_kb;
    summary->allocation.seconds += (double)entry->interval_us / 1e6;
    summary->promotion.timed_kb += (double)greatest(0, entry->promoted_kb);
}

/* A run is timed from its first event, or from the JVM's start if the log begins there. */
static int64_t start_of_run(const struct summary *summary, const struct entry *entry) {
    bool begins_with_jvm = entry->run->first->starts_jvm && entry->event.start.uptime_us != ABSENT;
    return begins_with_jvm && summary->range.from.clock == BOUND_NONE ? 0 : entry->time_us;
}

static struct run_summary *extend_run(struct summary *summary, const struct entry *entry) {
    if (summary->runs.count == 0 || summary->runs.at[summary->runs.count - 1].run != entry->run)
        PUSH(summary->runs, (struct run_summary){.run = entry->run,
                                                 .start_us = ABSENT,
                                                 .end_us = ABSENT,
                                                 .first_stamp = entry->event.start,
                                                 .first = entry_place(entry)});
    struct run_summary *run = &summary->runs.at[summary->runs.count - 1];
    if (run->start_us == ABSENT) run->start_us = start_of_run(summary, entry);
    run->end_us = greatest(run->end_us, entry_end_us(entry));
    run->last = entry_place(entry);
    return run;
}

static void take(struct summary *summary, const struct entry *entry) {
    const struct event *event = &entry->event;
    enum cause cause = symptoms_take(&summary->symptoms, entry, &summary->live);
    if (event->type == EVENT_UNREADABLE || event->type == EVENT_NOTICE) return;
    struct run_summary *run = extend_run(summary, entry);
    run->lost_ms += event->type == EVENT_PAUSE ? event_ms(event) : (double)entry->lost_us / 1e3;
    if (event->type == EVENT_PAUSE || entry->lost_us > 0)
        for (int i = 0; i < WINDOWS; i++) window_take(&summary->windows[i], entry, cause);
    if (event->type == EVENT_PAUSE || event->type == EVENT_CONCURRENT) {
        cycles_take(&summary->cycles, entry);
        live_take(&summary->live, entry);
        take_sizes(summary, entry);
    }
    if (event->type == EVENT_CONCURRENT)
        summary->longest_collection_s = fmax(summary->longest_collection_s, event_ms(event) / 1e3);
    if (event->type == EVENT_PAUSE) {
        take_pause(summary, run, entry);
    } else if (event->type == EVENT_SAFEPOINT) {
        tally_add(&summary->safepoint_ms, event_ms(event));
        if (event->reaching_ns != ABSENT)
            tally_add(&summary->reaching_ms, (double)event->reaching_ns / 1e6);
    } else if (event->type == EVENT_STALL) {
        tally_add(&summary->stall_ms, event_ms(event));
    } else if (event->duration_ns > 0 && name_meaning(event->name)->role != TERM_SUM) {
        tally_add(&summary->concurrent_ms[event->name], event_ms(event));
    }
}

static void find_throughput(struct summary *summary) {
    double paused_ms = 0, timed_seconds = 0;
    int64_t longest_us = 0;
    for (size_t i = 0; i < summary->runs.count; i++) {
        const struct run_summary *run = &summary->runs.at[i];
        if (run->start_us == ABSENT) continue;
        int64_t us = run->end_us - run->start_us;
        longest_us = greatest(longest_us, us);
        summary->seconds += (double)us / 1e6;
        bool times_only_itself = run->pause_ms.count == 1 && run->start_us > 0;
        if (times_only_itself) continue;
        timed_seconds += (double)us / 1e6;
        paused_ms += run->lost_ms;
    }
    summary->throughput_percent =
        timed_seconds > 0 ? fmax(0, 100 - paused_ms / 10 / timed_seconds) : NAN;
    if (paused_ms == 0 && hides_pauses(summary)) summary->throughput_percent = NAN;
    if (longest_us == 0) summary->seconds = NAN;
    for (int i = WINDOWS - 1; i >= 0; i--)
        if (summary->windows[i].worst.run && longest_us >= 2 * summary->windows[i].length_us)
            summary->window = &summary->windows[i];
}

static void find_collector(struct summary *summary) {
    int64_t votes[COLLECTOR_COUNT] = {0};
    for (size_t i = 0; i < summary->log->runs.count && summary->runs.count == 0; i++)
        votes[summary->log->runs.at[i].jvm.collector] = 1;
    for (size_t i = 0; i < summary->runs.count; i++)
        votes[summary->runs.at[i].run->jvm.collector] += summary->runs.at[i].pause_ms.count + 1;
    votes[COLLECTOR_UNKNOWN] = 0;
    for (enum collector collector = COLLECTOR_UNKNOWN; collector < COLLECTOR_COUNT; collector++)
        if (votes[collector] > votes[summary->collector]) summary->collector = collector;
}

struct summary *summarize(const struct gc_log *log, const struct range *range, int64_t goal_ms) {
    struct summary *summary = must_have(calloc(1, sizeof *summary));
    summary->log = log;
    summary->range = *range;
    summary->symptoms.goal_ms = goal_ms;
    summary->symptoms.history.names = log->names;
    size_t names = (size_t)(summary->name_count = names_count(log->names));
    summary->by_cause = must_have(calloc(names, sizeof *summary->by_cause));
    summary->phase_ms = must_have(calloc(names, sizeof *summary->phase_ms));
    summary->concurrent_ms = must_have(calloc(names, sizeof *summary->concurrent_ms));
    for (int i = 0; i < WINDOWS; i++) summary->windows[i].length_us = window_seconds[i] * 1000000;

    key_list keys = {0};
    struct replay replay;
    replay_start(&replay, log, range);
    for (const struct entry *entry; (entry = replay_next(&replay));) {
        take(summary, entry);
        if (entry->event.type == EVENT_PAUSE) PUSH(keys, key_of(&entry->event));
    }
    find_percentiles(summary, &keys);
    free(keys.at);

    cycles_finish(&summary->cycles);
    find_throughput(summary);
    find_collector(summary);
    if (summary->promotion.kb.count > 0) summary->promotion.seconds = summary->allocation.seconds;
    live_finish(&summary->live);
    return summary;
}

bool hides_pauses(const struct summary *summary) {
    for (size_t i = 0; i < summary->runs.count; i++) {
        const struct run_summary *run = &summary->runs.at[i];
        if (run->run->jvm.collector == COLLECTOR_ZGC && run->pause_ms.count == 0) return true;
    }
    return false;
}

void summary_destroy(struct summary *summary) {
    for (int i = 0; i < WINDOWS; i++) free(summary->windows[i].stops.at);
    cycles_destroy(&summary->cycles);
    live_destroy(&summary->live);
    free(summary->by_cause);
    free(summary->phase_ms);
    free(summary->concurrent_ms);
    free(summary->runs.at);
    free(summary);
}
