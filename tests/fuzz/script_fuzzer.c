/* Whatever the bytes, the script reader gives steps that are safe to replay, or a clean message. */
#include <stdlib.h>

#include "script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition) {
    if (!condition) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *in = fmemopen((void *)data, size, "r");
    if (!in) return 0;
    struct script script;
    struct script_error error;
    if (script_read(in, &script, &error)) {
        for (const struct step *s = script.steps; s && s < script.steps + script.step_count; s++) {
            require(s->line > script.flags_line && s->line <= size);
            require(s->size <= SCRIPT_MAX_NUMBER && s->count <= SCRIPT_MAX_NUMBER);
            if (s->kind == STEP_ALLOC || s->kind == STEP_DROP)
                require(s->group < script.group_count);
        }
    } else {
        require(error.message[0] && !error.unreadable);
        for (const char *c = error.message; *c; c++) require(*c >= ' ' && *c <= '~');
    }
    script_free(&script);
    fclose(in);
    return 0;
}
