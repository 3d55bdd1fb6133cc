#include "study/findings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "study/evidence.h"

enum {
    LOW_THROUGHPUT_PERCENT = 90,
    THRASHING_PERCENT = 50,
    MIN_PAUSES_FOR_A_RATE = 5,
    MIN_CASES_FOR_A_PATTERN = 3,
    MIN_CASES_FOR_A_HABIT = 10,
    SEVERE_MS = 500, /* one stop this long matters, however long the log */
    NOTICEABLE_MS = 100,
};

static const struct symptom *symptom(const struct summary *s, enum symptom_kind kind) {
    return &s->symptoms.of[kind];
}

static const struct jvm *jvm_of(const struct summary *s) { return &s->runs.at[0].run->jvm; }

static bool takes_percent(const struct summary *s, double ms, double percent) {
    return ms / 10 >= percent * s->seconds;
}

/* Whether there are several cases, in at least one of every `n` collections. */
static bool is_one_in(const struct summary *s, enum symptom_kind kind, int n) {
    int64_t count = symptom(s, kind)->count;
    return count >= MIN_CASES_FOR_A_PATTERN && count * n >= s->symptoms.collections;
}

static void heap_over_memory(const struct summary *s, struct finding *finding) {
    const struct jvm *jvm = jvm_of(s);
    if (!jvm->memory_kb || jvm->max_heap_kb < jvm->memory_kb) return;
    SAY(finding,
        "The heap may grow to %s, but the machine or container has %s of memory. As it grows, the "
        "process will swap or be killed.",
        SIZE(jvm->max_heap_kb), SIZE(jvm->memory_kb));
    const struct run_summary *run = s->runs.at;
    cite(finding, (struct moment){run->run, jvm->memory_place, run->start_us, run->first_stamp},
         "the JVM reports %s of memory", SIZE(jvm->memory_kb));
    add_cause(finding, CAUSE_OVERCOMMIT);
}

static void say_trend(struct finding *finding, const struct trend *trend, const char *what) {
    char *sentence = trend_sentence(trend, what);
    SAY(finding, "%s", sentence);
    free(sentence);
}

static void leak(const struct summary *s, struct finding *finding) {
    if (s->live.heap.trend.shape != SHAPE_GROWING) return;
    say_trend(finding, &s->live.heap.trend, "Live data");
    cite_trend(finding, &s->live.heap.trend, "live data");
    add_cause(finding, CAUSE_LEAK);
}

static void gc_locker(const struct summary *s, struct finding *finding) {
    bool gave_up = report_symptom(finding, s, SYMPTOM_GC_LOCKER_GAVE_UP, "allocation",
                                  "gave up waiting for native code to let a collection start");
    if (gave_up || is_one_in(s, SYMPTOM_GC_LOCKER_CAUSE, 3))
        report_symptom(finding, s, SYMPTOM_GC_LOCKER_CAUSE, "pause",
                       "had to wait until native code left a critical region");
    add_cause(finding, CAUSE_GC_LOCKER);
}

/* Full collections that take over half of the time, and only because the heap was full. */
static bool is_thrashing(const struct summary *s) {
    if (!s->window || window_throughput(s->window) >= THRASHING_PERCENT) return false;
    const struct worst_window *worst = &s->window->worst;
    return worst->full >= MIN_CASES_FOR_A_PATTERN &&
           worst->cause_us[CAUSE_HEAP_FULL] * 2 > worst->paused_us;
}

static void heap_exhausted(const struct summary *s, struct finding *finding) {
    const struct trend *live = &s->live.heap.trend;
    if (symptom(s, SYMPTOM_OUT_OF_MEMORY)->count > 0)
        SAY(finding, "The log holds %s.",
            COUNTED(symptom(s, SYMPTOM_OUT_OF_MEMORY)->count, "OutOfMemoryError"));
    cite_symptom(finding, s, SYMPTOM_OUT_OF_MEMORY);
    if (!report_symptom(finding, s, SYMPTOM_FUTILE_FULL, "collection",
                        "of a full heap freed under 5% each") &&
        is_thrashing(s)) {
        SAY(finding, "Collections of a full heap took %.0f%% of the worst %" PRId64 " s.",
            100 - window_throughput(s->window), s->window->length_us / 1000000);
        cite_window(finding, s->window);
    }
    if (!finding->summary) return;
    if (live->shape == SHAPE_FILLED || live->shape == SHAPE_RELEASED)
        say_trend(finding, live, "Live data");
    finding->lost_ms = s->symptoms.lost.ms[CAUSE_HEAP_FULL];
    add_cause(finding, CAUSE_HEAP_FULL);
}

