/* The report as JSON. The text, the page and --fail-if all take their figures from it. */
#ifndef TENURE_ANALYZE_REPORT_H
#define TENURE_ANALYZE_REPORT_H

#include <json.h>

#include "study/summary.h"

enum { MAX_LISTED = 1000 }; /* runs, and cycles */

/* The caller releases it with json_object_put(). */
json_object *report_make(const struct summary *summary);

/* Look-ups by JSON pointer, such as "/pauses/count". What is missing or null gives NULL, NAN, ""
 * or an empty list. */
json_object *report_at(json_object *object, const char *path);
double report_number(json_object *object, const char *path);
const char *report_text(json_object *object, const char *path);
json_object *report_item(json_object *object, const char *list, size_t index);
size_t report_length(json_object *object, const char *path);

/* On one line. Valid until the object is changed or released. */
const char *report_json(json_object *object);

#endif
