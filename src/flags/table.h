/* The flag table as data, and the record of who set each flag. Private to src/flags. */
#ifndef TN_FLAGS_TABLE_H
#define TN_FLAGS_TABLE_H

#include "flags/flags.h"

/* More than any address space holds, and small enough that sums of sizes cannot overflow. */
#define TN_LARGEST_HEAP ((size_t)1 << 47)
#define TN_MOST_THREADS 4096

/* Under which collectors a flag has an effect, and how it is accepted. */
enum tn_flag_scope {
    TN_SCOPE_SERIAL = 1,
    TN_SCOPE_PARNEW = 2, /* before Serial's old generation */
    TN_SCOPE_PARALLEL = 4,
    TN_SCOPE_CMS = 8,
    TN_SCOPE_G1 = 16,
    TN_SCOPE_ALL = 31,
    TN_SCOPE_LOCKED = 32, /* needs UnlockExperimentalVMOptions */
};

struct tn_flag_spec {
    const char *name, *help;
    int64_t min;
    uint64_t max;
    tn_flag_type type;
    uint16_t offset; /* in struct tn_flags */
    uint16_t scope;
};

extern const struct tn_flag_spec tn_flag_specs[TN_FLAG_COUNT];
extern const struct tn_flags tn_flag_defaults;

/* Both return TN_FLAG_COUNT if there is none. */
enum tn_flag_id tn_flag_lookup(const char *name, size_t length);
enum tn_flag_id tn_flag_nearest(const char *name, size_t length);

tn_flag tn_flag_read(const struct tn_flags *flags, enum tn_flag_id id);
tn_flag tn_mode_read(const struct tn_flags *flags, enum tn_mode_id id);
const char *tn_collector_title(const struct tn_flags *flags);

/* Keeps a warning, to be shown if the flags are accepted. */
TN_PRINTF(2) void tn_flags_warn(struct tn_flags *flags, const char *format, ...);

#define TN_REFUSE(error, ...) tn_fail(error, TN_ERROR_FLAGS, __VA_ARGS__)

/* Whether the user set it, by name or by -Xmx and the like. It may have been rounded since. */
#define TN_FLAG_GIVEN(flags, name) ((flags)->given[TN_FLAG_##name])

/* Neither given nor derived yet. */
#define TN_FLAG_UNSET(flags, name) (!TN_FLAG_GIVEN(flags, name) && !(flags)->reason[TN_FLAG_##name])

#define TN_DERIVE(flags, name, value, why) \
    ((void)((flags)->name = (value)), (void)((flags)->reason[TN_FLAG_##name] = (why)))

/* Derives a flag only if it is unset. */
#define TN_PREFER(flags, name, value, why) \
    (TN_FLAG_UNSET(flags, name) ? TN_DERIVE(flags, name, value, why) : (void)0)

/* Derives a number only if that changes it. */
#define TN_ADJUST(flags, name, value, why) \
    tn_flag_adjust(&(flags)->name, &(flags)->reason[TN_FLAG_##name], value, why)

static inline void tn_flag_adjust(uint64_t *number, const char **reason, uint64_t value,
                                  const char *why) {
    if (*number == value) return;
    *number = value;
    *reason = why;
}

/* Rounding keeps the reason why a value was derived, which says more. */
#define TN_ROUND(flags, name, value) \
    TN_ADJUST(flags, name, value,    \
              (flags)->reason[TN_FLAG_##name] ? (flags)->reason[TN_FLAG_##name] : "rounded")

/* A number of bytes as one would type it: "64M". */
struct tn_size_text {
    char text[24];
};
struct tn_size_text tn_size_text(size_t bytes);

#endif
