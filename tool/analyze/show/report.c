#include "show/report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "show/builder.h"
#include "show/diagnosis.h"
#include "study/flags.h"

json_object *report_at(json_object *object, const char *path) {
    json_object *found = NULL;
    return object && json_pointer_get(object, path, &found) == 0 ? found : NULL;
}

double report_number(json_object *object, const char *path) {
    json_object *found = report_at(object, path);
    return found ? json_object_get_double(found) : NAN;
}

const char *report_text(json_object *object, const char *path) {
    json_object *found = report_at(object, path);
    return found ? json_object_get_string(found) : "";
}

json_object *report_item(json_object *object, const char *list, size_t index) {
    return json_object_array_get_idx(report_at(object, list), index);
}

size_t report_length(json_object *object, const char *path) {
    json_object *found = report_at(object, path);
    return found ? json_object_array_length(found) : 0;
}

const char *report_json(json_object *object) {
    int style = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
    return must_have((void *)json_object_to_json_string_ext(object, style));
}

/* One of a tally's figures, or null if it is empty. */
static void add_kb(json_object *parent, const char *key, const struct tally *tally, double kb) {
    add_whole(parent, key, tally->count ? llround(fmin(kb, 1e18)) : ABSENT);
}

static void add_times(json_object *parent, const struct tally *ms) {
    add_whole(parent, "count", ms->count);
    add_real(parent, "total_ms", ms->total);
    add_real(parent, "max_ms", ms->max);
    add_real(parent, "mean_ms", tally_mean(ms));
}

static void add_distribution(json_object *parent, const struct distribution *distribution) {
    add_times(parent, &distribution->ms);
    for (int i = 0; i < PERCENTILES; i++)
        add_real(parent, percentiles[i].key,
                 distribution->ms.count ? distribution->percentile_ms[i] : NAN);
}

static int by_total_time(const void *left, const void *right) {
    json_object *a = *(json_object *const *)left, *b = *(json_object *const *)right;
    double a_ms = report_number(a, "/total_ms"), b_ms = report_number(b, "/total_ms");
    return (a_ms < b_ms) - (a_ms > b_ms);
}

static void add_group(json_object *list, const char *name, const struct distribution *group) {
    if (group->ms.count == 0) return;
    json_object *item = add_object(list, NULL);
    add_text(item, "name", name);
    add_distribution(item, group);
}

static void add_longest(json_object *list, const struct summary *s, const struct entry *entry) {
    const struct phase *phase = event_main_phase(&entry->event);
    json_object *item = add_object(list, NULL);
    add_real(item, "ms", event_ms(&entry->event));
    add_text(item, "kind", kind_id(entry->event.kind));
    add_text(item, "cause", names_text(s->log->names, entry->event.name));
    add_text(item, "phase", names_text(s->log->names, phase ? phase->name : NAME_NONE));
    add_text(item, "failure", failure_id(entry->event.flags));
    struct moment moment = entry_moment(entry);
    add_moment(item, s, &moment);
}

static void add_pauses(json_object *pauses, const struct summary *s) {
    add_distribution(pauses, &s->pauses);
    add_whole(pauses, "full", s->by_kind[KIND_FULL].ms.count);
    json_object *kinds = add_list(pauses, "by_kind"), *named = add_list(pauses, "by_cause");
    for (enum pause_kind kind = KIND_NONE; kind < KIND_COUNT; kind++)
        add_group(kinds, kind_id(kind), &s->by_kind[kind]);
    for (name_id cause = NAME_NONE; cause < s->name_count; cause++)
        add_group(named, names_text(s->log->names, cause), &s->by_cause[cause]);
    json_object_array_sort(kinds, by_total_time);
    json_object_array_sort(named, by_total_time);
    add_member(pauses, "are_logged", must_have(json_object_new_boolean(!hides_pauses(s))));
    json_object *longest = add_list(pauses, "longest");
    for (int i = 0; i < least(s->pauses.ms.count, LONGEST_PAUSES); i++)
        add_longest(longest, s, &s->longest[i]);
}

