/* Copies docs/flags.md up to its marker, and writes the rest anew from the flag table. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "flags/table.h"

static const char marker[] =
    "<!-- The rest is made from src/flags/table.def by the build target flags_docs. -->\n";

static void print_default(const tn_flag *flag) {
    if (flag->type == TN_BOOL_FLAG)
        fputs(flag->number ? "on" : "off", stdout);
    else if (flag->type == TN_SIGNED_FLAG)
        printf("%" PRId64, flag->signed_number);
    else if (flag->type == TN_REAL_FLAG)
        printf("%g", flag->real);
    else if (flag->type == TN_TEXT_FLAG || flag->number > INT64_MAX)
        fputs("none", stdout);
    else if (flag->type == TN_SIZE_FLAG)
        fputs(tn_size_text(flag->number).text, stdout);
    else
        printf("%" PRIu64, flag->number);
}

static void print_collectors(unsigned scope) {
    static const char *const names[] = {"Serial", "ParNew", "Parallel", "CMS", "G1"};
    const char *separator = "";
    if ((scope & TN_SCOPE_ALL) == TN_SCOPE_ALL) scope = 0, fputs("all", stdout);
    for (size_t i = 0; i < TN_COUNT_OF(names); i++)
        if (scope >> i & 1) printf("%s%s", separator, names[i]), separator = ", ";
}

/* The flags whose default in the table is only where ergonomics starts from. */
static bool is_derived(enum tn_flag_id id) {
    static const enum tn_flag_id derived[] = {
        TN_FLAG_UseG1GC,           TN_FLAG_MaxHeapSize,
        TN_FLAG_InitialHeapSize,   TN_FLAG_NewSize,
        TN_FLAG_MaxNewSize,        TN_FLAG_OldSize,
        TN_FLAG_UseCompressedOops, TN_FLAG_UseCompressedClassPointers,
        TN_FLAG_ParallelGCThreads, TN_FLAG_ConcGCThreads,
        TN_FLAG_G1HeapRegionSize,  TN_FLAG_G1ConcRefinementThreads,
        TN_FLAG_MinHeapDeltaBytes, TN_FLAG_MaxGCPauseMillis};
    for (size_t i = 0; i < TN_COUNT_OF(derived); i++)
        if (derived[i] == id) return true;
    return false;
}

static void print_flag(enum tn_flag_id id) {
    tn_flag flag = tn_flag_read(&tn_flag_defaults, id);
    unsigned scope = tn_flag_specs[id].scope;
    printf("| `%s` | ", flag.name);
    if (is_derived(id))
        fputs("derived", stdout);
    else
        print_default(&flag);
    fputs(" | ", stdout);
    print_collectors(scope);
    printf(" | %s%s |\n", flag.help, scope & TN_SCOPE_LOCKED ? " Experimental." : "");
}

static void print_inert_flags(void) {
    puts("\n### Accepted with a warning, and without effect\n");
    int column = 0;
    for (enum tn_flag_id id = 0; id < TN_FLAG_COUNT; id++) {
        const char *name = tn_flag_specs[id].name;
        if (tn_flag_specs[id].scope) continue;
        if (column + strlen(name) > 96) column = 0, putchar('\n');
        column += printf("%s`%s`", column ? " " : "", name);
    }
    putchar('\n');
}

int main(void) {
    char line[1024];
    while (fgets(line, sizeof line, stdin) && strcmp(line, marker) != 0) fputs(line, stdout);
    fputs(marker, stdout);
#define SECTION(title) \
    puts("\n### " title "\n\n| Flag | Default | Collectors | Effect |\n|---|---|---|---|");
#define FLAG(name, ...) print_flag(TN_FLAG_##name);
#define INERT(...)
#include "flags/table.def"
    print_inert_flags();
    return 0;
}
