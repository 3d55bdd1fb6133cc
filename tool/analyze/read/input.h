/* Opens what the user named: files, folders, standard input, compressed files and archives. */
#ifndef TENURE_ANALYZE_INPUT_H
#define TENURE_ANALYZE_INPUT_H

#include "model/log.h"

/* Returns false, after a message, if writing the outputs would destroy a log among the paths. */
bool spares_inputs(char *const *paths, size_t path_count, const char *const *outputs,
                   size_t output_count);

/* Reads every path ("-" is standard input) but the outputs, and finds the runs. Returns false,
 * after a message, if there is nothing to analyze or something cannot be opened. */
bool read_inputs(struct gc_log *log, char *const *paths, size_t path_count,
                 const char *const *outputs, size_t output_count);

#endif
