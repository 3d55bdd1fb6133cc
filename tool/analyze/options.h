/* The command line of `tenure analyze`. */
#ifndef TENURE_ANALYZE_OPTIONS_H
#define TENURE_ANALYZE_OPTIONS_H

#include <stdio.h>

#include "fail_if.h"

struct analyze_options {
    VECTOR(char *) paths;
    bool help, json, explain;
    const char *html, *csv; /* NULL, a file, or "-" for standard output */
    struct range range;
    int64_t pause_goal_ms;
    condition_list conditions;
};

/* Fills in zeroed options. Returns false after a message. */
bool analyze_options_parse(struct analyze_options *options, int argc, char **argv);
void analyze_options_destroy(struct analyze_options *options);
void analyze_options_describe(FILE *out);

#endif
