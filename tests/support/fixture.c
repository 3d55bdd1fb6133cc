#include "support/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/objects.h"

static const struct {
    const char *name, *flags;
} collectors[] = {
    [SERIAL] = {"serial", "-XX:+UseSerialGC"},
    [PARALLEL] = {"parallel", "-XX:+UseParallelGC -XX:ParallelGCThreads=2"},
    [CMS] = {"cms", "-XX:+UseConcMarkSweepGC -XX:ParallelGCThreads=2 "
                    "-XX:CMSMaxAbortablePrecleanTime=10 -XX:CMSAbortablePrecleanWaitMillis=1"},
    [G1] = {"g1", "-XX:+UseG1GC -XX:ParallelGCThreads=2"},
};

const char *collector_name(enum collector collector) { return collectors[collector].name; }
const char *collector_flags(enum collector collector) { return collectors[collector].flags; }

void require_failed(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    abort();
}

/* ---- The heap ---- */

static void record_log(void *context, const char *text, size_t length) {
    struct fixture *f = context;
    pthread_mutex_lock(&f->lock);
    char *log = realloc(f->log, f->log_length + length + 1);
    REQUIRE(log);
    memcpy(log + f->log_length, text, length);
    f->log_length += length;
    log[f->log_length] = '\0';
    f->log = log;
    pthread_mutex_unlock(&f->lock);
}

static void record_event(void *context, const tn_event *event) {
    struct fixture *f = context;
    pthread_mutex_lock(&f->lock);
    tn_event *events = realloc(f->events, (f->event_count + 1) * sizeof *events);
    REQUIRE(events && event->cause);
    events[f->event_count] = *event;
    events[f->event_count++].cause = strdup(event->cause);
    f->events = events;
    pthread_mutex_unlock(&f->lock);
}

void init_fixture(struct fixture *f, enum collector collector) {
    *f = (struct fixture){.collector = collector, .lock = PTHREAD_MUTEX_INITIALIZER};
}

tn_thread *start_with(struct fixture *f, const char *flags, tn_config config) {
    /* With HotSpot's sizing and this much memory, the initial heap is the maximum up to 1 GB, on
     * every machine, and no clock starts a collection. */
    char options[1024];
    snprintf(options, sizeof options, "%s -XX:-FollowLiveData -XX:MaxRAM=64g -Xmx32m %s",
             collector_flags(f->collector), flags);
    config.size = sizeof config;
    config.options = options;
    config.ignore_environment = true;
    config.log = record_log;
    config.log_context = f;
    tn_error error;
    f->heap = tn_heap_create_with(&config, &error);
    if (!f->heap) fail_msg("%s: %s", options, error.message);
    tn_set_listener(f->heap, record_event, f);
    f->t = tn_attach(f->heap, "test");
    REQUIRE(f->t);
    define_test_types(f);
    return f->t;
}

tn_thread *start(struct fixture *f, const char *flags) {
    return start_with(f, flags, (tn_config){0});
}

tn_thread *start_tuned(struct fixture *f, const char *flags, const char *parallel_flags) {
    char all[512];
    snprintf(all, sizeof all, "%s %s", flags, f->collector == PARALLEL ? parallel_flags : "");
    return start(f, all);
}

void stop(struct fixture *f) {
    if (f->heap) tn_heap_destroy(f->heap);
    for (size_t i = 0; i < f->event_count; i++) free((char *)f->events[i].cause);
    free(f->events);
    free(f->log);
    init_fixture(f, f->collector);
}

tn_stats stats_of(tn_thread *t) {
    tn_stats stats = {.size = sizeof stats};
    tn_get_stats(t, &stats);
    return stats;
}

uint64_t collections_of(tn_thread *t) {
    tn_stats stats = stats_of(t);
    return stats.young_collections + stats.mixed_collections + stats.full_collections;
}

/* ---- What it reported ---- */

bool log_has(struct fixture *f, const char *text) {
    pthread_mutex_lock(&f->lock);
    bool found = f->log && strstr(f->log, text);
    pthread_mutex_unlock(&f->lock);
    return found;
}