static void direct_memory(const struct summary *s, struct finding *finding) {
    report_symptom(finding, s, SYMPTOM_OUT_OF_DIRECT_MEMORY, "direct buffer",
                   "could not be allocated, even after a collection");
    add_cause(finding, CAUSE_DIRECT_MEMORY);
}

static void metaspace(const struct summary *s, struct finding *finding) {
    const struct symptom *full = symptom(s, SYMPTOM_METASPACE_FULL);
    const char *space = s->has_perm_gen ? "The permanent generation" : "Metaspace";
    int64_t at_limit = symptom(s, SYMPTOM_METASPACE_LIMIT)->count;
    if (at_limit > 0)
        SAY(finding, "%s reached its limit %s.", space, COUNTED(at_limit, "time"));
    else if (full->count > 0)
        SAY(finding, "%s was nearly full at %s.", space, COUNTED(full->count, "pause"));
    cite_symptom(finding, s, SYMPTOM_METASPACE_LIMIT);
    cite_symptom(finding, s, SYMPTOM_METASPACE_FULL);
    if (finding->summary) add_cause(finding, CAUSE_CLASS_LIMIT);
    if (report_symptom(finding, s, SYMPTOM_METASPACE_CAUSE, "collection",
                       "made room for class metadata") &&
        finding->cause_count == 0)
        add_cause(finding, CAUSE_CLASSES);
    finding->lost_ms = s->symptoms.lost.ms[CAUSE_CLASSES] + s->symptoms.lost.ms[CAUSE_CLASS_LIMIT];
    if (s->live.classes.trend.shape != SHAPE_GROWING) return;
    say_trend(finding, &s->live.classes.trend, "Class metadata");
    cite_trend(finding, &s->live.classes.trend, "class metadata");
    if (finding->cause_count == 0) add_cause(finding, CAUSE_CLASSES);
}

/* Every JVM since 20 starts a cycle for its code cache now and then, which costs little. */
static void code_cache(const struct summary *s, struct finding *finding) {
    int64_t full = symptom(s, SYMPTOM_CODE_CACHE_FULL)->count;
    if (full > 0) SAY(finding, "The code cache was full, or nearly, %s.", COUNTED(full, "time"));
    cite_symptom(finding, s, SYMPTOM_CODE_CACHE_FULL);
    bool is_frequent = is_one_in(s, SYMPTOM_CODE_CACHE_CAUSE, 4) &&
                       symptom(s, SYMPTOM_CODE_CACHE_CAUSE)->count >= MIN_PAUSES_FOR_A_RATE;
    if (full > 0 || is_frequent ||
        symptom(s, SYMPTOM_ASKED_FULL)->by_cause.count[CAUSE_CODE_CACHE] > 0)
        report_symptom(finding, s, SYMPTOM_CODE_CACHE_CAUSE, "collection",
                       "made room for compiled code, not for objects");
    finding->lost_ms = s->symptoms.lost.ms[CAUSE_CODE_CACHE];
    add_cause(finding, CAUSE_CODE_CACHE);
}

static void report_requests(const struct summary *s, struct finding *finding,
                            enum symptom_kind kind, const char *what, const struct gaps *gaps) {
    if (!report_symptom(finding, s, kind, "collection", what)) return;
    add_cause(finding, symptom(s, kind)->first.cause);
    if (regular_gap_us(gaps))
        SAY(finding, "They come every %s, as from a timer.",
            DURATION((double)regular_gap_us(gaps) / 1e3));
}

