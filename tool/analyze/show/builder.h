/* Builds JSON with json-c. Each function adds a member under `key`, or to the end of a list if the
 * key is NULL. What a log cannot give (NULL, "", ABSENT or NAN) becomes null. */
#ifndef TENURE_ANALYZE_BUILDER_H
#define TENURE_ANALYZE_BUILDER_H

#include "show/report.h"

json_object *add_member(json_object *parent, const char *key, json_object *child);
json_object *add_object(json_object *parent, const char *key);
json_object *add_list(json_object *parent, const char *key);
void add_text(json_object *parent, const char *key, const char *text);
void add_whole(json_object *parent, const char *key, int64_t value);
void add_real(json_object *parent, const char *key, double value);
void add_seconds(json_object *parent, const char *key, int64_t us);

/* A second reference to a part of another document. */
void add_shared(json_object *parent, const char *key, json_object *child);

/* These add several members. */
void add_place(json_object *parent, struct place place);
void add_moment(json_object *parent, const struct summary *summary, const struct moment *moment);

#endif
