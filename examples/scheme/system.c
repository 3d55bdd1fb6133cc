/* Primitives that reach the compiler, the collector and the operating system. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "scheme.h"

DEFINE(compile_form) { return compile(s, args[0], PROGRAM); }
DEFINE(end_of_file) { return END_OF_FILE; }
DEFINE(is_terminal) { return boolean(isatty(STDIN_FILENO)); }
DEFINE(exit_now) { quit(s, (int)(fixnum_of(args[0]) & 0xff)); }
DEFINE(recover) { return restore_reserves(s), UNSPECIFIED; }
DEFINE(mark_redefined) { return as_symbol(args[0])->redefined = true, UNSPECIFIED; }

DEFINE(collect_garbage) {
    tn_collect(s->thread, TN_COLLECT_FULL);
    tn_run_destructors(s->thread);
    tn_stats stats = {.size = sizeof stats};
    tn_get_stats(s->thread, &stats);
    return fixnum(stats.used);
}

DEFINE(microseconds) {
    struct timespec now;
    clock_gettime(s->primitive->variant, &now);
    return fixnum(now.tv_sec * 1000000 + now.tv_nsec / 1000);
}

static const char *c_string(scheme *s, value string) {
    text_from_string(s, string);
    return text_as_utf8(s);
}

DEFINE(file_exists) { return boolean(access(c_string(s, args[0]), F_OK) == 0); }

DEFINE(delete_file) {
    if (unlink(c_string(s, args[0]))) fail(s, args[0], "cannot delete file (%s):", strerror(errno));
    return UNSPECIFIED;
}

DEFINE(environment_variable) {
    const char *setting = getenv(c_string(s, args[0]));
    return setting ? make_string(s, setting) : FALSE;
}

const struct primitive system_primitives[] = {
    {"%compile", compile_form, 1, 1},
    {"%mark-redefined!", mark_redefined, 1, 1},
    {"%restore-reserves!", recover, 0, 0},
    {"%terminal?", is_terminal, 0, 0},
    {"%exit", exit_now, 1, 1},
    {"%wall-clock", microseconds, 0, 0, CLOCK_REALTIME},
    {"current-jiffy", microseconds, 0, 0, CLOCK_MONOTONIC},
    {"collect-garbage", collect_garbage, 0, 0},
    {"eof-object", end_of_file, 0, 0},
    {"file-exists?", file_exists, 1, 1},
    {"delete-file", delete_file, 1, 1},
    {"get-environment-variable", environment_variable, 1, 1},
    {0},
};
