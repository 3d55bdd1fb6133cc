/* Hands each token to the JVM that printed it, and reads what is common to both formats. */
#include "read/parser.h"

#include <stdlib.h>
#include <string.h>

#include "read/fields.h"
#include "read/legacy.h"
#include "read/relay.h"
#include "read/unified.h"

enum { MAX_STREAMS = 64, RELAY_FROM_LINES = 10000 };

/* The lines of one container or process. A file without prefixes is a single stream. */
struct stream {
    struct recorder recorder;
    struct legacy legacy;
    struct unified unified;
    int64_t last_switch;
};

struct parser {
    struct gc_log *log;
    const char *file;
    size_t first_segment;
    bool is_long;
    struct relay *relay; /* NULL unless the file has proved to be long */
    struct lexer lexer;
    struct repeats repeats;

    /* The rest, and the log, is the receiver's state of invariant [relay]. */
    char gap[128]; /* keeps the two threads off each other's cache lines */
    bool saw_openj9;
    int64_t switches; /* between sources */
    name_id row_source;
    size_t prefix_length;
    char prefix[MAX_NAME_BYTES];
    struct stream *stream; /* NULL until the current source prints something of interest */
    size_t stream_count;
    struct stream streams[MAX_STREAMS];
};

struct parser *parser_create(struct gc_log *log, const char *file) {
    struct parser *parser = must_have(calloc(1, sizeof *parser));
    parser->log = log;
    parser->file = gc_log_add_file(log, file);
    parser->first_segment = log->segments.count;
    parser->lexer.repeats = &parser->repeats;
    return parser;
}

static void end_segment(struct stream *stream) {
    legacy_abandon(&stream->legacy, &stream->recorder);
    unified_abandon(&stream->unified, &stream->recorder);
    recorder_end_segment(&stream->recorder);
    stream->legacy.remark_is_next = false;
}

static name_id current_source(const struct parser *parser) {
    if (parser->prefix_length == 0) return parser->row_source;
    return names_intern(parser->log->names, parser->prefix, parser->prefix + parser->prefix_length);
}

/* With too many streams, the one that has been quiet longest makes room. If it speaks again, it
 * gets a new segment; only a record that it had open is lost, and that is reported. */
static struct stream *find_stream(struct parser *parser) {
    name_id source = current_source(parser);
    struct stream *stream = parser->streams;
    for (size_t i = 0; i < parser->stream_count; i++) {
        if (parser->streams[i].recorder.source == source) return &parser->streams[i];
        if (parser->streams[i].last_switch < stream->last_switch) stream = &parser->streams[i];
    }
    if (parser->stream_count < MAX_STREAMS)
        stream = &parser->streams[parser->stream_count++];
    else
        end_segment(stream);
    recorder_start(&stream->recorder, parser->log, parser->file, source);
    unified_start(&stream->unified);
    return stream;
}

static struct stream *current_stream(struct parser *parser) {
    if (!parser->stream) parser->stream = find_stream(parser);
    parser->stream->last_switch = parser->switches;
    return parser->stream;
}

static bool has_begun(const struct stream *stream) {
    const struct recorder *r = &stream->recorder;
    return r->is_holding || (r->segment && r->segment->journal.bytes.count > 0) ||
           stream->legacy.state == IN_RECORD || stream->unified.started_count > 0;
}

/* JDK 8 repeats its banner in each rotated file, after a line that says so. */
static void take_opening(struct stream *stream, const struct token *token) {
    if (has_begun(stream)) end_segment(stream);
    struct segment *segment = recorder_segment(&stream->recorder);
    if (token->kind == TOKEN_ROTATED) segment->is_rotated = true;
    segment->has_header = true;
    segment->starts_jvm = !segment->is_rotated;
    name_id name = recorder_name(&stream->recorder, token->name);
    if (token->kind == TOKEN_BANNER) segment->jvm.version = name;
    if (token->kind == TOKEN_USING) segment->jvm.is_unified = true;
}

/* A number, in bytes if a unit follows it. */
static int64_t take_amount(struct span values) {
    struct span size = values;
    int64_t kb = take_size_kb(&size);
    return kb == ABSENT ? take_number(&values, 1) : least(kb, MAX_FIELD / 1024) * 1024;
}

static void take_flag(struct recorder *r, const struct token *token) {
    struct setting setting = {.name = token->term, .value = take_amount(token->values)};
    if (token->name.at < token->name.end) {
        setting.is_switch = setting.value == ABSENT;
        if (setting.is_switch) setting.value = token->name.at[-1] == '+';
        setting.name = names_intern(r->log->names, token->name.at, token->name.end);
    }
    struct jvm *jvm = &recorder_segment(r)->jvm;
    if (setting.value) jvm_note_term(jvm, name_meaning(setting.name));
    jvm_note_setting(jvm, setting);
}

