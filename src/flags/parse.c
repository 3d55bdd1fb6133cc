/* Setting flags from words, in HotSpot's syntax. Nothing here depends on the locale. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "flags/steps.h"

#define NONE TN_FLAG_COUNT
#define DIGITS "0123456789"

/* What follows `prefix` in `word`, or NULL. */
static const char *after(const char *word, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(word, prefix, length) ? NULL : word + length;
}

/* Values */

static unsigned digit_value(char c) {
    static const char digits[] = DIGITS "abcdef";
    const char *digit = c >= '0' ? strchr(digits, c | ' ') : NULL;
    return digit ? (unsigned)(digit - digits) : UINT_MAX;
}

/* Digits, hexadecimal after 0x, then at most one of K, M, G and T; all in either case. */
static bool parse_number(const char *text, uint64_t *number) {
    static const char units[] = "kmgt";
    unsigned base = text[0] == '0' && (text[1] | ' ') == 'x' ? 16 : 10;
    const char *start = text += base == 16 ? 2 : 0;
    for (*number = 0; digit_value(*text) < base; text++)
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit_value(*text), number))
            return false;
    if (text == start) return false;
    if (!*text) return true;
    const char *unit = strchr(units, *text | ' ');
    return unit && !text[1] &&
           !__builtin_mul_overflow(*number, TN_KB << 10 * (unit - units), number);
}

/* Digits with at most one point. Exact for up to 15 of them, since only the division rounds. */
static bool parse_real(const char *text, double *real) {
    size_t whole = strspn(text, DIGITS), point = text[whole] == '.';
    size_t fraction = strspn(text + whole + point, DIGITS);
    if (whole + fraction == 0 || text[whole + point + fraction]) return false;
    double digits = 0, scale = 1;
    for (size_t i = 0; i < whole + point + tn_min(fraction, 20); i++) {
        if (i != whole) digits = digits * 10 + (text[i] - '0');
        if (i > whole) scale *= 10;
    }
    *real = digits / scale;
    return true;
}

static bool refuse_range(const struct tn_flag_spec *spec, const char *word, tn_error *error) {
    if (spec->type == TN_SIZE_FLAG)
        return TN_REFUSE(error, "%s: %s must be between %s and %s", word, spec->name,
                         tn_size_text(spec->min).text, tn_size_text(spec->max).text);
    if (spec->max == UINT64_MAX && spec->min > 0)
        return TN_REFUSE(error, "%s: %s must be at least %" PRId64, word, spec->name, spec->min);
    return TN_REFUSE(error, "%s: %s must be between %" PRId64 " and %" PRIu64, word, spec->name,
                     spec->min, spec->max);
}

static bool set_integer(const struct tn_flag_spec *spec, uint64_t *value, const char *text,
                        const char *word, tn_error *error) {
    bool is_signed = spec->type == TN_SIGNED_FLAG, negative = is_signed && *text == '-';
    uint64_t magnitude;
    if (!parse_number(text + negative, &magnitude) || (is_signed && magnitude > INT64_MAX))
        return TN_REFUSE(error, "%s: %s takes %s", word, spec->name,
                         spec->type == TN_SIZE_FLAG
                             ? "a whole number of bytes, or of K, M, G or T, such as 1536M"
                         : is_signed ? "a whole number"
                                     : "a whole number, 0 or more");
    bool fits = negative
                    ? -(int64_t)magnitude >= spec->min
                    : magnitude <= spec->max && (spec->min < 0 || magnitude >= (uint64_t)spec->min);
    if (!fits) return refuse_range(spec, word, error);
    *value = negative ? -magnitude : magnitude;
    return true;
}

static bool set_real(const struct tn_flag_spec *spec, double *value, const char *text,
                     const char *word, tn_error *error) {
    double real;
    if (!parse_real(text, &real))
        return TN_REFUSE(error, "%s: %s takes a number, such as 12.5", word, spec->name);
    if (real > (double)tn_min(spec->max, INT32_MAX)) return refuse_range(spec, word, error);
    *value = real;
    return true;
}

/* Gives a flag the value `text`, which for a boolean starts with its sign. Errors quote `word`. */
static bool give(struct tn_flags *flags, enum tn_flag_id id, const char *text, const char *word,
                 tn_error *error) {
    const struct tn_flag_spec *spec = &tn_flag_specs[id];
    void *value = (char *)flags + spec->offset;
    switch (spec->type) {
    case TN_BOOL_FLAG: *(bool *)value = *text == '+'; break;
    case TN_TEXT_FLAG: *(const char **)value = *text ? text : NULL; break;
    case TN_REAL_FLAG:
        if (!set_real(spec, value, text, word, error)) return false;
        break;
    default:
        if (!set_integer(spec, value, text, word, error)) return false;
    }
    flags->given[id] = true;
    flags->reason[id] = NULL;
    return true;
}