static void explicit_gc(const struct summary *s, struct finding *finding) {
    report_requests(s, finding, SYMPTOM_SYSTEM_GC, "ran because System.gc() was called",
                    &s->symptoms.system_gc_gaps);
    report_requests(s, finding, SYMPTOM_TOOL,
                    "ran for a tool, such as a heap dump, a histogram or a profiler",
                    &s->symptoms.tool_gaps);
}

static void humongous(const struct summary *s, struct finding *finding) {
    if (symptom(s, SYMPTOM_HUMONGOUS_CAUSE)->count * 100 >= s->pauses.ms.count)
        report_symptom(finding, s, SYMPTOM_HUMONGOUS_CAUSE, "pause",
                       "made room for objects of half a region or more");
    const struct symptom *heavy = symptom(s, SYMPTOM_HUMONGOUS_HEAP);
    if (heavy->count > 0)
        SAY(finding, "Humongous objects took over half of the heap, up to %s.",
            SIZE(heavy->worst[0].weight));
    cite_symptom(finding, s, SYMPTOM_HUMONGOUS_HEAP);
    add_cause(finding, CAUSE_HUMONGOUS);
}

static void starved_host(const struct summary *s, struct finding *finding) {
    static const struct {
        enum symptom_kind kind;
        const char *what;
    } signs[] = {{SYMPTOM_OFF_CPU, "spent long on no CPU at all"},
                 {SYMPTOM_IN_KERNEL, "spent longer in the kernel than in the collector"},
                 {SYMPTOM_FEW_CPUS, "got under a third of a CPU for each worker"}};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        const struct symptom *cases = symptom(s, signs[i].kind);
        if ((cases->worst[0].weight >= SEVERE_MS ||
             cases->total_weight > s->pauses.ms.total / 10) &&
            report_symptom(finding, s, signs[i].kind, "pause", signs[i].what))
            add_cause(finding, cases->first.cause);
    }
}

static void evacuation_failure(const struct summary *s, struct finding *finding) {
    report_symptom(finding, s, SYMPTOM_EVACUATION_FAILURE, "pause", "found no region to copy into");
    add_main_causes(finding, &symptom(s, SYMPTOM_EVACUATION_FAILURE)->by_cause);
}

static void add_ledger(struct ledger *sum, const struct ledger *more) {
    for (enum cause cause = CAUSE_NONE; cause < CAUSE_COUNT; cause++) {
        sum->count[cause] += more->count[cause];
        sum->ms[cause] += more->ms[cause];
    }
}

/* A little pacing, or a short wait for a page to be relocated, is how these collectors work. */
static void concurrent_too_late(const struct summary *s, struct finding *finding) {
    static const struct {
        enum symptom_kind kind;
        bool is_routine;
        const char *noun, *what;
    } signs[] = {
        {SYMPTOM_CONCURRENT_MODE_FAILURE, false, "concurrent mode failure", "stopped the program"},
        {SYMPTOM_PROMOTION_FAILURE, false, "pause", "failed to promote"},
        {SYMPTOM_DEGENERATED, false, "cycle", "had to finish in a pause"},
        {SYMPTOM_STALL, false, "allocation", "had to wait for memory"},
        {SYMPTOM_RELOCATION_STALL, true, "thread", "had to wait for objects to be relocated"},
        {SYMPTOM_PACING, true, "cycle", "paced the threads that allocate"},
    };
    struct ledger ledger = {0};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        const struct symptom *cases = symptom(s, signs[i].kind);
        bool matters = cases->worst[0].weight >= NOTICEABLE_MS ||
                       (cases->lost_ms >= NOTICEABLE_MS && takes_percent(s, cases->lost_ms, 2));
        if ((matters || !signs[i].is_routine) &&
            report_symptom(finding, s, signs[i].kind, signs[i].noun, signs[i].what))
            add_ledger(&ledger, &cases->by_cause);
    }
    if (ledger.count[CAUSE_FRAGMENTATION] > 0)
        SAY(finding, "In %s the old generation had room, so it was fragmented.",
            COUNTED(ledger.count[CAUSE_FRAGMENTATION], "case"));
    add_main_causes(finding, &ledger);
}

