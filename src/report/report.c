#include "report/report.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/check.h"
#include "os/host.h"
#include "os/lock.h"
#include "report/counters.h"
#include "report/jdk8.h"
#include "report/unified.h"

/* Twice the longest record: a G1 pause at the trace level, with every decorator. */
#define RECORD_BYTES (64 * TN_KB)
#define MOST_HELD_BYTES (64 * TN_KB)
#define PAGE_BYTES (MOST_HELD_BYTES + RECORD_BYTES)
#define MOST_HELD_RECORDS 32

/* A record on the page, which starts where the one before it ends. */
struct held_record {
    struct tn_output *output;
    size_t end;
};

struct tn_reporter {
    tn_mutex lock;       /* guards all that follows */
    struct tn_page page; /* has memory only if there is a log */
    struct held_record held[MOST_HELD_RECORDS];
    unsigned held_count;
    bool holds_logs;
    bool logs_jdk8;
    struct tn_output jdk8; /* also takes tn_report_line() */
    char *command_line;
    struct tn_xlog *unified;
    struct tn_counters *counters;
    tn_listener_fn *listener;
    void *listener_context;
    uint64_t last_release_ns; /* of the last safepoint */
    bool in_cycle;
    uint64_t cycle_id, cycle_start_ns;
    bool has_parents_files;
    /* A report may happen inside any allocation, and must not change these. */
    int host_errno, host_cancel_state;
};

static uint64_t now_ns(const struct tn_reporter *reporter) {
    return tn_host_time().monotonic_ns - reporter->page.monotonic_epoch_ns;
}

static void take_own_files(struct tn_reporter *reporter) {
    reporter->has_parents_files = false;
    tn_output_after_fork(&reporter->jdk8);
    for (struct tn_xlog *log = reporter->unified; log; log = log->next)
        tn_output_after_fork(&log->output);
    if (reporter->counters) tn_counters_after_fork(reporter->counters);
}

static void begin_locked_report(struct tn_reporter *reporter) {
    reporter->host_errno = errno;
    reporter->host_cancel_state = tn_defer_cancellation();
    if (reporter->has_parents_files) take_own_files(reporter);
    if (!reporter->page.text.bytes) return;
    struct tn_host_time now = tn_host_time(); /* anew, as the calendar may have been set */
    reporter->page.calendar_epoch_ns =
        now.calendar_ns - (now.monotonic_ns - reporter->page.monotonic_epoch_ns);
}

static void begin_report(struct tn_reporter *reporter) {
    tn_lock(&reporter->lock);
    begin_locked_report(reporter);
}

static void end_report(struct tn_reporter *reporter) {
    tn_restore_cancellation(&reporter->host_cancel_state);
    errno = reporter->host_errno;
    tn_unlock(&reporter->lock);
}

static void write_held_records(struct tn_reporter *reporter) {
    struct tn_text *text = &reporter->page.text;
    for (size_t i = 0, start = 0; i < reporter->held_count; start = reporter->held[i++].end)
        tn_output_write(reporter->held[i].output, text->bytes + start,
                        reporter->held[i].end - start);
    text->length = reporter->held_count = 0;
}

static void send_page(struct tn_reporter *reporter, struct tn_output *output) {
    size_t length = reporter->page.text.length;
    reporter->held[reporter->held_count++] = (struct held_record){output, length};
    if (!reporter->holds_logs || reporter->held_count == MOST_HELD_RECORDS ||
        length > MOST_HELD_BYTES)
        write_held_records(reporter);
}

static bool open_jdk8_log(struct tn_reporter *reporter, const tn_config *config) {
    const struct tn_flags *flags = reporter->page.flags;
    struct tn_output_settings settings = {.callback = config->log,
                                          .callback_context = config->log_context};
    if (flags->log_path) {
        char *words = tn_flags_command_line(flags), *line;
        if (words && asprintf(&line, "CommandLine flags: %s\n", words) >= 0)
            reporter->command_line = line;
        free(words);
        if (!reporter->command_line) return false;
        settings.destination = TN_TO_FILE;
        settings.pattern = flags->log_path;
        settings.memory = tn_host_memory(flags->UseContainerSupport);
        settings.command_line = reporter->command_line;
        settings.file_count = flags->UseGCLogFileRotation ? (unsigned)flags->NumberOfGCLogFiles : 0;
        settings.file_bytes = flags->GCLogFileSize;
    }
    return tn_output_open(&reporter->jdk8, settings);
}

