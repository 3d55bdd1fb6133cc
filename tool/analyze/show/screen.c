#include "show/screen.h"

#include <stdlib.h>
#include <string.h>

void print_wrapped(FILE *out, int first_indent, int indent, char *paragraph) {
    for (const char *rest = paragraph; *rest; first_indent = indent) {
        size_t length = strlen(rest), room = (size_t)(COLUMNS - first_indent);
        const char *space = length > room ? memrchr(rest, ' ', room + 1) : NULL;
        if (space) length = (size_t)(space - rest);
        fprintf(out, "%*s%.*s\n", first_indent, "", (int)length, rest);
        rest += length + (space != NULL);
    }
    free(paragraph);
}

char *place_text(json_object *report, json_object *place) {
    if (report_length(report, "/input/files") > 1)
        return text_of("%s:%s", report_text(place, "/file"), report_text(place, "/line"));
    return text_of("line %s", report_text(place, "/line"));
}

char *moment_text(json_object *report, json_object *moment) {
    const char *date = report_text(moment, "/date");
    double seconds = report_number(moment, "/time_s");
    char *place = place_text(report, moment), *text;
    if (strlen(date) == strlen("2025-03-01T14:00:10.000+01:00"))
        text = text_of("%.10s %.8s %s (%s)", date, date + 11, date + 23, place);
    else if (seconds == 0)
        text = text_of("the start (%s)", place);
    else if (!isnan(seconds))
        text = text_of("%s into the run (%s)", DURATION(seconds * 1e3), place);
    else
        return place;
    free(place);
    return text;
}

char *heading_text(json_object *report) {
    enum collector collector = COLLECTOR_COUNT - 1;
    while (collector && strcmp(collector_id(collector), report_text(report, "/collector")) != 0)
        collector--;
    char *text = text_of("%s: %s, %s full", collector_title(collector),
                         COUNTED((int64_t)report_number(report, "/pauses/count"), "pause"),
                         report_text(report, "/pauses/full"));
    if (report_at(report, "/seconds"))
        text_append(&text, ", ", "over %s", DURATION(report_number(report, "/seconds") * 1e3));
    if (report_number(report, "/runs/count") > 1)
        text_append(&text, " ", "in %s JVM runs", report_text(report, "/runs/count"));
    return text;
}

char *joined_text(json_object *list, const char *path, const char *separator) {
    char *text = NULL;
    for (size_t i = 0; i < report_length(list, ""); i++)
        text_append(&text, separator, "%s", report_text(report_item(list, "", i), path));
    return text;
}

void print_advice(FILE *out, json_object *report) {
    char *flags = joined_text(report_at(report, "/advice/flags"), "", " ");
    if (!flags) return;
    fputc('\n', out);
    if (report_at(report, "/advice/summary"))
        print_wrapped(out, 0, 0, text_of("%s", report_text(report, "/advice/summary")));
    if (report_number(report, "/runs/count") > 1)
        fprintf(out, "Flags for run %s, to add after its own:\n",
                report_text(report, "/advice/run"));
    else
        fputs("Flags to add after the present ones:\n", out);
    fprintf(out, "  %s\n", flags);
    free(flags);
}
