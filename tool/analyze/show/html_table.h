/* Tables of whole numbers, packed for the page. page/unpack.js is the other half of this format. */
#ifndef TENURE_ANALYZE_HTML_TABLE_H
#define TENURE_ANALYZE_HTML_TABLE_H

#include "show/builder.h"

/* A cell without a value. Unlike in an event, a cell can be negative. */
#define EMPTY INT64_MIN

static inline int64_t cell_of(int64_t figure) { return figure == ABSENT ? EMPTY : figure; }

enum { MAX_COLUMNS = 31 }; /* each has a bit in a JavaScript integer */

struct column {
    const char *name;
    enum { AS_IS, AS_STEPS } coding; /* a step is the difference from the cell above */
};

struct table *table_create(const struct column *columns, size_t count);

/* `cells` has one for each column. */
void table_add_row(struct table *table, const int64_t *cells);

/* Also frees the table. */
json_object *table_finish(struct table *table);

/* A JSON string: the bytes, deflated and in base64. It is empty without any. */
json_object *pack_text(const char *text, size_t bytes);

#endif