static void futile_cycles(const struct summary *s, struct finding *finding) {
    const struct symptom *cycles = symptom(s, SYMPTOM_FUTILE_CYCLE);
    if (cycles->count == 0 ||
        (cycles->count < MIN_CASES_FOR_A_HABIT && cycles->count * 2 < s->symptoms.rounds))
        return;
    SAY(finding, "%s ran back to back, and freed under 5%% each of the %s in use.",
        COUNTED(cycles->count, "cycle"), SIZE(s->symptoms.futile_occupancy_kb));
    if (cycles->total_weight > 0)
        SAY(finding, "They kept the collector's threads busy for %s.",
            DURATION(cycles->total_weight));
    finding->lost_ms = s->symptoms.lost.ms[CAUSE_MARKING];
    cite_symptom(finding, s, SYMPTOM_FUTILE_CYCLE);
    add_cause(finding, CAUSE_EARLY_CYCLE);
}

/* Promotion is premature only if it is sizeable. Without ages, the sign is that what was promoted
 * died soon. If it stayed alive, the program was just building up its data. */
static void premature_promotion(const struct summary *s, struct finding *finding) {
    const struct symptom *crowded = symptom(s, SYMPTOM_CROWDED_SURVIVORS);
    const struct symptom *heavy = symptom(s, SYMPTOM_HEAVY_PROMOTION);
    const struct tally *promoted = &s->promotion.kb;
    bool is_sizeable = promoted->total >= s->young_collected_kb.total / 50;
    const struct trend *live = &s->live.heap.trend;
    if (live->count > 1 && (double)(live->last.kb - live->first.kb) > promoted->total / 3) return;
    if (crowded->count > 0 && crowded->count * 4 >= s->threshold.count && is_sizeable) {
        SAY(finding, "Survivors overflowed their target in %" PRId64 " of %s.", crowded->count,
            COUNTED(s->threshold.count, "pause"));
        cite_symptom(finding, s, SYMPTOM_CROWDED_SURVIVORS);
    } else if (heavy->count >= MIN_CASES_FOR_A_HABIT && heavy->count * 4 >= promoted->count * 3 &&
               promoted->total > 2 * s->used_kb[SPACE_OLD].max) {
        SAY(finding,
            "%" PRId64 " of %s promoted over a fifth of the young generation, and most of "
            "that later died.",
            heavy->count, COUNTED(promoted->count, "young pause"));
        cite_symptom(finding, s, SYMPTOM_HEAVY_PROMOTION);
    }
    if (finding->summary && promoted->total > 0)
        SAY(finding, "%s was promoted in all.", SIZE(promoted->total));
    add_cause(finding, CAUSE_SMALL_SURVIVORS);
}

static void non_gc_stops(const struct summary *s, struct finding *finding) {
    if (report_symptom(finding, s, SYMPTOM_SLOW_TO_STOP, "safepoint",
                       "waited long for threads to stop"))
        add_cause(finding, CAUSE_SLOW_TO_STOP);
    double short_ms = symptom(s, SYMPTOM_SHORT_STOP)->lost_ms;
    bool adds_up = short_ms > fmax(2 * s->pauses.ms.total, NOTICEABLE_MS) &&
                   !(short_ms / 1e3 < s->seconds / 100);
    bool are_long = report_symptom(finding, s, SYMPTOM_OTHER_STOP, "long safepoint",
                                   "went mostly to other work than GC");
    if (adds_up) report_symptom(finding, s, SYMPTOM_SHORT_STOP, "short safepoint", "did no GC");
    if (!are_long && !adds_up) return;
    name_id operation = longest_operation(&s->symptoms);
    if (operation != NAME_NONE)
        SAY(finding, "The longest was for %s.", names_text(s->log->names, operation));
    add_cause(finding, CAUSE_OTHER_OPERATION);
}

/* Serial and Parallel need a full collection now and then, and Tenure's keep the heap small on
 * purpose. The other collectors should need none. */
