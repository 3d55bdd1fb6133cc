/* --follow: diagnoses a growing log again and again, and prints a line for each new finding. */
#ifndef TENURE_ANALYZE_WATCH_H
#define TENURE_ANALYZE_WATCH_H

#include "options.h"

/* Reads until a signal, the end of a pipe, or a condition of --fail-if that has come to stay. Then
 * the log is as read_inputs() leaves it. Returns false after a message. */
bool watch_log(struct gc_log *log, const struct analyze_options *options);

#endif
