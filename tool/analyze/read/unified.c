#include "read/unified.h"

#include <string.h>

#include "read/fields.h"

static void clear_draft(struct unified *unified) {
    unified->draft = blank_event;
    memset(unified->regions, 0, sizeof unified->regions);
}

void unified_start(struct unified *unified) {
    *unified = (struct unified){.capacity_kb = ABSENT};
    clear_draft(unified);
}

void unified_abandon(struct unified *unified, struct recorder *r) {
    if (unified->started_count > 0) recorder_unreadable(r, unified->started[0].line, NAME_CUT_OFF);
    unified->started_count = 0;
    clear_draft(unified);
}

void unified_suspend(struct unified *unified, struct recorder *r) {
    if (unified->started_count == 0) return;
    struct segment *segment = recorder_segment(r);
    segment->unfinished_line = unified->started[0].line;
    segment->unfinished_gc_id = unified->started[0].gc_id;
    unified->started_count = 0;
}

/* A young pause can fail into a full one, and a CMS remark can begin with a young one. */
static bool can_contain(enum pause_kind outer, enum pause_kind inner) {
    return (outer == KIND_YOUNG && inner == KIND_FULL) ||
           (outer == KIND_REMARK && inner == KIND_YOUNG);
}

static enum pause_kind kind_of(struct recorder *r, const struct token *token) {
    enum pause_kind kind = name_meaning(recorder_name(r, token->name))->kind;
    return kind == KIND_NONE ? KIND_OTHER : kind;
}

static void take_start(struct unified *unified, struct recorder *r, const struct token *token) {
    struct started now = {gc_id_before(token), token->line, kind_of(r, token)};
    if (unified->started_count > 0) {
        struct started *last = &unified->started[unified->started_count - 1];
        bool is_own_damaged_end = now.gc_id == last->gc_id && now.kind == last->kind;
        if (is_own_damaged_end) return;
        if (unified->started_count == 1 && now.gc_id > last->gc_id &&
            can_contain(last->kind, now.kind)) {
            unified->started[unified->started_count++] = now;
            return;
        }
    }
    unified_abandon(unified, r);
    unified->started[unified->started_count++] = now;
}

/* Returns whether the pause that is ending lies inside another. */
static bool match_start(struct unified *unified, struct recorder *r, int64_t gc_id,
                        enum pause_kind kind, int64_t *first_line) {
    for (int i = unified->started_count - 1; i >= 0; i--) {
        if (unified->started[i].gc_id != gc_id && gc_id != ABSENT) continue;
        unified->started_count = i;
        *first_line = unified->started[i].line;
        return i > 0;
    }
    if (unified->started_count == 1 && can_contain(unified->started[0].kind, kind) &&
        gc_id == unified->started[0].gc_id + 1)
        return true;
    if (unified->started_count > 0) unified_abandon(unified, r);
    return false;
}

/* A rotated file lacks the line with the region size, but it is a power of two. */
static void convert_regions(struct unified *unified, const struct jvm *jvm, struct event *pause) {
    const struct change *regions = unified->regions;
    int64_t used = regions[SPACE_YOUNG].before_kb + regions[SPACE_OLD].before_kb +
                   regions[SPACE_HUMONGOUS].before_kb;
    if (used == 0) return;
    int64_t region_kb = least(jvm->region_kb, INT32_MAX);
    if (region_kb == 0) {
        int64_t mean_kb = least(pause->sizes[SPACE_HEAP].before_kb / used, INT32_MAX);
        for (region_kb = 1024; region_kb + region_kb / 4 < mean_kb;) region_kb *= 2;
    }
    for (enum space space = SPACE_YOUNG; space <= SPACE_HUMONGOUS; space++)
        pause->sizes[space] =
            (struct change){least(regions[space].before_kb * region_kb, MAX_FIELD),
                            least(regions[space].after_kb * region_kb, MAX_FIELD), ABSENT};
}

/* Reads the optional sizes and the duration in milliseconds that end a line. */
static void take_outcome(struct event *event, struct span values) {
    const char *duration = values.end;
    while (duration > values.at && !strchr("0123456789", duration[-1])) duration--;
    while (duration > values.at && strchr("0123456789.,", duration[-1])) duration--;
    struct span sizes = {values.at, duration};
    values.at = duration;
    event->sizes[SPACE_HEAP] = take_change(&sizes);
    event->duration_ns = greatest(0, take_number(&values, 1e6));
    event->flags |= HEAP_IS_ROUNDED;
}

/* The inner pause ends first, so it is the one being held when the outer one ends. */
static void absorb_inner(struct recorder *r, struct event *pause) {
    const struct event *inner = &r->held;
    if (!r->is_holding || inner->gc_id <= pause->gc_id) return;
    bool is_full =
        inner->kind == KIND_FULL && pause->kind == KIND_YOUNG && inner->gc_id == pause->gc_id + 1;
    bool is_scavenge = inner->name == NAME_CMS_FINAL_REMARK && pause->kind == KIND_REMARK;
    if (!is_full && !is_scavenge) return;
    if (is_full) pause->kind = KIND_FULL;
    pause->flags |= inner->flags;
    for (int i = 0; i < inner->phase_count; i++)
        event_add_phase(pause, inner->phases[i].name, inner->phases[i].us);
    r->is_holding = false;
}

