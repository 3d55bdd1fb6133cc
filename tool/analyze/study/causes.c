#include "study/causes.h"

#include <string.h>

enum {
    NOTICEABLE_MS = 100, /* CPU times come in steps of 10 ms, so less than this is noise */
    FULL_PERCENT = 80,
    GROWN_PERCENT = 60, /* of -Xmx; Parallel can hold a third of it back in its young generation */
    WORKERS_PER_CPU = 3,
};

const struct cause_info causes[CAUSE_COUNT] = {
    [CAUSE_NONE] = {"none", NO_FINDING, ""},
    [CAUSE_OFF_CPU] = {"off-cpu", FINDING_STARVED_HOST, "waiting for the host"},
    [CAUSE_KERNEL] = {"kernel", FINDING_STARVED_HOST, "the kernel"},
    [CAUSE_FEW_CPUS] = {"few-cpus", FINDING_STARVED_HOST, "workers waiting for a CPU"},
    [CAUSE_OVERCOMMIT] = {"overcommit", FINDING_HEAP_OVER_MEMORY, "swapping"},
    [CAUSE_SYSTEM_GC] = {"system-gc", FINDING_EXPLICIT_GC, "calls of System.gc()"},
    [CAUSE_TOOL] = {"tool", FINDING_EXPLICIT_GC, "collections that a tool asked for"},
    [CAUSE_TIMER] = {"timer", FINDING_FULL_COLLECTIONS,
                     "collections that G1's idle timer asked for"},
    [CAUSE_CLASSES] = {"classes", FINDING_METASPACE, "making room for classes"},
    [CAUSE_CLASS_LIMIT] = {"class-limit", FINDING_METASPACE, "classes that are at their limit"},
    [CAUSE_CODE_CACHE] = {"code-cache", FINDING_CODE_CACHE, "making room for compiled code"},
    [CAUSE_GC_LOCKER] = {"gc-locker", FINDING_GC_LOCKER, "collections that native code held up"},
    [CAUSE_DIRECT_MEMORY] = {"direct-memory", FINDING_DIRECT_MEMORY, "freeing direct buffers"},
    [CAUSE_LEAK] = {"leak", FINDING_LEAK, "data that keeps growing"},
    [CAUSE_HEAP_FULL] = {"heap-full", FINDING_HEAP_EXHAUSTED, "a heap that live data nearly fills"},
    [CAUSE_HEAP_GROWING] =
        {"heap-growing", FINDING_FULL_COLLECTIONS,
         "full collections of a heap that started small, and is far below its limit"},
    [CAUSE_SMALL_OLD] = {"small-old", FINDING_FULL_COLLECTIONS,
                         "an old generation that is full while the heap is half empty"},
    [CAUSE_OLD_FILLS] = {"old-fills", FINDING_FULL_COLLECTIONS,
                         "an old generation that soon fills again"},
    [CAUSE_SMALL_SURVIVORS] = {"small-survivors", FINDING_PREMATURE_PROMOTION, "early promotion"},
    [CAUSE_ALLOCATION] = {"allocation", NO_FINDING, "frequent collections of new objects"},
    [CAUSE_HUMONGOUS] = {"humongous", FINDING_HUMONGOUS, "making room for humongous objects"},
    [CAUSE_NO_FREE_REGION] = {"no-free-region", FINDING_EVACUATION_FAILURE,
                              "a lack of free regions"},
    [CAUSE_LATE_CYCLE] = {"late-cycle", FINDING_CONCURRENT_TOO_LATE,
                          "a heap that filled before a concurrent cycle could free it"},
    [CAUSE_FRAGMENTATION] = {"fragmentation", FINDING_CONCURRENT_TOO_LATE,
                             "a fragmented old generation"},
    [CAUSE_EARLY_CYCLE] = {"early-cycle", FINDING_FUTILE_CYCLES, "cycles that free nothing"},
    [CAUSE_LIVE_DATA] = {"live-data", NO_FINDING,
                         "full collections, which take as long as there is live data"},
    [CAUSE_COPYING] = {"copying", NO_FINDING, "copying the young objects that are still alive"},
    [CAUSE_ONE_THREAD] = {"one-thread", NO_FINDING, "copying with a single thread"},
    [CAUSE_ONE_BUSY_WORKER] = {"one-busy-worker", NO_FINDING,
                               "one worker, while the others wait for it"},
    [CAUSE_ROOTS] = {"roots", NO_FINDING, "scanning roots"},
    [CAUSE_CODE_ROOTS] = {"code-roots", NO_FINDING, "references from compiled code"},
    [CAUSE_REMEMBERED_SETS] = {"remembered-sets", NO_FINDING,
                               "remembered sets, which list the old objects that were written to"},
    [CAUSE_REFERENCES] = {"references", NO_FINDING, "finalizers and weak references"},
    [CAUSE_UNLOADING] = {"unloading", NO_FINDING, "unloading classes and interned strings"},
    [CAUSE_YOUNG_RESCAN] = {"young-rescan", NO_FINDING,
                            "marking pauses that scan the whole young generation"},
    [CAUSE_OLD_REGIONS] = {"old-regions", NO_FINDING, "copying old regions in mixed pauses"},
    [CAUSE_MARKING] = {"marking", NO_FINDING, "the pauses of marking cycles"},
    [CAUSE_DUMP] = {"dump", NO_FINDING, "heap dumps or histograms around full collections"},
    [CAUSE_SAFEPOINTS] = {"safepoints", NO_FINDING, "stopping and starting threads around pauses"},
    [CAUSE_SLOW_TO_STOP] = {"slow-to-stop", FINDING_NON_GC_STOPS, "waiting for threads to stop"},
    [CAUSE_OTHER_OPERATION] = {"other-operation", FINDING_NON_GC_STOPS, "stops that are not GC"},
};

