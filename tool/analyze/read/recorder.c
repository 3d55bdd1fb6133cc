#include "read/recorder.h"

#include <string.h>

#include "read/fields.h"

/* How far a stamp may lie before the last pause's without meaning that the JVM restarted. Pauses
 * never overlap, but other threads print late, and wall clocks get corrected. */
enum { PAUSE_SLACK_US = 2000, OTHER_SLACK_US = 1000000, DATE_SLACK_US = 100000 };

void recorder_start(struct recorder *r, struct gc_log *log, const char *file, name_id source) {
    *r = (struct recorder){.log = log, .file = file, .source = source};
    recorder_end_segment(r);
}

struct segment *recorder_segment(struct recorder *r) {
    if (!r->segment) r->segment = gc_log_add_segment(r->log, r->file, r->source);
    return r->segment;
}

void recorder_end_segment(struct recorder *r) {
    recorder_release(r);
    r->segment = NULL;
    r->clock = r->last_pause = blank_event.start;
    r->prints_times = false;
    journal_rewind(&r->journal);
}

static bool goes_back(const struct recorder *r, const struct stamp *now, enum event_type type) {
    int64_t slack_us = type == EVENT_PAUSE ? PAUSE_SLACK_US : OTHER_SLACK_US;
    if (now->uptime_us != ABSENT) return now->uptime_us < r->last_pause.uptime_us - slack_us;
    return now->date_us != ABSENT &&
           now->date_us < r->last_pause.date_us - slack_us - DATE_SLACK_US;
}

void recorder_pass_time(struct recorder *r, const struct token *token) {
    struct stamp now = stamp_before(token);
    if (goes_back(r, &now, EVENT_CONCURRENT)) recorder_end_segment(r);
}

void recorder_begin(struct recorder *r, struct event *event, enum event_type type,
                    const struct token *token) {
    struct stamp now = stamp_before(token);
    if (goes_back(r, &now, type)) recorder_end_segment(r);
    if (now.uptime_us != ABSENT) r->clock.uptime_us = now.uptime_us;
    if (now.date_us != ABSENT) {
        r->clock.date_us = now.date_us;
        r->clock.zone_minutes = now.zone_minutes;
    }
    r->is_stamped = now.uptime_us != ABSENT || now.date_us != ABSENT;
    if (type == EVENT_PAUSE) r->last_pause = now;
    event->type = type;
    event->line = token->line;
    event->gc_id = token->gc_id;
    event->start = r->clock;
}

static void shift(struct stamp *stamp, int64_t us) {
    if (stamp->uptime_us != ABSENT)
        stamp->uptime_us = least(greatest(0, stamp->uptime_us + us), MAX_FIELD);
    if (stamp->date_us != ABSENT)
        stamp->date_us = least(greatest(0, stamp->date_us + us), 1000 * MAX_FIELD);
}

void backdate(struct event *event) { shift(&event->start, -(event->duration_ns / 1000)); }

name_id recorder_name(struct recorder *r, struct span text) {
    name_id name = names_intern(r->log->names, text.at, text.end);
    const struct term *term = name_meaning(name);
    if (term->collector != COLLECTOR_UNKNOWN || term->since || term->until)
        jvm_note_term(&recorder_segment(r)->jvm, term);
    return name;
}

void apply_term(struct event *event, name_id name) {
    const struct term *term = name_meaning(name);
    event->flags |= term->flags;
    /* "Young" is the least that a title can say; later words may only refine it. */
    if (event->kind == KIND_NONE || (event->kind == KIND_YOUNG && term->kind != KIND_NONE))
        event->kind = term->kind;
}

void recorder_apply_groups(struct recorder *r, struct event *event, struct span groups) {
    const char *open = NULL;
    int depth = 0;
    for (const char *at = groups.at; at < groups.end; at++) {
        if (*at == '(' && depth++ == 0) open = at + 1;
        if (*at != ')' || --depth > 0) continue;
        name_id name = recorder_name(r, (struct span){open, at});
        apply_term(event, name);
        if (name_meaning(name)->role != TERM_QUALIFIER && event->name == NAME_NONE)
            event->name = name;
    }
}

static void apply_space(struct recorder *r, struct event *event, const struct token *token) {
    const struct term *term = name_meaning(recorder_name(r, token->name));
    struct span values = token->values;
    event->sizes[term->space] = take_change(&values);
    event->flags |= term->flags;
}

void recorder_apply_phase(struct recorder *r, struct event *event, const struct token *token) {
    name_id name = names_intern(r->log->names, token->name.at, token->name.end);
    enum term_role role = name_meaning(name)->role;
    struct span values = token->values;
    if (role == TERM_SUM && name != NAME_PARALLEL_TIME) return;
    int64_t us = take_number(&values, token->kind == TOKEN_PHASE_MS ? 1e3 : 1e6);
    bool has_more = token->last_value.at; /* Max, or Workers */
    values = token->last_value;
    if (name == NAME_PARALLEL_TIME) {
        if (has_more) event->workers = (int32_t)least(take_number(&values, 1), INT16_MAX);
        return;
    }
    event_add_phase(event, name, us);
    if (!has_more || role != TERM_PLAIN) return;
    int64_t slowest_us = least(take_number(&values, 1e3), UINT32_MAX);
    if (slowest_us > event->slowest.us) event->slowest = (struct phase){(uint32_t)slowest_us, name};
}

