#include "study/findings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "study/advice.h"

enum {
    LOW_THROUGHPUT_PERCENT = 90,
    THRASHING_PERCENT = 50,
    MIN_PAUSES_FOR_A_RATE = 5,
    MIN_YOUNG_PAUSES_FOR_A_HABIT = 10,
    SEVERE_MS = 500, /* one stop this long matters, however long the log */
    OTHER_STOP_MS = 100,
};

/* Adds a sentence to the finding's summary. */
PRINTF_LIKE(2) static void say(struct finding *finding, const char *format, ...) {
    char sentence[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    char *before = finding->summary;
    finding->summary = before ? text_of("%s %s", before, sentence) : text_of("%s", sentence);
    free(before);
}

/* Takes over the text. */
static void cite(struct finding *finding, struct place place, char *text) {
    bool is_new = finding->evidence_count < MAX_EVIDENCE;
    for (size_t i = 0; i < finding->evidence_count; i++) {
        const struct place *cited = &finding->evidence[i].place;
        if (cited->line == place.line && cited->file == place.file) is_new = false;
    }
    if (is_new)
        finding->evidence[finding->evidence_count++] = (struct evidence){place, text};
    else
        free(text);
}

/* Concludes a diagnosis: it applies if anything was said. */
static bool advise(struct finding *finding, const char *next_step) {
    if (finding->summary) finding->next_step = text_of("%s", next_step);
    return finding->summary != NULL;
}

static const struct symptom *symptom(const struct summary *s, enum symptom_kind kind) {
    return &s->symptoms.of[kind];
}

static const char *name(const struct summary *s, name_id id) {
    return names_text(s->log->names, id);
}

static struct label counted(int64_t count, const char *noun) {
    return label_of("%" PRId64 " %s%s", count, noun, plural((double)count));
}
#define COUNTED(count, noun) (counted(count, noun).text)

/* What a witness shows beyond its kind, cause and duration. */
static char *particulars(const struct summary *s, enum symptom_kind kind,
                         const struct witness *witness) {
    const struct event *event = &witness->entry.event;
    const struct change *heap = &event->sizes[SPACE_HEAP], *meta = &event->sizes[SPACE_META];
    const struct phase *phase = event_main_phase(event);
    if (kind == SYMPTOM_LONG_PAUSE && phase)
        return text_of(", %s of it in %s", DURATION(phase->us / 1e3), name(s, phase->name));
    if (kind == SYMPTOM_CROWDED_SURVIVORS)
        return text_of(", %s survived where %s was desired, threshold %" PRId64 " of %" PRId64,
                       SIZE((double)survivor_bytes(event) / 1024),
                       SIZE((double)event->desired_survivor_bytes / 1024), event->threshold,
                       event->max_threshold);
    if (kind == SYMPTOM_HEAVY_PROMOTION) return text_of(", %s promoted", SIZE(witness->weight));
    if (kind == SYMPTOM_HUMONGOUS_HEAP)
        return text_of(", %s in humongous regions", SIZE(witness->weight));
    if ((kind == SYMPTOM_METASPACE_CAUSE || kind == SYMPTOM_METASPACE_FULL) && is_known(meta))
        return text_of(", class metadata %s -> %s", SIZE(meta->before_kb), SIZE(meta->after_kb));
    if (kind == SYMPTOM_OFF_CPU || kind == SYMPTOM_IN_KERNEL)
        return text_of(", user=%.2f sys=%.2f real=%.2f", (double)event->user_ms / 1e3,
                       (double)event->sys_ms / 1e3, (double)event->real_ms / 1e3);
    if (kind == SYMPTOM_OTHER_STOP) return text_of(", %s of it not GC", DURATION(witness->weight));
    if (kind == SYMPTOM_SLOW_TO_STOP)
        return text_of(", %s of it waiting for threads", DURATION(witness->weight));
    if (is_known(heap))
        return text_of(", heap %s -> %s", SIZE(heap->before_kb), SIZE(heap->after_kb));
    return text_of("%s", "");
}

static void cite_symptom(struct finding *finding, const struct summary *s, enum symptom_kind kind) {
    static const char *const nouns[] = {[EVENT_PAUSE] = " pause",
                                        [EVENT_CONCURRENT] = "concurrent collection",
                                        [EVENT_SAFEPOINT] = "safepoint",
                                        [EVENT_STALL] = "allocation stall"};
    for (int i = 0; i < least(symptom(s, kind)->count, WITNESSES); i++) {
        const struct witness *witness = &symptom(s, kind)->worst[i];
        const struct event *event = &witness->entry.event;
        bool is_named = event->name != NAME_NONE;
        char *rest = particulars(s, kind, witness);
        cite(finding, entry_place(&witness->entry),
             text_of("%s%s%s%s%s of %s%s", kind_id(event->kind), nouns[event->type],
                     is_named ? " (" : "", name(s, event->name), is_named ? ")" : "",
                     DURATION(event_ms(event)), rest));
        free(rest);
    }
}

/* If there were any: "3 pauses did something, 1.2 s in all." */
static void report_time(struct finding *finding, const struct summary *s, enum symptom_kind kind,
                        const char *noun, const char *what) {
    const struct symptom *cases = symptom(s, kind);
    if (cases->count == 0) return;
    say(finding, "%s %s, %s in all.", COUNTED(cases->count, noun), what,
        DURATION(cases->total_weight));
    cite_symptom(finding, s, kind);
}

static void cite_window(struct finding *finding, const struct window *window) {
    const struct worst_window *worst = &window->worst;
    cite(finding, worst->first,
         text_of("the worst %" PRId64 " s start here: %s, %" PRId64 " of them full, take %s",
                 window->length_us / 1000000, COUNTED(worst->pauses, "pause"), worst->full,
                 DURATION((double)worst->paused_us / 1e3)));
    cite(finding, worst->last, text_of("the last pause in that window"));
}

static void cite_trend(struct finding *finding, const struct trend *trend, const char *what) {
    const struct sample *samples[] = {trend->last, trend->first + trend->count / 2, trend->base};
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        cite(finding, samples[i]->place, text_of("%s of %s", SIZE(samples[i]->kb), what));
}

static bool heap_exhausted(const struct summary *s, struct finding *finding) {
    int64_t futile = symptom(s, SYMPTOM_FUTILE_FULL)->count;
    if (futile > 0)
        say(finding, "At least %s in a full heap freed under 5%% each, three or more in a row.",
            COUNTED(futile + 2, "full collection"));
    cite_symptom(finding, s, SYMPTOM_FUTILE_FULL);
    int64_t excused = symptom(s, SYMPTOM_REQUESTED)->count + //
                      symptom(s, SYMPTOM_METASPACE_CAUSE)->count;
    if (s->window && window_throughput(s->window) < THRASHING_PERCENT &&
        s->window->worst.full_us * 2 > s->window->worst.paused_us && s->window->worst.full >= 3 &&
        s->by_kind[KIND_FULL].ms.count >= excused + 3) {
        say(finding, "Pauses, mostly full ones, took %.0f%% of the worst %" PRId64 " s.",
            100 - window_throughput(s->window), s->window->length_us / 1000000);
        cite_window(finding, s->window);
    }
    return advise(finding, "The live data does not fit. Raise -Xmx, or find what holds it with "
                           "-XX:+HeapDumpOnOutOfMemoryError.");
}

static void say_growth(struct finding *finding, const struct trend *trend, const char *what) {
    say(finding, "%s rose from %s to %s over %zu collections.", what, SIZE(trend->base->kb),
        SIZE(trend->last->kb), (size_t)(trend->last - trend->base) + 1);
    if (isnan(trend->kb_per_s)) return;
    bool is_slow = trend->kb_per_s < 100;
    const char *period = is_slow ? "an hour" : "a second";
    double kb = trend->kb_per_s * (is_slow ? 3600 : 1);
    if (trend->seconds_left > 0)
        say(finding, "At %s %s, it will fill %s in another %s.", SIZE(kb), period,
            SIZE(trend->last->capacity_kb), DURATION(trend->seconds_left * 1e3));
    else
        say(finding, "That is %s %s.", SIZE(kb), period);
}

static bool leak(const struct summary *s, struct finding *finding) {
    if (!s->live.keeps_rising) return false;
    say_growth(finding, &s->live, "Live data");
    cite_trend(finding, &s->live, "live data");
    return advise(finding, "Unless a cache is still filling, compare two heap dumps taken some "
                           "time apart (jcmd PID GC.heap_dump FILE) for the class that grows.");
}

static bool evacuation_failure(const struct summary *s, struct finding *finding) {
    report_time(finding, s, SYMPTOM_EVACUATION_FAILURE, "pause", "found no region to copy into");
    report_time(finding, s, SYMPTOM_FULL_AFTER_EVACUATION_FAILURE, "full collection", "followed");
    return advise(finding, "Raise -Xmx. Or keep more regions free (-XX:G1ReservePercent=20) and "
                           "mark sooner (-XX:InitiatingHeapOccupancyPercent=35).");
}

static bool concurrent_too_late(const struct summary *s, struct finding *finding) {
    report_time(finding, s, SYMPTOM_CONCURRENT_MODE_FAILURE, "concurrent mode failure",
                "stopped the program");
    report_time(finding, s, SYMPTOM_PROMOTION_FAILURE, "pause", "failed to promote");
    report_time(finding, s, SYMPTOM_STALL, "allocation", "had to wait for memory");
    report_time(finding, s, SYMPTOM_DEGENERATED, "cycle", "had to finish in a pause");
    if (!finding->summary) return false;
    int64_t fragmented = symptom(s, SYMPTOM_FRAGMENTATION)->count;
    if (fragmented > 0)
        say(finding, "In %s the old generation had room, so it was fragmented.",
            COUNTED(fragmented, "case"));
    enum collector collector = symptom(s, SYMPTOM_STALL)->count         ? COLLECTOR_ZGC
                               : symptom(s, SYMPTOM_DEGENERATED)->count ? COLLECTOR_SHENANDOAH
                                                                        : COLLECTOR_CMS;
    bool is_fragmented = fragmented > symptom(s, SYMPTOM_CONCURRENT_MODE_FAILURE)->count;
    return advise(finding, advice_for_lateness(collector, is_fragmented));
}

static bool long_pause(const struct summary *s, struct finding *finding) {
    const struct symptom *pauses = symptom(s, SYMPTOM_LONG_PAUSE);
    if (pauses->count == 0) return false;
    const struct entry *worst = &pauses->worst[0].entry;
    const struct phase *phase = event_main_phase(&worst->event);
    const char *phase_name = phase ? name(s, phase->name) : "";
    say(finding, "%s took over %" PRId64 " ms.", COUNTED(pauses->count, "pause"),
        pause_goal_ms(&s->symptoms, worst->run));
    if (phase)
        say(finding, "The longest spent %s of its %s in %s.", DURATION(phase->us / 1e3),
            DURATION(event_ms(&worst->event)), phase_name);
    cite_symptom(finding, s, SYMPTOM_LONG_PAUSE);
    return advise(finding,
                  advice_for_long_pause(worst->run->jvm.collector, &worst->event, phase_name));
}

static bool low_throughput(const struct summary *s, struct finding *finding) {
    const struct window *minute = &s->windows[0];
    if (!minute->worst.run) return false; /* no pause has a time stamp */
    if (s->throughput_percent < LOW_THROUGHPUT_PERCENT && s->seconds >= 1 &&
        s->pauses.ms.count >= MIN_PAUSES_FOR_A_RATE)
        say(finding, "The program ran for only %.1f%% of the time.", s->throughput_percent);
    if (minute->worst.pauses >= MIN_PAUSES_FOR_A_RATE && s->seconds > 60 &&
        window_throughput(minute) < LOW_THROUGHPUT_PERCENT)
        say(finding, "In the worst minute it ran for %.1f%%.", window_throughput(minute));
    if (!finding->summary) return false;
    cite_window(finding, s->window ? s->window : &s->windows[WINDOWS - 1]);
    double young = (double)s->by_kind[KIND_YOUNG].ms.count;
    if (young > s->seconds && kb_per_second(&s->allocation) > 0)
        say(finding, "It allocates %s a second, which brings a young pause every %s.",
            SIZE(kb_per_second(&s->allocation)), DURATION(s->seconds * 1e3 / young));
    bool is_mostly_full = s->by_kind[KIND_FULL].ms.total > s->pauses.ms.total / 2;
    return advise(finding, advice_for_throughput(s->collector, is_mostly_full));
}

static bool starved_host(const struct summary *s, struct finding *finding) {
    static const struct {
        enum symptom_kind kind;
        const char *what;
    } signs[] = {{SYMPTOM_OFF_CPU, "spent long on no CPU at all"},
                 {SYMPTOM_IN_KERNEL, "spent longer in the kernel than in the collector"}};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        const struct symptom *cases = symptom(s, signs[i].kind);
        if (cases->worst[0].weight >= SEVERE_MS || cases->total_weight > s->pauses.ms.total / 10)
            report_time(finding, s, signs[i].kind, "pause", signs[i].what);
    }
    return advise(finding, "Check the host for swapping (vmstat), a CPU limit (cpu.stat), huge "
                           "page compaction and a slow disk under the log. Try "
                           "-XX:+AlwaysPreTouch.");
}