static void add_phases(json_object *list, const struct summary *s, const struct tally *by_name) {
    for (name_id name = NAME_NONE; name < s->name_count; name++) {
        if (by_name[name].count == 0) continue;
        json_object *item = add_object(list, NULL);
        add_text(item, "name", names_text(s->log->names, name));
        add_times(item, &by_name[name]);
    }
    json_object_array_sort(list, by_total_time);
}

static void add_lost_time(json_object *list, const struct ledger *lost) {
    for (enum cause cause = CAUSE_NONE; cause < CAUSE_COUNT; cause++) {
        if (lost->count[cause] == 0) continue;
        json_object *item = add_object(list, NULL);
        add_text(item, "cause", causes[cause].id);
        add_whole(item, "count", lost->count[cause]);
        add_real(item, "total_ms", lost->ms[cause]);
    }
    json_object_array_sort(list, by_total_time);
}

static void add_throughput(json_object *throughput, const struct summary *s) {
    add_real(throughput, "percent", s->throughput_percent);
    if (!s->window) {
        add_member(throughput, "worst_window", NULL);
        return;
    }
    json_object *worst = add_object(throughput, "worst_window");
    add_real(worst, "percent", window_throughput(s->window));
    add_whole(worst, "seconds", s->window->length_us / 1000000);
    add_whole(worst, "run", run_number(s, s->window->worst.run));
    add_seconds(worst, "start_s", s->window->worst.start_us);
    add_place(worst, s->window->worst.first);
}

static json_object *add_amounts(json_object *parent, const char *key, const struct tally *kb) {
    json_object *amounts = add_object(parent, key);
    add_kb(amounts, "total_kb", kb, kb->total);
    add_kb(amounts, "mean_kb", kb, tally_mean(kb));
    add_kb(amounts, "max_kb", kb, kb->max);
    return amounts;
}

static void add_trend(json_object *parent, const struct summary *s, const struct trend *trend,
                      const char *what) {
    add_whole(parent, "samples", (int64_t)trend->count);
    add_whole(parent, "first_kb", trend->count ? trend->first.kb : ABSENT);
    add_whole(parent, "last_kb", trend->count ? trend->last.kb : ABSENT);
    add_real(parent, "kb_per_hour", trend->kb_per_s * 3600);
    add_real(parent, "seconds_to_full", trend->seconds_left);
    add_whole(parent, "run", trend->count ? run_number(s, trend->first.run) : ABSENT);
    add_text(parent, "shape", shape_id(trend->shape));
    char *sentence = trend_sentence(trend, what);
    add_text(parent, "summary", sentence);
    free(sentence);
    if (isnan(trend->kb_per_s) || trend->shape == SHAPE_UNKNOWN || trend->shape == SHAPE_RELEASED) {
        add_member(parent, "line", NULL);
        return;
    }
    json_object *line = add_object(parent, "line");
    add_seconds(line, "start_s", trend->line_start_us);
    add_real(line, "start_kb", trend->base_kb);
    add_seconds(line, "end_s", trend->line_end_us);
    add_real(line, "end_kb",
             trend->base_kb +
                 trend->kb_per_s * (double)(trend->line_end_us - trend->line_start_us) / 1e6);
}

static void add_heap(json_object *parent, const struct summary *s) {
    json_object *heap = add_object(parent, "heap");
    add_kb(heap, "peak_kb", &s->used_kb[SPACE_HEAP], s->used_kb[SPACE_HEAP].max);
    add_kb(heap, "capacity_kb", &s->capacity_kb,
           fmax(s->capacity_kb.max, s->used_kb[SPACE_HEAP].max));
    add_trend(add_object(parent, "live_data"), s, &s->live.heap.trend, "Live data");
}

static void add_memory(json_object *report, const struct summary *s) {
    add_heap(report, s);
    add_real(add_amounts(report, "allocation", &s->allocation.kb), "kb_per_s",
             kb_per_second(&s->allocation));
    add_real(add_amounts(report, "promotion", &s->promotion.kb), "kb_per_s",
             kb_per_second(&s->promotion));
    add_amounts(report, "old_freed", &s->old_freed_kb);

    const struct tally *meta_kb = &s->used_kb[SPACE_META];
    json_object *meta = add_object(report, "metaspace");
    add_kb(meta, "peak_kb", meta_kb, meta_kb->max);
    add_kb(meta, "last_kb", meta_kb, (double)s->last_meta_kb);
    add_trend(add_object(meta, "after_full"), s, &s->live.classes.trend, "Class metadata");
}

