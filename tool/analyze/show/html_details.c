/* What the page shows of an event once it is opened, which page/details.js reads. An event's phases
 * and ages are the next rows of two further tables. */
#include "show/html_parts.h"

#define SPACE_COLUMNS(space) \
    {space "Before", AS_STEPS}, {space "After", AS_STEPS}, { space "Capacity", AS_STEPS }
#define SPACE_CELLS(change) \
    cell_of((change).before_kb), cell_of((change).after_kb), cell_of((change).capacity_kb)

static const struct column detail_columns[] = {
    {"event", AS_STEPS},        {"linesBefore", AS_IS}, {"linesAfter", AS_IS},
    {"phases", AS_IS},          {"ages", AS_IS},        {"gcId", AS_STEPS},
    {"reachingNs", AS_IS},      {"userMs", AS_IS},      {"sysMs", AS_IS},
    {"realMs", AS_IS},          {"threshold", AS_IS},   {"workers", AS_IS},
    {"liveKb", AS_STEPS},       {"mainPhase", AS_IS},   {"mainPhaseUs", AS_IS},
    SPACE_COLUMNS("young"),     SPACE_COLUMNS("old"),   SPACE_COLUMNS("meta"),
    SPACE_COLUMNS("humongous"),
};
static const struct column phase_columns[] = {{"name", AS_IS}, {"us", AS_IS}};
static const struct column age_columns[] = {{"bytes", AS_IS}};

static void add_detail(struct table *table, int64_t row, const struct event *event, int64_t ages) {
    const struct phase *main_phase = event_main_phase(event);
    const int64_t cells[] = {
        row,
        event->lines_before,
        event->lines_after,
        event->phase_count,
        ages,
        cell_of(event->gc_id),
        cell_of(event->reaching_ns),
        cell_of(event->user_ms),
        cell_of(event->sys_ms),
        cell_of(event->real_ms),
        cell_of(event->threshold),
        event->workers > 0 ? event->workers : EMPTY,
        cell_of(event->live_kb),
        main_phase ? main_phase->name : EMPTY,
        main_phase ? main_phase->us : EMPTY,
        SPACE_CELLS(event->sizes[SPACE_YOUNG]),
        SPACE_CELLS(event->sizes[SPACE_OLD]),
        SPACE_CELLS(event->sizes[SPACE_META]),
        SPACE_CELLS(event->sizes[SPACE_HUMONGOUS]),
    };
    _Static_assert(COUNT_OF(cells) == COUNT_OF(detail_columns), "a cell for each column");
    table_add_row(table, cells);
}

json_object *pack_details(const struct ranking *ranking, double minor_share, double share) {
    struct table *details = table_create(detail_columns, COUNT_OF(detail_columns));
    struct table *phases = table_create(phase_columns, COUNT_OF(phase_columns));
    struct table *ages = table_create(age_columns, COUNT_OF(age_columns));
    struct walk walk;
    walk_start(&walk, ranking, minor_share);
    for (const struct entry *entry; (entry = walk_next(&walk));) {
        if (walk.rank > share) continue;
        const struct event *event = &entry->event;
        for (int i = 0; i < event->phase_count; i++)
            table_add_row(phases, (int64_t[]){event->phases[i].name, event->phases[i].us});
        int age_count = MAX_AGE;
        while (age_count > 0 && event->age_bytes[age_count - 1] <= 0) age_count--;
        for (int i = 0; i < age_count; i++) table_add_row(ages, &event->age_bytes[i]);
        add_detail(details, walk.row, event, age_count);
    }
    json_object *packed = must_have(json_object_new_object());
    add_member(packed, "table", table_finish(details));
    add_member(packed, "phases", table_finish(phases));
    add_member(packed, "ages", table_finish(ages));
    return packed;
}
