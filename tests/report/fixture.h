/* A reporter whose log is kept in memory, and made-up records to give it. */
#ifndef TESTS_REPORT_FIXTURE_H
#define TESTS_REPORT_FIXTURE_H

#include "flags/flags.h"
#include "report/report.h"
#include "scratch.h"

#define K TN_KB
#define M TN_MB
#define US UINT64_C(1000)
#define MS TN_NS_PER_MS

struct fixture {
    struct tn_flags flags;
    struct tn_reporter *reporter; /* NULL if it was refused */
    tn_error error;
    char log[32 * K];
    size_t length, writes;
};

/* There is one at a time, and its log stays readable after finish(). */
struct fixture *start(const char *options);
/* The same with no callback, so that the log goes to standard output. */
struct fixture *start_on_stdout(const char *options);
void finish(struct fixture *f);

/* Compares the log since the last call, and forgets it. */
#define assert_log(f, expected) assert_string_equal(take_log(f), expected)
const char *take_log(struct fixture *f);

struct tn_span span_us(uint64_t start, uint64_t length);

/* Eden has 8 MB, each survivor space 1 MB and old 20 MB. */
struct tn_usage generations(size_t eden, size_t from, size_t old);
/* 64 regions of 1 MB, with a target of 12 for eden. */
struct tn_usage regions(size_t eden, size_t survivors, size_t old_bytes);

struct tn_pause_record young_pause(void);
struct tn_pause_record full_pause(void);
struct tn_pause_record failed_promotion(void);
struct tn_pause_record remark_pause(void);
struct tn_pause_record g1_young_pause(void);
/* `pause` with G1's sizes. */
struct tn_pause_record under_g1(struct tn_pause_record pause);

void report_pause(struct fixture *f, struct tn_pause_record pause);
/* Reports both its start and its end. */
void report_phase(struct fixture *f, struct tn_phase_record phase);

#endif
