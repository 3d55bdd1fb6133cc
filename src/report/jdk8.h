/* Records as JDK 8 would print them under the page's Print flags. Each function adds whole lines,
 * or none. Odd spacing is HotSpot's, and parsers depend on it. */
#ifndef TN_REPORT_JDK8_H
#define TN_REPORT_JDK8_H

#include "report/format.h"

/* Whether any flag asks for this log. */
bool tn_jdk8_is_wanted(const struct tn_flags *flags);

void tn_jdk8_pause(struct tn_page *page, const struct tn_pause_record *pause);
void tn_jdk8_phase(struct tn_page *page, const struct tn_phase_record *phase);
void tn_jdk8_application_time(struct tn_page *page, struct tn_span running);
void tn_jdk8_safepoint(struct tn_page *page, const struct tn_safepoint_record *safepoint);
void tn_jdk8_exit(struct tn_page *page, const struct tn_usage *final);

#endif