static bool open_logs(struct tn_reporter *reporter, const tn_config *config) {
    reporter->logs_jdk8 = tn_jdk8_is_wanted(reporter->page.flags);
    if (reporter->logs_jdk8 || reporter->unified) {
        reporter->page.text = (struct tn_text){.bytes = malloc(PAGE_BYTES), .capacity = PAGE_BYTES};
        if (!reporter->page.text.bytes) return false;
        tn_host_load_time_zone(); /* it allocates, so not during the first report */
    }
    if (!open_jdk8_log(reporter, config)) return false;
    for (struct tn_xlog *log = reporter->unified; log; log = log->next) {
        struct tn_output_settings settings = log->output.settings;
        settings.callback = config->log;
        settings.callback_context = config->log_context;
        if (!tn_output_open(&log->output, settings)) return false;
    }
    return true;
}

static void free_reporter(struct tn_reporter *reporter) {
    if (reporter->counters) tn_counters_destroy(reporter->counters);
    tn_xlog_free(reporter->unified);
    tn_output_close(&reporter->jdk8);
    free(reporter->command_line);
    free(reporter->page.text.bytes);
    free(reporter);
}

/* Every -Xlog is read before any file is opened, so that a refused one costs no earlier log. */
static bool set_up(struct tn_reporter *reporter, const tn_config *config, tn_error *error) {
    if (!tn_xlog_apply_all(&reporter->unified, reporter->page.flags, error)) return false;
    return open_logs(reporter, config) || tn_fail(error, TN_ERROR_SYSTEM, "no memory for a log");
}

struct tn_reporter *tn_reporter_create(const struct tn_flags *flags, const tn_config *config,
                                       uint64_t epoch_ns, const struct tn_usage *initial,
                                       tn_error *error) {
    struct tn_reporter *reporter = malloc(sizeof *reporter);
    if (!reporter) {
        tn_fail(error, TN_ERROR_SYSTEM, "no memory for a log");
        return NULL;
    }
    *reporter = (struct tn_reporter){.lock = TN_MUTEX_INITIALIZER,
                                     .page = {.flags = flags, .monotonic_epoch_ns = epoch_ns}};
    if (!set_up(reporter, config, error)) {
        free_reporter(reporter);
        return NULL;
    }
    if (flags->UsePerfData) reporter->counters = tn_counters_create(flags, initial);
    begin_report(reporter);
    for (struct tn_xlog *log = reporter->unified; log; log = log->next) {
        tn_unified_start(&reporter->page, log, initial, now_ns(reporter));
        send_page(reporter, &log->output);
    }
    end_report(reporter);
    return reporter;
}

void tn_reporter_destroy(struct tn_reporter *reporter, const struct tn_usage *final) {
    uint64_t end_ns = now_ns(reporter);
    begin_report(reporter);
    if (reporter->logs_jdk8) {
        tn_jdk8_exit(&reporter->page, final);
        tn_jdk8_application_time(&reporter->page,
                                 (struct tn_span){reporter->last_release_ns, end_ns});
        send_page(reporter, &reporter->jdk8);
    }
    for (struct tn_xlog *log = reporter->unified; log; log = log->next) {
        tn_unified_exit(&reporter->page, log, final, end_ns);
        send_page(reporter, &log->output);
    }
    end_report(reporter);
    free_reporter(reporter);
}

bool tn_reporter_wants_cpu_time(const struct tn_reporter *reporter) {
    for (const struct tn_xlog *log = reporter->unified; log; log = log->next)
        if (log->levels[TN_TAGS_CPU] >= TN_LEVEL_INFO) return true;
    return reporter->page.flags->PrintGCDetails;
}

void tn_reporter_set_listener(struct tn_reporter *reporter, tn_listener_fn *listener,
                              void *context) {
    tn_lock(&reporter->lock);
    reporter->listener = listener;
    reporter->listener_context = context;
    tn_unlock(&reporter->lock);
}

/* A verifier ends the process inside a pause, and then the log is needed up to there. */
void tn_reporter_hold_logs(struct tn_reporter *reporter) {
    const struct tn_flags *flags = reporter->page.flags;
    if (!reporter->page.text.bytes) return;
    tn_lock(&reporter->lock);
    reporter->holds_logs =
        !flags->VerifyBeforeGC && !flags->VerifyDuringGC && !flags->VerifyAfterGC;
    tn_unlock(&reporter->lock);
}

void tn_reporter_write_logs(struct tn_reporter *reporter) {
    if (!reporter->page.text.bytes) return;
    begin_report(reporter);
    reporter->holds_logs = false;
    write_held_records(reporter);
    end_report(reporter);
}

static tn_event event_of_pause(const struct tn_pause_record *pause) {
    return (tn_event){
        .size = sizeof(tn_event),
        .kind = pause->kind,
        .failed = pause->evacuation.failed,
        .starts_cycle = pause->starts_cycle,
        .cause = tn_cause_name(pause->cause),
        .start_ns = pause->span.start_ns - pause->stopping_ns,
        .duration_ns = tn_stopped_ns(pause),
        .used_before = tn_total_used(&pause->before),
        .used_after = tn_total_used(&pause->after),
        .capacity = tn_total_capacity(&pause->after),
        .young_before = tn_young_used(&pause->before),
        .young_after = tn_young_used(&pause->after),
        .promoted_bytes = pause->evacuation.promoted_bytes,
        .stopping_ns = pause->stopping_ns,
    };
}

