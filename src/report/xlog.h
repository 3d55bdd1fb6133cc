/* -Xlog[:[selections][:[output][:[decorators][:options]]]], as JDK 9 and later read it. */
#ifndef TN_REPORT_XLOG_H
#define TN_REPORT_XLOG_H

#include "flags/flags.h"
#include "report/output.h"

/* The sets of tags that lines are logged under. */
enum tn_tags {
    TN_TAGS_GC,
    TN_TAGS_AGE,
    TN_TAGS_CPU,
    TN_TAGS_ERGO,
    TN_TAGS_EXIT,
    TN_TAGS_HEAP,
    TN_TAGS_INIT,
    TN_TAGS_MARKING,
    TN_TAGS_METASPACE,
    TN_TAGS_PHASES,
    TN_TAGS_PHASES_START,
    TN_TAGS_PROMOTION,
    TN_TAGS_REF,
    TN_TAGS_START,
    TN_TAGS_TASK,
    TN_TAGS_SAFEPOINT,
    TN_TAGS_COUNT
};

/* Each shows all that the one before it shows. */
enum tn_level {
    TN_LEVEL_OFF,
    TN_LEVEL_ERROR,
    TN_LEVEL_WARNING,
    TN_LEVEL_INFO,
    TN_LEVEL_DEBUG,
    TN_LEVEL_TRACE,
    TN_LEVEL_COUNT
};

/* In the order in which they are printed. */
enum tn_decorator {
    TN_DECORATE_TIME,
    TN_DECORATE_UTCTIME,
    TN_DECORATE_UPTIME,
    TN_DECORATE_TIMEMILLIS,
    TN_DECORATE_UPTIMEMILLIS,
    TN_DECORATE_TIMENANOS,
    TN_DECORATE_UPTIMENANOS,
    TN_DECORATE_HOSTNAME,
    TN_DECORATE_PID,
    TN_DECORATE_TID,
    TN_DECORATE_LEVEL,
    TN_DECORATE_TAGS,
    TN_DECORATOR_COUNT
};

const char *tn_tags_name(enum tn_tags tags); /* such as "gc,heap" */
const char *tn_level_name(enum tn_level level);

/* One output, and what all the arguments that name it have asked for. */
struct tn_xlog {
    struct tn_xlog *next;
    enum tn_level levels[TN_TAGS_COUNT];
    unsigned decorators;            /* a bit for each tn_decorator */
    int widths[TN_DECORATOR_COUNT]; /* the widest so far, to which later ones are padded */
    struct tn_output output;        /* the parser fills in only its settings */
    char name[];                    /* of the file, if the output is one */
};

/* Applies one argument to a list that starts as NULL. It refuses bad syntax, and warns of tags
 * that Tenure does not log, so that a JVM's command line still works. */
bool tn_xlog_apply(struct tn_xlog **list, const char *argument, tn_error *error);
bool tn_xlog_apply_all(struct tn_xlog **list, const struct tn_flags *flags, tn_error *error);

/* Also closes the outputs. */
void tn_xlog_free(struct tn_xlog *list);

#endif
