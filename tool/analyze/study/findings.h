/* The diagnoses: what went wrong, the lines that show it, and what to try next. */
#ifndef TENURE_ANALYZE_FINDINGS_H
#define TENURE_ANALYZE_FINDINGS_H

#include "study/summary.h"

enum { FINDING_COUNT = 12, MAX_EVIDENCE = 6 };

struct finding {
    const struct diagnosis *diagnosis;
    char *summary, *next_step;
    size_t evidence_count;
    struct evidence {
        struct place place;
        char *text;
    } evidence[MAX_EVIDENCE];
};

/* The most serious first. */
extern const struct diagnosis {
    const char *id, *title;
    bool (*applies)(const struct summary *summary, struct finding *finding);
} diagnoses[FINDING_COUNT];

struct findings {
    size_t count;
    struct finding at[FINDING_COUNT];
};

void findings_make(struct findings *findings, const struct summary *summary);
void findings_destroy(struct findings *findings);

#endif
