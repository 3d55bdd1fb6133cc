#include "script.h"

#include <errno.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\f\v"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct group {
    size_t index;
    bool allocated;
    const char *name; /* in the same allocation, after this struct */
};

struct reader {
    FILE *in;
    struct script *script;
    struct script_error *error;
    void *groups; /* a search tree of struct group */
    size_t line;
    char *rest; /* of the line, for strtok_r() */
    char text[SCRIPT_MAX_LINE_BYTES + 1];
};

__attribute__((format(printf, 2, 3))) static bool fail(struct reader *r, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(r->error->message, sizeof r->error->message, format, arguments);
    va_end(arguments);
    for (char *c = r->error->message; *c; c++)
        if (*c < ' ' || *c > '~') *c = '?';
    r->error->line = r->line;
    return false;
}

static bool fail_system(struct reader *r) {
    r->error->unreadable = true;
    r->line = 0;
    return fail(r, "%s", strerror(errno));
}

/* Makes room for one more element in an array whose capacity is a power of two. */
static void *grow(void *array, size_t count, size_t element_size) {
    if (count & (count - 1)) return array;
    return reallocarray(array, count ? 2 * count : 1, element_size);
}

/* A line ends in LF, CRLF, CR or the end of the file. */
static bool read_line(struct reader *r) {
    size_t length = 0;
    int c;
    r->line++;
    while ((c = getc(r->in)) != EOF && c != '\n' && c != '\r') {
        if (c == '\0') return fail(r, "a zero byte: save the script as UTF-8 text, not UTF-16");
        if (length == SCRIPT_MAX_LINE_BYTES)
            return fail(r, "the line is longer than %d bytes", SCRIPT_MAX_LINE_BYTES);
        r->text[length++] = (char)c;
    }
    if (c == '\r' && (c = getc(r->in)) != '\n') ungetc(c, r->in);
    r->text[length] = '\0';
    return !ferror(r->in) || fail_system(r);
}

static char *next_word(struct reader *r) { return strtok_r(NULL, BLANKS, &r->rest); }

static bool parse_number(struct reader *r, const char *word, const char *what, uint64_t *number) {
    static const char units[] = "KkMmGg";
    const char *suffix = word + strspn(word, "0123456789");
    const char *unit = *suffix ? strchr(units, *suffix) : NULL;
    if (suffix == word || (*suffix && (!unit || suffix[1])))
        return fail(r, "the %s '%.40s' is not a whole number such as 512, 64K or 9M", what, word);
    unsigned shift = unit ? 10 * (unsigned)((unit - units) / 2 + 1) : 0;
    uint64_t digits = strtoull(word, NULL, 10); /* saturates */
    if (digits > SCRIPT_MAX_NUMBER >> shift)
        return fail(r, "the %s '%.40s' is more than the limit of %uG", what, word,
                    (unsigned)(SCRIPT_MAX_NUMBER >> 30));
    *number = digits << shift;
    return true;
}

static int compare_groups(const void *a, const void *b) {
    return strcmp(((const struct group *)a)->name, ((const struct group *)b)->name);
}

static struct group *group_named(struct reader *r, const char *name) {
    struct group **known = tfind(&(struct group){.name = name}, &r->groups, compare_groups);
    if (known) return *known;
    size_t name_bytes = strlen(name) + 1;
    struct group *group = malloc(sizeof *group + name_bytes);
    if (!group) return NULL;
    *group = (struct group){r->script->group_count++, false, memcpy(group + 1, name, name_bytes)};
    if (tsearch(group, &r->groups, compare_groups)) return group;
    free(group);
    return NULL;
}

static bool parse_group(struct reader *r, const char *name, struct step *step) {
    struct group *group = group_named(r, name);
    if (!group) return fail_system(r);
    if (step->kind == STEP_DROP && !group->allocated)
        return fail(r, "there is nothing called '%.40s' to drop", name);
    group->allocated = step->kind == STEP_ALLOC;
    step->group = group->index;
    return true;
}

static bool parse_flags(struct reader *r) {
    struct script *s = r->script;
    if (s->step_count || s->flags_line) return fail(r, "flags must be the first command");
    s->flags_line = r->line;
    for (const char *word; (word = next_word(r));) {
        char **flags = grow(s->flags, s->flag_count, sizeof *flags);
        if (!flags) return fail_system(r);
        s->flags = flags;
        if (!(flags[s->flag_count] = strdup(word))) return fail_system(r);
        s->flag_count++;
    }
    return true;
}

static const struct syntax {
    const char *command, *operands;
    bool has_name;
    size_t least, most; /* operands */
} syntaxes[] = {
    [STEP_ALLOC] = {"alloc", "NAME SIZE [COUNT]", true, 2, 3},
    [STEP_DROP] = {"drop", "NAME", true, 1, 1},
    [STEP_GARBAGE] = {"garbage", "SIZE COUNT", false, 2, 2},
    [STEP_GC] = {"gc", "nothing", false, 0, 0},
};

static bool parse_step(struct reader *r, enum step_kind kind) {
    const struct syntax *syntax = &syntaxes[kind];
    const char *words[4] = {0};
    size_t count = 0;
    while (count <= syntax->most && (words[count] = next_word(r))) count++;
    if (count < syntax->least || count > syntax->most)
        return fail(r, "%s takes %s", syntax->command, syntax->operands);

    struct step step = {.kind = kind, .line = r->line, .count = 1};
    const char *const *numbers = words + syntax->has_name;
    if (numbers[0] && !parse_number(r, numbers[0], "size", &step.size)) return false;
    if (numbers[1] && !parse_number(r, numbers[1], "count", &step.count)) return false;
    if (syntax->has_name && words[0] && !parse_group(r, words[0], &step)) return false;

    struct script *s = r->script;
    struct step *steps = grow(s->steps, s->step_count, sizeof *steps);
    if (!steps) return fail_system(r);
    s->steps = steps;
    steps[s->step_count++] = step;
    return true;
}

static bool parse_line(struct reader *r) {
    char *text = r->text;
    if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK))) text += strlen(BYTE_ORDER_MARK);
    *strchrnul(text, '#') = '\0';
    const char *command = strtok_r(text, BLANKS, &r->rest);
    if (!command) return true;
    if (!strcmp(command, "flags")) return parse_flags(r);
    for (enum step_kind kind = STEP_ALLOC; kind <= STEP_GC; kind++)
        if (!strcmp(command, syntaxes[kind].command)) return parse_step(r, kind);
    return fail(r, "'%.40s' is not a command: use flags, alloc, drop, garbage or gc", command);
}

bool script_read(FILE *in, struct script *script, struct script_error *error) {
    *script = (struct script){0};
    *error = (struct script_error){0};
    struct reader r = {.in = in, .script = script, .error = error};
    bool ok = true;
    while (ok && !feof(in)) ok = read_line(&r) && parse_line(&r);
    tdestroy(r.groups, free);
    if (!ok || script->step_count || script->flags_line) return ok;
    r.line = 0;
    return fail(&r, "the script has no commands");
}

void script_free(struct script *script) {
    for (size_t i = 0; i < script->flag_count; i++) free(script->flags[i]);
    free(script->flags);
    free(script->steps);
}
