/* A log's events as tables for the page, which page/events.js reads.
 *
 * A figure that mostly follows from others is stored as what is left when they are taken away,
 * since a column of zeroes takes no room. */
#include <linkhash.h>
#include <stdlib.h>

#include "show/html_parts.h"

/* clang-format off */
enum {
    SHAPE, RUN, FILE_NUMBER, LINE, START_MS, START_REST, CLOCK, ZONE, DURATION, LOST,
    GROWTH, AFTER, PEAK, CAPACITY, META, ALLOCATED, INTERVAL, PROMOTED, OLD_FREED, EVENT_COLUMNS
};
/* clang-format on */

static const struct column event_columns[EVENT_COLUMNS] = {
    [SHAPE] = {"shape", AS_IS},
    [RUN] = {"run", AS_STEPS},
    [FILE_NUMBER] = {"file", AS_STEPS},
    [LINE] = {"line", AS_STEPS},
    [START_MS] = {"startMs", AS_STEPS},
    [START_REST] = {"startRest", AS_IS}, /* see put_start() */
    [CLOCK] = {"clockMs", AS_STEPS},     /* the date, less the start */
    [ZONE] = {"zoneMinutes", AS_STEPS},
    [DURATION] = {"duration", AS_IS}, /* of a safepoint, beyond the pauses since the last */
    [LOST] = {"lostRest", AS_IS},     /* of a pause or safepoint, beyond that duration */
    [GROWTH] = {"growth", AS_STEPS},  /* the heap before, less the previous heap after */
    [AFTER] = {"after", AS_STEPS},
    [PEAK] = {"peak", AS_STEPS},
    [CAPACITY] = {"capacity", AS_STEPS},
    [META] = {"meta", AS_STEPS},
    [ALLOCATED] = {"allocatedRest", AS_IS}, /* beyond the growth */
    [INTERVAL] = {"intervalRest", AS_IS},   /* beyond the time since the previous sizes */
    [PROMOTED] = {"promoted", AS_IS},
    [OLD_FREED] = {"oldFreed", AS_IS},
};

struct packer {
    const struct precision *precision;
    json_object *shapes; /* what many events have in common */
    struct lh_table *shape_numbers;
    int64_t last_after_kb, last_end_us;
    int64_t paused_units; /* since the last safepoint */
    int64_t promoted_carry_kb, freed_carry_kb;
};

static const char *failure_of(uint32_t flags) {
    return flags & CONCURRENT_MODE_FAILED ? "concurrent-mode"
           : flags & PROMOTION_FAILED     ? "promotion"
           : flags & EVACUATION_FAILED    ? "evacuation"
                                          : "";
}

static int64_t shape_number(struct packer *packer, const struct event *event) {
    static const char *const types[] = {[EVENT_PAUSE] = "pause",
                                        [EVENT_CONCURRENT] = "concurrent",
                                        [EVENT_SAFEPOINT] = "safepoint",
                                        [EVENT_STALL] = "stall"};
    uintptr_t key = event->flags & (EVACUATION_FAILED | PROMOTION_FAILED | CONCURRENT_MODE_FAILED);
    key = (key * COUNT_OF(types) + event->type) * KIND_COUNT + event->kind;
    key = (key * MAX_NAMES + (uintptr_t)event->name) * MAX_NAMES + (uintptr_t)event->cause;
    void *number;
    if (lh_table_lookup_ex(packer->shape_numbers, (void *)key, &number)) return (intptr_t)number;
    number = (void *)json_object_array_length(packer->shapes);
    if (lh_table_insert(packer->shape_numbers, (void *)key, number) != 0) must_have(NULL);

    json_object *shape = add_object(packer->shapes, NULL);
    add_text(shape, "type", types[event->type]);
    add_member(shape, "kind", must_have(json_object_new_string(kind_id(event->kind))));
    add_whole(shape, "name", event->name);
    add_whole(shape, "cause", event->cause);
    add_text(shape, "failure", failure_of(event->flags));
    add_member(shape, "isSum",
               must_have(json_object_new_boolean(name_meaning(event->name)->role == TERM_SUM)));
    return (intptr_t)number;
}

static int64_t in_units(int64_t value, int64_t unit) {
    return (value + (value < 0 ? -unit : unit) / 2) / unit;
}

static int64_t size_cell(const struct packer *packer, int64_t kb) {
    return kb == ABSENT ? EMPTY : in_units(kb, packer->precision->unit_kb);
}

/* What rounding leaves over is carried to the next amount, so that their sums stay right. */
static int64_t amount_cell(const struct packer *packer, int64_t kb, int64_t *carry_kb) {
    if (kb == ABSENT) return EMPTY;
    int64_t units = greatest(0, in_units(kb + *carry_kb, packer->precision->unit_kb));
    *carry_kb += kb - units * packer->precision->unit_kb;
    return units;
}

