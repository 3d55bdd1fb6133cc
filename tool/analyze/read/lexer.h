/* Splits log text into the pieces that records are made of. The grammar is in grammar.re. */
#ifndef TENURE_ANALYZE_LEXER_H
#define TENURE_ANALYZE_LEXER_H

#include "model/names.h"
#include "read/repeats.h"

enum token_kind {
    TOKEN_END,    /* the lexer has reached its stop */
    TOKEN_SOURCE, /* app-1 |          from here on, another prefix or none; `term` is a row's source
                   */

    /* About the JVM. */
    TOKEN_BANNER,       /* OpenJDK 64-Bit Server VM (25.272-b10) for linux-amd64 JRE (1.8.0_272) */
    TOKEN_USING,        /* Using G1 */
    TOKEN_ROTATED,      /* GC log file created */
    TOKEN_VERSION,      /* Version: 25.0.2+7 (release) */
    TOKEN_HEAP_SUMMARY, /* garbage-first heap total 262144K */
    TOKEN_FLAG,         /* -XX:+UseG1GC, -XX:NewRatio=3, -Xmx2g */
    TOKEN_SETTING,      /* Heap Max Capacity: 4G; `term` is the flag that it shows */
    TOKEN_MEMORY,       /* Memory: 6144M */
    TOKEN_CPUS,         /* CPUs: 32 total, 1 available */
    TOKEN_NOTICE,       /* java.lang.OutOfMemoryError: Metaspace; `term` says which */
    TOKEN_DROPPED,      /* 61 messages dropped due to async logging */
    TOKEN_OPENJ9,

    /* In both formats. */
    TOKEN_QUALIFIER, /* (to-space exhausted) */
    TOKEN_SPACE,     /* PSYoungGen: 786432K->122819K(917504K) */
    TOKEN_THRESHOLD, /* Desired survivor size 524288 bytes, new threshold 1 (max 15) */
    TOKEN_AGE,       /* - age 1: 877184 bytes */
    TOKEN_PHASE_MS,  /* Ref Proc: 9.0 ms */
    TOKEN_TIMES,     /* user=0.28 sys=0.13, real=0.12 */
    TOKEN_STOPPED,   /* Total time for which application threads were stopped: ... */

    /* Up to JDK 8: records nest in brackets, and end with their duration. */
    TOKEN_OPEN_PAUSE,    /* [Full GC (Ergonomics) */
    TOKEN_OPEN_DOUBTFUL, /* [GC, and then a word that may or may not be someone else's */
    TOKEN_OPEN_PART,     /* [ParNew, [GC ref-proc */
    TOKEN_OPEN_BARE,     /* [ParNew, as a pause of its own */
    TOKEN_CLOSE,         /* , 0.0036538 secs] */
    TOKEN_PHASE_SECS,    /* [class unloading, 0.0012570 secs] */
    TOKEN_CHANGE,        /* 6079K->4971K(19456K) */
    TOKEN_OCCUPANCY,     /* 480200K(522488K), [1 CMS-remark: 479379K(515960K)] */
    TOKEN_G1_SIZES,      /* [Eden: ... Survivors: ... Heap: ...] */
    TOKEN_FAILED,        /* -- */
    TOKEN_HEAP_AFTER,    /* Heap after GC */
    TOKEN_META_USED,     /* Metaspace used 108788K */
    TOKEN_CMS_PHASE,     /* [CMS-concurrent-mark: 2.331/2.331 secs] */
    TOKEN_G1_PHASE,      /* [GC concurrent-mark-end, 0.5277478 secs] */

    /* Unified logging, and Shenandoah in JDK 8: a line for each fact. */
    TOKEN_PAUSE_START, /* Pause Young (Normal) */
    TOKEN_PAUSE_END,   /* Pause Young (Normal) 116M->40M(2048M) 21.861ms */
    TOKEN_PAUSE_TAIL,  /* 116M->40M(2048M) 21.861ms */
    TOKEN_BEGUN,       /* Concurrent Mark, or any other title without an outcome */
    TOKEN_TRIGGER,     /* Trigger: GC request (System.gc()) */
    TOKEN_WORKERS,     /* Using 16 workers of 16 */
    TOKEN_ROW,         /* Live: - 800M (9%) 800M (9%) 800M (9%) */
    TOKEN_CONCURRENT,  /* Concurrent Mark 6.796ms */
    TOKEN_COLLECTION,  /* Major Collection (Warmup) 6M(12%)->14M(29%) 0.005s */
    TOKEN_CAPACITY,    /* Capacity: 48M (100%) */
    TOKEN_SWEPT,       /* Old: 48865K->34645K(51200K) */
    TOKEN_REGIONS,     /* Eden regions: 51->0(44) */
    TOKEN_SAFEPOINT,   /* Safepoint "Cleanup", ... Total: 22799239 ns */
    TOKEN_STALL,       /* Allocation Stall (main) 0.302ms; `term` says which kind */

    /* Never returned. */
    TOKEN_TEXT,   /* not part of a GC log */
    TOKEN_UNUSED, /* part of a GC log, with nothing to learn from it */
    TOKEN_STAMP,
    TOKEN_NEWLINE,
};

struct span {
    const char *at, *end;
};

struct token {
    enum token_kind kind;
    bool is_unified;
    int64_t line;
    name_id term; /* for the kinds that say so */
    struct span name;
    struct span groups;     /* the bracketed words after a name */
    struct span values;     /* holds the token's numbers, in the order that its example shows */
    struct span last_value; /* a phase's Max or its count of workers, or an empty span */
    /* What stood before the token, or empty spans and ABSENT. */
    struct span date, uptime, epoch_ms;
    int64_t gc_id;
    bool is_old; /* ZGC marks the lines of its old generation */
};

/* Where a line stands in an export. */
struct origin {
    int64_t line;
    name_id source;
};

struct lexer {
    const struct origin *origins; /* of the lines to come, or NULL if they are simply counted */
    struct repeats *repeats;      /* NULL if no line is to be left out */
    const char *at;
    const char *stop; /* no line is begun at or after this */
    const char *line_start, *line_end;
    int64_t line, lines_read, unknown_lines;
    bool at_line_start, line_is_known, line_has_text, line_is_wrapped;
    char source[128]; /* of the previous line */
    size_t source_length;
    name_id row_source;   /* as the export names it */
    uint64_t source_hash; /* of both */
    struct token token;
};

/* The text must end in a newline and then a NUL, at or after `stop`. A wrapped token may run on
 * past `stop`; after TOKEN_END, `at` is the start of the first line that is left. */
void lexer_resume(struct lexer *lexer, const char *text, const char *stop);
const struct token *lexer_next(struct lexer *lexer);

#endif