/* JVMs keep renaming their phases, so a part of the name decides. The first match counts. */
static const struct {
    const char *part;
    enum cause cause;
} phase_words[] = {
    {"Code Root", CAUSE_CODE_ROOTS},
    {"CodeCache", CAUSE_CODE_ROOTS},
    {"NMethod", CAUSE_CODE_ROOTS},
    {"Heap Roots", CAUSE_REMEMBERED_SETS},
    {"Update RS", CAUSE_REMEMBERED_SETS},
    {"Scan RS", CAUSE_REMEMBERED_SETS},
    {"Remembered", CAUSE_REMEMBERED_SETS},
    {"Log Buffers", CAUSE_REMEMBERED_SETS},
    {"Card", CAUSE_REMEMBERED_SETS},
    {"Clear CT", CAUSE_REMEMBERED_SETS},
    {"Root", CAUSE_ROOTS},
    {"Ref Proc", CAUSE_REFERENCES},
    {"Ref Enq", CAUSE_REFERENCES},
    {"ref-proc", CAUSE_REFERENCES},
    {"Reference", CAUSE_REFERENCES},
    {"Weak", CAUSE_REFERENCES},
    {"FinalRef", CAUSE_REFERENCES},
    {"Unloading", CAUSE_UNLOADING},
    {"scrub s", CAUSE_UNLOADING},
    {"Rescan", CAUSE_YOUNG_RESCAN},
    {"Histogram", CAUSE_DUMP},
    {"Heap Dump", CAUSE_DUMP},
    {"Termination", CAUSE_ONE_BUSY_WORKER},
};

static enum cause cause_of_main_phase(const struct event *pause, const struct names *names) {
    const struct phase *main = event_main_phase(pause);
    if (!main) return CAUSE_NONE;
    for (size_t i = 0; i < COUNT_OF(phase_words); i++)
        if (strcasestr(names_text(names, main->name), phase_words[i].part))
            return phase_words[i].cause;
    for (const struct phase *mean = pause->phases; mean < pause->phases + pause->phase_count;
         mean++)
        if (main == &pause->slowest && mean->name == main->name && mean->us < main->us / 3)
            return CAUSE_ONE_BUSY_WORKER;
    return CAUSE_NONE;
}

static int64_t workers_of(const struct entry *entry, const struct names *names) {
    if (entry->run->jvm.collector == COLLECTOR_SERIAL) return 1;
    if (entry->event.workers > 0) return entry->event.workers;
    return jvm_setting(&entry->run->jvm, names, "ParallelGCThreads");
}

enum cause blame_host(const struct entry *entry, const struct names *names, double *lost_ms) {
    const struct event *pause = &entry->event;
    int64_t real_ms = least(pause->real_ms, pause->duration_ns / 1000000);
    int64_t cpu_ms = pause->user_ms + pause->sys_ms;
    *lost_ms = 0;
    if (real_ms < NOTICEABLE_MS) return CAUSE_NONE;
    if (real_ms - cpu_ms >= NOTICEABLE_MS && (real_ms - cpu_ms) * 2 >= cpu_ms) {
        *lost_ms = (double)(real_ms - cpu_ms);
        return CAUSE_OFF_CPU;
    }
    if (pause->sys_ms >= pause->user_ms + NOTICEABLE_MS) {
        *lost_ms = (double)real_ms * (double)pause->sys_ms / (double)cpu_ms;
        return CAUSE_KERNEL;
    }
    /* Only copying keeps every worker busy. Other phases may have work for just one. */
    bool copies = (is_young(pause->kind) || pause->kind == KIND_MIXED) &&
                  !(pause->flags & (EVACUATION_FAILED | PROMOTION_FAILED));
    int64_t workers = workers_of(entry, names);
    if (!copies || workers / WORKERS_PER_CPU <= 0 || cpu_ms / real_ms >= workers ||
        cpu_ms * WORKERS_PER_CPU > real_ms * least(workers, INT16_MAX) ||
        cause_of_main_phase(pause, names) != CAUSE_NONE)
        return CAUSE_NONE;
    *lost_ms = (double)real_ms - (double)cpu_ms / (double)workers;
    return CAUSE_FEW_CPUS;
}

