/* The command lines of `tenure analyze` and `tenure compare`. */
#ifndef TENURE_ANALYZE_OPTIONS_H
#define TENURE_ANALYZE_OPTIONS_H

#include <stdio.h>

#include "fail_if.h"

struct analyze_options {
    bool compares; /* set by the caller */
    VECTOR(char *) paths;
    bool help, json, explain, follow;
    const char *html, *csv; /* NULL, a file, or "-" for standard output */
    const char *run;        /* NULL, a number, or a part of a pod's name */
    struct range range;
    int64_t pause_goal_ms;
    struct gate gate;
};

/* Fills in zeroed options. Returns false after a message. */
bool analyze_options_parse(struct analyze_options *options, int argc, char **argv);
void analyze_options_destroy(struct analyze_options *options);
bool writes_file_to_stdout(const struct analyze_options *options);
void analyze_options_describe(FILE *out, bool compares);

#endif