static tn_event event_of_phase(const struct tn_phase_record *phase) {
    return (tn_event){
        .size = sizeof(tn_event),
        .kind = TN_EVENT_CONCURRENT_PHASE,
        .failed = phase->aborted,
        .cause = tn_phase_name(phase->phase),
        .start_ns = phase->span.start_ns,
        .duration_ns = tn_span_ns(phase->span),
    };
}

static void tell_listener(const struct tn_reporter *reporter, tn_event event) {
    if (reporter->listener) reporter->listener(reporter->listener_context, &event);
}

void tn_report_pause(struct tn_reporter *reporter, const struct tn_pause_record *pause) {
    begin_report(reporter);
    if (reporter->logs_jdk8) {
        tn_jdk8_pause(&reporter->page, pause);
        send_page(reporter, &reporter->jdk8);
    }
    for (struct tn_xlog *log = reporter->unified; log; log = log->next) {
        tn_unified_pause(&reporter->page, log, pause, reporter->cycle_start_ns);
        send_page(reporter, &log->output);
    }
    if (reporter->counters) tn_counters_pause(reporter->counters, pause);
    tell_listener(reporter, event_of_pause(pause));
    end_report(reporter);
}

void tn_report_phase(struct tn_reporter *reporter, const struct tn_phase_record *phase) {
    begin_report(reporter);
    if (!reporter->in_cycle || reporter->cycle_id != phase->id) {
        reporter->cycle_id = phase->id;
        reporter->cycle_start_ns = phase->span.start_ns;
    }
    reporter->in_cycle = !tn_span_ran(phase->span) || !(phase->ends_cycle || phase->aborted);
    if (reporter->logs_jdk8) {
        tn_jdk8_phase(&reporter->page, phase);
        send_page(reporter, &reporter->jdk8);
    }
    for (struct tn_xlog *log = reporter->unified; log; log = log->next) {
        tn_unified_phase(&reporter->page, log, phase, reporter->cycle_start_ns);
        send_page(reporter, &log->output);
    }
    if (tn_span_ran(phase->span)) tell_listener(reporter, event_of_phase(phase));
    end_report(reporter);
}

void tn_report_stopping(struct tn_reporter *reporter, uint64_t request_ns) {
    if (!reporter->page.flags->PrintGCApplicationConcurrentTime) return;
    begin_report(reporter);
    /* A thread may have asked for this safepoint while the last one still held. */
    struct tn_span running = {tn_min(reporter->last_release_ns, request_ns), request_ns};
    tn_jdk8_application_time(&reporter->page, running);
    send_page(reporter, &reporter->jdk8);
    end_report(reporter);
}

void tn_report_safepoint(struct tn_reporter *reporter,
                         const struct tn_safepoint_record *safepoint) {
    begin_report(reporter);
    if (reporter->logs_jdk8) {
        tn_jdk8_safepoint(&reporter->page, safepoint);
        send_page(reporter, &reporter->jdk8);
    }
    for (struct tn_xlog *log = reporter->unified; log; log = log->next) {
        tn_unified_safepoint(&reporter->page, log, safepoint, reporter->last_release_ns);
        send_page(reporter, &log->output);
    }
    reporter->last_release_ns = safepoint->span.end_ns;
    end_report(reporter);
}

/* An allocating thread does not wait behind a log: a newer figure will come soon. */
void tn_report_usage(struct tn_reporter *reporter, const struct tn_usage *usage) {
    if (!reporter->counters || !tn_try_lock(&reporter->lock)) return;
    begin_locked_report(reporter);
    tn_counters_usage(reporter->counters, usage, now_ns(reporter));
    end_report(reporter);
}

void tn_report_line(struct tn_reporter *reporter, const char *format, ...) {
    char bytes[PATH_MAX + 256];
    struct tn_text line = TN_TEXT_IN(bytes);
    va_list arguments;
    va_start(arguments, format);
    tn_text_add_list(&line, format, arguments);
    va_end(arguments);
    line.length -= tn_text_is_full(&line);
    tn_text_add(&line, "\n");
    begin_report(reporter);
    write_held_records(reporter);
    tn_output_write(&reporter->jdk8, line.bytes, line.length);
    end_report(reporter);
}

void tn_reporter_after_fork_lazily(struct tn_reporter *reporter) {
    tn_mutex_init(&reporter->lock);
    reporter->page.text.length = reporter->held_count = 0; /* the parent writes those */
    reporter->holds_logs = false;
    reporter->has_parents_files = true;
}

void tn_reporter_after_fork(struct tn_reporter *reporter) {
    tn_reporter_after_fork_lazily(reporter);
    begin_report(reporter);
    end_report(reporter);
}
