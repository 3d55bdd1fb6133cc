#include "read/legacy.h"

#include "read/fields.h"

static bool is_open(const struct legacy *legacy) {
    return legacy->state == IN_RECORD || legacy->state == IN_DOUBTFUL_RECORD;
}

static bool in_scavenge(const struct legacy *legacy) {
    return legacy->depth > 0 && legacy->parts[0] == NAME_NONE;
}

void legacy_abandon(struct legacy *legacy, struct recorder *r) {
    if (legacy->state == IN_RECORD) recorder_unreadable(r, legacy->pause.line, NAME_CUT_OFF);
    legacy->state = BETWEEN_RECORDS;
    legacy->depth = 0;
}

/* -XX:+CMSScavengeBeforeRemark prints a whole young pause near the start of a remark. */
static bool can_hold_scavenge(const struct legacy *legacy, const struct token *token) {
    const struct event *pause = &legacy->pause;
    if (legacy->state != IN_RECORD || legacy->depth > 0 || legacy->had_scavenge) return false;
    if (pause->phase_count > 0 || is_known(&pause->sizes[SPACE_HEAP])) return false;
    return pause->kind == KIND_REMARK || (legacy->remark_is_next && token->line == pause->line);
}

static void open_pause(struct legacy *legacy, struct recorder *r, const struct token *token) {
    bool is_doubtful = token->kind == TOKEN_OPEN_DOUBTFUL && !token->date.at && !token->uptime.at;
    if (is_doubtful && legacy->state == IN_RECORD) return;
    if (can_hold_scavenge(legacy, token)) {
        legacy->parts[legacy->depth++] = NAME_NONE;
        legacy->had_scavenge = true;
        return;
    }
    legacy_abandon(legacy, r);
    if (!is_doubtful) recorder_release(r);
    legacy->state = is_doubtful ? IN_DOUBTFUL_RECORD : IN_RECORD;
    legacy->had_scavenge = legacy->in_heap_after = legacy->in_lone_part = false;
    legacy->generations[0] = legacy->generations[1] = (struct phase){0};
    legacy->pause = blank_event;
    recorder_begin(r, &legacy->pause, EVENT_PAUSE, token);
    legacy->pause.kind = KIND_YOUNG;
    apply_term(&legacy->pause, recorder_name(r, token->name));
    recorder_apply_groups(r, &legacy->pause, token->groups);
}

static void open_part(struct legacy *legacy, struct recorder *r, const struct token *token) {
    if (legacy->depth == MAX_NESTING) legacy_abandon(legacy, r);
    if (!is_open(legacy)) return;
    name_id name = recorder_name(r, token->name);
    if (name_meaning(name)->space == SPACE_OLD) legacy->pause.kind = KIND_FULL;
    legacy->parts[legacy->depth++] = name;
}

static void close_part(struct legacy *legacy, int64_t duration_ns) {
    name_id name = legacy->parts[--legacy->depth];
    enum space space = name_meaning(name)->space;
    int64_t us = least(duration_ns / 1000, UINT32_MAX);
    if (space != SPACE_HEAP)
        legacy->generations[space == SPACE_OLD] = (struct phase){(uint32_t)us, name};
    else if (name != NAME_NONE)
        event_add_phase(&legacy->pause, name, us);
}

static void close_pause(struct legacy *legacy, struct recorder *r, int64_t duration_ns) {
    struct event *pause = &legacy->pause;
    pause->duration_ns = duration_ns;
    /* A generation is worth listing as a phase only if it is not the whole pause. */
    for (int i = 0; i < 2; i++) {
        const struct phase *generation = &legacy->generations[i];
        bool has_company = legacy->had_scavenge || legacy->generations[!i].name != NAME_NONE;
        if (generation->name != NAME_NONE && has_company)
            event_add_phase(pause, generation->name, generation->us);
    }
    if (pause->kind != KIND_YOUNG) legacy->remark_is_next = pause->kind == KIND_INITIAL_MARK;
    legacy->state = BETWEEN_RECORDS;
    legacy->times_are_concurrent = false;
    recorder_hold(r, pause);
}

static void take_close(struct legacy *legacy, struct recorder *r, const struct token *token) {
    struct span values = token->values;
    int64_t duration_ns = take_number(&values, 1e9);
    if (legacy->state == IN_RECORD && legacy->depth > 0) {
        close_part(legacy, duration_ns);
    } else if (legacy->state == IN_RECORD) {
        reach_to(&legacy->pause, token);
        close_pause(legacy, r, duration_ns);
    } else if (legacy->in_lone_part) {
        legacy->in_lone_part = false;
    } else if (legacy->state != IN_HEADLESS_RECORD) {
        recorder_unreadable(r, token->line, NAME_NO_OPENING);
        legacy->state = IN_HEADLESS_RECORD;
    }
}

/* Sizes belong to the innermost generation that is open, or else to the heap. */
static void take_sizes(struct legacy *legacy, const struct token *token) {
    enum space space = SPACE_HEAP;
    if (legacy->depth > 0) space = name_meaning(legacy->parts[legacy->depth - 1])->space;
    struct span values = token->values;
    legacy->pause.sizes[space] = take_change(&values);
}

/* Only the two pauses of a CMS cycle print a size that does not change. */
static void take_cms_sizes(struct legacy *legacy, struct recorder *r, const struct token *token) {
    struct event *pause = &legacy->pause;
    if (pause->kind == KIND_FULL) return;
    name_id name = recorder_name(r, token->name);
    apply_term(pause, name);
    if (pause->kind == KIND_YOUNG) {
        pause->kind = legacy->remark_is_next ? KIND_REMARK : KIND_INITIAL_MARK;
        jvm_note_collector(&recorder_segment(r)->jvm, COLLECTOR_CMS, false);
    }
    struct span values = token->values;
    struct change *size = &pause->sizes[name_meaning(name)->space], now = take_occupancy(&values);
    if (is_known(size)) now.before_kb = size->before_kb; /* from before the scavenge */
    *size = now;
}

