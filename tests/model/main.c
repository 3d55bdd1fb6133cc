/* Runs seeds of the model test. Each runs in a process of its own, so that a crash or a hang is
 * reported with its seed too; a lone --seed runs in this one, for a debugger. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "model.h"

enum { HANG_SECONDS = 300 };

static const char usage[] =
    "usage: model_test [--seed N] [--seeds N] [--seconds N] [--collector NAME] [HEAP FLAGS]\n"
    "  --seed N          the first seed; by default, one taken from the clock\n"
    "  --seeds N         how many seeds to run; by default 1, or no limit with --seconds\n"
    "  --seconds N       start no seed after this long\n"
    "  --collector NAME  serial, parallel, cms or g1; by default, the seed chooses\n"
    "Heap flags, such as -XX:+VerifyAfterGC, override those that the seed chooses.\n";

struct options {
    uint64_t seed, seeds, seconds;
    enum collector collector;
    const char **flags;
    size_t flag_count;
};

static __attribute__((noreturn)) void refuse(const char *option) {
    fprintf(stderr, "model_test: bad use of %s\n%s", option, usage);
    exit(2);
}

static uint64_t parse_number(const char *option, const char *text) {
    if (!text || *text < '0' || *text > '9') refuse(option);
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (*end || errno) refuse(option);
    return number;
}

static enum collector parse_collector(const char *option, const char *text) {
    for (enum collector c = 0; text && c < ANY_COLLECTOR; c++)
        if (!strcmp(text, collector_names[c])) return c;
    refuse(option);
}

/* Gathers the heap flags at the start of `arguments`. */
static struct options parse_options(const char **arguments) {
    struct options o = {(uint64_t)time(NULL) * 1000, .collector = ANY_COLLECTOR,
                        .flags = arguments};
    while (*arguments) {
        const char *option = *arguments++;
        if (!strcmp(option, "--seed")) {
            o.seed = parse_number(option, *arguments++);
        } else if (!strcmp(option, "--seeds")) {
            o.seeds = parse_number(option, *arguments++);
        } else if (!strcmp(option, "--seconds")) {
            o.seconds = parse_number(option, *arguments++);
        } else if (!strcmp(option, "--collector")) {
            o.collector = parse_collector(option, *arguments++);
        } else if (!strcmp(option, "--help")) {
            fputs(usage, stdout);
            exit(0);
        } else if (option[0] == '-' && option[1] != '-') {
            o.flags[o.flag_count++] = option;
        } else {
            refuse(option);
        }
    }
    if (!o.seeds) o.seeds = o.seconds ? UINT64_MAX : 1;
    return o;
}

static void describe(const struct plan *plan) {
    printf("model_test --seed %" PRIu64 " --collector %s", plan->seed,
           collector_names[plan->collector]);
    for (size_t i = 0; i < plan->extra_flag_count; i++) printf(" %s", plan->extra_flags[i]);
    printf("\n  threads: %u; values: %s%s%s%s%s%s\n  flags:%s\n", plan->threads,
           plan->encoding_name, plan->compressed ? "; compressed references" : "",
           plan->conservative ? "; conservative stacks" : "", plan->pins ? "; pins" : "",
           plan->finalizers ? "; finalizers" : "", plan->tight ? "; tight heap" : "", plan->flags);
    fflush(stdout);
}

static bool passes_in_child(const struct plan *plan, struct tally *tally) {
    pid_t child = fork();
    EXPECT(child >= 0, "fork: %s", strerror(errno));
    if (!child) {
        alarm(HANG_SECONDS);
        run_plan(plan, tally);
        exit(0);
    }
    int status;
    EXPECT(waitpid(child, &status, 0) == child, "waitpid: %s", strerror(errno));
    if (!status) return true;
    const char *how = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "Error exit";
    printf("FAILED (%s): ", WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? "Hung" : how);
    describe(plan);
    return false;
}

static void report(const struct tally *t, uint64_t first_seed) {
    printf("%" PRIu64 " seeds passed, from %" PRIu64 ": %" PRIu64 " steps (%" PRIu64
           " during concurrent marking), %" PRIu64 " audits\n",
           t->seeds, first_seed, t->steps, t->steps_while_marking, t->audits);
    printf("%" PRIu64 " collections: %" PRIu64 " young, %" PRIu64 " mixed, %" PRIu64
           " full, %" PRIu64 " concurrent; promotion or evacuation failed in %" PRIu64 "\n",
           t->young + t->mixed + t->full + t->cycles, t->young, t->mixed, t->full, t->cycles,
           t->failed_pauses);
}

int main(int argc, char **argv) {
    (void)argc;
    struct options options = parse_options((const char **)argv + 1);
    struct tally *tally =
        mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(tally != MAP_FAILED, "mmap: %s", strerror(errno));
    time_t start = time(NULL);
    bool passed = true;
    for (uint64_t i = 0; passed && i < options.seeds; i++) {
        if (options.seconds && (uint64_t)(time(NULL) - start) >= options.seconds) break;
        struct plan plan = draw_plan(options.seed + i, options.collector);
        plan.extra_flags = options.flags;
        plan.extra_flag_count = options.flag_count;
        if (options.seeds > 1) {
            passed = passes_in_child(&plan, tally);
        } else {
            describe(&plan);
            run_plan(&plan, tally);
        }
    }
    report(tally, options.seed);
    return !passed;
}