/* Without time stamps, only the ids show that another JVM has started. */
static bool ids_restart(const struct recorder *r, const struct token *token, enum pause_kind kind) {
    int64_t gc_id = gc_id_before(token);
    return r->segment && !token->uptime.at && gc_id != ABSENT &&
           (kind == KIND_YOUNG || kind == KIND_FULL) && gc_id < r->segment->last_gc_id - 2;
}

static void take_end(struct unified *unified, struct recorder *r, const struct token *token) {
    struct event *pause = &unified->draft;
    enum pause_kind kind = kind_of(r, token);
    int64_t gc_id = gc_id_before(token), first_line = token->line;
    bool is_inner = match_start(unified, r, gc_id, kind, &first_line);
    if (pause->gc_id != gc_id && !is_inner) clear_draft(unified);
    if (ids_restart(r, token, kind)) recorder_end_segment(r);

    recorder_begin(r, pause, EVENT_PAUSE, token);
    pause->lines_before = token->line - first_line;
    pause->kind = kind_of(r, token); /* again: it may name the collector of a new segment */
    if (kind < KIND_DEGENERATED) recorder_apply_groups(r, pause, token->groups);
    if (kind == KIND_INITIAL_MARK && pause->name != NAME_NONE) /* G1's name for it in JDK 9 */
        pause->kind = KIND_YOUNG_INITIAL_MARK;
    take_outcome(pause, token->values);
    backdate(pause);
    convert_regions(unified, &recorder_segment(r)->jvm, pause);
    absorb_inner(r, pause);
    if (kind >= KIND_DEGENERATED) pause->phase_count = 0; /* those lines were concurrent work */
    unified->refs_are_updated = kind == KIND_FINAL_UPDATE_REFS;
    recorder_hold(r, pause);
    clear_draft(unified);
}

static void take_concurrent(struct unified *unified, struct recorder *r,
                            const struct token *token) {
    struct event event = blank_event;
    struct span values = token->values;
    recorder_begin(r, &event, EVENT_CONCURRENT, token);
    event.name = recorder_name(r, token->name);
    event.flags = name_meaning(event.name)->flags;
    if (token->kind == TOKEN_SWEPT) {
        event.sizes[SPACE_OLD] = take_change(&values);
    } else if (token->kind == TOKEN_COLLECTION) {
        struct event cause = blank_event;
        recorder_apply_groups(r, &cause, token->groups);
        event.flags |= HEAP_IS_ROUNDED | (cause.flags & (CAUSED_BY_REQUEST | CAUSED_BY_METASPACE));
        struct change *heap = &event.sizes[SPACE_HEAP];
        heap->before_kb = take_size_kb(&values);
        heap->after_kb = take_size_kb(&values);
        heap->capacity_kb = unified->capacity_kb;
        take_number(&values, 1); /* the percentage */
        event.duration_ns = greatest(0, take_number(&values, 1e9));
    } else {
        take_outcome(&event, values);
        if (unified->refs_are_updated && is_known(&event.sizes[SPACE_HEAP])) {
            event.flags |= LEAVES_LIVE_DATA;
            unified->refs_are_updated = false;
        }
    }
    recorder_add(r, &event);
}

static void take_regions(struct unified *unified, struct recorder *r, const struct token *token) {
    struct change *regions = &unified->regions[name_meaning(recorder_name(r, token->name))->space];
    struct span values = token->values;
    regions->before_kb = least(regions->before_kb + take_number(&values, 1), INT32_MAX);
    const char *escape = memchr(values.at, 'e', (size_t)(values.end - values.at)); /* \u003e */
    if (escape) values.at = escape;
    regions->after_kb = least(regions->after_kb + take_number(&values, 1), INT32_MAX);
}

static void take_detail(struct unified *unified, struct recorder *r, const struct token *token) {
    int64_t gc_id = gc_id_before(token);
    if (gc_id != unified->draft.gc_id && unified->started_count == 0) clear_draft(unified);
    unified->draft.gc_id = gc_id;
    if (token->kind == TOKEN_REGIONS)
        take_regions(unified, r, token);
    else
        recorder_apply_detail(r, &unified->draft, token);
}

void unified_take(struct unified *unified, struct recorder *r, const struct token *token) {
    struct span values = token->values;
    switch (token->kind) {
    case TOKEN_PAUSE_START: take_start(unified, r, token); break;
    case TOKEN_PAUSE_END: take_end(unified, r, token); break;
    case TOKEN_PAUSE_TAIL:
        /* If the pause's start was seen, it will be reported for lacking an end. */
        if (unified->started_count == 0) recorder_unreadable(r, token->line, NAME_NO_OPENING);
        break;
    case TOKEN_CONCURRENT:
    case TOKEN_COLLECTION:
    case TOKEN_SWEPT: take_concurrent(unified, r, token); break;
    case TOKEN_CAPACITY: unified->capacity_kb = take_size_kb(&values); break;
    case TOKEN_TIMES:
        if (r->is_holding && r->held.gc_id == gc_id_before(token))
            recorder_apply_detail(r, &r->held, token);
        break;
    default: take_detail(unified, r, token); break;
    }
}
