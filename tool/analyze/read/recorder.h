/* Turns one JVM's records, of either format, into events in the log's segments. */
#ifndef TENURE_ANALYZE_RECORDER_H
#define TENURE_ANALYZE_RECORDER_H

#include "model/log.h"
#include "read/lexer.h"

struct recorder {
    struct gc_log *log;
    const char *file;
    name_id source;
    struct segment *segment; /* NULL until there is something to put in it */
    struct stamp clock;      /* the latest seen; stands in where another thread took a stamp */
    struct stamp last_pause;
    bool prints_times; /* pauses here are followed by their CPU times */
    bool is_stamped;   /* the event that was begun last has a stamp of its own */
    bool is_holding;
    struct event held; /* the latest pause, kept back for the details that follow it */
    struct journal_state journal;
};

void recorder_start(struct recorder *r, struct gc_log *log, const char *file, name_id source);
struct segment *recorder_segment(struct recorder *r);
void recorder_end_segment(struct recorder *r);

/* Ends the segment if the token's time has gone back by more than late output would explain. */
void recorder_pass_time(struct recorder *r, const struct token *token);

/* Starts an event at the token's line and time, in a new segment if that time has gone back. */
void recorder_begin(struct recorder *r, struct event *event, enum event_type type,
                    const struct token *token);

/* Makes the token's line the last of the event's own text. */
static inline void reach_to(struct event *event, const struct token *token) {
    event->lines_after = token->line - event->line;
}

/* For a record that is stamped when it ends: moves its start back by its duration. */
void backdate(struct event *event);

/* Interns a name, and notes the collector that it gives away. */
name_id recorder_name(struct recorder *r, struct span text);

/* Applies a pause's title or qualifier, or each of the bracketed words after its title. */
void apply_term(struct event *event, name_id name);
void recorder_apply_groups(struct recorder *r, struct event *event, struct span groups);

/* Applies a token that means the same in both formats. */
void recorder_apply_detail(struct recorder *r, struct event *event, const struct token *token);
void recorder_apply_phase(struct recorder *r, struct event *event, const struct token *token);

void recorder_hold(struct recorder *r, const struct event *pause);
void recorder_release(struct recorder *r);

/* Records any event but a pause. */
void recorder_add(struct recorder *r, struct event *event);
void recorder_unreadable(struct recorder *r, int64_t line, name_id reason);

#endif
