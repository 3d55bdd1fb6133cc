/* Flags as text, in HotSpot's two shapes: a command line, and PrintFlagsFinal's table. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "flags/steps.h"
#include "os/file.h"

static void write_value(FILE *out, const tn_flag *flag) {
    switch (flag->type) {
    case TN_BOOL_FLAG: fputs(flag->number ? "true" : "false", out); break;
    case TN_SIGNED_FLAG: fprintf(out, "%" PRId64, flag->signed_number); break;
    case TN_REAL_FLAG: { /* %f would take its point from the locale */
        uint64_t millionths = (uint64_t)(flag->real * 1e6 + 0.5);
        fprintf(out, "%" PRIu64 ".%06" PRIu64, millionths / 1000000, millionths % 1000000);
        break;
    }
    case TN_TEXT_FLAG:
        for (const char *c = flag->text; c && *c; c++)
            fputc((unsigned char)*c < ' ' || *c == 0x7f ? '?' : *c, out);
        break;
    default: fprintf(out, "%" PRIu64, flag->number);
    }
}

/* Of derived flags, a command line has about those that HotSpot's has: given back, they change
 * nothing, while a derived ParallelGCThreads or G1's MaxNewSize would bind. */
static bool belongs_on_command_line(const struct tn_flags *flags, enum tn_flag_id id) {
    switch (id) {
    case TN_FLAG_UseG1GC:
    case TN_FLAG_UseSerialGC:
    case TN_FLAG_UseParallelGC:
    case TN_FLAG_UseParNewGC:
    case TN_FLAG_InitialHeapSize:
    case TN_FLAG_MaxHeapSize:
    case TN_FLAG_UseCompressedOops:
    case TN_FLAG_UseCompressedClassPointers:
    case TN_FLAG_CompressedClassSpaceSize:
    case TN_FLAG_MaxTenuringThreshold:
    case TN_FLAG_PrintGC: return flags->given[id] || flags->reason[id];
    case TN_FLAG_NewSize:
    case TN_FLAG_MaxNewSize:
        return flags->given[id] || flags->collector == TN_CMS ||
               (flags->collector != TN_G1 && TN_FLAG_GIVEN(flags, MaxNewSize));
    default: return flags->given[id];
    }
}

static void write_option(FILE *out, const struct tn_flags *flags, enum tn_flag_id id) {
    if (!belongs_on_command_line(flags, id)) return;
    tn_flag flag = tn_flag_read(flags, id);
    if (flag.type == TN_BOOL_FLAG) {
        fprintf(out, "-XX:%c%s", flag.number ? '+' : '-', flag.name);
    } else {
        fprintf(out, "-XX:%s=", flag.name);
        write_value(out, &flag);
    }
    fputc(' ', out);
}

static void write_row(FILE *out, const struct tn_flags *flags, enum tn_flag_id id) {
    static const char *const types[] = {
        [TN_BOOL_FLAG] = "bool",   [TN_SIZE_FLAG] = "uintx",  [TN_COUNT_FLAG] = "uintx",
        [TN_SIGNED_FLAG] = "intx", [TN_REAL_FLAG] = "double", [TN_TEXT_FLAG] = "ccstr"};
    tn_flag flag = tn_flag_read(flags, id);
    fprintf(out, "%9s %-40s %c= ", types[flag.type], flag.name,
            flag.given || flag.reason ? ':' : ' ');
    long start = ftell(out);
    write_value(out, &flag);
    fprintf(out, "%*s {%s}\n", (int)tn_saturating_sub(35, ftell(out) - start), "",
            tn_flag_specs[id].scope & TN_SCOPE_LOCKED ? "experimental" : "product");
}

static int by_name(const void *a, const void *b) {
    return strcmp(tn_flag_specs[*(const enum tn_flag_id *)a].name,
                  tn_flag_specs[*(const enum tn_flag_id *)b].name);
}

typedef void write_fn(FILE *out, const struct tn_flags *flags, enum tn_flag_id id);

/* Every flag in the order of their names, between `head` and `tail`. The caller frees it. */
static char *format_all(const struct tn_flags *flags, const char *head, write_fn *write,
                        const char *tail) {
    enum tn_flag_id order[TN_FLAG_COUNT];
    for (enum tn_flag_id id = 0; id < TN_FLAG_COUNT; id++) order[id] = id;
    qsort(order, TN_FLAG_COUNT, sizeof *order, by_name);
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return NULL;
    fputs(head, out);
    for (size_t i = 0; i < TN_FLAG_COUNT; i++) write(out, flags, order[i]);
    fputs(tail, out);
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed) return text;
    free(text);
    return NULL;
}

char *tn_flags_command_line(const struct tn_flags *flags) {
    return format_all(flags, "", write_option, "");
}

static void emit_and_free(char *text, const tn_config *config) {
    if (!text) {
        tn_warn("no memory to print the flags");
    } else if (config->log) {
        config->log(config->log_context, text, strlen(text));
    } else {
        tn_file_write_in_order(stdout, text, strlen(text));
    }
    free(text);
}

void tn_flags_print(const struct tn_flags *flags, const tn_config *config) {
    if (flags->PrintCommandLineFlags)
        emit_and_free(format_all(flags, "", write_option, "\n"), config);
    if (flags->PrintFlagsFinal)
        emit_and_free(format_all(flags, "[Global flags]\n", write_row, ""), config);
}
