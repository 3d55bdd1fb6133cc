#include "show/comparison.h"

#include <stdlib.h>
#include <string.h>

#include "show/builder.h"
#include "show/figures.h"
#include "show/screen.h"

static const char *const side_keys[SIDES] = {"before", "after"};

json_object *report_finding(json_object *report, const char *id) {
    for (size_t i = 0; i < report_length(report, "/findings"); i++) {
        json_object *finding = report_item(report, "/findings", i);
        if (!strcmp(report_text(finding, "/id"), id)) return finding;
    }
    return NULL;
}

static void add_changes(json_object *list, json_object *reports[SIDES]) {
    for (const struct figure *figure = figures; figure < figures + figure_count; figure++) {
        double before = figure_value(figure, reports[BEFORE]);
        double after = figure_value(figure, reports[AFTER]);
        json_object *item = add_object(list, NULL);
        add_text(item, "figure", figure->name);
        add_text(item, "unit", unit_id(figure->unit));
        add_real(item, "before", before);
        add_real(item, "after", after);
        add_real(item, "change", after - before);
        add_real(item, "percent", after == before ? 0 : 100 * (after - before) / before);
    }
}

static void add_findings(json_object *findings, json_object *reports[SIDES]) {
    json_object *new = add_list(findings, "new"), *gone = add_list(findings, "gone");
    json_object *kept = add_list(findings, "kept");
    for (enum side side = BEFORE; side < SIDES; side++) {
        for (size_t i = 0; i < report_length(reports[side], "/findings"); i++) {
            const char *id = report_text(report_item(reports[side], "/findings", i), "/id");
            bool is_in_both = report_finding(reports[!side], id);
            if (side == AFTER || !is_in_both)
                add_text(is_in_both ? kept : side == AFTER ? new : gone, NULL, id);
        }
    }
}

static void set_side(json_object *by_name, const char *name, enum side side, const char *value) {
    json_object *item;
    if (!json_object_object_get_ex(by_name, name, &item)) {
        item = add_object(by_name, name);
        add_text(item, "name", name);
        add_text(item, "before", NULL);
        add_text(item, "after", NULL);
    }
    add_text(item, side_keys[side], value);
}

/* Of several runs, the last stands for its side. */
static void add_settings(json_object *by_name, json_object *report, enum side side) {
    size_t runs = report_length(report, "/runs/list");
    if (runs == 0) return;
    json_object *run = report_item(report, "/runs/list", runs - 1);
    set_side(by_name, "collector", side, report_text(run, "/collector"));
    set_side(by_name, "version", side, report_text(run, "/version"));
    for (size_t i = 0; i < report_length(run, "/flags"); i++) {
        const char *flag = report_text(report_item(run, "/flags", i), "");
        const char *rest = flag + strlen("-XX:");
        rest += *rest == '+' || *rest == '-';
        char *name = must_have(strndup(rest, strcspn(rest, "=")));
        set_side(by_name, name, side, flag);
        free(name);
    }
}

static void add_changed_flags(json_object *list, json_object *reports[SIDES]) {
    json_object *by_name = must_have(json_object_new_object());
    for (enum side side = BEFORE; side < SIDES; side++) add_settings(by_name, reports[side], side);
    json_object_object_foreach (by_name, name, item) {
        (void)name;
        if (strcmp(report_text(item, "/before"), report_text(item, "/after")) != 0)
            add_shared(list, NULL, item);
    }
    json_object_put(by_name);
}

json_object *comparison_make(json_object *reports[SIDES]) {
    json_object *comparison = must_have(json_object_new_object());
    add_changes(add_list(comparison, "changes"), reports);
    add_findings(add_object(comparison, "findings"), reports);
    add_changed_flags(add_list(comparison, "flags"), reports);
    for (enum side side = BEFORE; side < SIDES; side++)
        add_shared(comparison, side_keys[side], reports[side]);
    return comparison;
}

static void print_change(FILE *out, const struct figure *figure, json_object *change) {
    double before = report_number(change, "/before"), after = report_number(change, "/after");
    double by = report_number(change, "/change"), percent = report_number(change, "/percent");
    if (!(before > 0) && !(after > 0) && strcmp(figure->name, "full") != 0) return;
    fprintf(out, "  %-18s%18s%18s", figure->name, figure_label(figure->unit, before).text,
            figure_label(figure->unit, after).text);
    if (by != 0 && !isnan(by))
        fprintf(
            out, "%19s",
            label_of("%c%s", by > 0 ? '+' : '-', figure_label(figure->unit, fabs(by)).text).text);
    if (by != 0 && !isnan(percent) && figure->unit != UNIT_PERCENT)
        fprintf(out, "%+11.1f%%", percent);
    fputc('\n', out);
}

static void print_findings(FILE *out, json_object *comparison) {
    static const struct {
        const char *heading, *list, *report;
    } groups[] = {{"New", "/findings/new", "/after"},
                  {"Still", "/findings/kept", "/after"},
                  {"Gone", "/findings/gone", "/before"}};
    size_t printed = 0;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for (size_t j = 0; j < report_length(comparison, groups[i].list); j++, printed++) {
            const char *id = report_text(report_item(comparison, groups[i].list, j), "");
            json_object *finding = report_finding(report_at(comparison, groups[i].report), id);
            print_wrapped(out, 0, 8,
                          text_of("%-8s%s [%s]. %s", groups[i].heading,
                                  report_text(finding, "/title"), id,
                                  report_text(finding, "/summary")));
        }
    }
    if (printed == 0) fputs("No findings on either side.\n", out);
}

static void print_flags(FILE *out, json_object *comparison) {
    char *text = NULL;
    for (size_t i = 0; i < report_length(comparison, "/flags"); i++) {
        json_object *flag = report_item(comparison, "/flags", i);
        const char *before = report_text(flag, "/before"), *after = report_text(flag, "/after");
        if (*before && *after)
            text_append(&text, ", ", "%s -> %s", before, after);
        else
            text_append(&text, ", ", "%s %s", *after ? "added" : "removed",
                        *after ? after : before);
    }
    print_wrapped(out, 0, 8,
                  text_of("%-8s%s", "Flags", text ? text : "no change that the logs show"));
    free(text);
}

void show_comparison(FILE *out, json_object *comparison) {
    static const char *const headings[SIDES] = {"Before", "After"};
    for (enum side side = BEFORE; side < SIDES; side++) {
        json_object *report = report_at(comparison, label_of("/%s", side_keys[side]).text);
        char *heading = heading_text(report);
        bool has_more = report_length(report, "/input/files") > 1;
        print_wrapped(out, 0, 8,
                      text_of("%-8s%s%s. %s", headings[side], report_text(report, "/input/files/0"),
                              has_more ? " and more" : "", heading));
        free(heading);
        for (size_t i = 0; i < report_length(report, "/notes"); i++)
            print_wrapped(out, 8, 8,
                          text_of("%s", report_text(report_item(report, "/notes", i), "")));
    }
    fputc('\n', out);
    print_findings(out, comparison);
    print_flags(out, comparison);
    fprintf(out, "\n%-20s%18s%18s%19s\n", "", "before", "after", "change");
    for (size_t i = 0; i < figure_count; i++)
        print_change(out, &figures[i], report_item(comparison, "/changes", i));
    print_advice(out, report_at(comparison, "/after"));
}
