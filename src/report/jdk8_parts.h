/* The pieces that JDK 8's lines are made of. A pause is a nest of brackets, each of which opens
 * with a stamp and a title, and closes with the time it took. */
#ifndef TN_REPORT_JDK8_PARTS_H
#define TN_REPORT_JDK8_PARTS_H

#include "report/format.h"

void tn_jdk8_stamp(struct tn_page *page, uint64_t time_ns);

/* "0.072: [title" and ", 0.0026139 secs]" */
void tn_jdk8_open(struct tn_page *page, struct tn_span span, const char *title);
void tn_jdk8_close(struct tn_page *page, struct tn_span span);

/* Both, with nothing in between; or nothing at all if the step did not run. */
void tn_jdk8_step(struct tn_page *page, struct tn_span span, const char *title);

/* "0.072: [title (cause) " */
void tn_jdk8_open_pause(struct tn_page *page, struct tn_span span, const char *title,
                        enum tn_cause cause);

/* These add nothing unless their flag is set. */
void tn_jdk8_references(struct tn_page *page, const struct tn_reference_record *references);
void tn_jdk8_tenuring(struct tn_page *page, const struct tn_tenuring_record *tenuring);
void tn_jdk8_heap_before(struct tn_page *page, const struct tn_pause_record *pause);
void tn_jdk8_heap_after(struct tn_page *page, const struct tn_pause_record *pause);

/* ", [Metaspace: 2770K->2770K(1056768K)]" */
void tn_jdk8_metaspace(struct tn_page *page, const struct tn_pause_record *pause);

/* " [Times: user=0.00 sys=0.00, real=0.01 secs] " and the end of the line */
void tn_jdk8_times(struct tn_page *page, struct tn_cpu_time cpu, struct tn_span span);

/* In jdk8_generations.c: Serial, Parallel and CMS. */
void tn_jdk8_generational_pause(struct tn_page *page, const struct tn_pause_record *pause);
void tn_jdk8_cms_phase(struct tn_page *page, const struct tn_phase_record *phase);

/* In jdk8_g1.c. */
void tn_jdk8_g1_pause(struct tn_page *page, const struct tn_pause_record *pause);
void tn_jdk8_g1_phase(struct tn_page *page, const struct tn_phase_record *phase);

#endif
