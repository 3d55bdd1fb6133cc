/* Answers one run's findings: a next step for each, and one set of flags for all. */
#ifndef TENURE_ANALYZE_ADVICE_H
#define TENURE_ANALYZE_ADVICE_H

#include "study/findings.h"
#include "study/plan.h"

struct advice {
    struct step {
        char *text; /* NULL for a symptom whose root's step covers it */
        bool sets[FLAG_COUNT];
    } steps[FINDING_COUNT];
    struct plan plan;
    text_list flags;
    char *summary; /* of flags that answer no finding, or NULL */
};

void advice_make(struct advice *advice, const struct summary *summary,
                 const struct findings *findings);
void advice_destroy(struct advice *advice);

#endif
