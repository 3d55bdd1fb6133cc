/* Replays a script. Its byte arrays are the only objects in the heap: what keeps them alive is
 * outside it, so that the sizes in the log are the script's own. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"
#include "script.h"

struct arrays {
    void **at;
    size_t count, capacity;
};

struct replay {
    tn_thread *thread;
    const tn_type *bytes;
    struct arrays *groups, filling; /* `filling` replaces its group once it is complete */
    size_t group_count;
};

static const tn_error no_memory = {TN_ERROR_SYSTEM, "the system has no memory to keep track with"};

static void visit_groups(void *context, tn_visitor *visitor) {
    struct replay *r = context;
    for (size_t i = 0; i < r->group_count; i++)
        tn_visit(visitor, TN_POINTER, r->groups[i].at, r->groups[i].count);
    tn_visit(visitor, TN_POINTER, r->filling.at, r->filling.count);
}

/* It grows as arrays arrive, so a count that the heap cannot hold costs no memory up front. */
static bool keep(struct arrays *arrays, void *array) {
    if (arrays->count == arrays->capacity) {
        size_t capacity = 2 * arrays->capacity + 1;
        void **at = reallocarray(arrays->at, capacity, sizeof *at);
        if (!at) return false;
        arrays->at = at;
        arrays->capacity = capacity;
    }
    arrays->at[arrays->count++] = array;
    return true;
}

/* Returns why the step failed, or NULL. */
static const tn_error *take_step(struct replay *r, const struct step *step) {
    if (step->kind == STEP_GC) {
        tn_collect(r->thread, TN_COLLECT_EXPLICIT);
        return NULL;
    }
    for (uint64_t i = 0; step->kind != STEP_DROP && i < step->count; i++) {
        void *array = tn_alloc_array(r->thread, r->bytes, step->size);
        if (!array) return tn_last_error(r->thread);
        if (step->kind == STEP_ALLOC && !keep(&r->filling, array)) return &no_memory;
    }
    if (step->kind != STEP_GARBAGE) {
        free(r->groups[step->group].at);
        r->groups[step->group] = r->filling;
        r->filling = (struct arrays){0};
    }
    return NULL;
}

static int take_steps(struct replay *r, const struct script *script, const char *path) {
    r->bytes = tn_define_array(r->thread, "bytes", TN_INT8);
    if (!r->bytes) return report_failure(path, 0, tn_last_error(r->thread));
    if (!tn_roots_add_callback(r->thread, "script", visit_groups, r))
        return report_failure(path, 0, &no_memory);
    for (size_t i = 0; i < script->step_count; i++) {
        const tn_error *error = take_step(r, &script->steps[i]);
        if (error) return report_failure(path, script->steps[i].line, error);
    }
    return STATUS_DONE;
}

static int replay(const struct script *script, const struct run_request *request) {
    struct replay r = {.group_count = script->group_count};
    r.groups = calloc(r.group_count + 1, sizeof *r.groups);
    if (!r.groups) return report_failure(request->target, 0, &no_memory);

    struct flag_list own = {(const char **)script->flags, script->flag_count};
    tn_error error;
    int status;
    r.thread = start_heap((tn_config){0}, own, request->flags, &error);
    if (r.thread) {
        status = take_steps(&r, script, request->target);
        stop_heap(r.thread);
    } else {
        status = report_failure(request->target, script->flags_line, &error);
    }
    for (size_t i = 0; i < r.group_count; i++) free(r.groups[i].at);
    free(r.groups);
    free(r.filling.at);
    return status;
}

int run_script(const struct run_request *request) {
    const char *path = request->target;
    FILE *in = fopen(path, "r");
    if (!in) {
        print_problem(path, 0, strerror(errno));
        return STATUS_FAILED;
    }
    struct script script;
    struct script_error error;
    bool ok = script_read(in, &script, &error);
    fclose(in);

    int status;
    if (ok) {
        status = replay(&script, request);
    } else {
        print_problem(path, error.line, error.message);
        status = error.unreadable ? STATUS_FAILED : STATUS_USAGE;
    }
    script_free(&script);
    return status;
}
