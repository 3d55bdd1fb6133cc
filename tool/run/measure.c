/* Runs a workload on its threads, times it and prints the result. */
#include <inttypes.h>
#include <json.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "run.h"
#include "workloads/mutator.h"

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
DECLARE_PROGRAMS(phases);
DECLARE_PROGRAMS(words);
DECLARE_PROGRAMS(relay);
DECLARE_PROGRAMS(graph);
DECLARE_PROGRAMS(server);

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
    {"phases", phases_programs, 1, 16, 416, "a compiler's trees and lists, which die whole"},
    {"words", words_programs, 1, 16, 336, "hash tables of strings that grow and are dropped"},
    {"relay", relay_programs, 8, 24, 240, "eight threads that hand objects to each other"},
    {"graph", graph_programs, 1, 24, 512, "a large graph that is rewired at random"},
    {"server", server_programs, 1, 24, 1024, "the latency of requests that come at a fixed rate"},
    {0},
};

void list_workloads(FILE *out) {
    for (const struct workload *w = workloads; w->name; w++)
        fprintf(out, "  %-8s %4u MB (small: %u MB)  %s\n", w->name, w->standard_heap_mb,
                w->small_heap_mb, w->summary);
}

static const struct workload *find_workload(const char *name) {
    for (const struct workload *w = workloads; w->name; w++)
        if (!strcmp(name, w->name)) return w;
    return NULL;
}

bool is_workload(const char *name) { return find_workload(name); }

/* ---- Threads ---- */

struct reading {
    uint64_t ns, cpu_ns;
    tn_stats stats;
};

struct result {
    uint64_t checksum, max_stall_ns;
    struct reading before, after;
    float *latencies_ms;
    size_t requests;
};

struct job {
    mutator mutator; /* first, so that end_warm_up() finds the job */
    void (*work)(mutator *m);
    void (*abandon)(void);
    struct result *result;
    tn_heap *heap;
    pthread_t id;
    tn_error error;
};

static uint64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t now_ns(void) { return clock_ns(CLOCK_MONOTONIC); }

static struct reading take_reading(tn_thread *t) {
    struct reading reading = {.stats.size = sizeof reading.stats};
    tn_get_stats(t, &reading.stats);
    reading.cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    reading.ns = now_ns();
    return reading;
}

void end_warm_up(mutator *m) {
    ((struct job *)m)->result->before = take_reading(m->thread);
    m->last_tick_ns = now_ns();
    m->max_stall_ns = 0;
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
    if (job->error.status != TN_OK && job->abandon) job->abandon();
    return NULL;
}

static void *join_job(void *job) {
    pthread_join(((struct job *)job)->id, NULL);
    return NULL;
}

/* Does `work` on `shards` threads, of which `t` is the first. */
static bool run_pass(tn_thread *t, void (*work)(mutator *), void (*abandon)(void), unsigned shards,
                     bool small, struct result *result, tn_error *error) {
    struct job jobs[MAX_SHARDS] = {0};
    for (unsigned i = 0; i < shards; i++)
        jobs[i] =
            (struct job){.mutator = {.checksum = 1, .small = small, .shard = i, .shards = shards},
                         .work = work,
                         .abandon = abandon,
                         .result = result,
                         .heap = tn_thread_heap(t)};
    result->before = take_reading(t);

    unsigned started = 1;
    while (started < shards && !pthread_create(&jobs[started].id, NULL, run_job, &jobs[started]))
        started++;
    if (started == shards) {
        run_job(&jobs[0]);
    } else {
        jobs[0].error = (tn_error){TN_ERROR_SYSTEM, "the system refused another thread"};
        if (abandon) abandon();
    }

    mutator *first = &jobs[0].mutator;
    *error = jobs[0].error;
    for (unsigned i = 1; i < started; i++) {
        tn_call_blocking(t, join_job, &jobs[i]);
        const mutator *other = &jobs[i].mutator;
        emit(first, other->checksum);
        if (other->max_stall_ns > first->max_stall_ns) first->max_stall_ns = other->max_stall_ns;
        if (jobs[i].error.status != TN_OK) *error = jobs[i].error;
    }
    result->after = take_reading(t);
    result->checksum = first->checksum;
    result->max_stall_ns = first->max_stall_ns;
    result->latencies_ms = first->latencies_ms;
    result->requests = first->requests;
    return error->status == TN_OK;
}

