/* `tenure flags`: what a set of flags comes to, without making a heap. */
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "flags/pasted.h"
#include "flags/show.h"

static const char usage[] =
    "Usage: tenure flags [--json] [--all] [FLAGS]\n"
    "       tenure flags [--json] [--all] 'java ...'\n"
    "       tenure flags [--json] [--all] 'CommandLine flags: ...'\n"
    "\n"
    "Shows the final value of each flag, and whether it is the default, given, or derived and "
    "why.\n"
    "FLAGS are HotSpot's, such as -Xmx1g -XX:+UseSerialGC; TENURE_OPTIONS is read after them.\n"
    "Of a pasted line, quoted or not, what Tenure does not know is listed as ignored.\n"
    "\n"
    "  --all   also show the flags that have no effect with the chosen collector\n"
    "  --json  print one object, with flags, origins, reasons, warnings and ignored\n";

struct request {
    bool json, all;
    struct word_list known, ignored;
};

static int report(const tn_error *error) {
    fprintf(stderr, "tenure: %s\n", error->message);
    return error->status == TN_ERROR_FLAGS ? STATUS_USAGE : STATUS_FAILED;
}

static int show(const struct request *request) {
    tn_config config = {.size = sizeof config,
                        .arguments = request->known.words,
                        .argument_count = request->known.count};
    tn_error error;
    tn_flags *flags = tn_flags_resolve(&config, &error);
    if (!flags) return report(&error);
    if (request->json)
        show_json(flags, request->ignored);
    else
        show_table(flags, request->ignored, request->all);
    fflush(stdout);
    for (size_t i = 0; tn_flags_warning(flags, i); i++) {
        fputs("tenure: warning: ", stderr);
        print_as_text(tn_flags_warning(flags, i), stderr);
        fputc('\n', stderr);
    }
    tn_flags_free(flags);
    return STATUS_DONE;
}

static void append(struct word_list *list, struct word_list more) {
    for (size_t i = 0; i < more.count; i++) list->words[list->count++] = more.words[i];
}

/* Shows the flags `before`, then those of a pasted `line`, then those `after`. */
static int show_with_line(struct request *request, struct word_list before, struct word_list line,
                          struct word_list after) {
    size_t room = before.count + line.count + after.count + 1;
    const char **lists = calloc(2 * room, sizeof *lists);
    if (!lists) {
        perror("tenure");
        return STATUS_FAILED;
    }
    request->known.words = lists;
    request->ignored.words = lists + room;
    append(&request->known, before);
    if (is_pasted_line(line))
        sort_pasted_line(line, &request->known, &request->ignored);
    else
        append(&request->known, line);
    append(&request->known, after);
    int status = show(request);
    free(lists);
    return status;
}

static bool is_one_flag(const char *argument) {
    return *argument == '-' && !strstr(argument, " -X");
}

/* The first argument that is not one flag starts a line: it is the whole line if that was quoted,
 * and otherwise the shell has split the line into the remaining arguments. */
static int show_arguments(struct request *request, struct word_list arguments) {
    struct word_list before = {arguments.words, 0};
    while (before.count < arguments.count && is_one_flag(arguments.words[before.count]))
        before.count++;
    struct word_list rest = {arguments.words + before.count, arguments.count - before.count};
    if (!rest.count || (rest.count > 1 && is_pasted_line(rest)))
        return show_with_line(request, before, rest, (struct word_list){0});

    tn_error error;
    char **words = tn_options_split(rest.words[0], &error);
    if (!words) return report(&error);
    struct word_list line = {(const char **)words, 0};
    while (words[line.count]) line.count++;
    int status =
        show_with_line(request, before, line, (struct word_list){rest.words + 1, rest.count - 1});
    free(words);
    return status;
}

int flags_command(int argc, char **argv) {
    struct request request = {0};
    struct word_list arguments = {(const char **)argv, 0};
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "--help") || !strcmp(argv[i], "-h")) {
            fputs(usage, stdout);
            return STATUS_DONE;
        }
        if (!strcmp(argv[i], "--json"))
            request.json = true;
        else if (!strcmp(argv[i], "--all"))
            request.all = true;
        else
            arguments.words[arguments.count++] = argv[i];
    }
    return show_arguments(&request, arguments);
}
