/* The parts of a page that grow with the log. html.c decides how much of each there is room for. */
#ifndef TENURE_ANALYZE_HTML_PARTS_H
#define TENURE_ANALYZE_HTML_PARTS_H

#include "show/html_table.h"
#include "study/summary.h"

/* Which of a log's events matter most. */
struct ranking {
    const struct summary *summary;
    /* For each event, in the order of the replay: the share of those of its type that are longer.
     * It is zero for the longest, and for those that the report cites. */
    VECTOR(float) ranks;
    VECTOR(struct place) cited; /* sorted */
};

enum { ALWAYS_KEPT = 1000 }; /* of the longest events of each type */

void ranking_make(struct ranking *ranking, const struct summary *summary, json_object *report);
void ranking_destroy(struct ranking *ranking);

/* Walks the events that a part of the page holds. */
struct walk {
    struct replay replay;
    const struct ranking *ranking;
    double minor_share;
    size_t replayed;
    int64_t row, file; /* the latest event's: in the table of events, and in the log's files */
    float rank;
    bool has_skipped;
    int64_t skipped_lost_us; /* what the minor events that were left out cost, in all */
};

/* Minor events are the safepoints and concurrent phases that give no size. Those that rank beyond
 * `minor_share` are left out. */
void walk_start(struct walk *walk, const struct ranking *ranking, double minor_share);
const struct entry *walk_next(struct walk *walk);

/* `guess` is tried first. */
int64_t file_number(const struct gc_log *log, const char *file, int64_t guess);

/* How exactly the table of events gives the log. */
struct precision {
    int64_t unit_ns, unit_kb;
    double minor_share;
};

/* Each event's time, duration, kind and heap sizes. */
json_object *pack_events(const struct ranking *ranking, const struct precision *precision);

/* The phases, generations and CPU times of the events that rank within `share`. */
json_object *pack_details(const struct ranking *ranking, double minor_share, double share);

/* The text of the events that rank within `share`, and the cited lines. Gives up and returns NULL
 * when that takes over `room` bytes. Either way, `*bytes` is what all of it takes, or would. */
json_object *pack_lines(const struct ranking *ranking, double minor_share, double share,
                        double room, double *bytes);

#endif