static bool are_too_many_full(const struct summary *s, const struct symptom *fulls) {
    const int64_t *by_cause = fulls->by_cause.count;
    if (is_concurrent(jvm_of(s)->collector)) return fulls->count > 0;
    if (fulls->count < MIN_CASES_FOR_A_PATTERN) return false;
    if (s->seconds >= 1 && takes_percent(s, fulls->lost_ms, 100 - LOW_THROUGHPUT_PERCENT))
        return true;
    bool are_costly = takes_percent(s, fulls->lost_ms, 1);
    if (by_cause[CAUSE_HEAP_GROWING] >= MIN_CASES_FOR_A_PATTERN)
        return are_costly && !jvm_is_tenure(jvm_of(s), s->log->names);
    return by_cause[CAUSE_SMALL_OLD] >= MIN_CASES_FOR_A_PATTERN ||
           (are_costly && fulls->count >= MIN_PAUSES_FOR_A_RATE && is_one_in(s, SYMPTOM_FULL, 3));
}

static void full_collections(const struct summary *s, struct finding *finding) {
    const struct symptom *fulls = symptom(s, SYMPTOM_FULL);
    if (!are_too_many_full(s, fulls)) return;
    SAY(finding, "%" PRId64 " of %s %s full%s, %s in all.", fulls->count,
        COUNTED(s->symptoms.collections, "collection"), fulls->count == 1 ? "was" : "were",
        symptom(s, SYMPTOM_ASKED_FULL)->count ? " without being asked for" : "",
        DURATION(fulls->lost_ms));
    finding->lost_ms = fulls->lost_ms;
    cite_symptom(finding, s, SYMPTOM_FULL);
    add_main_causes(finding, &fulls->by_cause);
}

static void long_pause(const struct summary *s, struct finding *finding) {
    const struct symptom *pauses = symptom(s, SYMPTOM_LONG_PAUSE);
    if (pauses->count == 0) return;
    const struct event *worst = &pauses->worst[0].entry.event;
    const struct phase *phase = event_main_phase(worst);
    SAY(finding, "%s took over %" PRId64 " ms, up to %s.", COUNTED(pauses->count, "pause"),
        pause_goal_ms(&s->symptoms, s->runs.at[0].run), DURATION(event_ms(worst)));
    if (phase)
        SAY(finding, "The longest spent %s of its %s in %s.", DURATION(phase->us / 1e3),
            DURATION(event_ms(worst)), names_text(s->log->names, phase->name));
    finding->lost_ms = pauses->lost_ms;
    cite_symptom(finding, s, SYMPTOM_LONG_PAUSE);
    add_main_causes(finding, &pauses->by_cause);
    add_cause(finding, pauses->worst[0].cause);
}

static void low_throughput(const struct summary *s, struct finding *finding) {
    const struct window *minute = &s->windows[0];
    if (!minute->worst.run) return; /* no stop has a time stamp */
    struct ledger ledger = s->symptoms.lost;
    if (s->throughput_percent < LOW_THROUGHPUT_PERCENT && s->seconds >= 1 &&
        s->pauses.ms.count + s->stall_ms.count >= MIN_PAUSES_FOR_A_RATE) {
        SAY(finding, "The program ran for only %.1f%% of the time.", s->throughput_percent);
    } else {
        for (enum cause cause = CAUSE_NONE; cause < CAUSE_COUNT; cause++)
            ledger.ms[cause] = (double)minute->worst.cause_us[cause] / 1e3;
    }
    if (minute->worst.pauses >= MIN_PAUSES_FOR_A_RATE && s->seconds > 60 &&
        window_throughput(minute) < LOW_THROUGHPUT_PERCENT)
        SAY(finding, "In the worst minute it ran for %.1f%%.", window_throughput(minute));
    if (!finding->summary) return;
    cite_window(finding, s->window ? s->window : &s->windows[WINDOWS - 1]);
    for (enum cause cause = CAUSE_NONE; cause < CAUSE_COUNT; cause++)
        finding->lost_ms += ledger.ms[cause];
    add_main_causes(finding, &ledger);
    double young = (double)s->by_kind[KIND_YOUNG].ms.count;
    if (finding->causes[0] == CAUSE_ALLOCATION && young > s->seconds &&
        kb_per_second(&s->allocation) > 0)
        SAY(finding, "It allocates %s a second, which brings a young pause every %s.",
            SIZE(kb_per_second(&s->allocation)), DURATION(s->seconds * 1e3 / young));
}

