#include "study/remedies.h"

#include <string.h>

#define MB (INT64_C(1) << 20)
enum {
    HEAP_PER_LIVE_BYTE = 3, /* a collector that runs beside the program gets one more */
    TARGET_LOST_PERCENT = 3,
    MAX_REGION_MB = 32,
    MAX_CODE_CACHE_MB = 2000,
    DAY_MS = 86400000,
};

/* ---- What the log shows. Sizes are in bytes, and zero if it does not. ---- */

static int64_t bytes_of(double kb) { return kb > 0 ? (int64_t)fmin(kb, 0x1p40) * 1024 : 0; }

static enum collector collector(const struct situation *now) { return now->plan->jvm->collector; }
static int64_t current(const struct situation *now, enum flag flag) {
    return greatest(0, plan_current(now->plan, flag));
}
static int64_t heap(const struct situation *now) { return current(now, FLAG_MAX_HEAP); }

static const struct symptom *symptom(const struct situation *now, enum symptom_kind kind) {
    return &now->summary->symptoms.of[kind];
}

static int64_t live(const struct situation *now) {
    return bytes_of((double)now->summary->live.heap.trend.highest_kb);
}

/* A log without details shows the young generation only by what fills it between pauses. */
static int64_t young(const struct situation *now) {
    const struct summary *s = now->summary;
    if (s->young_capacity_kb.count > 0) return bytes_of(s->young_capacity_kb.max * 1.1);
    return bytes_of(tally_mean(&s->allocation.kb) * 1.25);
}

static int64_t heap_for(const struct situation *now, int64_t live_bytes) {
    return live_bytes * (HEAP_PER_LIVE_BYTE + (collector(now) > COLLECTOR_G1));
}

static const char *worst_operation(const struct situation *now) {
    return names_text(now->plan->names, longest_operation(&now->summary->symptoms));
}

/* ---- Conditions. ---- */

static bool is_jvm(const struct situation *now) { return !now->plan->target.is_tenure; }
static bool is_unified(const struct situation *now) { return now->plan->jvm->is_unified; }

static bool heap_is_tight(const struct situation *now) {
    return live(now) == 0 || heap_for(now, live(now)) > heap(now);
}

static bool memory_is_short(const struct situation *now) {
    return plan_heap_ceiling(now->plan) < heap(now) + heap(now) / 10;
}

static bool memory_is_under_need(const struct situation *now) {
    return plan_heap_ceiling(now->plan) < live(now) + live(now) / 2;
}

static bool is_exhausted(const struct situation *now) {
    return symptom(now, SYMPTOM_FUTILE_FULL)->count + symptom(now, SYMPTOM_OUT_OF_MEMORY)->count >
           0;
}

/* Then -Xmx is not what holds it back. */
static bool heap_has_not_grown(const struct situation *now) {
    return now->summary->capacity_kb.count > 0 && !is_exhausted(now) &&
           bytes_of(now->summary->capacity_kb.max) < heap(now) / 2;
}

/* Tenure sizes such a heap by its live data, unless a flag asks for HotSpot's way. */
static bool follows_live_data(const struct situation *now) {
    static const char *const hotspots[] = {"MinHeapFreeRatio", "MaxHeapFreeRatio", "GCTimeRatio",
                                           "UseAdaptiveSizePolicy", "FollowLiveData"};
    for (size_t i = 0; i < COUNT_OF(hotspots); i++)
        if (jvm_setting(now->plan->jvm, now->plan->names, hotspots[i]) != ABSENT) return false;
    return heap_has_not_grown(now);
}

static bool young_takes_most(const struct situation *now) { return young(now) > heap(now) / 2; }

static bool young_is_fixed(const struct situation *now) {
    return jvm_setting(now->plan->jvm, now->plan->names, "NewSize") > 0;
}

static bool has_one_cpu(const struct situation *now) { return now->plan->jvm->cpus == 1; }

static bool requests_are_full(const struct situation *now) {
    return symptom(now, SYMPTOM_ASKED_FULL)->by_cause.count[CAUSE_SYSTEM_GC] > 0;
}

/* RMI asks for a full collection every hour, or on JDK 5 and some servers every minute. */
static bool requests_are_rmis(const struct situation *now) {
    int64_t seconds = regular_gap_us(&now->summary->symptoms.system_gc_gaps) / 1000000;
    return (seconds >= 3500 && seconds <= 3700) || (seconds >= 58 && seconds <= 63);
}

static bool requests_may_be_nios(const struct situation *now) {
    return current(now, FLAG_MAX_DIRECT_MEMORY) > 0 &&
           !regular_gap_us(&now->summary->symptoms.system_gc_gaps);
}