static void take_setting(struct stream *stream, const struct token *token) {
    struct recorder *r = &stream->recorder;
    struct segment *segment = recorder_segment(r);
    /* In the midst of a log, a flag or a word such as "Memory:" is the program's own output. */
    bool is_early = !has_begun(stream);
    switch (token->kind) {
    case TOKEN_VERSION: segment->jvm.version = recorder_name(r, token->name); break;
    case TOKEN_HEAP_SUMMARY:
        recorder_name(r, token->name);
        segment->has_header = true;
        break;
    case TOKEN_FLAG:
        if (is_early) take_flag(r, token);
        break;
    case TOKEN_MEMORY:
        if (!is_early || segment->jvm.memory_kb || !segment->has_header) break;
        segment->jvm.memory_kb = take_amount(token->values) / 1024;
        segment->jvm.memory_place = (struct place){r->file, token->line};
        break;
    case TOKEN_CPUS: segment->jvm.cpus = take_amount(token->values); break;
    default: take_flag(r, token); break;
    }
}

static void take_stop(struct recorder *r, const struct token *token) {
    struct event event = blank_event;
    struct span values = token->values;
    recorder_begin(r, &event, token->kind == TOKEN_STALL ? EVENT_STALL : EVENT_SAFEPOINT, token);
    if (token->kind == TOKEN_STALL) {
        event.name = token->term;
        event.duration_ns = take_number(&values, 1e6);
        jvm_note_term(&recorder_segment(r)->jvm, name_meaning(event.name));
        if (event.name == NAME_PACING && event.duration_ns == 0) return;
    } else if (token->kind == TOKEN_STOPPED) {
        event.duration_ns = take_number(&values, 1e9);
        event.reaching_ns = take_number(&values, 1e9);
    } else { /* the parts between the first and the total differ from JDK to JDK */
        event.name = names_intern(r->log->names, token->name.at, token->name.end);
        event.reaching_ns = take_number(&values, 1);
        values = last_number_in(values);
        event.duration_ns = take_number(&values, 1);
    }
    recorder_add(r, &event);
}

/* A notice has no time of its own, unless the JVM's log printed it. A program's may be any. */
static void take_notice(struct recorder *r, const struct token *token) {
    struct event event = blank_event;
    struct token timeless = {.line = token->line};
    recorder_begin(r, &event, EVENT_NOTICE, token->uptime.at ? token : &timeless);
    event.name = token->term;
    event.flags = name_meaning(event.name)->flags;
    jvm_note_term(&recorder_segment(r)->jvm, name_meaning(event.name));
    recorder_add(r, &event);
}

static void take_dropped(struct recorder *r, const struct token *token) {
    struct span values = token->values;
    int64_t count = take_number(&values, 1);
    losses_add(&r->log->missing, (struct place){r->file, token->line}, "-Xlog:async dropped %s",
               COUNTED(count, "message"));
}

/* A prefix is interned only once its source prints something of interest. */
static void take_source(struct parser *parser, const struct token *token) {
    parser->stream = NULL;
    parser->switches++;
    parser->row_source = token->term;
    parser->prefix_length = (size_t)least(token->name.end - token->name.at, sizeof parser->prefix);
    memcpy(parser->prefix, token->name.at, parser->prefix_length);
}

static void take(void *context, const struct token *token) {
    struct parser *parser = context;
    if (token->kind == TOKEN_SOURCE) {
        take_source(parser, token);
        return;
    }
    struct stream *stream = current_stream(parser);
    switch (token->kind) {
    case TOKEN_OPENJ9: parser->saw_openj9 = true; break;
    case TOKEN_BANNER:
    case TOKEN_USING:
    case TOKEN_ROTATED: take_opening(stream, token); break;
    case TOKEN_VERSION:
    case TOKEN_HEAP_SUMMARY:
    case TOKEN_FLAG:
    case TOKEN_SETTING:
    case TOKEN_MEMORY:
    case TOKEN_CPUS: take_setting(stream, token); break;
    case TOKEN_NOTICE: take_notice(&stream->recorder, token); break;
    case TOKEN_DROPPED: take_dropped(&stream->recorder, token); break;
    case TOKEN_STOPPED:
    case TOKEN_SAFEPOINT:
    case TOKEN_STALL: take_stop(&stream->recorder, token); break;
    default:
        if (token->is_unified || token->kind == TOKEN_PAUSE_TAIL || token->kind == TOKEN_TRIGGER)
            unified_take(&stream->unified, &stream->recorder, token);
        else
            legacy_take(&stream->legacy, &stream->recorder, token);
    }
}

