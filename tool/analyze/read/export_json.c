/* An export is a series of JSON objects, alone or in a list. An object with a message is a row;
 * one without is searched for rows, as CloudWatch's {"events": [...]} is. */
#include <json.h>
#include <stdlib.h>
#include <string.h>

#include "read/export.h"

enum { MAX_TITLE_LINES = 8 };

struct json_export {
    struct parser *parser;
    json_tokener *tokener;
    VECTOR(char) pending; /* starts at a line, or where a value ended */
    size_t seen;          /* of `pending`: by the tokener if `in_value`, or to hold no line break */
    bool in_value, follows_row;
    int64_t line; /* of the start of `pending` */
};

/* json-c keeps no positions, so each row's line is found by looking for its message's key. */
struct walk {
    struct rows *rows;
    const char *const *outer; /* the fields of the row that this text is the message of, or NULL */
    struct span rest;
    int64_t line;
    bool has_rows;
};

struct fields {
    const char *text[ROLE_COUNT], *message_key;
    size_t rank[ROLE_COUNT];
};

static int64_t count_lines(const char *at, const char *end) {
    int64_t count = 0;
    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++) count++;
    return count;
}

static void offer(struct fields *fields, const char *key, json_object *value, int depth) {
    struct column column = column_named(key);
    bool is_text = json_object_is_type(value, json_type_string);
    if (json_object_is_type(value, json_type_object)) { /* "kubernetes": {"pod_name": ...} */
        json_object_object_foreach (value, inner_key, inner) {
            bool names_parent = column.role == ROLE_SOURCE && !strcmp(inner_key, "name");
            offer(fields, names_parent ? key : inner_key, inner, depth + 1);
        }
    } else if (column.role != NO_ROLE && value && (is_text || column.role == ROLE_TIME) &&
               (depth == 0 || column.role == ROLE_SOURCE) &&
               (!fields->text[column.role] || column.rank < fields->rank[column.role])) {
        fields->text[column.role] = json_object_get_string(value);
        fields->rank[column.role] = column.rank;
        if (column.role == ROLE_MESSAGE) fields->message_key = key;
    }
}

static void add_row(struct walk *walk, struct fields *fields) {
    char *key = text_of("\"%s\"", fields->message_key);
    const char *found =
        memmem(walk->rest.at, (size_t)(walk->rest.end - walk->rest.at), key, strlen(key));
    if (found && !walk->outer) walk->line += count_lines(walk->rest.at, found);
    walk->rest.at = found ? found + 1 : walk->rest.end;
    free(key);
    for (enum role role = ROLE_SOURCE; role < ROLE_COUNT && walk->outer; role++)
        if (!fields->text[role] || (role == ROLE_TIME && walk->outer[role]))
            fields->text[role] = walk->outer[role];
    add_exported_row(walk->rows, walk->line, fields->text);
    walk->has_rows = true;
}

/* CloudWatch's queries give each row as a list of {"field": ..., "value": ...}. */
static void walk_value(struct walk *walk, json_object *value) {
    struct fields fields = {0};
    bool is_list = json_object_is_type(value, json_type_array);
    if (!is_list && !json_object_is_type(value, json_type_object)) return;
    size_t length = is_list ? json_object_array_length(value) : 0;
    for (size_t i = 0; i < length; i++) {
        json_object *pair = json_object_array_get_idx(value, i), *key, *member;
        if (json_object_object_get_ex(pair, "field", &key) && key &&
            json_object_object_get_ex(pair, "value", &member))
            offer(&fields, json_object_get_string(key), member, 0);
    }
    if (!is_list) {
        json_object_object_foreach (value, key, member) offer(&fields, key, member, 0);
    }
    if (fields.text[ROLE_MESSAGE]) {
        add_row(walk, &fields);
    } else if (is_list) {
        for (size_t i = 0; i < length; i++) walk_value(walk, json_object_array_get_idx(value, i));
    } else {
        json_object_object_foreach (value, key, member) {
            (void)key;
            walk_value(walk, member);
        }
    }
}

bool add_rows_of_message(struct rows *rows, int64_t line, const char *const outer[ROLE_COUNT]) {
    const char *text = outer[ROLE_MESSAGE];
    struct walk walk = {rows, outer, {text, text}, line, false};
    json_object *value = json_tokener_parse(text);
    walk_value(&walk, value);
    json_object_put(value);
    return walk.has_rows;
}

static const char *skip_all(const char *at, const char *end, const char *set) {
    while (at < end && *at && strchr(set, *at)) at++;
    return at;
}