/* ---- The result ---- */

static const char *size_name(bool small) { return small ? "small" : "standard"; }

static void add_number(json_object *object, const char *key, double value, int decimals) {
    char text[32];
    snprintf(text, sizeof text, "%.*f", decimals, value);
    json_object_object_add(object, key, json_object_new_double_s(value, text));
}

static int ascending(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

/* The longest stall of a server is the longest that a request waited. */
static void sort_latencies(struct result *r) {
    qsort(r->latencies_ms, r->requests, sizeof *r->latencies_ms, ascending);
    r->max_stall_ns = (uint64_t)(r->latencies_ms[r->requests - 1] * 1e6);
}

/* The latency that one request in `n` reaches. */
static double worst_in(const struct result *r, size_t n) {
    return r->latencies_ms[r->requests - r->requests / n];
}

static void print_result(const struct run_request *request, bool compressed,
                         const struct result *r) {
    const tn_stats *before = &r->before.stats, *after = &r->after.stats;
    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, r->checksum);
    double seconds = (double)(r->after.ns - r->before.ns) / 1e9;
    double cpu_seconds = (double)(r->after.cpu_ns - r->before.cpu_ns) / 1e9;
    double max_stall_ms = (double)r->max_stall_ns / 1e6;
    double paused_ms = (double)(after->pause_total_ns - before->pause_total_ns) / 1e6;
    uint64_t count = after->pauses - before->pauses;
    uint64_t full = after->full_collections - before->full_collections;

    if (!request->json) {
        printf("%s, size %s, on %s with a heap of at most %zu MB\n"
               "  checksum       %s\n"
               "  time           %.3f s, and %.3f s of CPU time\n"
               "  longest stall  %.2f ms\n"
               "  pauses         %" PRIu64 " (%" PRIu64 " full), %.1f ms in all\n",
               request->target, size_name(request->small), after->collector,
               after->max_capacity >> 20, checksum, seconds, cpu_seconds, max_stall_ms, count, full,
               paused_ms);
        if (r->requests)
            printf("  latency        p50 %.3f ms, p99 %.3f ms, p99.9 %.3f ms\n", worst_in(r, 2),
                   worst_in(r, 100), worst_in(r, 1000));
        return;
    }
    json_object *root = json_object_new_object(), *pauses = json_object_new_object();
    json_object_object_add(root, "workload", json_object_new_string(request->target));
    json_object_object_add(root, "size", json_object_new_string(size_name(request->small)));
    json_object_object_add(root, "checksum", json_object_new_string(checksum));
    add_number(root, "seconds", seconds, 6);
    add_number(root, "max_stall_ms", max_stall_ms, 3);
    add_number(root, "cpu_seconds", cpu_seconds, 6);
    if (r->requests) {
        add_number(root, "p50_ms", worst_in(r, 2), 3);
        add_number(root, "p99_ms", worst_in(r, 100), 3);
        add_number(root, "p999_ms", worst_in(r, 1000), 3);
    }
    json_object_object_add(root, "compressed_references", json_object_new_boolean(compressed));
    json_object_object_add(root, "collector", json_object_new_string(after->collector));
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
    bool done = run_pass(t, program->define_types, NULL, 1, true, &result, &error);
    if (done && !program->warms_itself_up)
        done = run_pass(t, program->run, program->abandon, w->shards, true, &result, &error);
    if (done)
        done =
            run_pass(t, program->run, program->abandon, w->shards, request->small, &result, &error);
    int status = done ? STATUS_DONE : report_failure(w->name, 0, &error);
    stop_heap(t); /* logs the exit summary, which must come before the result */
    if (done && result.requests) sort_latencies(&result);
    if (done) print_result(request, compressed, &result);
    return status;
}