static bool non_gc_stops(const struct summary *s, struct finding *finding) {
    const struct symptom *others = symptom(s, SYMPTOM_OTHER_STOP);
    report_time(finding, s, SYMPTOM_SLOW_TO_STOP, "safepoint", "waited long for threads to stop");
    bool is_slow_to_stop = finding->summary != NULL;
    bool adds_up = others->total_weight > fmax(2 * s->pauses.ms.total, OTHER_STOP_MS) &&
                   !(others->total_weight / 1e3 < s->seconds / 100);
    if (others->worst[0].weight >= OTHER_STOP_MS || adds_up)
        report_time(finding, s, SYMPTOM_OTHER_STOP, "safepoint",
                    "went mostly to other work than GC");
    return advise(finding, is_slow_to_stop
                               ? "Find the late thread with -XX:+SafepointTimeout "
                                 "-XX:SafepointTimeoutDelay=100; for long counted loops, use "
                                 "-XX:+UseCountedLoopSafepoints."
                               : "Name the operations with -Xlog:safepoint (JDK 8: "
                                 "-XX:+PrintSafepointStatistics). Thread dumps and biased locks "
                                 "(-XX:-UseBiasedLocking) are the usual ones.");
}

/* Promotion is premature only if it is sizeable. Without ages, the sign is that what was promoted
 * died soon: otherwise the program was just building up its data. */