static bool stops_are_unnamed(const struct situation *now) { return !*worst_operation(now); }
static bool stops_are_unnamed_in_unified(const struct situation *now) {
    return stops_are_unnamed(now) && is_unified(now);
}
static bool stops_revoke_bias(const struct situation *now) {
    return strcasestr(worst_operation(now), "Bias");
}
static bool stops_dump_threads(const struct situation *now) {
    const char *operation = worst_operation(now);
    return strcasestr(operation, "Thread") || strcasestr(operation, "Stack") ||
           strcasestr(operation, "Deadlock");
}

/* G1, ZGC and Shenandoah have had safepoints in counted loops since JDK 10. */
static bool loops_lack_safepoints(const struct situation *now) {
    return collector(now) < COLLECTOR_G1 || now->plan->target.jdks.until < 10;
}

static bool has_class_leak(const struct situation *now) {
    return now->summary->live.classes.trend.shape == SHAPE_GROWING;
}

/* ---- Values. ---- */

static int64_t or_absent(int64_t value) { return value > 0 ? value : ABSENT; }

static int64_t roomy_heap(const struct situation *now) {
    if (heap_has_not_grown(now)) return ABSENT;
    return or_absent(greatest(heap_for(now, live(now)), heap(now) + heap(now) / 2));
}

/* The true need is hidden: live data cannot be seen to exceed the heap. */
static int64_t doubled_heap(const struct situation *now) {
    if (heap_has_not_grown(now)) return ABSENT;
    return or_absent(greatest(heap_for(now, live(now)), 2 * heap(now)));
}

static int64_t doubled_start(const struct situation *now) {
    if (!heap_has_not_grown(now)) return ABSENT;
    return greatest(heap_for(now, live(now)), 2 * bytes_of(now->summary->capacity_kb.max));
}

static int64_t more_headroom(const struct situation *now) {
    return follows_live_data(now) ? greatest(300, 2 * current(now, FLAG_HEADROOM)) : ABSENT;
}

static int64_t heap_within_memory(const struct situation *now) {
    return plan_heap_ceiling(now->plan);
}

static int64_t grown_heap(const struct situation *now) {
    int64_t seen = bytes_of(now->summary->capacity_kb.max);
    return or_absent(greatest(seen, heap_for(now, live(now))));
}

static int64_t whole_heap(const struct situation *now) {
    return plan_outcome(now->plan, FLAG_MAX_HEAP);
}

static int64_t third_of_heap(const struct situation *now) { return or_absent(whole_heap(now) / 3); }

static double lost_percent(const struct situation *now) {
    const struct summary *s = now->summary;
    return 100 - fmin(s->throughput_percent, window_throughput(&s->windows[0]));
}

/* A young pause costs about the same however much garbage there is, so its share of the time falls
 * as the generation grows. */
static double growth_for_throughput(const struct situation *now) {
    return fmin(4, fmax(2, lost_percent(now) / (2 * TARGET_LOST_PERCENT)));
}

static int64_t young_for_throughput(const struct situation *now) {
    return or_absent((int64_t)((double)young(now) * growth_for_throughput(now)));
}

/* With -XX:SurvivorRatio=4, a survivor space is a sixth of the young generation. */
static int64_t young_for_survivors(const struct situation *now) {
    int64_t needed = 7 * bytes_of((double)now->summary->symptoms.most_survived_kb);
    return or_absent(least(greatest(needed, 2 * young(now)), 6 * young(now)));
}

/* The old generation keeps its size. */
static int64_t heap_around(const struct situation *now, int64_t new_young) {
    if (new_young == ABSENT || heap(now) == 0) return ABSENT;
    int64_t old = heap_has_not_grown(now) ? bytes_of(now->summary->capacity_kb.max) : heap(now);
    return greatest(old + new_young - young(now),
                    new_young + greatest(new_young / 2, 2 * live(now)));
}
static int64_t heap_for_throughput(const struct situation *now) {
    return heap_around(now, young_for_throughput(now));
}
static int64_t heap_for_survivors(const struct situation *now) {
    return heap_around(now, young_for_survivors(now));
}

/* Unless the larger heap was refused, and the young generation would squeeze the old one. */
static int64_t if_it_fits(const struct situation *now, int64_t new_young) {
    int64_t room = whole_heap(now) - 2 * live(now);
    return least(new_young, room) > young(now) + young(now) / 4 ? least(new_young, room) : ABSENT;
}
static int64_t fitting_young_for_throughput(const struct situation *now) {
    return if_it_fits(now, young_for_throughput(now));
}
static int64_t fitting_young_for_survivors(const struct situation *now) {
    return if_it_fits(now, young_for_survivors(now));
}

