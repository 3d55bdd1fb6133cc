/* The GC ids that a stretch of a unified log holds. A JVM counts up by one, so a gap is a loss. */
#ifndef TENURE_ANALYZE_IDS_H
#define TENURE_ANALYZE_IDS_H

#include "support.h"

struct id_range {
    int64_t first, last;
    struct place place; /* of the first */
};

typedef VECTOR(struct id_range) id_list;

/* Ids come nearly in order: a cycle's, or a pause's that holds another, can come late. */
void ids_add(id_list *ids, int64_t id, struct place place);

/* Puts the ranges in order, and joins those that touch. */
void ids_join(id_list *ids);

#endif
