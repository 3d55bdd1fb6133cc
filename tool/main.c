/* The `tenure` command: picks a subcommand. */
#include <stdio.h>
#include <string.h>

#include "commands.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", run_command, "run a workload, or replay an allocation script"},
    {"flags", flags_command, "show the final value of each flag, and where it came from"},
    {"analyze", analyze_command, "say what happened in a GC log, and what to do about it"},
    {"compare", compare_command, "say what changed between two GC logs"},
    {NULL, NULL, NULL},
};

static void print_usage(FILE *out) {
    fputs("Usage: tenure COMMAND [ARGUMENTS]\n\nCommands:\n", out);
    for (const struct command *c = commands; c->name; c++)
        fprintf(out, "  %-9s %s\n", c->name, c->summary);
    fputs("\n`tenure COMMAND --help` describes one; `tenure --version` prints the version.\n"
          "Exit status: 0 done, 1 the work failed, 2 bad usage or refused flags.\n",
          out);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return STATUS_DONE;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("tenure " TENURE_VERSION);
        return STATUS_DONE;
    }
    for (const struct command *c = commands; c->name; c++)
        if (!strcmp(argv[1], c->name)) return c->run(argc - 1, argv + 1);
    fprintf(stderr, "tenure: there is no command '%s'\n\n", argv[1]);
    print_usage(stderr);
    return STATUS_USAGE;
}

int main(int argc, char **argv) {
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    perror("tenure: cannot write to standard output");
    return status == STATUS_DONE ? STATUS_FAILED : status;
}
