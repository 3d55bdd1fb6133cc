#include "show/builder.h"

#include <stdlib.h>

json_object *add_member(json_object *parent, const char *key, json_object *child) {
    if (key ? json_object_object_add(parent, key, child) : json_object_array_add(parent, child))
        must_have(NULL);
    return child;
}

json_object *add_object(json_object *parent, const char *key) {
    return add_member(parent, key, must_have(json_object_new_object()));
}

json_object *add_list(json_object *parent, const char *key) {
    return add_member(parent, key, must_have(json_object_new_array()));
}

void add_text(json_object *parent, const char *key, const char *text) {
    add_member(parent, key, text && *text ? must_have(json_object_new_string(text)) : NULL);
}

void add_whole(json_object *parent, const char *key, int64_t value) {
    add_member(parent, key, value == ABSENT ? NULL : must_have(json_object_new_int64(value)));
}

/* The value is rounded as it is printed, so that a limit judges the figure that the user sees. */
void add_real(json_object *parent, const char *key, double value) {
    struct label text = label_of("%.3f", value);
    json_object *number = NULL;
    if (isfinite(value))
        number = must_have(json_object_new_double_s(strtod(text.text, NULL), text.text));
    add_member(parent, key, number);
}

void add_seconds(json_object *parent, const char *key, int64_t us) {
    add_real(parent, key, us == ABSENT ? NAN : (double)us / 1e6);
}

void add_shared(json_object *parent, const char *key, json_object *child) {
    add_member(parent, key, json_object_get(child));
}

void add_place(json_object *parent, struct place place) {
    add_text(parent, "file", place.file);
    add_whole(parent, "line", place.line);
}

void add_moment(json_object *parent, const struct summary *summary, const struct moment *moment) {
    const struct stamp *stamp = &moment->stamp;
    add_whole(parent, "run", run_number(summary, moment->run));
    add_seconds(parent, "time_s", moment->time_us);
    add_text(parent, "date",
             stamp->date_us == ABSENT ? "" : date_label(stamp->date_us, stamp->zone_minutes).text);
    add_place(parent, moment->place);
}
