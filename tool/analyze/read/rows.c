#include "read/rows.h"

#include <stdlib.h>
#include <string.h>

#include "read/fields.h"

enum {
    BATCH_BYTES = 256 << 10,
    LOOKAHEAD_LINES = 16, /* kept back, for a token to run on into */
    SOURCES = 64,
};

/* Whole lines, and where each came from. */
struct batch {
    VECTOR(char) text;
    VECTOR(struct origin) origins;
};

struct held_row {
    size_t text_at, origin_at; /* in the batch */
    bool ties;                 /* the export gives it the same time as the row before */
};

struct rows {
    struct parser *parser;
    struct names *names;
    enum { UNDECIDED, OLDEST_FIRST, NEWEST_FIRST } order;
    bool ties_run_forward; /* a stable sort leaves the rows of one instant as they were written */
    struct batch batch;
    VECTOR(struct held_row) held; /* unless the oldest is first */
    struct label last_time;
    int64_t time_votes; /* by the export's own times: positive for oldest first */
};

size_t strip_controls(char *text, size_t length, size_t *cut) {
    *cut = 0;
    if (!memchr(text, '\033', length) && !memchr(text, '\0', length)) return length;
    char *out = text;
    for (const char *at = text, *end = text + length; at < end; at++) {
        if (*at == '\033' && (at + 1 == end || at[1] == '[')) {
            const char *last = at + 2;
            while (last < end && last < at + MAX_CODE_BYTES - 1 && *last >= '0' && *last <= '?')
                last++;
            if (last >= end) {
                *cut = (size_t)(end - at);
                memmove(out, at, *cut);
                return (size_t)(out - text) + *cut;
            }
            if (*last >= '@' && *last <= '~') {
                at = last;
                continue;
            }
        }
        if (*at) *out++ = *at;
    }
    return (size_t)(out - text);
}

/* ---- Which way time runs. ---- */

struct votes {
    int64_t forward, backward;           /* by time stamps, within each source */
    int64_t ties_forward, ties_backward; /* by the order of a pause's lines */
};

/* The last lines of a pause, in the order in which they are printed; zero for any other. */
static int rank_in_pause(enum token_kind kind) {
    if (kind == TOKEN_PHASE_MS || kind == TOKEN_SPACE || kind == TOKEN_REGIONS) return 1;
    if (kind == TOKEN_PAUSE_END || kind == TOKEN_G1_SIZES) return 2;
    return kind == TOKEN_TIMES ? 3 : 0;
}

static int64_t time_of(const struct token *token) {
    struct stamp stamp = stamp_before(token);
    if (stamp.date_us != ABSENT) return stamp.date_us;
    return stamp.uptime_us != ABSENT ? stamp.uptime_us : token->gc_id;
}

/* The text must be as the lexer wants it. `rows` is NULL if each line is a row. */
static struct votes count_votes(const char *text, size_t length, const struct rows *rows) {
    struct votes votes = {0};
    struct lexer lexer = {.origins = rows ? rows->batch.origins.at : NULL};
    int64_t latest[SOURCES] = {0}, timed_row = ABSENT, row = 0, ranked_row = 0;
    int rank = 0;
    lexer_resume(&lexer, text, text + length);
    for (const struct token *token; (token = lexer_next(&lexer))->kind != TOKEN_END;) {
        if (token->kind == TOKEN_SOURCE) continue;
        if (!rows) row = token->line;
        while (rows && (size_t)row + 1 < rows->held.count &&
               rows->held.at[row + 1].origin_at < (size_t)lexer.lines_read)
            row++;
        if (rows && row == ranked_row + 1 && rows->held.at[row].ties && rank > 0) {
            votes.ties_forward += rank_in_pause(token->kind) == rank + 1;
            votes.ties_backward += rank > 1 && rank_in_pause(token->kind) == rank - 1;
        }
        rank = rank_in_pause(token->kind);
        ranked_row = row;

        int64_t time = time_of(token) + 1, *before = &latest[lexer.source_hash % SOURCES];
        if (time == 0 || row == timed_row) continue;
        votes.forward += *before && time > *before;
        votes.backward += time < *before;
        *before = time;
        timed_row = row;
    }
    return votes;
}

/* Without an export's word for it, time that goes back may as well be one JVM after another. */
bool runs_backwards(const char *text, size_t length) {
    const char *last_break = memrchr(text, '\n', length);
    if (!last_break) return false;
    char *lines = must_have(strndup(text, (size_t)(last_break + 1 - text)));
    struct votes votes = count_votes(lines, strlen(lines), NULL);
    free(lines);
    return votes.backward >= 2 && votes.backward > 4 * votes.forward;
}

static const char *closed_text(struct batch *batch) {
    RESERVE(batch->text, 1);
    batch->text.at[batch->text.count] = '\0';
    return batch->text.at;
}

static void decide_order(struct rows *rows) {
    struct votes votes = count_votes(closed_text(&rows->batch), rows->batch.text.count, rows);
    int64_t lead = votes.forward - votes.backward;
    rows->order = (lead ? lead : rows->time_votes) < 0 ? NEWEST_FIRST : OLDEST_FIRST;
    rows->ties_run_forward = votes.ties_forward > votes.ties_backward;
}