static int64_t young_for_goal(const struct situation *now) {
    const struct symptom *pauses = symptom(now, SYMPTOM_LONG_PAUSE);
    double goal_ms = (double)pause_goal_ms(&now->summary->symptoms, pauses->first.entry.run);
    double mean_ms =
        pauses->by_cause.ms[CAUSE_COPYING] / (double)pauses->by_cause.count[CAUSE_COPYING];
    return or_absent((int64_t)((double)young(now) * fmax(0.25, 0.7 * goal_ms / mean_ms)));
}

/* If the goal that was missed is the log's own, asking for less would only miss it by more. */
static int64_t lower_pause_goal(const struct situation *now) {
    int64_t asked_ms = now->summary->symptoms.goal_ms;
    if (now->plan->jvm->pause_goal_ms && !asked_ms) return ABSENT;
    return greatest(1, least(asked_ms ? asked_ms * 3 / 4 : 100, 100));
}

/* The share of its space that live data will take once the plan is applied. */
static int64_t occupied_percent(const struct situation *now, int64_t bytes) {
    int64_t space = whole_heap(now);
    if (collector(now) == COLLECTOR_CMS) space -= least(young(now), space / 2);
    return space > 0 ? bytes * 100 / space : 0;
}

/* A threshold under the live data would start one cycle after another. */
static int64_t earlier_threshold(const struct situation *now) {
    bool is_cms = collector(now) == COLLECTOR_CMS;
    if (!is_cms && now->plan->target.jdks.until > 8) return ABSENT; /* G1 then finds its own */
    int64_t percent = greatest(is_cms ? 60 : 35, occupied_percent(now, live(now)) + 15);
    return percent < (is_cms ? 80 : 45) ? percent : ABSENT;
}

static int64_t futile_occupancy(const struct situation *now) {
    return bytes_of((double)now->summary->symptoms.futile_occupancy_kb);
}

static int64_t heap_for_futile_cycles(const struct situation *now) {
    bool has_room = occupied_percent(now, futile_occupancy(now)) < 55;
    return has_room ? ABSENT : heap_for(now, futile_occupancy(now));
}

static int64_t later_threshold(const struct situation *now) {
    int64_t percent = occupied_percent(now, futile_occupancy(now)) + 25;
    percent = greatest(percent, collector(now) == COLLECTOR_CMS ? 70 : 45);
    return percent <= 85 ? percent : ABSENT;
}

/* Thresholds are shares of the heap as it is, not of -Xmx. */
static int64_t initial_heap_for_futile_cycles(const struct situation *now) {
    return or_absent(heap_for(now, futile_occupancy(now)));
}

static int64_t larger_regions(const struct situation *now) {
    int64_t region = bytes_of((double)now->plan->jvm->region_kb), larger = MB;
    if (region == 0) /* G1 aims at 2,048 regions */
        for (region = MB; region * 2 <= heap(now) / 2048;) region *= 2;
    while (larger < MAX_REGION_MB * MB && (larger < 4 * region || larger < heap(now) / 256) &&
           larger < heap(now) / 32)
        larger *= 2;
    return larger > region ? larger : ABSENT;
}

static int64_t more_concurrent_threads(const struct situation *now) {
    int64_t threads = current(now, FLAG_CONCURRENT_THREADS);
    return threads > 0 ? least(2 * threads, now->plan->jvm->cpus / 2) : ABSENT;
}

static int64_t threads_for_cpus(const struct situation *now) {
    return now->plan->jvm->cpus > 1 ? least(now->plan->jvm->cpus, 8) : ABSENT;
}

static int64_t cpus_that_workers_got(const struct situation *now) {
    const struct event *pause = &symptom(now, SYMPTOM_FEW_CPUS)->worst[0].entry.event;
    return greatest(2, (pause->user_ms + pause->sys_ms) / greatest(1, pause->real_ms) + 1);
}

static int64_t classes(const struct situation *now) {
    return bytes_of(now->summary->used_kb[SPACE_META].max);
}

static int64_t room_for_classes(const struct situation *now) {
    int64_t limit = bytes_of((double)now->plan->jvm->max_meta_kb);
    int64_t wanted = greatest(2 * classes(now), (classes(now) ? 128 : 256) * MB);
    return limit > 0 ? least(wanted, limit) : wanted;
}

