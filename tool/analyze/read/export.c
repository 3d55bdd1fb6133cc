#include "read/export.h"

#include <stdlib.h>
#include <string.h>

/* In each role, the most telling first. */
static const char *const *const names_by_role[ROLE_COUNT] = {
    [ROLE_MESSAGE] = (const char *const[]){"raw", "log", "message", "textPayload", "msg", "content",
                                           "logEntry", "logMessage", "body", "line", "text", NULL},
    [ROLE_SOURCE] =
        (const char *const[]){"podName", "pod", "logStream", "logStreamName", "containerId",
                              "containerName", "container", "taskId", "instanceId", "instance",
                              "host", "hostname", "service", "app", NULL},
    [ROLE_PATH] = (const char *const[]){"source", NULL},
    [ROLE_TIME] = (const char *const[]){"time", "timestamp", "ts", "date", NULL},
};

/* "pod_name", "@podName" and "pod.name" are the same. */
static bool is_spelling_of(const char *name, const char *word) {
    for (;; name++, word++) {
        name += strspn(name, "_@. -");
        if ((*name | 0x20) != (*word | 0x20) || !*name != !*word) return false;
        if (!*name) return true;
    }
}

/* CloudWatch's "@log" is the group of logs. A dotted name is tried without its first parts. */
struct column column_named(const char *name) {
    for (const char *rest = name; rest && strcmp(name, "@log") != 0; rest = strchr(rest + 1, '.')) {
        for (enum role role = 0; role < ROLE_COUNT; role++)
            for (size_t rank = 0; names_by_role[role][rank]; rank++)
                if (is_spelling_of(rest, names_by_role[role][rank]))
                    return (struct column){role, rank};
        if (!*rest) break;
    }
    return (struct column){NO_ROLE, 0};
}

/* Without what rotation adds: gc.log.3.current is gc.log. */
static int length_of_stem(const char *path) {
    size_t length = strlen(path);
    for (const char *dot; (dot = memrchr(path, '.', length)); length = (size_t)(dot - path))
        if (strncmp(dot, ".current", strlen(".current")) != 0 && (dot[1] < '0' || dot[1] > '9'))
            break;
    return (int)least(length, 1024);
}

/* Splunk names a host and a file, and one host can run several JVMs. */
void add_exported_row(struct rows *rows, int64_t line, const char *const fields[ROLE_COUNT]) {
    const char *message = fields[ROLE_MESSAGE], *source = fields[ROLE_SOURCE];
    if (!message || (*message == '{' && add_rows_of_message(rows, line, fields))) return;
    const char *path = fields[ROLE_PATH];
    char *both = NULL;
    if (path && strchr(path, '/'))
        both = text_of("%s %.*s", source ? source : "", length_of_stem(path), path);
    rows_add(rows, &(struct row){line,
                                 {message, message + strlen(message)},
                                 both ? both : source,
                                 fields[ROLE_TIME]});
    free(both);
}