/* The capacity leaves out a survivor space, so once it is near -Xmx it is the truer limit. */
static int64_t usable_heap_kb(const struct entry *entry) {
    int64_t capacity_kb = entry->event.sizes[SPACE_HEAP].capacity_kb;
    int64_t limit_kb = heap_limit_kb(&entry->run->jvm);
    return exceeds(capacity_kb, FULL_PERCENT, limit_kb) ? capacity_kb : limit_kb;
}

static bool leaves_old_full(const struct event *event) {
    const struct change *old = &event->sizes[SPACE_OLD];
    return exceeds(old->after_kb, FULL_PERCENT, old->capacity_kb);
}

bool leaves_heap_full(const struct entry *entry) {
    const struct event *event = &entry->event;
    int64_t kb = event->live_kb != ABSENT ? event->live_kb : event->sizes[SPACE_HEAP].after_kb;
    return exceeds(kb, leaves_old_full(event) ? 50 : FULL_PERCENT, usable_heap_kb(entry));
}

static bool was_last_seen_full(const struct history *history) {
    return history->live && exceeds(history->live->kb, FULL_PERCENT, history->live->capacity_kb);
}

static enum cause cause_of_request(const struct event *event) {
    if (event->flags & CAUSED_BY_TOOL) return CAUSE_TOOL;
    if (event->flags & CAUSED_BY_REQUEST) return CAUSE_SYSTEM_GC;
    if (event->flags & CAUSED_BY_TIMER) return CAUSE_TIMER;
    if (event->flags & CAUSED_BY_CODE_CACHE) return CAUSE_CODE_CACHE;
    if (event->flags & CAUSED_BY_METASPACE)
        return event->flags & AT_LIMIT ? CAUSE_CLASS_LIMIT : CAUSE_CLASSES;
    const struct change *meta = &event->sizes[SPACE_META];
    bool filled_perm_gen =
        event->flags & HAS_PERM_GEN && meta->before_kb * 1000 > meta->capacity_kb * 998;
    return filled_perm_gen ? CAUSE_CLASS_LIMIT : CAUSE_NONE;
}

static enum cause cause_of_no_region(const struct event *pause, const struct history *history) {
    bool is_humongous = history->is_heavy_with_humongous || pause->flags & CAUSED_BY_HUMONGOUS;
    return is_humongous ? CAUSE_HUMONGOUS : CAUSE_NO_FREE_REGION;
}

static enum cause cause_of_cms_failure(const struct event *pause) {
    const struct change *old = &pause->sizes[SPACE_OLD], *young = &pause->sizes[SPACE_YOUNG];
    bool had_room =
        is_known(young) && is_known(old) && old->capacity_kb - old->before_kb > young->before_kb;
    return pause->flags & PROMOTION_FAILED && had_room ? CAUSE_FRAGMENTATION : CAUSE_LATE_CYCLE;
}

/* For a full or degenerated pause that nobody asked for. */
static enum cause cause_of_forced_full(const struct entry *entry, const struct history *history) {
    const struct event *pause = &entry->event;
    const struct change *heap = &pause->sizes[SPACE_HEAP];
    enum collector collector = entry->run->jvm.collector;
    if (leaves_heap_full(entry)) return CAUSE_HEAP_FULL;
    if (collector == COLLECTOR_G1) {
        enum cause cause = cause_of_no_region(pause, history);
        bool is_explained = cause == CAUSE_HUMONGOUS || history->follows_evacuation_failure;
        return is_explained ? cause : CAUSE_LATE_CYCLE;
    }
    bool has_failed = pause->flags & (CONCURRENT_MODE_FAILED | PROMOTION_FAILED);
    if (collector == COLLECTOR_CMS && (has_failed || history->is_in_cycle))
        return cause_of_cms_failure(pause);
    int64_t size_kb = greatest(heap->capacity_kb, heap->before_kb);
    if (collector <= COLLECTOR_CMS && heap->capacity_kb != ABSENT &&
        !exceeds(size_kb, GROWN_PERCENT, heap_limit_kb(&entry->run->jvm)))
        return CAUSE_HEAP_GROWING;
    if (leaves_old_full(pause)) return CAUSE_SMALL_OLD;
    return is_concurrent(collector) ? CAUSE_LATE_CYCLE : CAUSE_OLD_FILLS;
}