void recorder_apply_detail(struct recorder *r, struct event *event, const struct token *token) {
    struct span values = token->values;
    switch (token->kind) {
    case TOKEN_QUALIFIER: apply_term(event, recorder_name(r, token->name)); break;
    case TOKEN_SPACE: apply_space(r, event, token); break;
    case TOKEN_PHASE_MS:
    case TOKEN_PHASE_SECS: recorder_apply_phase(r, event, token); break;
    case TOKEN_WORKERS: event->workers = (int32_t)least(take_number(&values, 1), INT16_MAX); break;
    case TOKEN_THRESHOLD:
        event->desired_survivor_bytes = take_number(&values, 1);
        event->threshold = take_number(&values, 1);
        event->max_threshold = take_number(&values, 1);
        break;
    case TOKEN_AGE: {
        int64_t age = take_number(&values, 1);
        if (age >= 1 && age <= MAX_AGE) event->age_bytes[age - 1] = take_number(&values, 1);
        break;
    }
    case TOKEN_TIMES:
        if (event->real_ms != ABSENT) break;
        event->user_ms = take_number(&values, 1e3);
        event->sys_ms = take_number(&values, 1e3);
        event->real_ms = take_number(&values, 1e3);
        r->prints_times = true;
        reach_to(event, token);
        break;
    default: break;
    }
}

static void widen(int64_t *first, int64_t *last, int64_t value) {
    if (*first == ABSENT) *first = value;
    *last = greatest(*last, value);
}

static void append(struct recorder *r, const struct event *event) {
    struct segment *segment = recorder_segment(r);
    journal_append(&segment->journal, &r->journal, event);
    if (event->type == EVENT_UNREADABLE || event->type == EVENT_NOTICE) return;
    segment->has_events = true;
    segment->jvm.peak_capacity_kb =
        greatest(segment->jvm.peak_capacity_kb, event->sizes[SPACE_HEAP].capacity_kb);
    /* A concurrent phase may have begun long before this file did; its end is in order. */
    int64_t us = event->type == EVENT_PAUSE ? 0 : event->duration_ns / 1000;
    const struct stamp *start = &event->start;
    if (start->uptime_us != ABSENT)
        widen(&segment->first.uptime_us, &segment->last.uptime_us, start->uptime_us + us);
    if (start->date_us != ABSENT)
        widen(&segment->first.date_us, &segment->last.date_us, start->date_us + us);
    widen(&segment->first_gc_id, &segment->last_gc_id, event->gc_id);
}

/* Logs up to JDK 8 print the heap and the generation that was collected; the other is the rest. */
static void derive_generation(struct event *pause) {
    struct change *heap = &pause->sizes[SPACE_HEAP];
    struct change *young = &pause->sizes[SPACE_YOUNG], *old = &pause->sizes[SPACE_OLD];
    if (!is_known(heap) || (pause->flags & HEAP_IS_ROUNDED && is_known(old))) return;
    if (is_known(young) && is_known(old)) { /* a young pause that went on to collect everything */
        young->after_kb = least(young->after_kb, greatest(0, heap->after_kb - old->after_kb));
    } else if (is_known(young) || is_known(old)) {
        const struct change *part = is_known(young) ? young : old;
        if (part == young) pause->flags |= OLD_IS_DERIVED;
        bool has_capacity = heap->capacity_kb > part->capacity_kb && part->capacity_kb != ABSENT;
        *(part == young ? old : young) =
            (struct change){greatest(0, heap->before_kb - part->before_kb),
                            greatest(0, heap->after_kb - part->after_kb),
                            has_capacity ? heap->capacity_kb - part->capacity_kb : ABSENT};
    }
}

void recorder_release(struct recorder *r) {
    if (!r->is_holding) return;
    r->is_holding = false;
    derive_generation(&r->held);
    append(r, &r->held);
}

void recorder_hold(struct recorder *r, const struct event *pause) {
    recorder_release(r);
    if (pause->duration_ns == MAX_FIELD) {
        recorder_unreadable(r, pause->line, NAME_IMPOSSIBLE_TIME);
        return;
    }
    r->held = *pause;
    r->is_holding = true;
}

void recorder_add(struct recorder *r, struct event *event) {
    /* Another thread can print between a pause and its last details, which are the CPU times. */
    bool awaits_details = r->is_holding && r->prints_times && r->held.real_ms == ABSENT;
    if (event->type == EVENT_SAFEPOINT || !awaits_details) recorder_release(r);
    if (event->type == EVENT_SAFEPOINT && !r->is_stamped) {
        /* It began with the pause that it holds, or no earlier than the last event ended. */
        shift(&r->clock, event->duration_ns / 1000);
    } else {
        backdate(event);
    }
    append(r, event);
}

void recorder_unreadable(struct recorder *r, int64_t line, name_id reason) {
    recorder_release(r);
    gc_log_add_unreadable(r->log, (struct place){r->file, line}, reason);
    struct event event = blank_event;
    event.type = EVENT_UNREADABLE;
    event.line = line;
    event.name = reason;
    event.start = r->clock;
    append(r, &event);
}