const struct finding_kind finding_kinds[FINDING_COUNT] = {
    [FINDING_HEAP_OVER_MEMORY] = {"heap-over-memory", "The heap can outgrow the machine", true,
                                  heap_over_memory},
    [FINDING_LEAK] = {"leak", "Live data keeps growing", true, leak},
    [FINDING_GC_LOCKER] = {"gc-locker", "Native code holds up collections", false, gc_locker},
    [FINDING_HEAP_EXHAUSTED] = {"heap-exhausted", "The heap is exhausted", true, heap_exhausted},
    [FINDING_DIRECT_MEMORY] = {"direct-memory", "Direct memory is exhausted", true, direct_memory},
    [FINDING_METASPACE] = {"metaspace", "Pressure on class metadata", false, metaspace},
    [FINDING_CODE_CACHE] = {"code-cache", "Pressure on the code cache", false, code_cache},
    [FINDING_EXPLICIT_GC] = {"explicit-gc", "Explicit collections", false, explicit_gc},
    [FINDING_HUMONGOUS] = {"humongous", "Humongous allocation", false, humongous},
    [FINDING_STARVED_HOST] = {"starved-host", "The host held up the collector", false,
                              starved_host},
    [FINDING_EVACUATION_FAILURE] = {"evacuation-failure", "G1 ran out of free regions", false,
                                    evacuation_failure},
    [FINDING_CONCURRENT_TOO_LATE] = {"concurrent-too-late", "The concurrent collector fell behind",
                                     false, concurrent_too_late},
    [FINDING_FUTILE_CYCLES] = {"futile-cycles", "Cycles that free nothing", false, futile_cycles},
    [FINDING_PREMATURE_PROMOTION] = {"premature-promotion", "Objects are promoted too early", false,
                                     premature_promotion},
    [FINDING_NON_GC_STOPS] = {"non-gc-stops", "Stops that are not GC", false, non_gc_stops},
    [FINDING_FULL_COLLECTIONS] = {"full-collections", "Full collections", false, full_collections},
    [FINDING_LONG_PAUSE] = {"long-pause", "Long pauses", false, long_pause},
    [FINDING_LOW_THROUGHPUT] = {"low-throughput", "Low throughput", false, low_throughput},
};

enum finding_id finding_with_id(const char *id) {
    enum finding_id found = 0;
    while (found < FINDING_COUNT && strcmp(finding_kinds[found].id, id) != 0) found++;
    return found;
}

/* Troubles that follow from another, beyond what the causes of their lost time show. */
static enum finding_id known_origin(const struct summary *s, enum finding_id id) {
    switch (id) {
    case FINDING_HEAP_EXHAUSTED: {
        bool is_only_error = symptom(s, SYMPTOM_FUTILE_FULL)->count == 0 && !is_thrashing(s);
        return is_only_error && symptom(s, SYMPTOM_GC_LOCKER_GAVE_UP)->count ? FINDING_GC_LOCKER
                                                                             : FINDING_LEAK;
    }
    case FINDING_STARVED_HOST:
        return s->capacity_kb.max > (double)jvm_of(s)->memory_kb / 2 ? FINDING_HEAP_OVER_MEMORY
                                                                     : NO_FINDING;
    case FINDING_EXPLICIT_GC: return FINDING_DIRECT_MEMORY;
    case FINDING_EVACUATION_FAILURE:
    case FINDING_CONCURRENT_TOO_LATE:
    case FINDING_FUTILE_CYCLES:
    case FINDING_PREMATURE_PROMOTION: return FINDING_HEAP_EXHAUSTED;
    default: return NO_FINDING;
    }
}