/* TN_EVENT_OPEN matches any kind. */
static size_t find_events(struct fixture *f, tn_event_kind kind, const char *cause,
                          tn_event *last) {
    size_t count = 0;
    pthread_mutex_lock(&f->lock);
    for (size_t i = 0; i < f->event_count; i++) {
        if (kind != TN_EVENT_OPEN && f->events[i].kind != kind) continue;
        if (cause && strcmp(f->events[i].cause, cause) != 0) continue;
        *last = f->events[i];
        count++;
    }
    pthread_mutex_unlock(&f->lock);
    return count;
}

size_t count_events(struct fixture *f, tn_event_kind kind, const char *cause) {
    return find_events(f, kind, cause, &(tn_event){0});
}

size_t count_caused_by(struct fixture *f, const char *cause) {
    return count_events(f, TN_EVENT_OPEN, cause);
}

tn_event last_event(struct fixture *f, tn_event_kind kind) {
    tn_event last = {0};
    if (!find_events(f, kind, NULL, &last)) fail_msg("no event of kind %d", kind);
    return last;
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("\"%s\" is not in \"%s\"", part, text);
}

void assert_last_error(tn_thread *t, tn_status status, const char *part) {
    const tn_error *error = tn_last_error(t);
    if (error->status != status || !error->message[0])
        fail_msg("status %d, not %d: \"%s\"", error->status, status, error->message);
    assert_contains(error->message, part);
}

/* ---- Threads ---- */

static void *sleep_for(void *milliseconds) {
    usleep(*(unsigned *)milliseconds * 1000);
    return NULL;
}

void nap(tn_thread *t, unsigned milliseconds) { tn_call_blocking(t, sleep_for, &milliseconds); }

struct crew {
    struct fixture *f;
    thread_fn *run;
    void *context;
    size_t count;
    struct member {
        struct crew *crew;
        pthread_t thread;
    } members[];
};

static void *run_member(void *context) {
    struct member *member = context;
    struct crew *crew = member->crew;
    tn_thread *t = tn_attach(crew->f->heap, "crew");
    REQUIRE(t);
    crew->run(crew->f, t, member - crew->members, crew->context);
    tn_detach(t);
    return NULL;
}

struct crew *start_crew(struct fixture *f, size_t count, thread_fn *run, void *context) {
    struct crew *crew = malloc(sizeof *crew + count * sizeof *crew->members);
    REQUIRE(crew);
    *crew = (struct crew){f, run, context, count};
    for (struct member *member = crew->members; member < crew->members + count; member++) {
        member->crew = crew;
        REQUIRE(pthread_create(&member->thread, NULL, run_member, member) == 0);
    }
    return crew;
}

static void *join_members(void *context) {
    struct crew *crew = context;
    for (size_t i = 0; i < crew->count; i++) pthread_join(crew->members[i].thread, NULL);
    return NULL;
}

void join_crew(struct crew *crew) {
    tn_call_blocking(crew->f->t, join_members, crew);
    free(crew);
}

/* ---- The suite ---- */

struct trial {
    const struct test *test;
    struct fixture fixture;
    char name[128];
};

static void run_trial(void **state) {
    struct trial *trial = *state;
    trial->test->run(&trial->fixture);
}

static int end_trial(void **state) {
    stop(&((struct trial *)*state)->fixture);
    return 0;
}

int run_suite(int argc, char **argv, const struct test *tests, size_t count) {
    struct trial *trials = calloc(4 * count, sizeof *trials);
    struct CMUnitTest *units = calloc(4 * count, sizeof *units);
    REQUIRE(trials && units);
    size_t chosen = 0;
    for (enum collector c = SERIAL; c <= G1; c *= 2) {
        if (argc > 1 && strcmp(argv[1], collector_name(c)) != 0) continue;
        for (const struct test *test = tests; test < tests + count; test++) {
            if (!(test->collectors & c) || (argc > 2 && !strstr(test->name, argv[2]))) continue;
            struct trial *trial = &trials[chosen];
            trial->test = test;
            init_fixture(&trial->fixture, c);
            snprintf(trial->name, sizeof trial->name, "%s/%s", collector_name(c), test->name);
            units[chosen++] = (struct CMUnitTest){trial->name, run_trial, NULL, end_trial, trial};
        }
    }
    if (!chosen) fprintf(stderr, "usage: %s [serial|parallel|cms|g1 [PART OF A NAME]]\n", argv[0]);
    bool failed = !chosen || _cmocka_run_group_tests(argv[0], units, chosen, NULL, NULL);
    free(units);
    free(trials);
    return failed;
}