static void add_survivors(json_object *survivors, const struct summary *s) {
    bool is_logged = s->threshold.count > 0;
    add_real(survivors, "mean_threshold", tally_mean(&s->threshold));
    add_whole(survivors, "lowest_threshold", is_logged ? s->lowest_threshold : ABSENT);
    add_whole(survivors, "max_threshold", is_logged ? s->max_threshold : ABSENT);
    add_real(survivors, "mean_desired_kb", tally_mean(&s->desired_survivor_bytes) / 1024);
    json_object *ages = add_list(survivors, "ages");
    for (int i = 0; i < MAX_AGE; i++) {
        if (s->age_bytes[i].total == 0) continue;
        json_object *age = add_object(ages, NULL);
        add_whole(age, "age", i + 1);
        add_real(age, "mean_kb", tally_mean(&s->age_bytes[i]) / 1024);
        add_real(age, "max_kb", s->age_bytes[i].max / 1024);
    }
}

static void add_cycle(json_object *item, const struct summary *s, const struct cycle *cycle) {
    add_whole(item, "run", run_number(s, cycle->run));
    add_seconds(item, "start_s", cycle->start_us);
    add_seconds(item, "end_s", cycle->end_us);
    add_whole(item, "pauses", cycle->pauses);
    add_whole(item, "mixed_pauses", cycle->mixed_pauses);
    add_real(item, "pause_ms", cycle->pause_ms);
    add_text(item, "outcome", outcome_id(cycle->outcome));
    add_member(item, "partial", must_have(json_object_new_boolean(cycle->is_partial)));
    add_place(item, cycle->first);
}

static void add_cycles(json_object *cycles, const struct summary *s) {
    size_t count = s->cycles.all.count;
    struct tally seconds = {0};
    int64_t outcomes[CYCLE_ABORTED + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct cycle *cycle = &s->cycles.all.at[i];
        outcomes[cycle->outcome]++;
        if (cycle->outcome == CYCLE_COMPLETED && !cycle->is_partial && cycle->start_us != ABSENT)
            tally_add(&seconds, (double)(cycle->end_us - cycle->start_us) / 1e6);
    }
    add_whole(cycles, "count", (int64_t)count);
    add_whole(cycles, "completed", outcomes[CYCLE_COMPLETED]);
    add_whole(cycles, "aborted", outcomes[CYCLE_ABORTED]);
    add_real(cycles, "mean_s", tally_mean(&seconds));
    add_real(cycles, "max_s", seconds.count ? seconds.max : NAN);
    json_object *list = add_list(cycles, "list");
    for (size_t i = count > MAX_LISTED ? count - MAX_LISTED : 0; i < count; i++)
        add_cycle(add_object(list, NULL), s, &s->cycles.all.at[i]);
}

/* The summary is of that run alone. */
static void add_run(json_object *item, const struct summary *s) {
    const struct run_summary *run = s->runs.at;
    const struct jvm *jvm = &run->run->jvm;
    const struct names *names = s->log->names;
    add_moment(item, s, &(struct moment){run->run, run->first, run->start_us, run->first_stamp});
    json_object_object_del(item, "time_s");
    add_text(item, "collector", collector_id(jvm->collector));
    add_text(item, "version", names_text(names, jvm->version));
    add_text(item, "source", names_text(names, run->run->first->source));
    add_seconds(item, "start_s", run->start_us);
    add_seconds(item, "end_s", run->end_us);
    json_object *flags = add_list(item, "flags");
    for (size_t i = 0; i < jvm->settings.count; i++) {
        const struct setting *setting = &jvm->settings.at[i];
        const char *name = names_text(names, setting->name);
        add_text(flags, NULL, setting_text(name, setting->is_switch, setting->value).text);
    }
    json_object *pauses = add_object(item, "pauses");
    add_distribution(pauses, &s->pauses);
    add_whole(pauses, "full", run->full);
    add_throughput(add_object(item, "throughput"), s);
    add_heap(item, s);
}

