#include "flags/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The vocabulary of table.def: ranges, and then collectors. */
#define RANGE(low, high) .min = (low), .max = (high)
#define FROM(low) RANGE(low, UINT64_MAX)
#define ANY FROM(INT64_MIN)
#define PERCENT RANGE(0, 100)
#define THREADS RANGE(0, TN_MOST_THREADS)
#define TO_INT RANGE(0, INT32_MAX)
#define TO_SIZE RANGE(0, TN_LARGEST_HEAP)
#define TO_MILLIS RANGE(0, UINT64_C(1) << 40) /* as nanoseconds, this still fits a clock */

enum {
    SERIAL = TN_SCOPE_SERIAL,
    PARNEW = TN_SCOPE_PARNEW,
    PARALLEL = TN_SCOPE_PARALLEL,
    CMS = TN_SCOPE_CMS,
    G1 = TN_SCOPE_G1,
    ALL = TN_SCOPE_ALL,
    GENERATIONAL = ALL & ~G1,
    THREADED = ALL & ~SERIAL,
    LOCKED = TN_SCOPE_LOCKED,
};

const struct tn_flag_spec tn_flag_specs[TN_FLAG_COUNT] = {
#define FLAG(flag, kind, initial, range, collectors, text) \
    {.name = #flag,                                        \
     .help = (text),                                       \
     range,                                                \
     .type = TN_##kind##_FLAG,                             \
     .offset = offsetof(struct tn_flags, flag),            \
     .scope = (collectors)},
#include "flags/each.def"
};

const struct tn_flags tn_flag_defaults = {
#define FLAG(flag, kind, initial, ...) .flag = (initial),
#include "flags/each.def"
};

enum tn_flag_id tn_flag_lookup(const char *name, size_t length) {
    enum tn_flag_id id = 0;
    for (; id < TN_FLAG_COUNT; id++)
        if (!strncmp(tn_flag_specs[id].name, name, length) && !tn_flag_specs[id].name[length])
            break;
    return id;
}

enum { LONGEST_NAME = 64 };

/* Edits from one name to the other, ignoring case. */
static size_t edit_distance(const char *typed, size_t length, const char *name) {
    size_t row[LONGEST_NAME + 1];
    for (size_t i = 0; i <= length; i++) row[i] = i;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + ((typed[i - 1] | ' ') != (*name | ' '));
            diagonal = row[i];
            row[i] = tn_min(replaced, tn_min(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

enum tn_flag_id tn_flag_nearest(const char *name, size_t length) {
    enum tn_flag_id nearest = TN_FLAG_COUNT;
    size_t least = length / 4 + 2;
    for (enum tn_flag_id id = 0; id < TN_FLAG_COUNT && length <= LONGEST_NAME; id++) {
        size_t distance = edit_distance(name, length, tn_flag_specs[id].name);
        if (distance < least) {
            least = distance;
            nearest = id;
        }
    }
    return nearest;
}

static enum tn_flag_scope chosen_scope(const struct tn_flags *flags) {
    switch (flags->collector) {
    case TN_SERIAL: return flags->UseParNewGC ? TN_SCOPE_PARNEW : TN_SCOPE_SERIAL;
    case TN_PARALLEL: return TN_SCOPE_PARALLEL;
    case TN_CMS: return TN_SCOPE_CMS;
    default: return TN_SCOPE_G1;
    }
}

const char *tn_collector_title(const struct tn_flags *flags) {
    static const char *const titles[] = {
        [TN_SERIAL] = "Serial", [TN_PARALLEL] = "Parallel", [TN_CMS] = "CMS", [TN_G1] = "G1"};
    return chosen_scope(flags) == TN_SCOPE_PARNEW ? "ParNew" : titles[flags->collector];
}

tn_flag tn_flag_read(const struct tn_flags *flags, enum tn_flag_id id) {
    const struct tn_flag_spec *spec = &tn_flag_specs[id];
    const void *value = (const char *)flags + spec->offset;
    tn_flag flag = {.size = sizeof flag,
                    .name = spec->name,
                    .help = spec->help,
                    .reason = flags->reason[id],
                    .type = spec->type,
                    .given = flags->given[id],
                    .has_effect = spec->scope & chosen_scope(flags)};
    switch (spec->type) {
    case TN_BOOL_FLAG: flag.number = *(const bool *)value; break;
    case TN_SIGNED_FLAG: flag.signed_number = *(const int64_t *)value; break;
    case TN_REAL_FLAG: flag.real = *(const double *)value; break;
    case TN_TEXT_FLAG: flag.text = *(const char *const *)value; break;
    default: flag.number = *(const uint64_t *)value;
    }
    return flag;
}

tn_flag tn_mode_read(const struct tn_flags *flags, enum tn_mode_id id) {
    const tn_flag modes[TN_MODE_COUNT] = {
#define MODE(member, collectors, title, if_true, if_false, sentence) \
    {.size = sizeof(tn_flag),                                        \
     .name = (title),                                                \
     .help = (sentence),                                             \
     .reason = flags->modes.reasons[TN_MODE_##member],               \
     .text = flags->modes.member ? (if_true) : (if_false),           \
     .type = TN_TEXT_FLAG,                                           \
     .has_effect = (collectors)&chosen_scope(flags)},
#include "flags/modes.def"
    };
    return modes[id];
}

void tn_flags_warn(struct tn_flags *flags, const char *format, ...) {
    char **grown = reallocarray(flags->warnings, flags->warning_count + 1, sizeof *grown);
    if (!grown) return; /* a lost warning is no reason to refuse a heap */
    flags->warnings = grown;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&grown[flags->warning_count], format, arguments) >= 0) flags->warning_count++;
    va_end(arguments);
}

struct tn_size_text tn_size_text(size_t bytes) {
    static const char *const units[] = {"", "K", "M", "G", "T"};
    size_t unit = 0;
    for (; bytes && bytes % TN_KB == 0 && unit + 1 < TN_COUNT_OF(units); unit++) bytes /= TN_KB;
    struct tn_size_text size;
    snprintf(size.text, sizeof size.text, "%zu%s", bytes, units[unit]);
    return size;
}
