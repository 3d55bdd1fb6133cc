/* The diagnosis of one run: what went wrong, what lies behind it, and the lines that show it. */
#ifndef TENURE_ANALYZE_FINDINGS_H
#define TENURE_ANALYZE_FINDINGS_H

#include "study/summary.h"

enum { MAX_EVIDENCE = 6, MAX_CAUSES = 3 };

struct finding {
    enum finding_id id;
    enum finding_id root; /* its own id, or that of the finding that it is a symptom of */
    char *summary;        /* NULL if the finding does not apply */
    double lost_ms;
    struct moment began, ended;
    size_t evidence_count;
    struct evidence {
        struct moment moment;
        char *text;
    } evidence[MAX_EVIDENCE];
    size_t cause_count;
    enum cause causes[MAX_CAUSES]; /* those that no other finding answers, the costliest first */
};

struct findings {
    struct finding by_id[FINDING_COUNT];
    size_t count;
    const struct finding *in_order[FINDING_COUNT]; /* each root, and after it its symptoms */
};

extern const struct finding_kind {
    const char *id, *title;
    bool
        is_fatal; /* it ends in an OutOfMemoryError or a kill, so it comes before what costs time */
    void (*look_for)(const struct summary *summary, struct finding *finding);
} finding_kinds[FINDING_COUNT];

/* NO_FINDING if there is none. */
enum finding_id finding_with_id(const char *id);

/* The summary must be of a single run. */
void findings_make(struct findings *findings, const struct summary *summary);
void findings_destroy(struct findings *findings);

static inline bool has_finding(const struct findings *findings, enum finding_id id) {
    return id != NO_FINDING && findings->by_id[id].summary;
}

#endif
