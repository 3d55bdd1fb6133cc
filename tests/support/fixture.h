/* Runs cmocka tests under each collector, and records what a heap logs and reports.
 *
 *     static void a_list_survives(struct fixture *f) { tn_thread *t = start(f, "-Xmx8m"); ... }
 *     SUITE(TEST(a_list_survives), TEST_ON(G1 | CMS, a_cycle_ends))
 *
 * A suite takes two optional arguments: a collector's name, and a part of the names to run. */
#ifndef TEST_FIXTURE_H
#define TEST_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <tenure.h>

#define KB ((size_t)1024)
#define MB (1024 * KB)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define VERIFY " -XX:+VerifyBeforeGC -XX:+VerifyAfterGC "

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED 0
#endif

enum collector { SERIAL = 1, PARALLEL = 2, CMS = 4, G1 = 8, ALL_COLLECTORS = 15 };

struct fixture {
    enum collector collector;
    tn_heap *heap;
    tn_thread *t;
    const tn_type *node_type, *bytes_type, *vector_type; /* see objects.h */

    pthread_mutex_t lock; /* for the members below, which collector threads write */
    char *log;
    size_t log_length;
    tn_event *events; /* with causes of their own */
    size_t event_count;
};

struct test {
    const char *name;
    void (*run)(struct fixture *f);
    unsigned collectors;
};

#define TEST_ON(collectors, function) \
    { #function, function, collectors }
#define TEST(function) TEST_ON(ALL_COLLECTORS, function)
#define SUITE(...)                                            \
    int main(int argc, char **argv) {                         \
        static const struct test tests[] = {__VA_ARGS__};     \
        return run_suite(argc, argv, tests, COUNT_OF(tests)); \
    }

int run_suite(int argc, char **argv, const struct test *tests, size_t count);

/* An assertion for any thread, where cmocka's are for the test's own. It aborts. */
#define REQUIRE(condition) ((condition) ? (void)0 : require_failed(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void require_failed(const char *file, int line, const char *condition);

/* Creates the fixture's heap and attaches to it. Unless `flags` say otherwise it has a fixed 32 MB
 * and two workers. The end of the test stops it, if the test has not. */
tn_thread *start(struct fixture *f, const char *flags);
tn_thread *start_with(struct fixture *f, const char *flags, tn_config config);
/* `parallel_flags` are added under Parallel alone. */
tn_thread *start_tuned(struct fixture *f, const char *flags, const char *parallel_flags);
void stop(struct fixture *f);
/* For a second heap. */
void init_fixture(struct fixture *f, enum collector collector);
const char *collector_name(enum collector collector);
const char *collector_flags(enum collector collector);

tn_stats stats_of(tn_thread *t);
uint64_t collections_of(tn_thread *t);

bool log_has(struct fixture *f, const char *text);
/* A NULL cause matches any. */
size_t count_events(struct fixture *f, tn_event_kind kind, const char *cause);
size_t count_caused_by(struct fixture *f, const char *cause);
/* Fails the test if there is none. Its cause lasts until stop(). */
tn_event last_event(struct fixture *f, tn_event_kind kind);

void assert_contains(const char *text, const char *part);
/* `part` is expected in the message. */
void assert_last_error(tn_thread *t, tn_status status, const char *part);

/* Sleeps in a blocking region. */
void nap(tn_thread *t, unsigned milliseconds);
/* For what a collector thread does in its own time. The limit is there only to end a failed test.
 */
#define AWAIT(t, condition)                         \
    for (unsigned naps_ = 0; !(condition); naps_++) \
    naps_ < 30000 ? nap(t, 2) : require_failed(__FILE__, __LINE__, #condition)

/* Threads that attach to the fixture's heap, call `run` and detach. */
typedef void thread_fn(struct fixture *f, tn_thread *t, size_t index, void *context);
struct crew *start_crew(struct fixture *f, size_t count, thread_fn *run, void *context);
/* Waits in a blocking region. */
void join_crew(struct crew *crew);

#endif
