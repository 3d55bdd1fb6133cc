/* Memory, messages and number formats for the rest of `tenure analyze`. */
#ifndef TENURE_ANALYZE_SUPPORT_H
#define TENURE_ANALYZE_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Returns what an allocator returned, or ends the command if that was NULL. */
void *must_have(void *allocated) __attribute__((returns_nonnull));

/* A growable array. All zeroes is an empty one; free(v.at) releases it. */
#define VECTOR(type)            \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
    }
#define RESERVE(v, room) \
    ((v).at = vector_grow((v).at, (v).count + (room), &(v).capacity, sizeof *(v).at))
#define PUSH(v, ...) (RESERVE(v, 1), (v).at[(v).count++] = (__VA_ARGS__))
void *vector_grow(void *items, size_t needed, size_t *capacity, size_t item_bytes)
    __attribute__((returns_nonnull));

struct place {
    const char *file;
    int64_t line;
};

/* Prints one line on standard error, after the command's name. */
extern const char *command_name;
void complain(const char *format, ...) PRINTF_LIKE(1);

/* Returns a new string. */
char *text_of(const char *format, ...) PRINTF_LIKE(1);

/* Adds to the end of a string that is NULL or was allocated, after `separator` unless it is NULL.
 */
void text_append(char **text, const char *separator, const char *format, ...) PRINTF_LIKE(3);

/* Replaces control characters and broken UTF-8 with '?', in place. Every name that comes from a
 * log or a file system passes through here before it can reach a terminal, a page or JSON. */
char *make_printable(char *text);

/* Short text returned by value, so that it can stand among printf's arguments. */
struct label {
    char text[48];
};
struct label label_of(const char *format, ...) PRINTF_LIKE(1);
struct label size_label(double kb);
struct label duration_label(double ms);
struct label date_label(int64_t date_us, int64_t zone_minutes);
struct label count_label(int64_t count, const char *noun);
#define COUNTED(count, noun) (count_label(count, noun).text)
#define SIZE(kb) (size_label(kb).text)
#define DURATION(ms) (duration_label(ms).text)

static inline const char *plural(double count) { return count == 1 ? "" : "s"; }
static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }
static inline bool exceeds(int64_t part, int percent, int64_t whole) {
    return whole > 0 && part * 100 > whole * percent;
}
static inline int order_of(int64_t a, int64_t b) { return (a > b) - (a < b); }

#endif