static struct blame blame_full(const struct entry *entry, const struct history *history) {
    enum cause cause = cause_of_request(&entry->event);
    if (cause == CAUSE_NONE) cause = cause_of_forced_full(entry, history);
    if (event_ms(&entry->event) > (double)history->long_ms &&
        cause_of_main_phase(&entry->event, history->names) == CAUSE_DUMP)
        return (struct blame){cause, CAUSE_DUMP};
    return (struct blame){cause, cause == CAUSE_OLD_FILLS ? CAUSE_LIVE_DATA : cause};
}

static enum cause cause_of_work(const struct entry *entry, const struct history *history) {
    const struct event *pause = &entry->event;
    enum cause by_phase = cause_of_main_phase(pause, history->names);
    if (by_phase != CAUSE_NONE) return by_phase;
    if (pause->kind >= KIND_INIT_MARK) return CAUSE_ROOTS;
    if (pause->kind >= KIND_INITIAL_MARK)
        return entry->run->jvm.collector == COLLECTOR_CMS ? CAUSE_YOUNG_RESCAN : CAUSE_MARKING;
    if (workers_of(entry, history->names) == 1) return CAUSE_ONE_THREAD;
    return pause->kind == KIND_MIXED ? CAUSE_OLD_REGIONS : CAUSE_COPYING;
}

static struct blame blame_partial(const struct entry *entry, const struct history *history) {
    const struct event *pause = &entry->event;
    if (pause->flags & (EVACUATION_FAILED | PROMOTION_FAILED)) {
        enum collector collector = entry->run->jvm.collector;
        enum cause cause = was_last_seen_full(history)  ? CAUSE_HEAP_FULL
                           : collector == COLLECTOR_G1  ? cause_of_no_region(pause, history)
                           : collector == COLLECTOR_CMS ? cause_of_cms_failure(pause)
                                                        : CAUSE_OLD_FILLS;
        return (struct blame){cause, cause};
    }
    enum cause trigger = pause->flags & CAUSED_BY_HUMONGOUS   ? CAUSE_HUMONGOUS
                         : pause->flags & CAUSED_BY_GC_LOCKER ? CAUSE_GC_LOCKER
                                                              : cause_of_request(pause);
    bool is_long = event_ms(pause) > (double)history->long_ms;
    enum cause work = is_long ? cause_of_work(entry, history) : CAUSE_NONE;
    /* Copying is what such a pause is for. Any other work that makes it long is the real trouble.
     */
    if (trigger == CAUSE_NONE && work >= CAUSE_ONE_THREAD) trigger = work;
    if (trigger == CAUSE_NONE)
        trigger = pause->kind >= KIND_INITIAL_MARK ? CAUSE_MARKING : CAUSE_ALLOCATION;
    return (struct blame){trigger, work};
}

static struct blame blame_pause(const struct entry *entry, const struct history *history) {
    const struct event *pause = &entry->event;
    double host_ms;
    enum cause host = blame_host(entry, history->names, &host_ms);
    bool is_full = pause->kind == KIND_FULL || pause->kind == KIND_DEGENERATED;
    struct blame blame = is_full ? blame_full(entry, history) : blame_partial(entry, history);
    if (host_ms * 2 <= event_ms(pause)) return blame;
    return (struct blame){is_full ? blame.for_happening : host, host};
}

static enum cause cause_of_stop(const struct entry *entry, const struct history *history) {
    const struct event *stop = &entry->event;
    if (stop->reaching_ns / 1000 * 2 > entry->lost_us) return CAUSE_SLOW_TO_STOP;
    bool is_collectors = stop->name == NAME_NONE
                             ? entry->lost_us * 2 < stop->duration_ns / 1000
                             : is_collectors_operation(names_text(history->names, stop->name));
    return is_collectors ? CAUSE_SAFEPOINTS : CAUSE_OTHER_OPERATION;
}

static enum cause cause_of_notice(const struct event *notice) {
    if (notice->flags & CAUSED_BY_GC_LOCKER) return CAUSE_GC_LOCKER;
    if (notice->flags & CAUSED_BY_DIRECT_MEMORY) return CAUSE_DIRECT_MEMORY;
    return notice->flags & UNFORCED ? cause_of_request(notice) : CAUSE_HEAP_FULL;
}

struct blame blame(const struct entry *entry, const struct history *history) {
    enum cause cause = CAUSE_NONE;
    switch (entry->event.type) {
    case EVENT_PAUSE: return blame_pause(entry, history);
    case EVENT_CONCURRENT: cause = cause_of_request(&entry->event); break;
    case EVENT_SAFEPOINT: cause = cause_of_stop(entry, history); break;
    case EVENT_STALL:
        cause = was_last_seen_full(history) ? CAUSE_HEAP_FULL : CAUSE_LATE_CYCLE;
        break;
    case EVENT_NOTICE: cause = cause_of_notice(&entry->event); break;
    case EVENT_UNREADABLE: break;
    }
    return (struct blame){cause, cause};
}
