#include "study/evidence.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const double FAIR_SHARE = 0.2;

/* Without times, by line. */
static bool is_before(const struct moment *a, const struct moment *b) {
    if (a->time_us != ABSENT && b->time_us != ABSENT && a->time_us != b->time_us)
        return a->time_us < b->time_us;
    return a->place.file == b->place.file && a->place.line < b->place.line;
}

static void stretch_to(struct finding *finding, const struct moment *moment) {
    if (!finding->began.run || is_before(moment, &finding->began)) finding->began = *moment;
    if (!finding->ended.run || is_before(&finding->ended, moment)) finding->ended = *moment;
}

void cite(struct finding *finding, struct moment moment, const char *format, ...) {
    stretch_to(finding, &moment);
    if (finding->evidence_count == MAX_EVIDENCE) return;
    for (size_t i = 0; i < finding->evidence_count; i++) {
        const struct place *cited = &finding->evidence[i].moment.place;
        if (cited->line == moment.place.line && cited->file == moment.place.file) return;
    }
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    finding->evidence[finding->evidence_count++] = (struct evidence){moment, text_of("%s", text)};
}

/* What a witness shows beyond its kind, cause and duration. */
static char *particulars(const struct names *names, enum symptom_kind kind,
                         const struct witness *witness) {
    const struct event *event = &witness->entry.event;
    const struct change *heap = &event->sizes[SPACE_HEAP], *meta = &event->sizes[SPACE_META];
    const struct phase *phase = event_main_phase(event);
    switch (kind) {
    case SYMPTOM_LONG_PAUSE:
        if (!phase) break;
        return text_of(", %s of it in %s", DURATION(phase->us / 1e3),
                       names_text(names, phase->name));
    case SYMPTOM_CROWDED_SURVIVORS:
        return text_of(", %s survived where %s was desired, threshold %" PRId64 " of %" PRId64,
                       SIZE((double)survivor_bytes(event) / 1024),
                       SIZE((double)event->desired_survivor_bytes / 1024), event->threshold,
                       event->max_threshold);
    case SYMPTOM_HEAVY_PROMOTION: return text_of(", %s promoted", SIZE(witness->weight));
    case SYMPTOM_HUMONGOUS_HEAP: return text_of(", %s in humongous regions", SIZE(witness->weight));
    case SYMPTOM_METASPACE_CAUSE:
    case SYMPTOM_METASPACE_LIMIT:
    case SYMPTOM_METASPACE_FULL:
        if (!is_known(meta)) break;
        return text_of(", class metadata %s -> %s", SIZE(meta->before_kb), SIZE(meta->after_kb));
    case SYMPTOM_OFF_CPU:
    case SYMPTOM_IN_KERNEL:
    case SYMPTOM_FEW_CPUS:
        return text_of(", user=%.2f sys=%.2f real=%.2f", (double)event->user_ms / 1e3,
                       (double)event->sys_ms / 1e3, (double)event->real_ms / 1e3);
    case SYMPTOM_SHORT_STOP:
    case SYMPTOM_OTHER_STOP: return text_of(", %s of it not GC", DURATION(witness->weight));
    case SYMPTOM_SLOW_TO_STOP:
        return text_of(", %s of it waiting for threads", DURATION(witness->weight));
    default: break;
    }
    if (!is_known(heap)) return text_of("%s", "");
    return text_of(", heap %s -> %s", SIZE(heap->before_kb), SIZE(heap->after_kb));
}

static void cite_witness(struct finding *finding, const struct names *names, enum symptom_kind kind,
                         const struct witness *witness) {
    const struct event *event = &witness->entry.event;
    struct moment moment = entry_moment(&witness->entry);
    bool is_collection = event->type == EVENT_CONCURRENT;
    const char *name = names_text(names, is_collection ? event->cause : event->name);
    if (event->type == EVENT_NOTICE) {
        cite(finding, moment, "%s", name);
    } else if (event->type == EVENT_STALL) {
        cite(finding, moment, "%s of %s", name, DURATION(event_ms(event)));
    } else {
        const char *noun = is_collection                    ? "concurrent collection"
                           : event->type == EVENT_SAFEPOINT ? "safepoint"
                                                            : " pause";
        struct label length = label_of(" of %s", DURATION(event_ms(event)));
        char *rest = particulars(names, kind, witness);
        cite(finding, moment, "%s%s%s%s%s%s%s", kind_id(event->kind), noun, *name ? " (" : "", name,
             *name ? ")" : "", event->duration_ns ? length.text : "", rest);
        free(rest);
    }
}

void cite_symptom(struct finding *finding, const struct summary *summary, enum symptom_kind kind) {
    const struct symptom *cases = &summary->symptoms.of[kind];
    if (cases->count == 0) return;
    cite_witness(finding, summary->log->names, kind, &cases->worst[0]);
    cite_witness(finding, summary->log->names, kind, &cases->first);
    for (int i = 1; i < least(cases->count, WITNESSES); i++)
        cite_witness(finding, summary->log->names, kind, &cases->worst[i]);
    stretch_to(finding, &cases->last);
}

bool report_symptom(struct finding *finding, const struct summary *summary, enum symptom_kind kind,
                    const char *noun, const char *what) {
    const struct symptom *cases = &summary->symptoms.of[kind];
    if (cases->count == 0) return false;
    double ms = fmin(cases->lost_ms, cases->total_weight);
    struct label cost = label_of(", %s in all", DURATION(ms));
    SAY(finding, "%s %s%s.", COUNTED(cases->count, noun), what, ms > 0 ? cost.text : "");
    finding->lost_ms += ms;
    cite_symptom(finding, summary, kind);
    return true;
}

void cite_window(struct finding *finding, const struct window *window) {
    const struct worst_window *worst = &window->worst;
    cite(finding, window_start(window),
         "the worst %" PRId64 " s start here: %s, %" PRId64 " of them full, take %s",
         window->length_us / 1000000, COUNTED(worst->pauses, "stop"), worst->full,
         DURATION((double)worst->paused_us / 1e3));
    cite(finding, worst->last, "the last stop in that window");
}

void cite_trend(struct finding *finding, const struct trend *trend, const char *what) {
    const struct sample *samples[] = {&trend->top, &trend->base, &trend->last};
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        cite(finding, sample_moment(samples[i]), "%s of %s", SIZE(samples[i]->kb), what);
}

void add_cause(struct finding *finding, enum cause cause) {
    for (size_t i = 0; i < finding->cause_count; i++)
        if (finding->causes[i] == cause) return;
    if (cause != CAUSE_NONE && finding->cause_count < MAX_CAUSES)
        finding->causes[finding->cause_count++] = cause;
}

void add_main_causes(struct finding *finding, const struct ledger *ledger) {
    struct ledger rest = *ledger;
    double total_ms = 0;
    for (enum cause cause = CAUSE_NONE; cause < CAUSE_COUNT; cause++) total_ms += rest.ms[cause];
    for (int i = 0; i < MAX_CAUSES; i++) {
        enum cause cause = main_cause(&rest);
        if (i > 0 && rest.ms[cause] <= FAIR_SHARE * total_ms) return;
        add_cause(finding, cause);
        rest.ms[cause] = 0;
        rest.count[cause] = 0;
    }
}
