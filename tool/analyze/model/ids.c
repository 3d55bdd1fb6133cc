#include "model/ids.h"

#include <stdlib.h>

enum { RECENT_RANGES = 4 };

void ids_add(id_list *ids, int64_t id, struct place place) {
    for (size_t back = 1; back <= RECENT_RANGES && back <= ids->count; back++) {
        struct id_range *range = &ids->at[ids->count - back];
        if (id < range->first || id > range->last + 1) continue;
        range->last = greatest(range->last, id);
        return;
    }
    PUSH(*ids, (struct id_range){id, id, place});
}

static int by_first(const void *left, const void *right) {
    return order_of(((const struct id_range *)left)->first,
                    ((const struct id_range *)right)->first);
}

void ids_join(id_list *ids) {
    if (ids->count == 0) return;
    qsort(ids->at, ids->count, sizeof *ids->at, by_first);
    struct id_range *joined = ids->at;
    for (const struct id_range *next = ids->at + 1; next < ids->at + ids->count; next++) {
        if (next->first <= joined->last + 1)
            joined->last = greatest(joined->last, next->last);
        else
            *++joined = *next;
    }
    ids->count = (size_t)(joined - ids->at) + 1;
}