/* The first byte of an object, after any punctuation of a list around it; `end` if the line is only
 * such punctuation; NULL if it is neither. "{Heap before GC" is not JSON. */
static const char *find_object(const char *line, const char *end) {
    const char *brace = skip_all(line, end, " \t\r,[]");
    if (brace == end) return end;
    const char *next = skip_all(brace + 1, end, " \t\r");
    return *brace == '{' && (next == end || *next == '"') ? brace : NULL;
}

struct json_export *json_export_open(const char *sample, size_t length, struct parser *parser) {
    const char *line = sample, *end = sample + length;
    for (int i = 0; i < MAX_TITLE_LINES && line < end; i++) {
        const char *line_break = memchr(line, '\n', (size_t)(end - line));
        const char *line_end = line_break ? line_break : end, *object = find_object(line, line_end);
        if (object && object < line_end) {
            struct json_export *json = must_have(malloc(sizeof *json));
            *json = (struct json_export){
                .parser = parser, .tokener = must_have(json_tokener_new()), .line = 1};
            return json;
        }
        line = line_end + (line_break != NULL);
    }
    return NULL;
}

static void add_plain_row(struct json_export *json, struct rows *rows, const char *at,
                          const char *end) {
    rows_add(rows, &(struct row){.line = json->line, .text = {at, end}});
}

/* Each of the next two returns how far it has used the text; no further if it needs more. */

static const char *take_value(struct json_export *json, struct rows *rows, const char *at,
                              const char *end, bool is_last) {
    int length = (int)least(end - at - (ptrdiff_t)json->seen, INT32_MAX);
    json_object *value = json_tokener_parse_ex(json->tokener, at + json->seen, length);
    bool needs_more = json_tokener_get_error(json->tokener) == json_tokener_continue;
    json->seen += needs_more ? (size_t)length : json_tokener_get_parse_end(json->tokener);
    if (needs_more && !is_last) return at;
    const char *used = at + json->seen;
    if (value) {
        struct walk walk = {rows, NULL, {at, used}, json->line, false};
        walk_value(&walk, value);
        json_object_put(value);
        json->follows_row = walk.has_rows;
    } else { /* its first line may still be of use, and the next may start a sound value */
        if (needs_more || json->follows_row) parser_report(json->parser, json->line, NAME_BAD_JSON);
        used = memchr(at, '\n', (size_t)(end - at));
        used = used ? used + 1 : end;
        add_plain_row(json, rows, at, used);
    }
    json_tokener_reset(json->tokener);
    json->in_value = false;
    json->seen = 0;
    return used;
}

static const char *take_between_values(struct json_export *json, struct rows *rows, const char *at,
                                       const char *end, bool is_last) {
    enum { ENOUGH_TO_TELL = 256 };
    const char *near = at + least(end - at, ENOUGH_TO_TELL);
    const char *line_break = memchr(at, '\n', (size_t)(near - at));
    if (!line_break && near == end && !is_last) return at;
    const char *object = find_object(at, line_break ? line_break : near);
    if (object) {
        json->in_value = object < end && *object == '{';
        return object + (object == line_break);
    }
    line_break = memchr(at + json->seen, '\n', (size_t)(end - at) - json->seen);
    json->seen = line_break || is_last ? 0 : (size_t)(end - at);
    if (json->seen) return at;
    add_plain_row(json, rows, at, line_break ? line_break : end);
    json->follows_row = false;
    return line_break ? line_break + 1 : end;
}

static void take_pending(struct json_export *json, struct rows *rows, bool is_last) {
    if (json->pending.count == 0) return;
    const char *at = json->pending.at, *end = at + json->pending.count;
    while (at < end) {
        bool was_in_value = json->in_value;
        const char *used =
            (was_in_value ? take_value : take_between_values)(json, rows, at, end, is_last);
        if (used == at && json->in_value == was_in_value) break;
        json->line += count_lines(at, used);
        at = used;
    }
    json->pending.count = (size_t)(end - at);
    if (at != json->pending.at) memmove(json->pending.at, at, json->pending.count);
}

void json_export_take(struct json_export *json, struct rows *rows, const char *text,
                      size_t length) {
    RESERVE(json->pending, length + 1);
    memcpy(json->pending.at + json->pending.count, text, length);
    json->pending.count += length;
    take_pending(json, rows, false);
}

int64_t json_export_finish(struct json_export *json, struct rows *rows) {
    take_pending(json, rows, true);
    int64_t lines = json->line - 1;
    json_tokener_free(json->tokener);
    free(json->pending.at);
    free(json);
    return lines;
}