static const char *feed(struct parser *parser, const char *text, const char *stop) {
    lexer_resume(&parser->lexer, text, stop);
    for (const struct token *token; (token = lexer_next(&parser->lexer))->kind != TOKEN_END;)
        take(parser, token);
    return parser->lexer.at;
}

/* The tokens outlive the call, so they are lexed from a copy of the text. */
static const char *feed_by_relay(struct parser *parser, const char *text, const char *stop) {
    struct parcel *parcel = relay_next_parcel(parser->relay);
    size_t bytes = (size_t)(stop - text) + strlen(stop) + 1;
    RESERVE(parcel->text, bytes);
    const char *copy = memcpy(parcel->text.at, text, bytes);
    lexer_resume(&parser->lexer, copy, copy + (stop - text));
    for (const struct token *token; (token = lexer_next(&parser->lexer))->kind != TOKEN_END;) {
        if (parcel->tokens.count == parcel->tokens.capacity) RESERVE(parcel->tokens, 1);
        parcel->tokens.at[parcel->tokens.count++] = *token;
    }
    relay_send(parser->relay);
    return text + (parser->lexer.at - copy);
}

/* Reads one line, and those that a wrapped token takes with it, and keeps their text. */
static const char *feed_and_transcribe(struct parser *parser, const char *text) {
    const struct lexer *lexer = &parser->lexer;
    struct transcript_line line = {.file = parser->file, .number = lexer->line};
    const struct origin *origin = lexer->origins;
    const char *end = feed(parser, text, text + 1);
    if (!lexer->line_is_known) return end;
    line.source = current_source(parser);
    for (line.text = text; line.text < end; line.text += line.length + 1) {
        line.number = origin ? origin++->line : line.number + 1;
        line.length = (size_t)((const char *)memchr(line.text, '\n', end - line.text) - line.text);
        transcript_add(parser->log->transcript, &line);
    }
    return end;
}

const char *parser_feed(struct parser *parser, const char *text, const char *stop) {
    /* The reader of rows interns their sources itself, so it cannot share the names. */
    bool can_relay = !parser->log->transcript && !parser->lexer.origins;
    if (can_relay && !parser->is_long && parser->lexer.lines_read >= RELAY_FROM_LINES) {
        parser->is_long = true;
        parser->relay = relay_create(take, parser);
    }
    if (parser->relay) return feed_by_relay(parser, text, stop);
    if (!parser->log->transcript) return feed(parser, text, stop);
    while (text < stop) text = feed_and_transcribe(parser, text);
    return text;
}

size_t parser_feed_rows(struct parser *parser, const char *text, const char *stop,
                        const struct origin *origins, size_t *lines) {
    parser->lexer.origins = origins;
    size_t bytes = (size_t)(parser_feed(parser, text, stop) - text);
    *lines = (size_t)(parser->lexer.origins - origins);
    return bytes;
}

void parser_report(struct parser *parser, int64_t line, name_id reason) {
    relay_wait(parser->relay);
    gc_log_add_unreadable(parser->log, (struct place){parser->file, line}, reason);
}

void parser_skip_line(struct parser *parser, name_id reason) {
    parser_report(parser, ++parser->lexer.line, reason);
}

void parser_wait(struct parser *parser) { relay_wait(parser->relay); }

void parser_settle(struct parser *parser) {
    for (size_t i = 0; i < parser->stream_count; i++)
        recorder_release(&parser->streams[i].recorder);
}

enum file_content parser_finish(struct parser *parser, int64_t lines) {
    struct gc_log *log = parser->log;
    relay_destroy(parser->relay);
    for (struct stream *s = parser->streams; s < parser->streams + parser->stream_count; s++) {
        unified_suspend(&s->unified, &s->recorder);
        end_segment(s);
    }
    enum file_content content = parser->saw_openj9 ? CONTENT_OPENJ9 : CONTENT_NOTHING;
    for (size_t i = parser->first_segment; i < log->segments.count; i++)
        if (segment_is_log(log->segments.at[i])) content = CONTENT_GC_LOG;
    log->lines += lines ? lines : parser->lexer.line;
    log->repeated_lines += parser->repeats.found;
    log->unknown_lines += parser->lexer.unknown_lines;
    free(parser);
    return content;
}