/* -XX: options */

struct named_option {
    const char *sign, *value; /* either may be NULL */
    const char *name;
    size_t length;
    enum tn_flag_id id;
};

static struct named_option split_named(const char *text) {
    struct named_option option = {.sign = *text == '+' || *text == '-' ? text : NULL};
    option.name = text + (option.sign != NULL);
    option.length = strcspn(option.name, "=");
    option.value = option.name[option.length] ? option.name + option.length + 1 : NULL;
    option.id = tn_flag_lookup(option.name, option.length);
    return option;
}

static bool check_form(const struct tn_flags *flags, struct named_option option, const char *word,
                       tn_error *error) {
    const struct tn_flag_spec *spec = &tn_flag_specs[option.id];
    bool is_switch = spec->type == TN_BOOL_FLAG;
    if (spec->scope & TN_SCOPE_LOCKED && !flags->UnlockExperimentalVMOptions)
        return TN_REFUSE(error,
                         "%s: %s is experimental; put -XX:+UnlockExperimentalVMOptions before it",
                         word, spec->name);
    if (is_switch && (!option.sign || option.value))
        return TN_REFUSE(error, "%s: %s is a switch; write -XX:+%s or -XX:-%s", word, spec->name,
                         spec->name, spec->name);
    if (!is_switch && (option.sign || !option.value))
        return TN_REFUSE(error, "%s: %s takes a value; write -XX:%s=VALUE", word, spec->name,
                         spec->name);
    return true;
}

static bool apply_named(struct tn_flags *flags, struct named_option option, const char *word,
                        tn_error *error) {
    const char *text = option.value ? option.value : word + strlen("-XX:");
    if (!check_form(flags, option, word, error) || !give(flags, option.id, text, word, error))
        return false;
    /* Of two opposites, the later wins. */
    if (option.id == TN_FLAG_AlwaysTenure && flags->AlwaysTenure) flags->NeverTenure = false;
    if (option.id == TN_FLAG_NeverTenure && flags->NeverTenure) flags->AlwaysTenure = false;
    return true;
}

/* Short options */

struct short_option;
typedef bool apply_fn(struct tn_flags *, const struct short_option *, const char *word, tn_error *);

struct short_option {
    const char *spelling;
    const char *fixed_value; /* NULL if the value follows the spelling */
    enum tn_flag_id id, second_id;
    apply_fn *apply;
};

static const char *value_of(const struct short_option *option, const char *word) {
    return option->fixed_value ? option->fixed_value : word + strlen(option->spelling);
}

static bool apply_alias(struct tn_flags *flags, const struct short_option *option, const char *word,
                        tn_error *error) {
    const char *value = value_of(option, word);
    return give(flags, option->id, value, word, error) &&
           (option->second_id == NONE || give(flags, option->second_id, value, word, error));
}

static bool apply_young_size(struct tn_flags *flags, const struct short_option *option,
                             const char *word, tn_error *error) {
    if (!apply_alias(flags, option, word, error)) return false;
    return flags->NewSize || TN_REFUSE(error, "%s: the young generation cannot be empty", word);
}

static bool apply_least_heap(struct tn_flags *flags, const struct short_option *option,
                             const char *word, tn_error *error) {
    if (!apply_alias(flags, option, word, error)) return false;
    flags->least_heap = flags->InitialHeapSize;
    return true;
}

static bool apply_fraction(struct tn_flags *flags, const struct short_option *option,
                           const char *word, tn_error *error) {
    double fraction;
    if (!parse_real(value_of(option, word), &fraction) || fraction > 1)
        return TN_REFUSE(error, "%s: %s takes a fraction from 0 to 1", word, option->spelling);
    return give(flags, option->id, tn_size_text((size_t)(fraction * 100)).text, word, error);
}

/* In the last part of a path, '%' starts %p or %t, each at most once. */
static bool has_valid_patterns(const char *path) {
    const char *slash = strrchr(path, '/');
    for (const char *c = slash ? slash : path; (c = strchr(c, '%')); c++)
        if ((c[1] != 'p' && c[1] != 't') || strstr(c + 1, c[1] == 'p' ? "%p" : "%t")) return false;
    return true;
}

