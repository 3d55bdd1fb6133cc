#include "model/event.h"

#include "model/names.h"

#define NO_CHANGE \
    { ABSENT, ABSENT, ABSENT }

const struct event blank_event = {
    .gc_id = ABSENT,
    .start = {ABSENT, ABSENT, 0},
    .reaching_ns = ABSENT,
    .user_ms = ABSENT,
    .sys_ms = ABSENT,
    .real_ms = ABSENT,
    .sizes = {NO_CHANGE, NO_CHANGE, NO_CHANGE, NO_CHANGE, NO_CHANGE},
    .live_kb = ABSENT,
    .peak_kb = ABSENT,
    .allocated_kb = ABSENT,
    .reclaimed_kb = ABSENT,
    .threshold = ABSENT,
    .max_threshold = ABSENT,
    .desired_survivor_bytes = ABSENT,
};

static const struct {
    const char *id, *title;
} collectors[COLLECTOR_COUNT] = {
    [COLLECTOR_UNKNOWN] = {"unknown", "Unknown collector"},
    [COLLECTOR_SERIAL] = {"serial", "Serial"},
    [COLLECTOR_PARALLEL] = {"parallel", "Parallel"},
    [COLLECTOR_CMS] = {"cms", "CMS"},
    [COLLECTOR_G1] = {"g1", "G1"},
    [COLLECTOR_SHENANDOAH] = {"shenandoah", "Shenandoah"},
    [COLLECTOR_ZGC] = {"zgc", "ZGC"},
};

const char *collector_id(enum collector collector) { return collectors[collector].id; }
const char *collector_title(enum collector collector) { return collectors[collector].title; }

const char *kind_id(enum pause_kind kind) {
    static const char *const ids[KIND_COUNT] = {
        [KIND_NONE] = "",
        [KIND_YOUNG] = "young",
        [KIND_YOUNG_INITIAL_MARK] = "young-initial-mark",
        [KIND_MIXED] = "mixed",
        [KIND_FULL] = "full",
        [KIND_INITIAL_MARK] = "initial-mark",
        [KIND_REMARK] = "remark",
        [KIND_CLEANUP] = "cleanup",
        [KIND_DEGENERATED] = "degenerated",
        [KIND_INIT_MARK] = "init-mark",
        [KIND_FINAL_MARK] = "final-mark",
        [KIND_INIT_UPDATE_REFS] = "init-update-refs",
        [KIND_FINAL_UPDATE_REFS] = "final-update-refs",
        [KIND_FINAL_ROOTS] = "final-roots",
        [KIND_MARK_START] = "mark-start",
        [KIND_MARK_END] = "mark-end",
        [KIND_RELOCATE_START] = "relocate-start",
        [KIND_OTHER] = "other",
    };
    return ids[kind];
}

const char *failure_id(uint32_t flags) {
    if (flags & EVACUATION_FAILED) return "evacuation";
    if (flags & CONCURRENT_MODE_FAILED) return "concurrent-mode";
    return flags & PROMOTION_FAILED ? "promotion" : "";
}

void event_replace_phase(struct event *event, struct phase phase) {
    struct phase *shortest = event->phases;
    for (int i = 1; i < MAX_PHASES; i++)
        if (event->phases[i].us < shortest->us) shortest = &event->phases[i];
    if (phase.us > shortest->us) *shortest = phase;
}

static bool is_quarter_of(const struct phase *phase, const struct event *event) {
    return phase->us * INT64_C(4000) > event->duration_ns;
}

const struct phase *event_main_phase(const struct event *event) {
    static const struct phase none;
    const struct phase *work = &event->slowest, *outer = &none, *waiting = &none;
    for (const struct phase *phase = event->phases; phase < event->phases + event->phase_count;
         phase++) {
        enum term_role role = name_meaning(phase->name)->role;
        const struct phase **longest = role == TERM_OUTER     ? &outer
                                       : role == TERM_WAITING ? &waiting
                                                              : &work;
        if (phase->us > (*longest)->us) *longest = phase;
    }
    const struct phase *main = work->us >= outer->us / 2 ? work : outer;
    if (!is_quarter_of(main, event)) main = outer->us > waiting->us ? outer : waiting;
    return is_quarter_of(main, event) ? main : NULL;
}
