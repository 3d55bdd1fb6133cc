/* The findings and the advice, as JSON. Each run is diagnosed by itself, since its flags, its
 * version and its live data are its own; the report then shows the worst case of each finding. */
#ifndef TENURE_ANALYZE_DIAGNOSIS_H
#define TENURE_ANALYZE_DIAGNOSIS_H

#include "show/report.h"
#include "study/causes.h"

/* All zeroes is the diagnosis of no runs. */
struct diagnosis {
    struct worst_case {
        json_object *run; /* holds "findings" and "advice" */
        double weight;
    } overall, of[FINDING_COUNT];
    json_object *runs_with[FINDING_COUNT];
};

/* Adds "findings" and "advice" to `item`, from the summary of that one run. */
void diagnose_run(struct diagnosis *diagnosis, json_object *item, const struct summary *run);

/* Adds the same two to the report, for all runs, and releases the diagnosis. */
void diagnosis_finish(struct diagnosis *diagnosis, json_object *report);

#endif
