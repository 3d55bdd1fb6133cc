/* Puts a finding into words: its sentences, and the lines that it cites. */
#ifndef TENURE_ANALYZE_EVIDENCE_H
#define TENURE_ANALYZE_EVIDENCE_H

#include "study/findings.h"

/* Adds a sentence to the summary, which makes the finding apply. */
#define SAY(finding, ...) text_append(&(finding)->summary, " ", __VA_ARGS__)

/* Each of these also widens the finding's stretch of time to hold what it cites. */
void cite(struct finding *finding, struct moment moment, const char *format, ...) PRINTF_LIKE(3);
void cite_symptom(struct finding *finding, const struct summary *summary, enum symptom_kind kind);
void cite_window(struct finding *finding, const struct window *window);
void cite_trend(struct finding *finding, const struct trend *trend, const char *what);

/* If there were any, says "3 `noun`s `what`, 1.2 s in all.", cites them, and returns true. */
bool report_symptom(struct finding *finding, const struct summary *summary, enum symptom_kind kind,
                    const char *noun, const char *what);

void add_cause(struct finding *finding, enum cause cause);

/* Adds the causes that have a fair share of the ledger. */
void add_main_causes(struct finding *finding, const struct ledger *ledger);

#endif
