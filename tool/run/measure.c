/* Runs a workload on its threads, times it and prints the result. */
#include <inttypes.h>
#include <json.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "run.h"
#include "workloads/mutator.h"

enum { MAX_SHARDS = 2 };

#define DECLARE_PROGRAMS(name)                                                           \
    extern const struct program name##_program_00, name##_program_01, name##_program_10, \
        name##_program_11;                                                               \
    static const struct program *const name##_programs[2][2] = {                         \
        {&name##_program_00, &name##_program_01}, {&name##_program_10, &name##_program_11}}

DECLARE_PROGRAMS(trees);
DECLARE_PROGRAMS(gcbench);
DECLARE_PROGRAMS(cache);
DECLARE_PROGRAMS(splay);
DECLARE_PROGRAMS(queue);

static const struct workload {
    const char *name;
    const struct program *const (*programs)[2]; /* [conservative][compressed] */
    unsigned shards, small_heap_mb, standard_heap_mb;
    const char *summary;
} workloads[] = {
    {"trees", trees_programs, 1, 24, 384, "short-lived trees beside a long-lived one"},
    {"gcbench", gcbench_programs, 1, 16, 224, "top-down and bottom-up trees, and a large array"},
    {"cache", cache_programs, 1, 24, 608, "a service with a large hash table"},
    {"cache2", cache_programs, 2, 24, 608, "the same on two threads"},
    {"splay", splay_programs, 1, 16, 192, "many stores into old objects"},
    {"queue", queue_programs, 1, 16, 576, "everything outlives the young generation"},
    {0},
};

void list_workloads(FILE *out) {
    for (const struct workload *w = workloads; w->name; w++)
        fprintf(out, "  %-8s %3u MB (small: %u MB)  %s\n", w->name, w->standard_heap_mb,
                w->small_heap_mb, w->summary);
}

static const struct workload *find_workload(const char *name) {
    for (const struct workload *w = workloads; w->name; w++)
        if (!strcmp(name, w->name)) return w;
    return NULL;
}

bool is_workload(const char *name) { return find_workload(name); }

/* ---- Threads ---- */

struct job {
    mutator mutator;
    void (*work)(mutator *m);
    tn_heap *heap;
    pthread_t id;
    tn_error error;
};

struct result {
    uint64_t checksum, duration_ns, max_stall_ns;
    tn_stats before, after;
};

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void tick(mutator *m) {
    uint64_t now = now_ns();
    if (now - m->last_tick_ns > m->max_stall_ns) m->max_stall_ns = now - m->last_tick_ns;
    m->last_tick_ns = now;
}

void give_up(mutator *m) { longjmp(m->on_failure, 1); }

static void work_attached(struct job *job) {
    mutator *m = &job->mutator;
    tn_frame_mark mark = tn_frames_mark(m->thread);
    if (setjmp(m->on_failure)) {
        tn_frames_unwind(m->thread, mark);
        job->error = *tn_last_error(m->thread);
        return;
    }
    m->last_tick_ns = now_ns();
    job->work(m);
    tick(m);
}

static void *run_job(void *argument) {
    struct job *job = argument;
    job->mutator.thread = tn_attach(job->heap, "shard"); /* nests on the main thread */
    if (job->mutator.thread) {
        work_attached(job);
        tn_detach(job->mutator.thread);
    } else {
        job->error = (tn_error){TN_ERROR_SYSTEM, "the system has no memory for another thread"};
    }
    return NULL;
}

static void *join_job(void *job) {
    pthread_join(((struct job *)job)->id, NULL);
    return NULL;
}

/* Does `work` on `shards` threads, of which `t` is the first. */
static bool run_pass(tn_thread *t, void (*work)(mutator *), unsigned shards, bool small,
                     struct result *result, tn_error *error) {
    struct job jobs[MAX_SHARDS] = {0};
    for (unsigned i = 0; i < shards; i++)
        jobs[i] =
            (struct job){.mutator = {.checksum = 1, .small = small, .shard = i, .shards = shards},
                         .work = work,
                         .heap = tn_thread_heap(t)};
    result->before.size = result->after.size = sizeof(tn_stats);
    tn_get_stats(t, &result->before);
    uint64_t start_ns = now_ns();

    unsigned started = 1;
    while (started < shards && !pthread_create(&jobs[started].id, NULL, run_job, &jobs[started]))
        started++;
    if (started == shards)
        run_job(&jobs[0]);
    else
        jobs[0].error = (tn_error){TN_ERROR_SYSTEM, "the system refused another thread"};

    mutator *first = &jobs[0].mutator;
    *error = jobs[0].error;
    for (unsigned i = 1; i < started; i++) {
        tn_call_blocking(t, join_job, &jobs[i]);
        const mutator *other = &jobs[i].mutator;
        emit(first, other->checksum);
        if (other->max_stall_ns > first->max_stall_ns) first->max_stall_ns = other->max_stall_ns;
        if (jobs[i].error.status != TN_OK) *error = jobs[i].error;
    }
    result->duration_ns = now_ns() - start_ns;
    result->checksum = first->checksum;
    result->max_stall_ns = first->max_stall_ns;
    tn_get_stats(t, &result->after);
    return error->status == TN_OK;
}

/* ---- The result ---- */

static const char *size_name(bool small) { return small ? "small" : "standard"; }

static void add_number(json_object *object, const char *key, double value, int decimals) {
    char text[32];
    snprintf(text, sizeof text, "%.*f", decimals, value);
    json_object_object_add(object, key, json_object_new_double_s(value, text));
}

static void print_result(const struct run_request *request, const struct result *r) {
    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, r->checksum);
    double seconds = (double)r->duration_ns / 1e9, max_stall_ms = (double)r->max_stall_ns / 1e6;
    double paused_ms = (double)(r->after.pause_total_ns - r->before.pause_total_ns) / 1e6;
    uint64_t count = r->after.pauses - r->before.pauses;
    uint64_t full = r->after.full_collections - r->before.full_collections;

    if (!request->json) {
        printf("%s, size %s, on %s with a heap of at most %zu MB\n"
               "  checksum       %s\n"
               "  time           %.3f s\n"
               "  longest stall  %.2f ms\n"
               "  pauses         %" PRIu64 " (%" PRIu64 " full), %.1f ms in all\n",
               request->target, size_name(request->small), r->after.collector,
               r->after.max_capacity >> 20, checksum, seconds, max_stall_ms, count, full,
               paused_ms);
        return;
    }
    json_object *root = json_object_new_object(), *pauses = json_object_new_object();
    json_object_object_add(root, "workload", json_object_new_string(request->target));
    json_object_object_add(root, "size", json_object_new_string(size_name(request->small)));
    json_object_object_add(root, "checksum", json_object_new_string(checksum));
    add_number(root, "seconds", seconds, 6);
    add_number(root, "max_stall_ms", max_stall_ms, 3);
    json_object_object_add(root, "collector", json_object_new_string(r->after.collector));
    json_object_object_add(pauses, "count", json_object_new_uint64(count));
    json_object_object_add(pauses, "full", json_object_new_uint64(full));
    add_number(pauses, "total_ms", paused_ms, 3);
    json_object_object_add(root, "pauses", pauses);
    puts(json_object_to_json_string_ext(root, JSON_C_TO_STRING_PLAIN));
    json_object_put(root);
}

