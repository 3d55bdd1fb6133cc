/* Records as the unified logging of JDK 25 would print them on one output; CMS as JDK 11 did. Each
 * function adds whole lines, or none. */
#ifndef TN_REPORT_UNIFIED_H
#define TN_REPORT_UNIFIED_H

#include "report/format.h"
#include "report/xlog.h"

void tn_unified_start(struct tn_page *page, struct tn_xlog *log, const struct tn_usage *initial,
                      uint64_t now_ns);
/* `cycle_start_ns` is when the first phase of the latest cycle started. */
void tn_unified_pause(struct tn_page *page, struct tn_xlog *log,
                      const struct tn_pause_record *pause, uint64_t cycle_start_ns);
void tn_unified_phase(struct tn_page *page, struct tn_xlog *log,
                      const struct tn_phase_record *phase, uint64_t cycle_start_ns);
void tn_unified_safepoint(struct tn_page *page, struct tn_xlog *log,
                          const struct tn_safepoint_record *safepoint, uint64_t last_release_ns);
void tn_unified_exit(struct tn_page *page, struct tn_xlog *log, const struct tn_usage *final,
                     uint64_t now_ns);

#endif
