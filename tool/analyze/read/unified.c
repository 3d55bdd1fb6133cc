#include "read/unified.h"

#include <string.h>

#include "read/fields.h"

static void clear_draft(struct unified *unified) {
    unified->draft = blank_event;
    memset(unified->regions, 0, sizeof unified->regions);
}

void unified_start(struct unified *unified) {
    *unified =
        (struct unified){.capacity_kb = ABSENT, .tables = {{.gc_id = ABSENT}, {.gc_id = ABSENT}}};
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
    struct started now = {token->gc_id, token->line, kind_of(r, token)};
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
    struct span sizes = {values.at, last_number_in(values).at};
    values.at = sizes.end;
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
    int64_t gc_id = token->gc_id;
    return r->segment && !token->uptime.at && gc_id != ABSENT &&
           (kind == KIND_YOUNG || kind == KIND_FULL) && gc_id < r->segment->last_gc_id - 2;
}

/* Shenandoah's cleanups show live data only after a marking of the whole heap. */
static void follow_marking(struct unified *unified, const struct token *token,
                           enum pause_kind kind) {
    if (kind == KIND_INIT_MARK) unified->marking.allocated_kb = 0;
    if (kind == KIND_INIT_MARK || kind == KIND_FINAL_MARK) {
        size_t length = (size_t)(token->groups.end - token->groups.at);
        unified->marking.is_young = memmem(token->groups.at, length, "oung", 4) != NULL;
    }
    unified->marking.is_over = kind >= KIND_FINAL_MARK && kind <= KIND_FINAL_ROOTS;
}

static void take_end(struct unified *unified, struct recorder *r, const struct token *token) {
    struct event *pause = &unified->draft;
    enum pause_kind kind = kind_of(r, token);
    int64_t gc_id = token->gc_id, first_line = token->line;
    bool is_inner = match_start(unified, r, gc_id, kind, &first_line);
    if (pause->gc_id != gc_id && !is_inner) clear_draft(unified);
    if (ids_restart(r, token, kind)) recorder_end_segment(r);

    recorder_begin(r, pause, EVENT_PAUSE, token);
    pause->lines_before = token->line - first_line;
    pause->kind = kind_of(r, token); /* again: it may name the collector of a new segment */
    if (kind < KIND_DEGENERATED) recorder_apply_groups(r, pause, token->groups);
    if (unified->trigger != NAME_NONE) {
        pause->name = unified->trigger;
        pause->flags |= name_meaning(pause->name)->flags;
        unified->trigger = NAME_NONE;
    }
    if (kind == KIND_INITIAL_MARK && pause->name != NAME_NONE) /* G1's name for it in JDK 9 */
        pause->kind = KIND_YOUNG_INITIAL_MARK;
    take_outcome(pause, token->values);
    backdate(pause);
    convert_regions(unified, &recorder_segment(r)->jvm, pause);
    absorb_inner(r, pause);
    if (kind >= KIND_DEGENERATED) { /* those lines were concurrent work */
        pause->phase_count = 0;
        pause->slowest = blank_event.slowest;
    }
    follow_marking(unified, token, kind);
    recorder_hold(r, pause);
    clear_draft(unified);
}

/* A collection's table, which is begun if need be. An unfinished older one is a major's. */
static struct table *table_of(struct unified *unified, int64_t gc_id) {
    struct table *table = &unified->tables[0], *other = &unified->tables[1];
    if (table->gc_id == gc_id) return table;
    if (other->gc_id == gc_id) return other;
    if (table->gc_id != ABSENT && (other->gc_id == ABSENT || other->gc_id > table->gc_id))
        table = other;
    *table = (struct table){gc_id, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT};
    return table;
}

static void add_known(int64_t *sum_kb, int64_t kb) {
    if (kb != ABSENT) *sum_kb = least(greatest(0, *sum_kb) + kb, MAX_FIELD);
}

/* The columns are Mark Start, Mark End, Relocate Start, Relocate End, High and Low. */
static void take_row(struct unified *unified, const struct token *token) {
    enum { HIGH = 4, COLUMNS = 6 };
    struct table *table = table_of(unified, token->gc_id);
    struct span values = token->values;
    int64_t kb[COLUMNS] = {ABSENT};
    int count = 0;
    while (count < COLUMNS && (kb[count] = take_size_kb(&values)) != ABSENT) count++;
    if (count == 0) return;
    bool is_old = token->is_old;
    switch (*token->name.at | 0x20) {
    case 'l': *(is_old ? &table->old_live_kb : &table->young_live_kb) = kb[0]; break;
    case 'r': add_known(&table->reclaimed_kb, kb[count - 1]); break;
    case 'a': add_known(&table->allocated_kb, is_old ? ABSENT : kb[count - 1]); break;
    default: table->peak_kb = greatest(table->peak_kb, count > HIGH ? kb[HIGH] : ABSENT); break;
    }
}

