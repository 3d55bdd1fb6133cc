#include "show/diagnosis.h"

#include <string.h>

#include "show/builder.h"
#include "study/advice.h"

static const double FATAL_WEIGHT = 1e18; /* more than any lost time */

static void add_step(json_object *item, const struct advice *advice,
                     const struct finding *finding) {
    const struct step *step = &advice->steps[finding->id];
    if (!step->text) step = &advice->steps[finding->root];
    add_text(item, "next_step", step->text);
    json_object *flags = add_list(item, "flags");
    for (enum flag flag = NO_FLAG; flag < FLAG_COUNT; flag++)
        if (step->sets[flag])
            add_text(flags, NULL, flag_text(flag, advice->plan.of[flag].value).text);
}

static void add_finding(json_object *item, const struct summary *s, const struct findings *findings,
                        const struct finding *finding) {
    add_text(item, "id", finding_kinds[finding->id].id);
    add_text(item, "title", finding_kinds[finding->id].title);
    add_text(item, "summary", finding->summary);
    add_text(item, "cause", finding->root == finding->id ? NULL : finding_kinds[finding->root].id);
    json_object *symptoms = add_list(item, "symptoms");
    for (size_t i = 0; i < findings->count; i++)
        if (findings->in_order[i]->root == finding->id && findings->in_order[i] != finding)
            add_text(symptoms, NULL, finding_kinds[findings->in_order[i]->id].id);
    add_real(item, "lost_ms", finding->lost_ms);
    add_whole(item, "run", run_number(s, finding->began.run));
    add_seconds(item, "start_s", finding->began.time_us);
    add_seconds(item, "end_s", finding->ended.time_us);
    add_moment(add_object(item, "began"), s, &finding->began);
    add_moment(add_object(item, "ended"), s, &finding->ended);
    json_object *evidence = add_list(item, "evidence");
    for (size_t i = 0; i < finding->evidence_count; i++) {
        json_object *piece = add_object(evidence, NULL);
        add_moment(piece, s, &finding->evidence[i].moment);
        add_text(piece, "text", finding->evidence[i].text);
    }
}

/* Among healthy runs, the one with most data decides how small a heap would do. */
static double weight_of_run(const struct summary *run, const struct findings *findings) {
    if (findings->count == 0)
        return -1 / (2 + fmax((double)run->live.heap.trend.highest_kb,
                              (double)run->live.highest_ceiling_kb));
    double ms = 0;
    for (size_t i = 0; i < findings->count; i++) ms = fmax(ms, findings->in_order[i]->lost_ms);
    return finding_kinds[findings->in_order[0]->id].is_fatal ? FATAL_WEIGHT * (1 + ms) : ms;
}

static void keep_if_worst(struct worst_case *worst, json_object *run, double weight) {
    if (worst->run && weight < worst->weight) return;
    json_object_put(worst->run);
    *worst = (struct worst_case){json_object_get(run), weight};
}

void diagnose_run(struct diagnosis *diagnosis, json_object *item, const struct summary *run) {
    struct findings findings;
    struct advice advice;
    findings_make(&findings, run);
    advice_make(&advice, run, &findings);
    int number = run_number(run, run->runs.at[0].run);
    double weight = weight_of_run(run, &findings);

    json_object *list = add_list(item, "findings");
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = findings.in_order[i];
        json_object *member = add_object(list, NULL), **runs = &diagnosis->runs_with[finding->id];
        add_finding(member, run, &findings, finding);
        add_step(member, &advice, finding);
        if (!*runs) *runs = must_have(json_object_new_array());
        if (json_object_array_length(*runs) < MAX_LISTED) add_whole(*runs, NULL, number);
        keep_if_worst(&diagnosis->of[finding->id], item, weight);
    }
    keep_if_worst(&diagnosis->overall, item, weight);

    json_object *advised = add_object(item, "advice");
    add_whole(advised, "run", number);
    json_object *flags = add_list(advised, "flags");
    for (size_t i = 0; i < advice.flags.count; i++) add_text(flags, NULL, advice.flags.at[i]);
    add_text(advised, "summary", advice.summary);
    advice_destroy(&advice);
    findings_destroy(&findings);
}

static bool is_shown_from(const struct diagnosis *diagnosis, const char *id, json_object *run) {
    enum finding_id found = finding_with_id(id);
    return found != NO_FINDING && diagnosis->of[found].run == run;
}

/* A symptom whose root is shown from another run stands by itself. */
static void add_worst_cases(json_object *list, const struct diagnosis *diagnosis,
                            json_object *run) {
    for (size_t i = 0; i < report_length(run, "/findings"); i++) {
        json_object *finding = report_item(run, "/findings", i);
        const char *id = report_text(finding, "/id");
        if (!is_shown_from(diagnosis, id, run)) continue;
        json_object *copy = add_object(list, NULL);
        json_object_object_foreach (finding, key, value) add_shared(copy, key, value);
        if (!is_shown_from(diagnosis, report_text(finding, "/cause"), run))
            add_member(copy, "cause", NULL);
        json_object *symptoms = add_list(copy, "symptoms");
        for (size_t j = 0; j < report_length(finding, "/symptoms"); j++) {
            json_object *symptom = report_item(finding, "/symptoms", j);
            if (is_shown_from(diagnosis, json_object_get_string(symptom), run))
                add_shared(symptoms, NULL, symptom);
        }
        add_shared(copy, "runs", diagnosis->runs_with[finding_with_id(id)]);
    }
}

void diagnosis_finish(struct diagnosis *diagnosis, json_object *report) {
    json_object *list = add_list(report, "findings");
    for (bool is_added[FINDING_COUNT] = {0};;) {
        const struct worst_case *next = NULL;
        for (enum finding_id id = 0; id < FINDING_COUNT; id++) {
            const struct worst_case *worst = &diagnosis->of[id];
            if (worst->run && !is_added[id] && (!next || worst->weight > next->weight))
                next = worst;
        }
        if (!next) break;
        add_worst_cases(list, diagnosis, next->run);
        for (enum finding_id id = 0; id < FINDING_COUNT; id++)
            is_added[id] |= diagnosis->of[id].run == next->run;
    }
    if (diagnosis->overall.run) {
        add_shared(report, "advice", report_at(diagnosis->overall.run, "/advice"));
    } else {
        json_object *advice = add_object(report, "advice");
        add_whole(advice, "run", ABSENT);
        add_list(advice, "flags");
        add_text(advice, "summary", NULL);
    }
    json_object_put(diagnosis->overall.run);
    for (enum finding_id id = 0; id < FINDING_COUNT; id++) {
        json_object_put(diagnosis->of[id].run);
        json_object_put(diagnosis->runs_with[id]);
    }
}