static bool premature_promotion(const struct summary *s, struct finding *finding) {
    const struct symptom *crowded = symptom(s, SYMPTOM_CROWDED_SURVIVORS);
    const struct symptom *heavy = symptom(s, SYMPTOM_HEAVY_PROMOTION);
    const struct tally *promoted = &s->promotion.kb;
    bool is_sizeable = promoted->total >= s->young_collected_kb.total / 50;
    if (crowded->count > 0 && crowded->count * 4 >= s->threshold.count && is_sizeable) {
        say(finding, "Survivors overflowed their target in %" PRId64 " of %s.", crowded->count,
            COUNTED(s->threshold.count, "pause"));
        cite_symptom(finding, s, SYMPTOM_CROWDED_SURVIVORS);
    } else if (heavy->count >= MIN_YOUNG_PAUSES_FOR_A_HABIT &&
               heavy->count * 4 >= promoted->count * 3 &&
               promoted->total > 2 * s->used_kb[SPACE_OLD].max) {
        say(finding,
            "%" PRId64 " of %s promoted over a fifth of the young generation, and most of "
            "that later died.",
            heavy->count, COUNTED(promoted->count, "young pause"));
        cite_symptom(finding, s, SYMPTOM_HEAVY_PROMOTION);
    }
    if (finding->summary && promoted->total > 0)
        say(finding, "%s was promoted in all.", SIZE(promoted->total));
    return advise(finding, advice_for_promotion(s->collector));
}

