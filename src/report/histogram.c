#include "report/histogram.h"

#include <stdlib.h>
#include <string.h>

struct census {
    const struct tn_model *model;
    struct tn_histogram_row *rows; /* by the address of the layout */
    size_t count;
};

static int compare(size_t a, size_t b) { return (a > b) - (a < b); }

static int by_layout(const void *left, const void *right) {
    const struct tn_histogram_row *a = left, *b = right;
    return compare((uintptr_t)a->layout, (uintptr_t)b->layout);
}

static int by_most_bytes(const void *left, const void *right) {
    const struct tn_histogram_row *a = left, *b = right;
    return a->bytes != b->bytes ? compare(b->bytes, a->bytes)
                                : strcmp(a->layout->details->name, b->layout->details->name);
}

/* Only counts while there are no rows. */
static void add_row(void *context, const struct tn_layout *layout) {
    struct census *census = context;
    if (census->rows) census->rows[census->count].layout = layout;
    census->count++;
}

static bool count_object(void *context, void *object) {
    const struct census *census = context;
    struct tn_histogram_row key = {.layout = tn_layout_of(census->model, (tn_ref)object)};
    struct tn_histogram_row *row =
        bsearch(&key, census->rows, census->count, sizeof key, by_layout);
    TN_CHECK(row);
    row->instances++;
    row->bytes += tn_object_bytes(key.layout, (tn_ref)object);
    return true;
}

bool tn_histogram_take(struct tn_histogram *histogram, const struct tn_heap_view *heap) {
    struct census census = {.model = heap->model};
    tn_metaspace_each_type(heap->metaspace, add_row, &census);
    census.rows = tn_calloc(heap->metaspace->probes, census.count, sizeof *census.rows);
    if (!census.rows) return false;
    census.count = 0;
    tn_metaspace_each_type(heap->metaspace, add_row, &census);
    qsort(census.rows, census.count, sizeof *census.rows, by_layout);
    heap->each_object(heap->owner, count_object, &census);
    qsort(census.rows, census.count, sizeof *census.rows, by_most_bytes);
    while (census.count > 0 && census.rows[census.count - 1].instances == 0) census.count--;
    *histogram = (struct tn_histogram){census.rows, census.count};
    return true;
}

void tn_histogram_log(const struct tn_histogram *histogram, struct tn_reporter *reporter) {
    size_t instances = 0, bytes = 0;
    tn_report_line(reporter, " num     #instances         #bytes  class name");
    tn_report_line(reporter, "----------------------------------------------");
    for (size_t i = 0; i < histogram->count; i++) {
        const struct tn_histogram_row *row = &histogram->rows[i];
        tn_report_line(reporter, "%4zu: %13zu %14zu  %s", i + 1, row->instances, row->bytes,
                       row->layout->details->name);
        instances += row->instances;
        bytes += row->bytes;
    }
    tn_report_line(reporter, "Total %13zu %14zu", instances, bytes);
}