static void take_g1_sizes(struct event *pause, const struct token *token) {
    enum { EDEN, EDEN_CAPACITY, EDEN_AFTER, EDEN_CAPACITY_AFTER, SURVIVORS, SURVIVORS_AFTER, ALL };
    struct span values = token->values;
    int64_t kb[ALL];
    for (int i = 0; i < ALL; i++) kb[i] = take_size_kb(&values);
    pause->sizes[SPACE_YOUNG] =
        (struct change){kb[EDEN] + kb[SURVIVORS], kb[EDEN_AFTER] + kb[SURVIVORS_AFTER],
                        kb[EDEN_CAPACITY_AFTER] + kb[SURVIVORS_AFTER]};
    pause->sizes[SPACE_HEAP] = take_change(&values);
    pause->flags |= HEAP_IS_ROUNDED;
    reach_to(pause, token);

    /* The phases after "Other" are parts of it. Take them out, so that no time counts twice. */
    int64_t listed_us = 0;
    for (struct phase *phase = pause->phases + pause->phase_count; phase > pause->phases;) {
        if ((--phase)->name == NAME_OTHER) {
            *phase =
                (struct phase){(uint32_t)greatest(0, phase->us - listed_us), NAME_OTHER_UNLISTED};
            break;
        }
        listed_us += phase->us;
    }
}

static void take_concurrent(struct legacy *legacy, struct recorder *r, const struct token *token) {
    struct event event = blank_event;
    struct span values = token->values;
    recorder_begin(r, &event, EVENT_CONCURRENT, token);
    event.name = recorder_name(r, token->name);
    event.flags = name_meaning(event.name)->flags;
    event.duration_ns = greatest(0, take_number(&values, 1e9));
    legacy->times_are_concurrent = token->kind == TOKEN_CMS_PHASE;
    recorder_add(r, &event);
}

/* What a pause prints after its duration. */
static void take_afterword(struct legacy *legacy, struct recorder *r, const struct token *token) {
    struct span values = token->values;
    struct change *meta = &r->held.sizes[SPACE_META];
    switch (token->kind) {
    case TOKEN_G1_SIZES: take_g1_sizes(&r->held, token); break;
    case TOKEN_HEAP_AFTER: legacy->in_heap_after = true; break;
    case TOKEN_META_USED:
        if (legacy->in_heap_after && !is_known(meta))
            meta->before_kb = meta->after_kb = take_size_kb(&values);
        break;
    case TOKEN_TIMES:
        if (!legacy->times_are_concurrent) recorder_apply_detail(r, &r->held, token);
        break;
    case TOKEN_SPACE:
        if (!is_known(&r->held.sizes[name_meaning(recorder_name(r, token->name))->space]))
            recorder_apply_detail(r, &r->held, token);
        break;
    default: break;
    }
}

/* What a pause prints between its title and its duration. */
static void take_content(struct legacy *legacy, struct recorder *r, const struct token *token) {
    switch (token->kind) {
    case TOKEN_OPEN_BARE:
    case TOKEN_OPEN_PART: open_part(legacy, r, token); break;
    case TOKEN_CHANGE: take_sizes(legacy, token); break;
    case TOKEN_OCCUPANCY:
        if (!in_scavenge(legacy)) take_cms_sizes(legacy, r, token);
        break;
    case TOKEN_FAILED:
        legacy->pause.flags |= recorder_segment(r)->jvm.collector == COLLECTOR_G1
                                   ? EVACUATION_FAILED
                                   : PROMOTION_FAILED;
        break;
    case TOKEN_TIMES: break; /* of a scavenge or a concurrent phase */
    default: recorder_apply_detail(r, &legacy->pause, token); break;
    }
}

static bool proves_record(const struct token *token) {
    return token->kind == TOKEN_OPEN_PART || token->kind == TOKEN_CHANGE ||
           token->kind == TOKEN_OCCUPANCY || token->kind == TOKEN_THRESHOLD ||
           (token->kind == TOKEN_SPACE && token->name.at < token->name.end);
}

void legacy_take(struct legacy *legacy, struct recorder *r, const struct token *token) {
    if (token->kind == TOKEN_PHASE_MS) { /* by far the most common, and only ever an afterword */
        if (r->is_holding) recorder_apply_phase(r, &r->held, token);
        return;
    }
    if (legacy->state == IN_DOUBTFUL_RECORD && proves_record(token)) {
        recorder_release(r);
        legacy->state = IN_RECORD;
    }
    if (token->kind == TOKEN_OPEN_PAUSE || token->kind == TOKEN_OPEN_DOUBTFUL ||
        (token->kind == TOKEN_OPEN_BARE && legacy->state != IN_RECORD))
        open_pause(legacy, r, token);
    else if (token->kind == TOKEN_CLOSE)
        take_close(legacy, r, token);
    else if (token->kind == TOKEN_CMS_PHASE || token->kind == TOKEN_G1_PHASE)
        take_concurrent(legacy, r, token);
    else if (legacy->state == IN_RECORD)
        take_content(legacy, r, token);
    else if (token->kind == TOKEN_OPEN_PART)
        legacy->in_lone_part = true;
    else if (r->is_holding)
        take_afterword(legacy, r, token);
    else if (token->kind == TOKEN_TIMES && legacy->state == IN_HEADLESS_RECORD)
        legacy->state = BETWEEN_RECORDS;
}