static bool apply_log_path(struct tn_flags *flags, const struct short_option *option,
                           const char *word, tn_error *error) {
    flags->log_path = value_of(option, word);
    if (!*flags->log_path) return TN_REFUSE(error, "a file name must follow %s", word);
    if (!has_valid_patterns(flags->log_path))
        return TN_REFUSE(error, "%s: '%%' may only start %%p or %%t, each at most once", word);
    return give(flags, option->id, "+", word, error) &&
           give(flags, option->second_id, "+", word, error);
}

static bool apply_unified_log(struct tn_flags *flags, const struct short_option *option,
                              const char *word, tn_error *error) {
    (void)option;
    const char **grown = reallocarray(flags->xlog, flags->xlog_count + 1, sizeof *grown);
    if (!grown) return tn_fail(error, TN_ERROR_SYSTEM, "no memory to read the flags");
    flags->xlog = grown;
    grown[flags->xlog_count++] = word;
    return true;
}

static bool apply_nothing(struct tn_flags *flags, const struct short_option *option,
                          const char *word, tn_error *error) {
    (void)word, (void)error;
    tn_flags_warn(flags, "%s has no effect in Tenure", option->spelling);
    return true;
}

static const struct short_option short_options[] = {
    {"-Xmx", NULL, TN_FLAG_MaxHeapSize, NONE, apply_alias},
    {"-Xms", NULL, TN_FLAG_InitialHeapSize, NONE, apply_least_heap},
    {"-Xmn", NULL, TN_FLAG_NewSize, TN_FLAG_MaxNewSize, apply_young_size},
    {"-Xminf", NULL, TN_FLAG_MinHeapFreeRatio, NONE, apply_fraction},
    {"-Xmaxf", NULL, TN_FLAG_MaxHeapFreeRatio, NONE, apply_fraction},
    {"-verbose:gc", "+", TN_FLAG_PrintGC, NONE, apply_alias},
    {"-verbosegc", "+", TN_FLAG_PrintGC, NONE, apply_alias},
    {"-Xloggc:", NULL, TN_FLAG_PrintGC, TN_FLAG_PrintGCTimeStamps, apply_log_path},
    {"-Xlog:", NULL, NONE, NONE, apply_unified_log},
    {"-Xlog", "", NONE, NONE, apply_unified_log},
    {"-Xnoclassgc", "-", TN_FLAG_ClassUnloading, NONE, apply_alias},
    {"-Xconcgc", "+", TN_FLAG_UseConcMarkSweepGC, NONE, apply_alias},
    {"-Xincgc", "+", TN_FLAG_UseConcMarkSweepGC, TN_FLAG_CMSIncrementalMode, apply_alias},
    {"-XX:ParallelCMSThreads=", NULL, TN_FLAG_ConcGCThreads, NONE, apply_alias},
    {"-XX:ParallelMarkingThreads=", NULL, TN_FLAG_ConcGCThreads, NONE, apply_alias},
    {"-XX:DefaultMaxRAMFraction=", NULL, TN_FLAG_MaxRAMFraction, NONE, apply_alias},
    {"-Xss", NULL, NONE, NONE, apply_nothing},
};

static const struct short_option *find_short(const char *word) {
    for (size_t i = 0; i < TN_COUNT_OF(short_options); i++) {
        const char *rest = after(word, short_options[i].spelling);
        if (rest && !(short_options[i].fixed_value && *rest)) return &short_options[i];
    }
    return NULL;
}

/* Words */

static bool is_selector(enum tn_flag_id id) { return id <= TN_FLAG_UseParNewGC; }

tn_option_kind tn_option_classify(const char *word) {
    const struct short_option *option = find_short(word);
    if (option) return is_selector(option->id) ? TN_OPTION_COLLECTOR : TN_OPTION_FLAG;
    const char *text = after(word, "-XX:");
    enum tn_flag_id id = text ? split_named(text).id : NONE;
    if (id == NONE) return TN_OPTION_UNKNOWN;
    return is_selector(id) && *text == '+' ? TN_OPTION_COLLECTOR : TN_OPTION_FLAG;
}

