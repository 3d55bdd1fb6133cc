/* Reading flags: their final values and where those came from. Nothing here collects. */
#ifndef TENURE_FLAGS_H
#define TENURE_FLAGS_H

#include <tenure/base.h>
#include <tenure/heap.h>

typedef struct tn_flags tn_flags;

/* The flags that a heap made from `config` would have. Makes no heap and prints nothing. Returns
 * NULL if they are refused, and fills in `error` unless it is NULL. */
TN_API tn_flags *tn_flags_resolve(const tn_config *config, tn_error *error);
TN_API void tn_flags_free(tn_flags *flags);

/* They never change, and live as long as the heap. */
TN_API const tn_flags *tn_heap_flags(const tn_heap *heap);

/* The warnings that creating the heap prints, in order; NULL past the last. */
TN_API const char *tn_flags_warning(const tn_flags *flags, size_t index);

typedef enum tn_flag_type {
    TN_BOOL_FLAG = 0,   /* in `number`, as 0 or 1 */
    TN_SIZE_FLAG = 1,   /* in `number`, as bytes */
    TN_COUNT_FLAG = 2,  /* in `number` */
    TN_SIGNED_FLAG = 3, /* in `signed_number` */
    TN_REAL_FLAG = 4,   /* in `real` */
    TN_TEXT_FLAG = 5,   /* in `text`, which is NULL if there is none */
    TN_FLAG_TYPE_OPEN = 0x7fffffff
} tn_flag_type;

/* Set `size` before asking for one. Its strings live as long as the tn_flags. A flag that is not
 * given and has no reason is at its default. */
typedef struct tn_flag {
    size_t size;        /* sizeof(tn_flag) */
    const char *name;   /* HotSpot's, such as "MaxHeapSize" */
    const char *help;   /* a sentence or two */
    const char *reason; /* why the value was derived, or a given one changed; otherwise NULL */
    uint64_t number;
    int64_t signed_number;
    double real;
    const char *text;
    tn_flag_type type;
    bool given;      /* by name, or by -Xmx and the like */
    bool has_effect; /* under the chosen collector */
} tn_flag;

/* Both return false if there is no such flag. Indexes start at 0, and differ between releases. */
TN_API bool tn_flags_at(const tn_flags *flags, size_t index, tn_flag *flag);
TN_API bool tn_flags_find(const tn_flags *flags, const char *name, tn_flag *flag);

/* The choices of policy that the flags come to, such as "sizing". Each has its value in `text`, and
 * a reason. Returns false past the last. Names and values are for people, and may change. */
TN_API bool tn_flags_mode_at(const tn_flags *flags, size_t index, tn_flag *mode);

/* Splits text as tn_config's `options` is split. Returns the words and then NULL, in one block to
 * pass to free(); or NULL if a quote is left open or there is no memory. */
TN_API char **tn_options_split(const char *options, tn_error *error);

typedef enum tn_option_kind {
    TN_OPTION_UNKNOWN = 0,
    TN_OPTION_FLAG = 1,      /* the name is known; the value may still be refused */
    TN_OPTION_COLLECTOR = 2, /* selects a collector, as -XX:+UseG1GC does */
    TN_OPTION_KIND_OPEN = 0x7fffffff
} tn_option_kind;

TN_API tn_option_kind tn_option_classify(const char *word);

#endif