/* Times are numbers, or dates that sort as text. */
static int order_of_times(const char *a, const char *b) {
    size_t a_digits = strspn(a, "0123456789"), b_digits = strspn(b, "0123456789");
    return a_digits != b_digits ? order_of(a_digits, b_digits) : order_of(strcmp(a, b), 0);
}

/* ---- Passing rows on. ---- */

static void pass_on(struct rows *rows, struct batch *batch, size_t lookahead_lines) {
    if (batch->origins.count <= lookahead_lines) return;
    const char *text = closed_text(batch), *stop = text + batch->text.count;
    for (size_t i = 0; i < lookahead_lines; i++)
        stop = (const char *)memrchr(text, '\n', (size_t)(stop - 1 - text)) + 1;
    size_t lines, bytes = parser_feed_rows(rows->parser, text, stop, batch->origins.at, &lines);
    memmove(batch->text.at, text + bytes, batch->text.count -= bytes);
    memmove(batch->origins.at, batch->origins.at + lines,
            (batch->origins.count -= lines) * sizeof *batch->origins.at);
}

static void add_text(struct batch *batch, const char *text, size_t length) {
    RESERVE(batch->text, length + 1);
    memcpy(batch->text.at + batch->text.count, text, length);
    batch->text.count += length;
}

static void pass_on_in_reverse(struct rows *rows) {
    struct batch out = {0}, *in = &rows->batch;
    PUSH(rows->held, (struct held_row){in->text.count, in->origins.count, false});
    const struct held_row *end = &rows->held.at[rows->held.count - 1];
    for (const struct held_row *first; end > rows->held.at; end = first) {
        for (first = end - 1; rows->ties_run_forward && first->ties;) first--;
        add_text(&out, in->text.at + first->text_at, end->text_at - first->text_at);
        for (size_t i = first->origin_at; i < end->origin_at; i++)
            PUSH(out.origins, in->origins.at[i]);
        if (out.text.count >= BATCH_BYTES) pass_on(rows, &out, LOOKAHEAD_LINES);
    }
    pass_on(rows, &out, 0);
    free(out.text.at);
    free(out.origins.at);
}

/* Long names, such as those of CloudWatch's streams, may differ only near their ends. */
static name_id name_of_source(struct rows *rows, const char *source) {
    size_t length = source ? strlen(source) : 0;
    if (length < MAX_NAME_BYTES - 1)
        return source ? names_intern(rows->names, source, source + length) : NAME_NONE;
    char *shortened = text_of("%.68s~%08x", source, (unsigned)hash_of_line(source, length, 0));
    name_id name = names_intern(rows->names, shortened, shortened + strlen(shortened));
    free(shortened);
    return name;
}

static void hold(struct rows *rows, const struct row *row) {
    struct label time = label_of("%s", row->time ? row->time : "");
    bool has_times = *time.text && *rows->last_time.text;
    int order = has_times ? order_of_times(time.text, rows->last_time.text) : 0;
    rows->time_votes += order;
    rows->last_time = time;
    PUSH(rows->held, (struct held_row){rows->batch.text.count, rows->batch.origins.count,
                                       has_times && order == 0});
}

void rows_add(struct rows *rows, const struct row *row) {
    struct batch *batch = &rows->batch;
    if (rows->order != OLDEST_FIRST) hold(rows, row);
    size_t start = batch->text.count, cut;
    add_text(batch, row->text.at, (size_t)(row->text.end - row->text.at));
    batch->text.count =
        start + strip_controls(batch->text.at + start, batch->text.count - start, &cut);
    if (batch->text.count == start || batch->text.at[batch->text.count - 1] != '\n')
        add_text(batch, "\n", 1);
    struct origin origin = {row->line, name_of_source(rows, row->source)};
    for (const char *at = batch->text.at + start, *end = batch->text.at + batch->text.count;
         (at = memchr(at, '\n', (size_t)(end - at))); at++)
        PUSH(batch->origins, origin);

    if (batch->text.count < BATCH_BYTES) return;
    if (rows->order == UNDECIDED) decide_order(rows);
    if (rows->order == OLDEST_FIRST) pass_on(rows, batch, LOOKAHEAD_LINES);
}

void rows_flush(struct rows *rows) {
    if (rows->order == UNDECIDED && rows->held.count > 0) decide_order(rows);
    if (rows->order == OLDEST_FIRST) pass_on(rows, &rows->batch, 0);
}

struct rows *rows_create(struct parser *parser, struct names *names, bool is_newest_first) {
    struct rows *rows = must_have(malloc(sizeof *rows));
    *rows = (struct rows){
        .parser = parser, .names = names, .order = is_newest_first ? NEWEST_FIRST : UNDECIDED};
    return rows;
}

void rows_finish(struct rows *rows) {
    rows_flush(rows);
    if (rows->order == NEWEST_FIRST) pass_on_in_reverse(rows);
    free(rows->batch.text.at);
    free(rows->batch.origins.at);
    free(rows->held.at);
    free(rows);
}