static bool refuse_unknown(const char *word, tn_error *error) {
    for (size_t i = 0; i < TN_COUNT_OF(short_options); i++) {
        const char *spelling = short_options[i].spelling;
        size_t length = strlen(spelling);
        if (!strncasecmp(word, spelling, length) && !(short_options[i].fixed_value && word[length]))
            return TN_REFUSE(error, "unknown flag %s; did you mean %s%s?", word, spelling,
                             word + length);
    }
    /* Whatever stands for "-XX:" may be wrong too, or missing. */
    size_t prefix = strcspn(word, ":=");
    struct named_option option = split_named(word[prefix] == ':' ? word + prefix + 1 : word);
    enum tn_flag_id id = tn_flag_nearest(option.name, option.length);
    if (id == NONE) return TN_REFUSE(error, "unknown flag %s", *word ? word : "''");
    const struct tn_flag_spec *spec = &tn_flag_specs[id];
    if (spec->type == TN_BOOL_FLAG)
        return TN_REFUSE(error, "unknown flag %s; did you mean -XX:%c%s?", word,
                         option.sign && option.sign != word ? *option.sign : '+', spec->name);
    return TN_REFUSE(error, "unknown flag %s; did you mean -XX:%s=%s?", word, spec->name,
                     option.value ? option.value : "VALUE");
}

static bool apply_word(struct tn_flags *flags, const char *word, bool lenient, tn_error *error) {
    if (tn_option_classify(word) == TN_OPTION_UNKNOWN)
        return lenient || refuse_unknown(word, error);
    const struct short_option *option = find_short(word);
    if (option) return option->apply(flags, option, word, error);
    struct named_option named = split_named(word + strlen("-XX:"));
    tn_error refusal;
    if (!lenient || check_form(flags, named, word, &refusal))
        return apply_named(flags, named, word, error);
    /* HotSpot counts a misshapen or locked flag as unrecognized. */
    tn_flags_warn(flags, "ignored %s", refusal.message);
    return true;
}

/* IgnoreUnrecognizedVMOptions also covers the words before it. */
static bool is_lenient(const struct tn_flags *flags) {
    bool lenient = false;
    for (size_t source = 0; source < TN_FLAG_SOURCES; source++)
        for (char **word = flags->words[source]; *word; word++) {
            if (!strcmp(*word, "-XX:+IgnoreUnrecognizedVMOptions")) lenient = true;
            if (!strcmp(*word, "-XX:-IgnoreUnrecognizedVMOptions")) lenient = false;
        }
    return lenient;
}

static bool names_collector(char **words) {
    while (*words && tn_option_classify(*words) != TN_OPTION_COLLECTOR) words++;
    return *words != NULL;
}

static void forget_collector(struct tn_flags *flags) {
    flags->UseZGC = flags->UseShenandoahGC = flags->UseEpsilonGC = false;
    for (enum tn_flag_id id = 0; is_selector(id); id++) {
        give(flags, id, "-", "", NULL);
        flags->given[id] = false;
    }
}

static bool apply_words(struct tn_flags *flags, char **words, bool lenient, tn_error *error) {
    for (size_t skipped; *words; words += tn_max(skipped, 1)) {
        skipped = tn_option_classify(*words) == TN_OPTION_UNKNOWN ? tn_foreign_words(words) : 0;
        if (!skipped && !apply_word(flags, *words, lenient, error)) return false;
        /* Without its value, which may be a password. */
        if (skipped && !lenient)
            tn_flags_warn(flags, "%.*s has no effect in Tenure", (int)strcspn(*words, "="), *words);
    }
    return true;
}

static bool refuse_missing_collector(const struct tn_flags *flags, tn_error *error) {
    if (flags->UseEpsilonGC)
        return TN_REFUSE(error, "-XX:+UseEpsilonGC: Tenure has no such collector; use "
                                "-XX:+UseSerialGC, with an -Xmn that the program never fills");
    return TN_REFUSE(error,
                     "-XX:+%s: Tenure has no such collector; for short pauses use -XX:+UseG1GC "
                     "with -XX:MaxGCPauseMillis=10",
                     flags->UseZGC ? "UseZGC" : "UseShenandoahGC");
}

bool tn_flags_parse(struct tn_flags *flags, tn_error *error) {
    bool lenient = is_lenient(flags), replaced = names_collector(flags->words[TN_FROM_ENVIRONMENT]);
    for (size_t source = 0; source < TN_FLAG_SOURCES; source++) {
        bool environment = source == TN_FROM_ENVIRONMENT;
        if (environment && replaced) forget_collector(flags);
        if (!apply_words(flags, flags->words[source], lenient, error))
            return environment && tn_flags_blame_environment(error);
    }
    if ((flags->UseZGC || flags->UseShenandoahGC || flags->UseEpsilonGC) && !lenient)
        return refuse_missing_collector(flags, error);
    /* Other collectors refuse this flag, and a program's choice must stay replaceable. */
    if (replaced && !flags->UseConcMarkSweepGC) flags->CMSIncrementalMode = false;
    return true;
}