static bool humongous(const struct summary *s, struct finding *finding) {
    if (symptom(s, SYMPTOM_HUMONGOUS_CAUSE)->count * 100 >= s->pauses.ms.count)
        report_time(finding, s, SYMPTOM_HUMONGOUS_CAUSE, "pause",
                    "made room for objects of half a region or more");
    const struct symptom *heavy = symptom(s, SYMPTOM_HUMONGOUS_HEAP);
    if (heavy->count > 0)
        say(finding, "Such objects took over half of the heap, up to %s.",
            SIZE(heavy->worst[0].weight));
    cite_symptom(finding, s, SYMPTOM_HUMONGOUS_HEAP);
    return advise(finding, "Raise -XX:G1HeapRegionSize to over twice the size of those objects "
                           "(32m at most), or allocate large arrays in pieces.");
}

static bool metaspace(const struct summary *s, struct finding *finding) {
    report_time(finding, s, SYMPTOM_METASPACE_CAUSE, "collection", "made room for class metadata");
    const struct symptom *full = symptom(s, SYMPTOM_METASPACE_FULL);
    if (full->count > 0)
        say(finding, "%s was nearly full at %s.",
            s->has_perm_gen ? "The permanent generation" : "Metaspace",
            COUNTED(full->count, "pause"));
    cite_symptom(finding, s, SYMPTOM_METASPACE_FULL);
    if (s->meta.keeps_rising) {
        say_growth(finding, &s->meta, "Class metadata");
        cite_trend(finding, &s->meta, "class metadata");
    }
    if (s->has_perm_gen)
        return advise(finding, "Raise -XX:PermSize and -XX:MaxPermSize. If use keeps growing, look "
                               "for a class loader leak (-verbose:class).");
    if (s->symptoms.saw_last_ditch || full->count > 0)
        return advise(finding, "Raise -XX:MaxMetaspaceSize. If use keeps growing, look for a class "
                               "loader leak (-verbose:class).");
    int size_mb = 128;
    while (size_mb < 4096 && size_mb < s->used_kb[SPACE_META].max * 1.5 / 1024) size_mb *= 2;
    char next_step[160];
    snprintf(next_step, sizeof next_step,
             "Raise -XX:MetaspaceSize, to %dm or more. If use keeps growing, look for a class "
             "loader leak (-verbose:class).",
             size_mb);
    return advise(finding, next_step);
}

