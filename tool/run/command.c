/* `tenure run`: its command line. */
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

enum { KEEP_GOING = -1 };

static void print_help(void) {
    puts("Usage: tenure run WORKLOAD [--size small|standard] [--roots frames|conservative]\n"
         "                           [--heap fixed|default] [--json] [HEAP FLAGS]\n"
         "       tenure run FILE.heap [HEAP FLAGS]\n\n"
         "Runs a workload, first to warm up and then timed, or replays a script.\n\n"
         "Workloads, with the heap that each has unless -Xms or -Xmx is given:");
    list_workloads(stdout);
    puts("\nOptions:\n"
         "  --size SIZE   small, or standard (the default)\n"
         "  --roots KIND  frames (the default), or conservative scanning of the C stack\n"
         "  --heap KIND   fixed at the size above (the default), or default: no size at all\n"
         "  --json        end with one line of JSON\n\n"
         "Heap flags are HotSpot's, such as -XX:+UseSerialGC -Xmx1g -verbose:gc, and may stand\n"
         "anywhere. They follow a script's own, and a collector among them replaces the script's.\n"
         "`tenure flags` shows them all. Workloads have compressed references, unless\n"
         "-XX:-UseCompressedOops is given.\n\n"
         "A script has one command a line, and # comments. Numbers take K, M or G.\n"
         "  flags FLAG...            the heap's flags, before any other command\n"
         "  alloc NAME SIZE [COUNT]  keep COUNT byte arrays as NAME, then drop what NAME was\n"
         "  drop NAME                let them die\n"
         "  garbage SIZE COUNT       arrays that die at once\n"
         "  gc                       an explicit collection, as System.gc()");
}

__attribute__((format(printf, 1, 2))) static int bad_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("tenure run: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nTry `tenure run --help`.\n", stderr);
    va_end(arguments);
    return STATUS_USAGE;
}

static bool is_script(const char *target) {
    const char *extension = strrchr(target, '.');
    return extension && !strcasecmp(extension, ".heap");
}

/* Heap flags have one dash. Moves them to `flags`, and returns how many arguments are left. */
static int take_heap_flags(int argc, char **argv, struct flag_list *flags) {
    int kept = 1;
    bool options_ended = false;
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        options_ended |= !strcmp(word, "--");
        if (!options_ended && word[0] == '-' && word[1] && word[1] != '-' &&
            strcmp(word, "-h") != 0)
            flags->at[flags->count++] = word;
        else
            argv[kept++] = argv[i];
    }
    return kept;
}

static int parse_choice(const char *option, const char *no, const char *yes, bool *choice) {
    *choice = !strcmp(optarg, yes);
    if (*choice || !strcmp(optarg, no)) return KEEP_GOING;
    return bad_usage("%s is %s or %s, not '%s'", option, no, yes, optarg);
}

static int parse_option(int option, const char *word, struct run_request *request) {
    switch (option) {
    case 's': return parse_choice("--size", "standard", "small", &request->small);
    case 'r': return parse_choice("--roots", "frames", "conservative", &request->conservative);
    case 'H': return parse_choice("--heap", "fixed", "default", &request->default_heap);
    case 'j': request->json = true; return KEEP_GOING;
    case 'h': print_help(); return STATUS_DONE;
    case ':': return bad_usage("%s needs a value", word);
    default: return bad_usage("there is no option '%s'", word);
    }
}

static int parse_and_run(int argc, char **argv, struct run_request *request) {
    static const struct option options[] = {
        {"size", required_argument, NULL, 's'}, {"roots", required_argument, NULL, 'r'},
        {"heap", required_argument, NULL, 'H'}, {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},       {NULL, 0, NULL, 0}};
    bool has_options = false;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        has_options = true;
        int status = parse_option(option, argv[optind - 1], request);
        if (status != KEEP_GOING) return status;
    }
    if (optind == argc) return bad_usage("name a workload or a .heap script");
    request->target = argv[optind++];
    if (optind < argc) return bad_usage("one thing at a time: '%s' is extra", argv[optind]);

    if (is_workload(request->target)) return run_workload(request);
    if (!is_script(request->target)) {
        fprintf(stderr, "tenure run: '%s' is neither a .heap script nor one of these workloads:\n",
                request->target);
        list_workloads(stderr);
        return STATUS_USAGE;
    }
    if (has_options)
        return bad_usage("--size, --roots, --heap and --json are for workloads, not scripts");
    return run_script(request);
}

int run_command(int argc, char **argv) {
    struct run_request request = {.flags.at = calloc((size_t)argc, sizeof(char *))};
    if (!request.flags.at) {
        perror("tenure run");
        return STATUS_FAILED;
    }
    int status = parse_and_run(take_heap_flags(argc, argv, &request.flags), argv, &request);
    free(request.flags.at);
    return status;
}