/* ---- A run ---- */

static bool is_given(const tn_flags *flags, const char *name) {
    tn_flag flag = {.size = sizeof flag};
    return tn_flags_find(flags, name, &flag) && flag.given;
}

/* References are compressed unless the flags rule that out, as on a JVM. */
static tn_thread *start_workload_heap(const struct run_request *request, unsigned heap_mb,
                                      bool *compressed, tn_error *error) {
    tn_config config = {.size = sizeof config,
                        .arguments = request->flags.at,
                        .argument_count = request->flags.count,
                        .conservative_stacks = request->conservative,
                        .compressed_references = true};
    tn_flags *flags = tn_flags_resolve(&config, error);
    if (!flags) {
        config.compressed_references = false;
        flags = tn_flags_resolve(&config, error);
    }
    if (!flags) return NULL;
    *compressed = config.compressed_references;
    bool sized = request->default_heap || is_given(flags, "InitialHeapSize") ||
                 is_given(flags, "MaxHeapSize");
    tn_flags_free(flags);

    char initial[24], maximum[24];
    snprintf(initial, sizeof initial, "-Xms%um", heap_mb);
    snprintf(maximum, sizeof maximum, "-Xmx%um", heap_mb);
    struct flag_list own = {(const char *[]){initial, maximum}, sized ? 0 : 2};
    return start_heap(config, own, request->flags, error);
}

int run_workload(const struct run_request *request) {
    const struct workload *w = find_workload(request->target);
    bool compressed;
    tn_error error;
    tn_thread *t = start_workload_heap(
        request, request->small ? w->small_heap_mb : w->standard_heap_mb, &compressed, &error);
    if (!t) return report_failure(NULL, 0, &error);

    const struct program *program = w->programs[request->conservative][compressed];
    struct result result;
    bool done = run_pass(t, program->define_types, 1, true, &result, &error) &&
                run_pass(t, program->run, w->shards, true, &result, &error) && /* warm-up */
                run_pass(t, program->run, w->shards, request->small, &result, &error);
    int status = done ? STATUS_DONE : report_failure(w->name, 0, &error);
    stop_heap(t); /* logs the exit summary, which must come before the result */
    if (done) print_result(request, &result);
    return status;
}