/* The finding that answers a cause, if it applies and is worked out before `asker`. */
static enum finding_id answer_to(const struct findings *findings, enum cause cause,
                                 enum finding_id asker) {
    enum finding_id id = causes[cause].finding;
    if (cause == CAUSE_HEAP_FULL && !has_finding(findings, id)) id = FINDING_LEAK;
    if (cause == CAUSE_MARKING) id = FINDING_FUTILE_CYCLES;
    if (cause == CAUSE_OLD_FILLS && has_finding(findings, FINDING_PREMATURE_PROMOTION))
        id = FINDING_PREMATURE_PROMOTION;
    if (id < asker && has_finding(findings, id)) return id;
    for (id = 0; id < asker; id++) /* it has no finding of its own, but an earlier one took it up */
        for (size_t i = 0; has_finding(findings, id) && i < findings->by_id[id].cause_count; i++)
            if (findings->by_id[id].causes[i] == cause) return id;
    return NO_FINDING;
}

/* A finding is a symptom of whatever answers its main cause. It keeps the causes that nothing else
 * answers, and names them unless its own title does. */
static void find_root(struct findings *findings, const struct summary *s, struct finding *finding) {
    enum finding_id origin = known_origin(s, finding->id);
    if (!has_finding(findings, origin)) origin = NO_FINDING;
    size_t kept = 0;
    bool is_explained = origin == FINDING_HEAP_EXHAUSTED || origin == FINDING_GC_LOCKER;
    for (size_t i = 0; i < finding->cause_count && !is_explained; i++) {
        enum cause cause = finding->causes[i];
        enum finding_id answer = answer_to(findings, cause, finding->id);
        if (causes[cause].finding == finding->id && finding->id < FINDING_FULL_COLLECTIONS)
            answer = NO_FINDING;
        if (i == 0 && origin == NO_FINDING) origin = answer;
        if (answer != NO_FINDING) continue;
        if (finding->id >= FINDING_FULL_COLLECTIONS || causes[cause].finding != finding->id)
            SAY(finding, "%s to %s.", i == 0 ? "The time goes" : "Some goes", causes[cause].phrase);
        finding->causes[kept++] = cause;
    }
    finding->cause_count = kept;
    finding->root = origin == NO_FINDING ? finding->id : findings->by_id[origin].root;
}

static double weight_of_root(const struct findings *findings, enum finding_id root) {
    double ms = 0;
    for (enum finding_id id = 0; id < FINDING_COUNT; id++) {
        if (!has_finding(findings, id) || findings->by_id[id].root != root) continue;
        if (finding_kinds[id].is_fatal) return INFINITY;
        ms = fmax(ms, findings->by_id[id].lost_ms);
    }
    return ms;
}

static void put_in_order(struct findings *findings) {
    for (bool is_placed[FINDING_COUNT] = {0};;) {
        enum finding_id next = NO_FINDING;
        for (enum finding_id id = 0; id < FINDING_COUNT; id++)
            if (has_finding(findings, id) && findings->by_id[id].root == id && !is_placed[id] &&
                (next == NO_FINDING ||
                 weight_of_root(findings, id) > weight_of_root(findings, next)))
                next = id;
        if (next == NO_FINDING) return;
        is_placed[next] = true;
        for (enum finding_id id = next; id < FINDING_COUNT; id++)
            if (has_finding(findings, id) && findings->by_id[id].root == next)
                findings->in_order[findings->count++] = &findings->by_id[id];
    }
}

void findings_make(struct findings *findings, const struct summary *summary) {
    *findings = (struct findings){0};
    for (enum finding_id id = 0; id < FINDING_COUNT && summary->runs.count > 0; id++) {
        struct finding *finding = &findings->by_id[id];
        finding->id = id;
        finding_kinds[id].look_for(summary, finding);
        if (finding->summary) find_root(findings, summary, finding);
    }
    put_in_order(findings);
}

void findings_destroy(struct findings *findings) {
    for (struct finding *f = findings->by_id; f < findings->by_id + FINDING_COUNT; f++) {
        for (size_t i = 0; i < f->evidence_count; i++) free(f->evidence[i].text);
        free(f->summary);
    }
}
