/* Allocation scripts (.heap files), read into a list of steps. */
#ifndef TENURE_TOOL_RUN_SCRIPT_H
#define TENURE_TOOL_RUN_SCRIPT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define SCRIPT_MAX_LINE_BYTES 65536
#define SCRIPT_MAX_NUMBER (UINT64_C(16) << 30)

enum step_kind { STEP_ALLOC, STEP_DROP, STEP_GARBAGE, STEP_GC };

struct step {
    enum step_kind kind;
    size_t line;
    size_t group; /* which name an alloc or a drop is about; less than group_count */
    uint64_t size, count;
};

struct script {
    char **flags;
    size_t flag_count, flags_line;
    struct step *steps;
    size_t step_count, group_count;
};

struct script_error {
    size_t line;     /* 0 if it is about the whole file */
    bool unreadable; /* the system failed; the script may be fine */
    char message[256];
};

/* Free `script` whether or not this succeeds. The message has only printable ASCII. */
bool script_read(FILE *in, struct script *script, struct script_error *error);
void script_free(struct script *script);

#endif