static void take_collection(struct unified *unified, struct recorder *r, struct event *event,
                            const struct token *token) {
    struct event cause = blank_event;
    recorder_apply_groups(r, &cause, token->groups);
    event->cause = cause.name;
    event->flags |= HEAP_IS_ROUNDED | cause.flags;
    struct span values = token->values;
    struct change *heap = &event->sizes[SPACE_HEAP];
    heap->before_kb = take_size_kb(&values);
    heap->after_kb = take_size_kb(&values);
    heap->capacity_kb = unified->capacity_kb;
    int64_t percent = take_number(&values, 1);
    event->duration_ns = greatest(0, take_number(&values, 1e9));

    /* Without its first lines, a log gives -Xmx only by these percentages, which are cut off. */
    struct jvm *jvm = &recorder_segment(r)->jvm;
    if (!jvm->max_heap_kb && percent > 0)
        jvm->peak_capacity_kb =
            greatest(jvm->peak_capacity_kb, heap->after_kb * 100 / least(percent + 1, 100));

    struct table *table = table_of(unified, event->gc_id);
    if (event->flags & LEAVES_LIVE_DATA) {
        add_known(&event->live_kb, table->young_live_kb);
        add_known(&event->live_kb, table->old_live_kb);
    }
    event->peak_kb = table->peak_kb;
    event->allocated_kb = table->allocated_kb;
    event->reclaimed_kb = table->reclaimed_kb;
    table->gc_id = ABSENT;
}

/* What the program allocated during Shenandoah's marking stays in the heap, dead or alive. */
static void find_live_data(struct unified *unified, struct event *phase) {
    const struct change *heap = &phase->sizes[SPACE_HEAP];
    if (!is_known(heap)) return;
    if (!unified->marking.is_over) {
        add_known(&unified->marking.allocated_kb, greatest(0, -freed_kb(heap)));
    } else if (!unified->marking.is_young && freed_kb(heap) >= 0) {
        phase->flags |= LEAVES_LIVE_DATA;
        if (unified->marking.allocated_kb < heap->after_kb)
            phase->live_kb = heap->after_kb - unified->marking.allocated_kb;
    }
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
        take_collection(unified, r, &event, token);
    } else {
        take_outcome(&event, values);
        find_live_data(unified, &event);
    }
    recorder_add(r, &event);
}

static void take_regions(struct unified *unified, struct recorder *r, const struct token *token) {
    struct change *regions = &unified->regions[name_meaning(recorder_name(r, token->name))->space];
    struct span values = token->values;
    regions->before_kb = least(regions->before_kb + take_number(&values, 1), INT32_MAX);
    if (values.at[1] != '>') { /* the arrow may hold digits: \u003e */
        const char *escape = memchr(values.at, 'e', (size_t)(values.end - values.at));
        if (escape) values.at = escape;
    }
    regions->after_kb = least(regions->after_kb + take_number(&values, 1), INT32_MAX);
}

static void take_detail(struct unified *unified, struct recorder *r, const struct token *token) {
    int64_t gc_id = token->gc_id;
    if (gc_id != unified->draft.gc_id && unified->started_count == 0) clear_draft(unified);
    unified->draft.gc_id = gc_id;
    if (token->kind == TOKEN_REGIONS)
        take_regions(unified, r, token);
    else
        recorder_apply_detail(r, &unified->draft, token);
}

/* Call after the token was taken, which may have begun a new segment. */
static void note_id(struct recorder *r, const struct token *token) {
    int64_t gc_id = token->gc_id;
    if (gc_id == ABSENT) return;
    struct segment *segment = recorder_segment(r);
    if (segment->ids.count == 0) {
        enum pause_kind kind = name_meaning(recorder_name(r, token->name))->kind;
        segment->opens_in_cycle = kind != KIND_YOUNG && kind != KIND_FULL;
    }
    segment->jvm.is_unified = true;
    ids_add(&segment->ids, gc_id, (struct place){r->file, token->line});
}

void unified_take(struct unified *unified, struct recorder *r, const struct token *token) {
    struct span values = token->values;
    switch (token->kind) {
    case TOKEN_PAUSE_START:
        recorder_pass_time(r, token);
        take_start(unified, r, token);
        note_id(r, token);
        break;
    case TOKEN_PAUSE_END:
        take_end(unified, r, token);
        note_id(r, token);
        break;
    case TOKEN_BEGUN:
        recorder_pass_time(r, token);
        note_id(r, token);
        break;
    case TOKEN_TRIGGER: unified->trigger = recorder_name(r, token->name); break;
    case TOKEN_ROW: take_row(unified, token); break;
    case TOKEN_PAUSE_TAIL:
        /* If the pause's start was seen, it will be reported for lacking an end. */
        if (unified->started_count == 0) recorder_unreadable(r, token->line, NAME_NO_OPENING);
        break;
    case TOKEN_CONCURRENT:
    case TOKEN_COLLECTION:
    case TOKEN_SWEPT:
        take_concurrent(unified, r, token);
        note_id(r, token);
        break;
    case TOKEN_CAPACITY: unified->capacity_kb = take_size_kb(&values); break;
    case TOKEN_TIMES:
        if (r->is_holding && r->held.gc_id == token->gc_id)
            recorder_apply_detail(r, &r->held, token);
        break;
    default: take_detail(unified, r, token); break;
    }
}