/* Takes away what rounding durations to microseconds has added. */
static int64_t rest_cell(const struct packer *packer, int64_t rest_us) {
    return llabs(rest_us) * 1000 <= packer->precision->unit_ns ? 0 : rest_us;
}

/* Returns the duration as the page will see it, in microseconds. */
static int64_t put_duration(struct packer *packer, int64_t *cells, const struct entry *entry) {
    int64_t unit_ns = packer->precision->unit_ns;
    int64_t units = cells[DURATION] = in_units(entry->event.duration_ns, unit_ns);
    int64_t likely_lost_us = 0;
    if (entry->event.type == EVENT_PAUSE) {
        packer->paused_units = least(packer->paused_units + units, INT64_MAX / 2);
        likely_lost_us = units * unit_ns / 1000;
    } else if (entry->event.type == EVENT_SAFEPOINT) {
        cells[DURATION] -= packer->paused_units;
        packer->paused_units = 0;
        likely_lost_us = greatest(0, cells[DURATION]) * unit_ns / 1000;
    }
    cells[LOST] = rest_cell(packer, entry->lost_us - likely_lost_us);
    return units * unit_ns / 1000;
}

/* Logs stamp either the start or the end of an event, in whole milliseconds. So the rest is zero if
 * the start is whole, and else one more than the microseconds of the end. */
static void put_start(int64_t *cells, const struct entry *entry, int64_t end_us) {
    const struct stamp *stamp = &entry->event.start;
    if (entry->time_us == ABSENT) return;
    cells[START_MS] = entry->time_us / 1000;
    cells[START_REST] = entry->time_us % 1000 == 0 ? 0 : 1 + end_us % 1000;
    if (stamp->date_us == ABSENT) return;
    cells[CLOCK] = in_units(stamp->date_us - entry->time_us, 1000);
    cells[ZONE] = stamp->zone_minutes;
}

static void put_sizes(struct packer *packer, int64_t *cells, const struct entry *entry,
                      int64_t end_us) {
    const struct change *heap = &entry->event.sizes[SPACE_HEAP];
    cells[META] = size_cell(packer, entry->event.sizes[SPACE_META].after_kb);
    cells[PROMOTED] = amount_cell(packer, entry->promoted_kb, &packer->promoted_carry_kb);
    cells[OLD_FREED] = amount_cell(packer, entry->old_freed_kb, &packer->freed_carry_kb);
    cells[CAPACITY] = size_cell(packer, heap->capacity_kb);
    cells[PEAK] = size_cell(packer, entry->event.peak_kb);
    if (!is_known(heap)) return;
    cells[GROWTH] = size_cell(packer, heap->before_kb) - size_cell(packer, packer->last_after_kb);
    cells[AFTER] = size_cell(packer, heap->after_kb);
    if (entry->allocated_kb != ABSENT)
        cells[ALLOCATED] = in_units(entry->allocated_kb - (heap->before_kb - packer->last_after_kb),
                                    packer->precision->unit_kb);
    if (entry->interval_us != ABSENT)
        cells[INTERVAL] = rest_cell(packer, entry->interval_us - (end_us - packer->last_end_us));
    packer->last_after_kb = heap->after_kb;
    if (entry->time_us != ABSENT) packer->last_end_us = end_us;
}

json_object *pack_events(const struct ranking *ranking, const struct precision *precision) {
    json_object *events = must_have(json_object_new_object());
    add_whole(events, "unitNs", precision->unit_ns);
    add_whole(events, "unitKb", precision->unit_kb);
    struct packer packer = {precision, .shapes = add_list(events, "shapes"),
                            .shape_numbers = must_have(lh_kptr_table_new(64, NULL))};
    struct table *table = table_create(event_columns, EVENT_COLUMNS);
    struct walk walk;
    walk_start(&walk, ranking, precision->minor_share);
    for (const struct entry *entry; (entry = walk_next(&walk));) {
        int64_t cells[EVENT_COLUMNS];
        for (int i = 0; i < EVENT_COLUMNS; i++) cells[i] = EMPTY;
        cells[SHAPE] = shape_number(&packer, &entry->event);
        cells[RUN] = run_number(ranking->summary, entry->run);
        cells[FILE_NUMBER] = walk.file;
        cells[LINE] = entry->event.line;
        int64_t end_us = entry->time_us + put_duration(&packer, cells, entry);
        if (entry->event.type == EVENT_PAUSE) { /* it takes over what was left out */
            cells[LOST] += walk.skipped_lost_us;
            walk.skipped_lost_us = 0;
        }
        put_start(cells, entry, end_us);
        put_sizes(&packer, cells, entry, end_us);
        table_add_row(table, cells);
    }
    lh_table_free(packer.shape_numbers);
    add_member(events, "isThinned", must_have(json_object_new_boolean(walk.has_skipped)));
    add_member(events, "table", table_finish(table));
    return events;
}
