/* The reporter as a guest: the host's listener, locale, time zone, memory and process id. */
#include <glob.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "fixture.h"
#include "report/text.h"

#define EVERYTHING                                                                               \
    "-XX:+UseG1GC -XX:+PrintGCDetails -XX:+PrintGCDateStamps -XX:+PrintHeapAtGC -Xloggc:gc.log " \
    "-XX:+UseGCLogFileRotation -XX:NumberOfGCLogFiles=2 -Xlog:all=trace:u.log:time,hn:filesize=9k"

static void keep_event(void *context, const tn_event *event) { *(tn_event *)context = *event; }

static void listener_sees_pauses_and_ended_phases(void **state) {
    struct fixture *f = start("-XX:+UseConcMarkSweepGC");
    tn_event event = {0};
    tn_reporter_set_listener(f->reporter, keep_event, &event);
    report_pause(f, young_pause());
    tn_report_phase(f->reporter, &(struct tn_phase_record){.span.start_ns = 5});
    assert_int_equal(event.size, sizeof event);
    assert_int_equal(event.kind, TN_EVENT_YOUNG);
    assert_string_equal(event.cause, "Allocation Failure");
    assert_int_equal(event.start_ns, 1500 * MS);
    assert_int_equal(event.duration_ns, 12345 * US);
    assert_int_equal(event.used_before, 12800 * K);
    assert_int_equal(event.used_after, 5888 * K);
    assert_int_equal(event.capacity, 29 * M);
    assert_int_equal(event.young_before, 8704 * K);
    assert_int_equal(event.young_after, 768 * K);
    assert_int_equal(event.promoted_bytes, M);

    report_phase(f, (struct tn_phase_record){
                        .phase = TN_PHASE_SWEEP, .span = span_us(1, 2), .aborted = true});
    tn_reporter_set_listener(f->reporter, NULL, NULL);
    report_pause(f, full_pause());
    assert_int_equal(event.kind, TN_EVENT_CONCURRENT_PHASE);
    assert_string_equal(event.cause, "sweep");
    assert_true(event.failed);
    finish(f);
}

static void locale_changes_nothing(void **state) {
    if (!setlocale(LC_NUMERIC, "comma")) {
        print_message("skipped: the Debian package locales was missing at build time\n");
        skip();
    }
    struct fixture *f = start("-XX:+UseSerialGC -verbose:gc -Xlog:gc");
    report_pause(f, young_pause());
    char host_number[8];
    snprintf(host_number, sizeof host_number, "%.1f", 0.5);
    setlocale(LC_NUMERIC, "C");
    assert_string_equal(host_number, "0,5");
    assert_has(f->log, ", 0.0123450 secs]\n[1.512s]");
    assert_has(f->log, " 12.345ms\n");
    finish(f);
}

static void dates_are_local(void **state) {
    static const char *const cases[][2] = {{"IST-5:30", "2001-09-09T07:16:40.012+0530"},
                                           {"NST3:30", "2001-09-08T22:16:40.012-0330"},
                                           {"UTC0", "2001-09-09T01:46:40.012+0000"}};
    for (size_t i = 0; i < TN_COUNT_OF(cases); i++) {
        char date[64];
        setenv("TZ", cases[i][0], 1);
        tzset();
        tn_text_add_date(&TN_TEXT_IN(date), 1000000000012 * MS, TN_DATE_LOCAL);
        assert_string_equal(date, cases[i][1]);
    }
}

#ifdef COUNT_MALLOC
/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's names for its own allocator. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

static volatile size_t allocations;

void *malloc(size_t size) {
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size) {
    allocations++;
    return __libc_calloc(nmemb, size);
}

static void reporting_allocates_nothing(void **state) {
    struct fixture *f = start(EVERYTHING " -XX:+UsePerfData");
    size_t before = allocations;
    for (int i = 0; i < 20; i++) report_pause(f, g1_young_pause());
    tn_report_line(f->reporter, "%.3f", 1.0);
    assert_true(before > 0);
    assert_int_equal(allocations, before);
    finish(f);
}
#endif

/* The mode of this process's counter file, or 0. */
static mode_t counter_file_mode(void) {
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/tmp/hsperfdata_*/%d", getpid());
    glob_t found = {0};
    struct stat status = {0};
    if (glob(pattern, 0, NULL, &found) == 0) lstat(found.gl_pathv[0], &status);
    globfree(&found);
    return status.st_mode;
}

static struct fixture *parent;

static void count_in_child(void) {
    tn_reporter_after_fork(parent->reporter);
    assert_int_equal(counter_file_mode(), S_IFREG | 0600);

    struct tn_usage usage = regions(0, 0, 0);
    tn_config config = {.size = sizeof config};
    tn_reporter_destroy(tn_reporter_create(&parent->flags, &config, 0, &usage, NULL), &usage);
    assert_int_equal(counter_file_mode(), S_IFREG | 0600);

    finish(parent);
    assert_int_equal(counter_file_mode(), 0);
}

static void counter_file_belongs_to_one_heap_of_one_process(void **state) {
    parent = start("-XX:+UseG1GC -XX:+UsePerfData");
    run_in_child(count_in_child);
    assert_has(read_file("err"), "another heap is publishing");
    assert_int_equal(counter_file_mode(), S_IFREG | 0600);
    finish(parent);
    assert_int_equal(counter_file_mode(), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listener_sees_pauses_and_ended_phases),
        cmocka_unit_test(locale_changes_nothing),
#ifdef COUNT_MALLOC
        scratch_test(reporting_allocates_nothing),
#endif
        cmocka_unit_test(dates_are_local),
        scratch_test(counter_file_belongs_to_one_heap_of_one_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
