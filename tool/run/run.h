/* The parts of `tenure run`. Functions that return an exit status have said why, unless it is 0. */
#ifndef TENURE_TOOL_RUN_H
#define TENURE_TOOL_RUN_H

#include <stdio.h>
#include <tenure.h>

#include "commands.h"

struct flag_list {
    const char **at;
    size_t count;
};

struct run_request {
    const char *target; /* the name of a workload, or the path of a script */
    struct flag_list flags;
    bool small, conservative, default_heap, json;
};

/* measure.c */
void list_workloads(FILE *out);
bool is_workload(const char *name);
int run_workload(const struct run_request *request);

/* replay.c */
int run_script(const struct run_request *request);

/* start.c */

/* Makes a heap from `defaults`, then `given`, and attaches to it. A collector named in `given`
 * replaces the one in `defaults`. Returns NULL on failure. */
tn_thread *start_heap(tn_config config, struct flag_list defaults, struct flag_list given,
                      tn_error *error);
void stop_heap(tn_thread *t);

/* `place` may be NULL, and `line` 0. */
void print_problem(const char *place, size_t line, const char *message);
int report_failure(const char *place, size_t line, const tn_error *error);

#endif