static int64_t higher_class_limit(const struct situation *now) {
    int64_t limit = greatest(classes(now), bytes_of((double)now->plan->jvm->max_meta_kb));
    return limit > 0 ? greatest(2 * limit, 128 * MB) : ABSENT;
}

static int64_t larger_code_cache(const struct situation *now) {
    return least(greatest(2 * current(now, FLAG_CODE_CACHE), 240 * MB), MAX_CODE_CACHE_MB / 2 * MB);
}

/* Without the flag, the limit is -Xmx. */
static int64_t more_direct_memory(const struct situation *now) {
    int64_t limit = current(now, FLAG_MAX_DIRECT_MEMORY);
    return or_absent(limit ? 4 * limit : 2 * heap(now));
}

static int64_t off_if_set(const struct situation *now, enum flag flag) {
    return current(now, flag) ? false : ABSENT;
}
static int64_t no_dump_before(const struct situation *now) {
    return off_if_set(now, FLAG_DUMP_BEFORE_FULL);
}
static int64_t no_dump_after(const struct situation *now) {
    return off_if_set(now, FLAG_DUMP_AFTER_FULL);
}
static int64_t no_histogram_before(const struct situation *now) {
    return off_if_set(now, FLAG_HISTOGRAM_BEFORE_FULL);
}
static int64_t no_histogram_after(const struct situation *now) {
    return off_if_set(now, FLAG_HISTOGRAM_AFTER_FULL);
}

int64_t smaller_heap(const struct situation *now) {
    enum { MIN_SECONDS = 10, MIN_COLLECTIONS = 5, MIN_HEAP_MB = 64 };
    const struct summary *s = now->summary;
    enum trend_shape shape = s->live.heap.trend.shape;
    bool is_still_starting = shape == SHAPE_START_UP && s->seconds < 600;
    if (!(s->seconds >= MIN_SECONDS) || s->used_kb[SPACE_HEAP].count < MIN_COLLECTIONS ||
        is_still_starting)
        return ABSENT;
    /* Without a recent sample of live data, what pauses left is the only safe figure. */
    bool has_samples = shape != SHAPE_UNKNOWN && shape != SHAPE_START_UP;
    int64_t kept = greatest(live(now), has_samples ? 0 : bytes_of(s->live.highest_ceiling_kb));
    double eden = (double)young(now) * lost_percent(now) / TARGET_LOST_PERCENT;
    if (collector(now) > COLLECTOR_G1) /* it needs room for what is allocated during a cycle */
        eden = (double)bytes_of(kb_per_second(&s->allocation) * fmax(1, s->longest_collection_s));
    int64_t enough = greatest(heap_for(now, kept), kept * 2 + (int64_t)fmin(3 * eden, 0x1p50));
    enough = greatest(enough, MIN_HEAP_MB * MB);
    return kept > 0 && enough <= heap(now) / 2 ? enough : ABSENT;
}

/* ---- The remedies, for each cause in the order in which they are offered. ---- */