/* Returns the report's "runs", and adds the findings and the advice, which are made run by run. */
static json_object *study_runs(json_object *report, const struct summary *s) {
    json_object *runs = must_have(json_object_new_object());
    add_whole(runs, "count", (int64_t)s->runs.count);
    json_object *list = add_list(runs, "list");
    struct diagnosis diagnosis = {0};
    for (size_t i = 0; i < s->runs.count; i++) {
        struct range range = s->range;
        range.run = (size_t)run_number(s, s->runs.at[i].run);
        struct summary *own =
            s->runs.count > 1 ? summarize(s->log, &range, s->symptoms.goal_ms) : NULL;
        json_object *item = must_have(json_object_new_object());
        if (i + MAX_LISTED >= s->runs.count) {
            add_run(item, own ? own : s);
            add_shared(list, NULL, item);
        }
        diagnose_run(&diagnosis, item, own ? own : s);
        json_object_put(item);
        if (own) summary_destroy(own);
    }
    diagnosis_finish(&diagnosis, report);
    return runs;
}

static void add_input(json_object *input, const struct gc_log *log) {
    json_object *files = add_list(input, "files");
    for (size_t i = 0; i < log->files.count; i++) add_text(files, NULL, log->files.at[i]);
    add_whole(input, "lines", log->lines);
    add_whole(input, "unknown_lines", log->unknown_lines);
    add_whole(input, "repeated_lines", log->repeated_lines);
}

static void add_losses(json_object *parent, const struct losses *losses) {
    add_whole(parent, "count", losses->count);
    json_object *list = add_list(parent, "list");
    for (int i = 0; i < least(losses->count, MAX_LISTED_LOSSES); i++) {
        json_object *item = add_object(list, NULL);
        add_place(item, losses->first[i].place);
        add_text(item, "reason", losses->first[i].reason);
    }
}

static void add_notes(json_object *notes, const struct summary *s) {
    if (hides_pauses(s))
        add_text(notes, NULL,
                 "This log cannot show ZGC's pauses. To get them and live data, use -Xlog:gc*.");
    const struct losses *missing = &s->log->missing;
    if (missing->count == 0) return;
    char *note = text_of("The log is incomplete in %s, so the figures may be too good: %s at line "
                         "%" PRId64 "%s.",
                         COUNTED(missing->count, "place"), missing->first[0].reason,
                         missing->first[0].place.line, missing->count > 1 ? ", and more" : "");
    add_text(notes, NULL, note);
    free(note);
}

static void add_stops(json_object *report, const struct summary *s) {
    json_object *safepoints = add_object(report, "safepoints");
    add_times(safepoints, &s->safepoint_ms);
    add_real(safepoints, "max_reaching_ms", s->reaching_ms.count ? s->reaching_ms.max : NAN);
    add_times(add_object(report, "stalls"), &s->stall_ms);
    json_object *cpu = add_object(report, "cpu");
    add_real(cpu, "user_ms", s->user_ms.count ? s->user_ms.total : NAN);
    add_real(cpu, "sys_ms", s->sys_ms.count ? s->sys_ms.total : NAN);
    add_real(cpu, "real_ms", s->real_ms.count ? s->real_ms.total : NAN);
}

json_object *report_make(const struct summary *s) {
    json_object *report = must_have(json_object_new_object());
    add_text(report, "collector", collector_id(s->collector));
    add_real(report, "seconds", s->seconds);
    json_object *runs = study_runs(report, s);
    add_notes(add_list(report, "notes"), s);
    add_lost_time(add_list(report, "lost_time"), &s->symptoms.lost);
    add_pauses(add_object(report, "pauses"), s);
    add_phases(add_list(report, "phases"), s, s->phase_ms);
    add_phases(add_list(report, "concurrent_phases"), s, s->concurrent_ms);
    add_throughput(add_object(report, "throughput"), s);
    add_memory(report, s);
    add_survivors(add_object(report, "survivors"), s);
    add_cycles(add_object(report, "cycles"), s);
    add_stops(report, s);
    add_member(report, "runs", runs);
    add_input(add_object(report, "input"), s->log);
    add_losses(add_object(report, "unreadable"), &s->log->unreadable);
    add_losses(add_object(report, "missing"), &s->log->missing);
    add_losses(add_object(report, "skipped"), &s->log->skipped);
    return report;
}