static bool explicit_gc(const struct summary *s, struct finding *finding) {
    report_time(finding, s, SYMPTOM_REQUESTED, "collection",
                "ran because System.gc() or a tool asked");
    int64_t shortest_us = s->symptoms.request_gaps.shortest_us;
    if (s->symptoms.request_gaps.count >= 2 &&
        s->symptoms.request_gaps.longest_us <= shortest_us + shortest_us / 20)
        say(finding,
            "They come every %s, as from a timer such as RMI's "
            "(-Dsun.rmi.dgc.server.gcInterval).",
            DURATION((double)shortest_us / 1e3));
    bool can_be_concurrent = s->collector == COLLECTOR_CMS || s->collector == COLLECTOR_G1;
    return advise(finding, can_be_concurrent && s->by_kind[KIND_FULL].ms.count > 0
                               ? "Remove the call, or make it cheap with "
                                 "-XX:+ExplicitGCInvokesConcurrent. Take heap dumps off-peak."
                               : "Remove the call, or ignore it with -XX:+DisableExplicitGC. Take "
                                 "heap dumps off-peak.");
}

const struct diagnosis diagnoses[FINDING_COUNT] = {
    {"heap-exhausted", "The heap is exhausted", heap_exhausted},
    {"leak", "Live data keeps growing", leak},
    {"evacuation-failure", "G1 ran out of free regions", evacuation_failure},
    {"concurrent-too-late", "The concurrent collector fell behind", concurrent_too_late},
    {"starved-host", "The host held up the collector", starved_host},
    {"long-pause", "Long pauses", long_pause},
    {"low-throughput", "Low throughput", low_throughput},
    {"non-gc-stops", "Stops that are not GC", non_gc_stops},
    {"premature-promotion", "Objects are promoted too early", premature_promotion},
    {"humongous", "Humongous allocation", humongous},
    {"metaspace", "Pressure on class metadata", metaspace},
    {"explicit-gc", "Explicit collections", explicit_gc},
};

void findings_make(struct findings *findings, const struct summary *summary) {
    findings->count = 0;
    for (size_t i = 0; i < FINDING_COUNT; i++) {
        struct finding finding = {.diagnosis = &diagnoses[i]};
        if (diagnoses[i].applies(summary, &finding)) findings->at[findings->count++] = finding;
    }
}

void findings_destroy(struct findings *findings) {
    for (struct finding *f = findings->at; f < findings->at + findings->count; f++) {
        for (size_t i = 0; i < f->evidence_count; i++) free(f->evidence[i].text);
        free(f->summary);
        free(f->next_step);
    }
}