#define RAISE(flag, function) \
    { FLAG_##flag, UP, 0, function }
#define LOWER(flag, function) \
    { FLAG_##flag, DOWN, 0, function }
#define AT_LEAST(flag, value) \
    { FLAG_##flag, UP, value, NULL }
#define AT_MOST(flag, value) \
    { FLAG_##flag, DOWN, value, NULL }
#define ON(flag) AT_LEAST(flag, true)
#define OFF(flag) AT_MOST(flag, false)
#define WITH(...) .changes = {__VA_ARGS__}
#define IF(condition) .applies = condition
#define ONLY(set) .collectors = (set)
#define OTHERWISE .is_fallback = true

/* For a heap that is short of room although it is far below -Xmx. */
#define LET_IT_GROW(cause)                                                                     \
    {cause, "Trade memory for fewer collections", WITH(RAISE(HEADROOM, more_headroom))}, {     \
        cause, "Start with a larger heap", WITH(RAISE(INITIAL_HEAP, doubled_start)), OTHERWISE \
    }

const struct remedy remedies[] = {
    {CAUSE_OFF_CPU, .text = "No heap setting helps. Check the host for swapping (vmstat), a CPU "
                            "limit (cpu.stat) and a slow disk under the log"},
    {CAUSE_OFF_CPU,
     "If the disk is busy, keep the JVM's counters off it, which hides them from "
     "jstat too",
     WITH(ON(NO_SHARED_COUNTERS))},
    {CAUSE_KERNEL, .text = "Check the host for swapping (vmstat) and for the compaction of "
                           "transparent huge pages"},
    {CAUSE_KERNEL, "Fault the heap's pages in at the start, not in pauses", WITH(ON(PRE_TOUCH))},
    {CAUSE_FEW_CPUS, .text = "Raise the CPU limit (cpu.stat counts the throttling), or move other "
                             "work off the host"},
    {CAUSE_FEW_CPUS, "Until then, run only as many workers as get a CPU",
     WITH(LOWER(PARALLEL_THREADS, cpus_that_workers_got))},
    {CAUSE_OVERCOMMIT, .text = "The live data needs a machine or container with more memory",
     IF(memory_is_under_need)},
    {CAUSE_OVERCOMMIT, "Leave a quarter of the memory for all that is outside the heap",
     WITH(LOWER(MAX_HEAP, heap_within_memory)), OTHERWISE},

    {CAUSE_SYSTEM_GC, "Answer the calls with concurrent cycles", WITH(ON(EXPLICIT_IS_CONCURRENT)),
     IF(requests_are_full)},
    {CAUSE_SYSTEM_GC, "That is the period of RMI's timer; make it daily",
     WITH(AT_LEAST(RMI_SERVER_INTERVAL, DAY_MS), AT_LEAST(RMI_CLIENT_INTERVAL, DAY_MS)),
     IF(requests_are_rmis)},
    {CAUSE_SYSTEM_GC, "NIO makes such calls when direct buffers reach their limit; raise that",
     WITH(RAISE(MAX_DIRECT_MEMORY, more_direct_memory)), IF(requests_may_be_nios)},
    {CAUSE_SYSTEM_GC,
     .text = "Find the caller, and remove the call. Do not just disable it: NIO "
             "calls it to free direct buffers, and fails with an OutOfMemoryError "
             "if it is ignored",
     IF(is_jvm)},
    {CAUSE_SYSTEM_GC, .text = "Find the caller, and remove the call", OTHERWISE},
    {CAUSE_TOOL, .text = "No flag affects these. Find the job that takes them, and run it "
                         "off-peak, or with -all (jcmd) or without :live (jmap), which skips the "
                         "collection"},
    {CAUSE_TIMER, "Let the timer start a concurrent cycle instead",
     WITH(ON(PERIODIC_IS_CONCURRENT))},
    {CAUSE_TIMER, .text = "Lengthen -XX:G1PeriodicGCInterval, or set it to 0", OTHERWISE},
    {CAUSE_CLASSES, "Set the first threshold above what the classes need",
     WITH(RAISE(METASPACE_SIZE, room_for_classes))},
    {CAUSE_CLASSES, "Start with room for the classes", WITH(RAISE(PERM_SIZE, room_for_classes))},
    {CAUSE_CLASSES, .text = "Look for class loaders that are never freed (-verbose:class)",
     IF(has_class_leak)},
    {CAUSE_CLASSES, .text = "Look for code that keeps making classes (-verbose:class)", OTHERWISE},
    {CAUSE_CLASS_LIMIT, "Raise the limit",
     WITH(RAISE(MAX_METASPACE, higher_class_limit), RAISE(METASPACE_SIZE, higher_class_limit))},
    {CAUSE_CLASS_LIMIT, "Raise the limit",
     WITH(RAISE(MAX_PERM, higher_class_limit), RAISE(PERM_SIZE, higher_class_limit))},
    {CAUSE_CLASS_LIMIT,
     .text = "Double -XX:MaxMetaspaceSize, or -XX:CompressedClassSpaceSize if "
             "the error names that",
     OTHERWISE},
    {CAUSE_CLASS_LIMIT, .text = "If use keeps growing, look for class loaders that are never "
                                "freed (-verbose:class)"},
    {CAUSE_CODE_CACHE, "The heap's size makes no difference; enlarge the code cache",
     WITH(RAISE(CODE_CACHE, larger_code_cache))},
    {CAUSE_CODE_CACHE, .text = "Look for code that keeps generating classes, or for methods that "
                               "are compiled again and again (jcmd PID Compiler.codecache)"},
    {CAUSE_GC_LOCKER, "Let allocations wait longer before they fail",
     WITH(AT_LEAST(GC_LOCKER_RETRIES, 100))},
    {CAUSE_GC_LOCKER, .text = "Give native code, such as compression, direct buffers or smaller "
                              "arrays. From JDK 22 on, G1 collects without waiting for it"},
    {CAUSE_DIRECT_MEMORY, "Raise their limit", WITH(RAISE(MAX_DIRECT_MEMORY, more_direct_memory))},
    {CAUSE_DIRECT_MEMORY, .text = "Reuse or free direct buffers, and do not disable explicit "
                                  "collections, which are what frees them"},

    {CAUSE_LEAK, .text = "Unless a cache is still filling, compare two heap dumps taken some time "
                         "apart (jcmd PID GC.heap_dump FILE) for the class that grows"},
    {CAUSE_LEAK, "Have one taken if the heap runs out", WITH(ON(DUMP_ON_OUT_OF_MEMORY))},
    {CAUSE_HEAP_FULL, "Give the live data room", WITH(RAISE(MAX_HEAP, doubled_heap))},
    {CAUSE_HEAP_FULL,
     .text = "The heap cannot grow here: use a machine or container with more "
             "memory",
     IF(memory_is_short), OTHERWISE},
    {CAUSE_HEAP_FULL, .text = "Double -Xmx", OTHERWISE},
    {CAUSE_HEAP_FULL, "If it fills again, a dump will show what holds the data",
     WITH(ON(DUMP_ON_OUT_OF_MEMORY)), IF(is_exhausted)},
    {CAUSE_HEAP_GROWING, "Trade memory for fewer collections",
     WITH(RAISE(HEADROOM, more_headroom))},
    {CAUSE_HEAP_GROWING, "Start the heap at the size that it grows to",
     WITH(RAISE(INITIAL_HEAP, grown_heap)), OTHERWISE},
    {CAUSE_SMALL_OLD, "Give the heap room for the live data", WITH(RAISE(MAX_HEAP, roomy_heap)),
     IF(heap_is_tight)},
    {CAUSE_SMALL_OLD, "Leave two thirds of the heap to the old generation",
     WITH(LOWER(YOUNG_SIZE, third_of_heap)), IF(young_takes_most)},
    {CAUSE_SMALL_OLD, "Start the heap at its full size", WITH(RAISE(INITIAL_HEAP, whole_heap)),
     OTHERWISE},
    {CAUSE_OLD_FILLS, "Give the heap room for the live data", WITH(RAISE(MAX_HEAP, roomy_heap)),
     IF(heap_is_tight)},
    {CAUSE_OLD_FILLS, "Leave two thirds of the heap to the old generation",
     WITH(LOWER(YOUNG_SIZE, third_of_heap)), IF(young_takes_most)},
    {CAUSE_OLD_FILLS, "Give objects more time to die before they are promoted",
     WITH(RAISE(MAX_HEAP, doubled_heap), RAISE(INITIAL_HEAP, whole_heap)), OTHERWISE},
    {CAUSE_SMALL_SURVIVORS, "Make room for a larger young generation",
     WITH(RAISE(MAX_HEAP, heap_for_survivors)), ONLY(FOR_FIXED_YOUNG)},
    {CAUSE_SMALL_SURVIVORS, "Let objects die young",
     WITH(RAISE(YOUNG_SIZE, fitting_young_for_survivors))},
    {CAUSE_SMALL_SURVIVORS, "Enlarge the survivor spaces",
     WITH(AT_MOST(SURVIVOR_RATIO, 4), AT_LEAST(TARGET_SURVIVOR_RATIO, 90))},
    {CAUSE_SMALL_SURVIVORS, "Enlarge the survivor spaces",
     WITH(AT_MOST(INITIAL_SURVIVOR_RATIO, 4))},
    LET_IT_GROW(CAUSE_ALLOCATION),
    {CAUSE_ALLOCATION, "Make room for a larger young generation",
     WITH(RAISE(MAX_HEAP, heap_for_throughput)), ONLY(FOR_FIXED_YOUNG)},
    {CAUSE_ALLOCATION, "Collect less often", WITH(RAISE(YOUNG_SIZE, fitting_young_for_throughput))},
    {CAUSE_ALLOCATION, "A short pause goal keeps G1's young generation small; relax it",
     WITH(AT_LEAST(PAUSE_GOAL, 200))},
    {CAUSE_ALLOCATION, "Collect less often",
     WITH(RAISE(MAX_HEAP, doubled_heap), RAISE(INITIAL_HEAP, whole_heap)), OTHERWISE},
    {CAUSE_ALLOCATION, .text = "An allocation profile will show what else can be saved"},
    {CAUSE_HUMONGOUS, "With larger regions they become ordinary objects",
     WITH(RAISE(REGION_SIZE, larger_regions))},
    {CAUSE_HUMONGOUS, "Regions can be no larger; give such objects more room",
     WITH(RAISE(MAX_HEAP, roomy_heap)), OTHERWISE},
    {CAUSE_HUMONGOUS, .text = "Allocate the very largest arrays in pieces, or reuse them"},

    LET_IT_GROW(CAUSE_NO_FREE_REGION),
    {CAUSE_NO_FREE_REGION, "Give the heap more room", WITH(RAISE(MAX_HEAP, roomy_heap)),
     IF(heap_is_tight)},
    {CAUSE_NO_FREE_REGION, "Keep more regions free for copying", WITH(AT_LEAST(RESERVE, 20))},
    {CAUSE_NO_FREE_REGION, "Mark sooner", WITH(LOWER(MARKING_THRESHOLD, earlier_threshold))},
    {CAUSE_NO_FREE_REGION, "Give the heap more room", WITH(RAISE(MAX_HEAP, roomy_heap)), OTHERWISE},
    LET_IT_GROW(CAUSE_LATE_CYCLE),
    {CAUSE_LATE_CYCLE, "Give cycles the room to finish", WITH(RAISE(MAX_HEAP, doubled_heap)),
     ONLY(FOR_PAUSELESS)},
    {CAUSE_LATE_CYCLE, "Give cycles the room to finish", WITH(RAISE(MAX_HEAP, roomy_heap)),
     ONLY(FOR_CMS | FOR_G1)},
    {CAUSE_LATE_CYCLE, "Start them sooner",
     WITH(LOWER(CMS_THRESHOLD, earlier_threshold), ON(CMS_THRESHOLD_ONLY))},
    {CAUSE_LATE_CYCLE, "Start them sooner", WITH(LOWER(MARKING_THRESHOLD, earlier_threshold))},
    {CAUSE_LATE_CYCLE, "Give them more threads",
     WITH(RAISE(CONCURRENT_THREADS, more_concurrent_threads)), ONLY(FOR_PAUSELESS)},
    {CAUSE_LATE_CYCLE, .text = "Give the collector more room (-Xmx) or more CPUs, or allocate less",
     OTHERWISE},
    {CAUSE_FRAGMENTATION, "CMS does not compact, but G1 does", WITH(ON(USE_G1))},
    {CAUSE_FRAGMENTATION, "CMS does not compact; leave it more free space",
     WITH(RAISE(MAX_HEAP, roomy_heap)), OTHERWISE},
    {CAUSE_EARLY_CYCLE, "Give the live data room", WITH(RAISE(MAX_HEAP, heap_for_futile_cycles))},
    {CAUSE_EARLY_CYCLE, "Have the heap start large enough for it",
     WITH(RAISE(INITIAL_HEAP, initial_heap_for_futile_cycles))},
    {CAUSE_EARLY_CYCLE, "Start cycles only well above the live data",
     WITH(RAISE(CMS_THRESHOLD, later_threshold), ON(CMS_THRESHOLD_ONLY))},
    {CAUSE_EARLY_CYCLE, "Start cycles only well above the live data",
     WITH(RAISE(MARKING_THRESHOLD, later_threshold))},

    {CAUSE_LIVE_DATA, "G1 does that work beside the program", WITH(ON(USE_G1))},
    {CAUSE_LIVE_DATA, .text = "Only less live data, or a concurrent collector, shortens them",
     OTHERWISE},
    {CAUSE_COPYING, .text = "Remove -Xmn and -XX:NewSize, so that G1 can size its pauses",
     ONLY(FOR_G1), IF(young_is_fixed)},
    {CAUSE_COPYING, "Copy less in each pause", WITH(LOWER(PAUSE_GOAL, lower_pause_goal))},
    {CAUSE_COPYING, "Let the young generation shrink further", WITH(AT_MOST(MIN_YOUNG_PERCENT, 1)),
     OTHERWISE},
    {CAUSE_COPYING, "Copy less in each pause", WITH(LOWER(YOUNG_SIZE, young_for_goal))},
    {CAUSE_ONE_THREAD, .text = "The JVM sees one CPU, and then picks Serial; give it two or more",
     IF(has_one_cpu), ONLY(FOR_SERIAL)},
    {CAUSE_ONE_THREAD,
     "Serial has one thread whatever the flags say; G1 shares the work, and "
     "sizes its pauses",
     WITH(ON(USE_G1)), ONLY(FOR_SERIAL)},
    {CAUSE_ONE_THREAD, "Use more workers", WITH(RAISE(PARALLEL_THREADS, threads_for_cpus))},
    {CAUSE_ONE_THREAD, .text = "Give the process more CPUs, and -XX:ParallelGCThreads as many",
     OTHERWISE},
    {CAUSE_ONE_BUSY_WORKER, .text = "Workers cannot share a long chain of objects: break up very "
                                    "long linked lists and queues"},
    {CAUSE_ROOTS, .text = "A smaller young generation would only repeat that more often. Look for "
                          "very many threads or deep stacks, interned strings, class loaders and "
                          "JNI handles"},
    {CAUSE_CODE_ROOTS, .text = "One region is named by very much compiled code, which one worker "
                               "must scan. Look for generated classes and method handles; from "
                               "JDK 22 on, the workers share that scan"},
    {CAUSE_REMEMBERED_SETS, "Do more of that work beside the program",
     WITH(AT_MOST(REFINEMENT_IN_PAUSE, 5))},
    {CAUSE_REMEMBERED_SETS, "With larger regions, fewer references cross between them",
     WITH(RAISE(REGION_SIZE, larger_regions))},
    {CAUSE_REMEMBERED_SETS, .text = "Look for large, long-lived arrays or maps that are rewritten "
                                    "all the time"},
    {CAUSE_REFERENCES, "Process them in parallel", WITH(ON(PARALLEL_REFERENCES))},
    {CAUSE_REFERENCES, .text = "Close resources instead of leaving them to finalizers, and use "
                               "fewer soft and weak references"},
    {CAUSE_UNLOADING, .text = "Look for code that keeps making class loaders or interning strings "
                              "(-verbose:class)"},
    {CAUSE_YOUNG_RESCAN, "Empty it before each remark",
     WITH(ON(SCAVENGE_BEFORE_REMARK), ON(PARALLEL_INITIAL_MARK))},
    {CAUSE_YOUNG_RESCAN, "G1's marking pauses do not scan it", WITH(ON(USE_G1)), OTHERWISE},
    {CAUSE_OLD_REGIONS, "Spread them over more pauses", WITH(AT_LEAST(MIXED_PAUSES, 16))},
    LET_IT_GROW(CAUSE_MARKING),
    {CAUSE_MARKING, "With more room, cycles are further apart", WITH(RAISE(MAX_HEAP, roomy_heap)),
     IF(heap_is_tight)},
    {CAUSE_MARKING, .text = "Log their phases (-Xlog:gc+phases=debug) to see which is slow",
     IF(is_unified), OTHERWISE},
    {CAUSE_MARKING, .text = "Log their phases (-XX:+PrintGCDetails) to see which is slow",
     OTHERWISE},
    {CAUSE_DUMP, "Stop the dumps before them", WITH(LOWER(DUMP_BEFORE_FULL, no_dump_before))},
    {CAUSE_DUMP, "Stop the dumps after them", WITH(LOWER(DUMP_AFTER_FULL, no_dump_after))},
    {CAUSE_DUMP, "Stop the histograms before them",
     WITH(LOWER(HISTOGRAM_BEFORE_FULL, no_histogram_before))},
    {CAUSE_DUMP, "Stop the histograms after them",
     WITH(LOWER(HISTOGRAM_AFTER_FULL, no_histogram_after))},
    {CAUSE_DUMP, .text = "Remove the flags that end in BeforeFullGC or AfterFullGC", OTHERWISE},
    {CAUSE_SAFEPOINTS, .text = "Look for very many threads, or a shortage of CPUs"},

    {CAUSE_SLOW_TO_STOP, "Have the JVM name the late thread",
     WITH(ON(SAFEPOINT_TIMEOUT), AT_MOST(SAFEPOINT_TIMEOUT_DELAY, 100))},
    {CAUSE_SLOW_TO_STOP, "Let threads stop in long counted loops", WITH(ON(LOOP_SAFEPOINTS)),
     IF(loops_lack_safepoints)},
    {CAUSE_SLOW_TO_STOP, .text = "Huge array copies, and page faults on mapped files or swap, "
                                 "also keep a thread from stopping"},
    {CAUSE_OTHER_OPERATION, "Have the JVM name the operations",
     WITH(ON(SAFEPOINT_STATISTICS), AT_MOST(SAFEPOINT_STATISTICS_COUNT, 1)), IF(stops_are_unnamed)},
    {CAUSE_OTHER_OPERATION, .text = "Name the operations with -Xlog:safepoint=debug",
     IF(stops_are_unnamed_in_unified)},
    {CAUSE_OTHER_OPERATION, "Do without biased locks", WITH(OFF(BIASED_LOCKING)),
     IF(stops_revoke_bias)},
    {CAUSE_OTHER_OPERATION,
     .text = "Find the monitor or profiler that takes the threads' stacks, "
             "and have it do so less often",
     IF(stops_dump_threads)},
    {CAUSE_OTHER_OPERATION, .text = "Find the agent or tool that asks for that operation",
     OTHERWISE},
};

const size_t remedy_count = COUNT_OF(remedies);
