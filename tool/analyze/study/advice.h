/* The next steps that depend on the collector, or on the phase that took the time. */
#ifndef TENURE_ANALYZE_ADVICE_H
#define TENURE_ANALYZE_ADVICE_H

#include "model/event.h"

/* `phase` is the name of the pause's main phase, or "". */
const char *advice_for_long_pause(enum collector collector, const struct event *pause,
                                  const char *phase);
const char *advice_for_throughput(enum collector collector, bool is_mostly_full);
const char *advice_for_lateness(enum collector collector, bool is_fragmented);
const char *advice_for_promotion(enum collector collector);

#endif
