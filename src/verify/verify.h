/* The heap verifier. It shares no tracing code with the collectors, and believes nothing that it
 * has not checked. It aborts at the first fault, with a message that names it. */
#ifndef TN_VERIFY_VERIFY_H
#define TN_VERIFY_VERIFY_H

#include "collector/collector.h"

/* For a heap with any flag of the verifier or a stress mode. Fails for lack of memory. */
bool tn_verification_init(struct tn_collector *gc);
void tn_verification_destroy(struct tn_collector *gc);

/* Members of struct tn_collector_hooks. Each does nothing unless its flag is set. */
void tn_verify_pause(struct tn_collector *gc, enum tn_verify_point point);
void tn_verify_marking(struct tn_collector *gc, const struct tn_marker *marker);

#endif
