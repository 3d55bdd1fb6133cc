/* Starting and stopping the heap of a run, and telling why it failed. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run.h"

static bool names_collector(const char *flag) {
    return tn_option_classify(flag) == TN_OPTION_COLLECTOR;
}

tn_thread *start_heap(tn_config config, struct flag_list defaults, struct flag_list given,
                      tn_error *error) {
    *error = (tn_error){TN_ERROR_SYSTEM, "the system has no memory to start a heap with"};
    const char **flags = calloc(defaults.count + given.count + 1, sizeof *flags);
    if (!flags) return NULL;

    bool collector_given = false;
    for (size_t i = 0; i < given.count; i++) collector_given |= names_collector(given.at[i]);
    size_t count = 0;
    for (size_t i = 0; i < defaults.count; i++)
        if (!collector_given || !names_collector(defaults.at[i])) flags[count++] = defaults.at[i];
    for (size_t i = 0; i < given.count; i++) flags[count++] = given.at[i];

    config.size = sizeof config;
    config.arguments = flags;
    config.argument_count = count;
    tn_error refusal;
    tn_heap *heap = tn_heap_create_with(&config, &refusal);
    free(flags);
    if (!heap) {
        *error = refusal;
        return NULL;
    }
    tn_thread *t = tn_attach(heap, "main");
    if (!t) tn_heap_destroy(heap);
    return t;
}

void stop_heap(tn_thread *t) {
    tn_heap *heap = tn_thread_heap(t);
    tn_detach(t);
    tn_heap_destroy(heap);
}

void print_problem(const char *place, size_t line, const char *message) {
    fputs("tenure run: ", stderr);
    if (place) fprintf(stderr, line ? "%s:%zu: " : "%s: ", place, line);
    fprintf(stderr, "%s\n", message);
}

static const char *exhausted_resource(tn_status status) {
    switch (status) {
    case TN_ERROR_HEAP_FULL: return "heap space";
    case TN_ERROR_OVERHEAD_LIMIT: return "GC overhead limit exceeded";
    case TN_ERROR_METASPACE_FULL: return "Metaspace";
    default: return NULL;
    }
}

static bool errors_go_to_output(void) {
    struct stat out, err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

int report_failure(const char *place, size_t line, const tn_error *error) {
    const char *resource = exhausted_resource(error->status);
    if (resource && !errors_go_to_output()) {
        /* A GC log on standard output tells of it too, between the pause and the exit summary. */
        printf("OutOfMemoryError: %s\n", resource);
        fflush(stdout);
    }
    print_problem(place, line, error->message);
    return error->status == TN_ERROR_FLAGS ? STATUS_USAGE : STATUS_FAILED;
}
