/* Final flags on standard output, for people or as JSON. */
#ifndef TENURE_TOOL_FLAGS_SHOW_H
#define TENURE_TOOL_FLAGS_SHOW_H

#include <stdio.h>
#include <tenure.h>

#include "flags/pasted.h"

/* Control characters become '?', so that text cannot steer a terminal. */
void print_as_text(const char *text, FILE *out);

/* Without `all`, leaves out flags that have no effect and were not given. */
void show_table(const tn_flags *flags, struct word_list ignored, bool all);
void show_json(const tn_flags *flags, struct word_list ignored);

#endif
