/* A stopped heap, as dumps and histograms read it. */
#ifndef TN_REPORT_HEAP_VIEW_H
#define TN_REPORT_HEAP_VIEW_H

#include "object/metaspace.h"
#include "roots/roots.h"

struct tn_heap_view {
    const struct tn_model *model;
    struct tn_metaspace *metaspace;
    struct tn_root_set *roots;
    void *owner; /* for the function */
    /* Every reference in an object or a root leads to one of these. Fillers are left out. */
    void (*each_object)(void *owner, tn_walk_fn *visit, void *context);
};

#endif
