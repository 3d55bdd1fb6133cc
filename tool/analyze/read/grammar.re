/* The grammar of HotSpot's GC logs, for re2c.
 *
 * Tokens are found anywhere in a line, so prefixes, a program's own output and other threads'
 * records may stand between them. 'Single-quoted' words match in any case, and white space within
 * a token may hold line breaks: that is how excerpts from web pages are read.
 *
 * Invariant [linear]: no rule can run, and then fail, over text from which it could start again.
 * Names and groups stop at the next bracket, and runs of letters or digits are skipped whole. */
#include "read/lexer.h"

#include "read/shortcuts.h"

/*!re2c
    re2c:api:style = free-form;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = at;
    re2c:define:YYMARKER = marker;
    re2c:yyfill:enable = 0;
    re2c:tags = 1;

    digit = [0-9];
    alpha = [A-Za-z];
    blank = [ \t\r] | "\xC2\xA0";
    b     = blank*;
    s     = (blank | "\n")*;
    S     = (blank | "\n")+;
    eol   = b [\n[\\"];  // or where a line break was lost, or the line is quoted

    whole     = digit+;
    number    = whole ([.,] whole)?;
    fraction  = whole [.,] whole;
    size      = number blank? [BKMGTbkmgt] [Bb]?;
    capacity  = s "(" size ")";
    arrow     = s "-" s (">" | "&gt;" | "\\u003e") s;
    change    = size capacity? arrow size capacity?;
    share     = size s "(" whole "%)";
    millis    = number s 'ms';
    seconds   = "," s fraction s ('secs' | 'sec') s "]";

    day       = digit{4} "-" digit{2} "-" digit{2};
    clock     = digit{2} ":" digit{2} ":" digit{2};
    zone      = [+-] digit{2} ":"? digit{2} | 'Z';
    date      = day 'T' clock [.,] digit{3} zone;
    uptime    = whole [.,] digit{3};

    inner     = [^()[\]\x00];
    group     = "(" inner* ("(" inner* ")" inner*)? ")";
    groups    = (s group)*;
    wrapped   = alpha ([A-Za-z&/ \r\n-] | "\xC2\xA0")*;

    young     = 'DefNew' | 'AS'? 'ParNew';
    old       = 'Tenured' | 'AS'? 'CMS';
    space     = 'PSYoungGen' | 'PSOldGen' | 'ParOldGen' | 'Metaspace';
    perm      = 'PSPermGen' | ('CMS' S)? 'Perm';
    trouble   = 'to-space' S ('exhausted' | 'overflow') | 'promotion' S 'failed'
              | 'concurrent' S 'mode' S ('failure' | 'interrupted');
    title     = 'Young' | 'Mixed' | 'Full' | 'Initial' S 'Mark' | 'Remark' | 'Cleanup'
              | 'Degenerated' S 'GC' | ('Init' | 'Final') S ('Mark' | 'Update' S 'Refs' | 'Roots')
              | 'Mark' S ('Start' | 'End') | 'Relocate' S 'Start';
    slowest   = ("," s 'Min:' s number)? "," s 'Max:' s @w number;
    times     = 'user=' number 's'? ","? s 'sys=' number 's'? ","? s 'real=' number;
*/

/* Rules mark the bounds of a name with @n and @m, and the start of the numbers with @v. @w
 * marks a last value. */
#define LOCALS                                                  \
    const char *at = lexer->at, *start = at, *marker = NULL;    \
    const char *n = NULL, *m = NULL, *v = NULL, *w = NULL;      \
    (void)start, (void)marker, (void)n, (void)m, (void)v, (void)w

#define SKIP(kind) return (lexer->at = at, kind)
#define PASS(kind) return (lexer->at = at, pass_bracket(lexer, kind))
#define FOUND(kind) return found(lexer, kind, start, start, start, at)
#define NAMED(kind) return found(lexer, kind, n, m, m, at)
#define NAMED_THEN(kind) return found(lexer, kind, n, m, v, at)
#define PHASE_MS return found_phase(lexer, n, m, v, w, at)
#define MEANING(kind, name) \
    return (lexer->token.term = NAME_##name, found(lexer, TOKEN_##kind, v, v, v, at))
#define TITLED(from, begun, ended) \
    return lex_outcome(lexer, (struct span){from, at}, TOKEN_##begun, TOKEN_##ended)
#define STAMP(field) return (lexer->token.field = (struct span){start, lexer->at = at}, TOKEN_STAMP)

static inline enum token_kind found(struct lexer *lexer, enum token_kind kind, const char *name,
                                    const char *name_end, const char *values, const char *end) {
    lexer->token.name = (struct span){name, name_end};
    lexer->token.groups = (struct span){name_end, values};
    lexer->token.values = (struct span){values, end};
    lexer->token.last_value.at = NULL;
    lexer->at = end;
    return kind;
}

static inline enum token_kind found_phase(struct lexer *lexer, const char *name,
                                          const char *name_end, const char *values,
                                          const char *last_value, const char *end) {
    found(lexer, TOKEN_PHASE_MS, name, name_end, values, end);
    lexer->token.last_value = (struct span){last_value, end};
    return TOKEN_PHASE_MS;
}

/* Passes the digits of a GC id, and the character that closes it. */
static inline const char *take_gc_id(struct token *token, const char *digits) {
    uint64_t id = 0;
    for (; is_digit(*digits); digits++) id = id * 10 + (unsigned)(*digits - '0');
    token->gc_id = (int64_t)(id & INT64_MAX >> 8);
    return digits + 1;
}

/* Passes the rest of a bracket, much faster than an automaton would. */
static inline enum token_kind pass_bracket(struct lexer *lexer, enum token_kind kind) {
    if (lexer->at >= lexer->line_end) return kind;
    const char *close = memchr(lexer->at, ']', (size_t)(lexer->line_end - lexer->at));
    lexer->at = close ? close + 1 : lexer->line_end;
    return kind;
}

/*!rules:re2c:tenuring
    'Desired' S 'survivor' S 'size' S whole S 'bytes,' S 'new' S 'threshold' S whole S '(max'
        (S 'threshold')? S whole ")"                    { FOUND(TOKEN_THRESHOLD); }
    "-" S 'age' S whole ":" s whole S 'bytes' ("," s whole S 'total')?
                                                        { FOUND(TOKEN_AGE); }
    'Allocation' S 'Stall' S group S @v fraction s 'ms' { MEANING(STALL, ALLOCATION_STALL); }
    'Relocation' S 'Stall' S group S @v fraction s 'ms' { MEANING(STALL, RELOCATION_STALL); }
*/

/* After the title of a pause or a concurrent phase: its bracketed words, and how it ended if it
 * has. Returns `ended`, or `begun`. */
static enum token_kind lex_outcome(struct lexer *lexer, struct span title, enum token_kind begun,
                                   enum token_kind ended) {
    lexer->at = title.end;
    LOCALS;
    n = title.at;
    m = title.end;
    /*!stags:re2c:outcome format = "const char *@@ = NULL;"; */
    /*!local:re2c:outcome
        groups @v (s change)? ","? S fraction s 'ms'    { NAMED_THEN(ended); }
        groups s @v share arrow share (S fraction 's')? { NAMED_THEN(TOKEN_COLLECTION); }
        (b group)* b ("=" | whole " us")                { SKIP(TOKEN_UNUSED); }  // statistics
        (b group)*                                      { v = at; NAMED_THEN(begun); }
    */
}

/* In a unified log, a phase of any name: JVMs keep adding them. */
static enum token_kind lex_unified_phase(struct lexer *lexer) {
    LOCALS;
    /*!stags:re2c:unified_phase format = "const char *@@ = NULL;"; */
    /*!local:re2c:unified_phase
        phase = ('Phase' S digit ":" S)? wrapped digit?;

        @n phase @m ":"? S @v fraction " "? 'ms' / eol  { NAMED_THEN(TOKEN_PHASE_MS); }
        @n phase @m '(ms):' b 'Min:' b number "," b 'Avg:' b @v number slowest?
                                                        { PHASE_MS; }
        ""                                              { SKIP(TOKEN_UNUSED); }
    */
}

/* What follows GC(12) in a unified log, or an opening bracket in Shenandoah's log for JDK 8. */
static enum token_kind lex_message(struct lexer *lexer) {
    lexer->token.is_unified = true;
    LOCALS;
    /*!stags:re2c:message format = "const char *@@ = NULL;"; */
    /*!local:re2c:message
        !use:tenuring;
        word = alpha [A-Za-z-]*;
        step = 'Cycle' | 'Mark' | 'Preclean';  // of the names that matter, so these may wrap

        'Pause' S @n (title | word (" " word)*)         { TITLED(n, PAUSE_START, PAUSE_END); }
        @n 'Concurrent' S 'Mark' S 'Abort' @m           { NAMED(TOKEN_CONCURRENT); }
        'Concurrent' S word (" " word | S step)*        { TITLED(start, BEGUN, CONCURRENT); }
        ('Garbage' | 'Major' | 'Minor') S 'Collection'  { TITLED(start, BEGUN, COLLECTION); }

        'Capacity:' s size                              { FOUND(TOKEN_CAPACITY); }
        'Max' S 'Capacity:' s @v size                   { MEANING(SETTING, MAX_HEAP_SIZE); }
        @n ('Used' | 'Live' | 'Allocated' | 'Reclaimed') @m ":" (s ("-" | share)){3,}
                                                        { NAMED(TOKEN_ROW); }
        'Using' S whole S 'workers' S 'of' S whole      { FOUND(TOKEN_WORKERS); }
        @n (young | old | space) @m ":" s change        { NAMED(TOKEN_SPACE); }
        'Old:' s change                                 { FOUND(TOKEN_SWEPT); }
        @n ('Eden' | 'Survivor' | 'Old' | 'Archive' | 'Humongous') S 'regions' @m ":" s
            whole arrow whole                           { NAMED(TOKEN_REGIONS); }
        @n trouble @m                                   { NAMED(TOKEN_QUALIFIER); }
        times                                           { FOUND(TOKEN_TIMES); }

        ""                                              { return lex_unified_phase(lexer); }
    */
}

/* [0x00000000f8000000, 0x0000000100000000) */
static inline bool is_last_address(const char *bracket, const char *line_end) {
    return bracket[1] == '0' && bracket[2] == 'x' && line_end - bracket < 64 && line_end[-1] == ')';
}

/* Nothing else on the line matters, unless lines have been joined. */
static inline enum token_kind lex_unified(struct lexer *lexer, const char *message) {
    lexer->at = message;
    enum token_kind kind = lex_message(lexer);
    bool has_rest = kind == TOKEN_UNUSED || kind == TOKEN_BEGUN || kind == TOKEN_SPACE ||
                    kind == TOKEN_PHASE_MS;
    if (has_rest && lexer->at < lexer->line_end) {
        const char *bracket = memchr(lexer->at, '[', (size_t)(lexer->line_end - lexer->at));
        bool is_joined = bracket && !is_last_address(bracket, lexer->line_end);
        lexer->at = is_joined ? bracket : lexer->line_end;
    }
    return kind;
}

/* Without a GC id, the word "Pause" is only believed if a duration follows. */
static enum token_kind lex_bare_pause(struct lexer *lexer) {
    enum token_kind kind = lex_message(lexer);
    return kind == TOKEN_PAUSE_END ? kind : TOKEN_TEXT;
}

/* After an opening bracket that begins no record: a phase of any name, which JVMs keep adding. */
static enum token_kind lex_phase(struct lexer *lexer) {
    LOCALS;
    /*!stags:re2c:phase format = "const char *@@ = NULL;"; */
    /*!local:re2c:phase
        @n wrapped @m ("," s whole S 'refs')* @v seconds { NAMED_THEN(TOKEN_PHASE_SECS); }
        @n wrapped @m ":" s @v millis ("]" | "," s 'GC' S 'Workers:' s @w whole "]")
                                                        { PHASE_MS; }

        // Each worker's time may come before their average.
        @n wrapped @m '(ms)' s ":" s (number S)* (('Min:' | 'Sum:') s number "," s)?
            'Avg:' s @v number slowest? {
            found_phase(lexer, n, m, v, w, at);
            return pass_bracket(lexer, TOKEN_PHASE_MS);
        }
        @n wrapped @m '(ms)' s ":" s @v number s "]"    { NAMED_THEN(TOKEN_PHASE_MS); }
        wrapped ":" s 'Min:'                            { PASS(TOKEN_UNUSED); }

        // A phase that holds others.
        @n alpha [A-Za-z -]* @m / ([[{] | day | uptime ":" | "#" whole ":")
                                                        { NAMED(TOKEN_OPEN_PART); }

        s @v change s "]"                               { n = m = v; NAMED(TOKEN_SPACE); }
        ""                                              { SKIP(TOKEN_TEXT); }
    */
}

/* After an opening bracket: a record of JDK 8 or before, or a part of one. */
static enum token_kind lex_record(struct lexer *lexer) {
    LOCALS;
    /*!stags:re2c:record format = "const char *@@ = NULL;"; */
    /*!local:re2c:record
        @n ('GC' (S ('pause' | 'remark' | 'cleanup'))? | 'Full' S 'GC') @m groups
                                                        { v = at; NAMED_THEN(TOKEN_OPEN_PAUSE); }
        @n 'GC' @m / b alpha                            { NAMED(TOKEN_OPEN_DOUBTFUL); }
        @n young @m / " "+ size arrow                   { NAMED(TOKEN_OPEN_BARE); }
        @n (young | old | 'GC' S 'ref-proc' | 'Finalize' S 'Marking' | 'Unloading'
            | 'Rescan' S group | 'weak' S 'refs' S 'processing' | 'class' S 'unloading') @m
                                                        { NAMED(TOKEN_OPEN_PART); }
        @n ('Class' S 'Histogram' | 'Heap' S 'Dump') @m (S group)? s ":"
                                                        { NAMED(TOKEN_OPEN_PART); }
        @n (space | perm) @m s ":" s change s "]"       { NAMED(TOKEN_SPACE); }
        "1" S 'AS'? @n ('CMS-initial-mark' | 'CMS-remark') @m ":" s size capacity
                                                        { NAMED(TOKEN_OCCUPANCY); }
        @n 'YG' S 'occupancy' @m ":" s size capacity    { NAMED(TOKEN_OCCUPANCY); }
        'Eden:' s size capacity arrow size capacity s 'Survivors:' s size arrow size s
            'Heap:' s size capacity arrow size capacity { FOUND(TOKEN_G1_SIZES); }
        'Times:' s times (s 'secs]')?                   { FOUND(TOKEN_TIMES); }

        'AS'? @n 'CMS-concurrent-' [A-Za-z-]+ @m ":" s number "/" @v number s 'secs]'
                                                        { NAMED_THEN(TOKEN_CMS_PHASE); }
        'GC' S @n 'concurrent-' [A-Za-z-]+ @m '-end,' s number (s 'sec' 's'?)? "]"
                                                        { NAMED(TOKEN_G1_PHASE); }
        'GC' S @n 'concurrent-mark-abort' @m "]"        { NAMED(TOKEN_G1_PHASE); }
        'AS'? 'CMS-concurrent-'                         { SKIP(TOKEN_UNUSED); }
        'GC' S ('concurrent-' | 'Worker' S) | 'G1Ergonomics'
                                                        { PASS(TOKEN_UNUSED); }
        "" / ('Pause' S title | 'Concurrent' S alpha)   { return lex_message(lexer); }

        ""                                              { return lex_phase(lexer); }
    */
}

/* After an opening bracket. Of two decorators in nanoseconds, uptime is the later. */
static enum token_kind lex_bracket(struct lexer *lexer) {
    LOCALS;
    /*!stags:re2c:bracket format = "const char *@@ = NULL;"; */
    /*!local:re2c:bracket
        date "]"                                        { STAMP(date); }
        digit{13} 'ms' b "]"                            { STAMP(epoch_ms); }
        (fraction 's' | whole 'ms') b "]"               { STAMP(uptime); }
        whole 'ns' b "]" {
            const struct span *uptime = &lexer->token.uptime;
            if (uptime->at && !memchr(uptime->at, 'n', (size_t)(uptime->end - uptime->at)))
                SKIP(TOKEN_STAMP);
            STAMP(uptime);
        }
        [A-Za-z0-9_.,-]+ s "]" | "gc,"                  { SKIP(TOKEN_STAMP); }
        "gc" b / "\n"                                   { SKIP(TOKEN_STAMP); }

        ""                                              { return lex_record(lexer); }
    */
}

/* Anywhere in a line. */
static enum token_kind lex_text(struct lexer *lexer) {
    LOCALS;
    /*!stags:re2c:text format = "const char *@@ = NULL;"; */
    /*!local:re2c:text
        !use:tenuring;

        // Two threads' stamps can run together: 0.1230.124: :
        date                                            { STAMP(date); }
        uptime{1,2} ":"                                 { STAMP(uptime); }
        uptime{1,2} / day                               { STAMP(uptime); }
        "#" whole ":" {
            take_gc_id(&lexer->token, start + 1);
            SKIP(TOKEN_STAMP);
        }
        gc_id = 'GC(' whole ")" (b ([Yy] | @w [Oo]) ":")?;
        gc_id b                                         { goto unified; }
        gc_id S / ('Pause' | 'Concurrent' | 'Desired' | '- age' | 'Major' | 'Minor' | 'Garbage'
            | alpha+ S 'regions:' | 'Metaspace:' | 'User=' | 'Using' S digit | 'Phase' S digit
            | alpha+ (S alpha+){0,4} ":" s fraction 'ms')
                                                        { goto unified; }
        "" / 'Pause' S title                            { return lex_bare_pause(lexer); }

        seconds                                         { FOUND(TOKEN_CLOSE); }
        change                                          { FOUND(TOKEN_CHANGE); }
        change S fraction 'ms'                          { FOUND(TOKEN_PAUSE_TAIL); }
        size capacity                                   { FOUND(TOKEN_OCCUPANCY); }
        "(" @n (trouble | 'young' | 'mixed' | 'partial' | 'initial-mark') @m ")"
                                                        { NAMED(TOKEN_QUALIFIER); }
        "--" / s ('[PSYoungGen' | size arrow | 'Desired' | 'Adaptive' | date | uptime ":")
                                                        { FOUND(TOKEN_FAILED); }

        'Total' S 'time' S 'for' S 'which' S 'application' S 'threads' S 'were' S 'stopped:' s
            fraction S 'seconds' ("," S 'Stopping' S 'threads' S 'took:' s fraction S 'seconds')?
                                                        { FOUND(TOKEN_STOPPED); }
        quote = [\\"]? ["];
        'Safepoint' S quote @n [A-Za-z0-9_ ]+ @m quote "," s
            'Time' S 'since' S 'last:' s whole S 'ns' @v ("," S wrapped ":" s whole S 'ns'){2,}
                                                        { NAMED_THEN(TOKEN_SAFEPOINT); }

        // The heap, as printed around collections and at exit.
        figure    = ","? blank+ (alpha+ blank+)? (size | whole "% used");
        figures   = figure+ (b "[0x" [0-9a-fx, ]* [)\]])?;
        around    = ' GC invocations=' whole (' (full ' whole ")")?;
        'Heap' S 'after' (S 'GC' | around)              { FOUND(TOKEN_HEAP_AFTER); }
        'Metaspace' S 'used' S size figure*             { FOUND(TOKEN_META_USED); }
        @n ('garbage-first heap' | 'PSYoungGen' | 'PSOldGen' | 'ParOldGen' | 'PSPermGen'
            | ('def new' | 'par new' | 'tenured' | 'concurrent mark-sweep') ' generation') @m
            blank+ 'total' figures                      { NAMED(TOKEN_HEAP_SUMMARY); }
        ('eden' | 'from' | 'to' | 'object' | 'the' | 'class') blank+ 'space' figures
            | 'region size ' size (", " whole " " alpha+ capacity)*
            | 'Heap before' (' GC' | around)
            | 'Application time:' | 'CommandLine flags:'
                                                        { SKIP(TOKEN_UNUSED); }
        "{" | "}" | blank                               { SKIP(TOKEN_STAMP); }

        // The first lines of a log.
        part = [^() \n\x00]+;
        ('OpenJDK' | 'Java HotSpot(TM)') (S [A-Za-z0-9-]+){0,2} S 'VM' S group S 'for' S part S
            'JRE' (S group)? S "(" @n part @m "),"      { NAMED(TOKEN_BANNER); }
        'OpenJDK' S whole S 'log' S 'format,' S 'written' S 'by' S @n alpha+ (" " digit [0-9.]*)? @m
                                                        { NAMED(TOKEN_BANNER); }
        ('Using' | 'Initializing') S @n ('Serial' | 'Parallel' | 'Concurrent' S 'Mark' S 'Sweep'
            | 'G1' | 'Shenandoah' | 'The' S 'Z' S 'Garbage' S 'Collector') @m / eol
                                                        { NAMED(TOKEN_USING); }
        'GC' S 'log' S 'file' S 'created' | 'rotated' S 'at' S day
                                                        { FOUND(TOKEN_ROTATED); }
        'Version:' S @n digit part? @m S "(" ('release' | alpha+ 'debug') ")"
                                                        { NAMED(TOKEN_VERSION); }
        flag = alpha [A-Za-z0-9_]*;
        '-XX:' [+-] @n flag @m                          { NAMED(TOKEN_FLAG); }
        '-XX:' @n flag @m "=" whole [KMGTkmgt]?         { NAMED(TOKEN_FLAG); }
        '-Xmx' @v whole [KMGTkmgt]?                     { MEANING(FLAG, MAX_HEAP_SIZE); }
        '-Xms' @v whole [KMGTkmgt]?                     { MEANING(FLAG, INITIAL_HEAP_SIZE); }
        '-Xmn' @v whole [KMGTkmgt]?                     { MEANING(FLAG, MAX_NEW_SIZE); }
        'Consider' S '-XX:' | 'Soft' S 'Max' S 'Capacity:'
                                                        { SKIP(TOKEN_UNUSED); }
        ('Heap' S)? 'Max' S 'Capacity:' s @v size       { MEANING(SETTING, MAX_HEAP_SIZE); }
        ('Heap' S)? 'Initial' S 'Capacity:' s @v size   { MEANING(SETTING, INITIAL_HEAP_SIZE); }
        'Heap' S 'region' S 'size:' s @v size           { MEANING(SETTING, REGION_SIZE); }
        'Parallel' S 'Workers:' s @v whole              { MEANING(SETTING, PARALLEL_THREADS); }
        'Concurrent' S 'Workers:' s @v whole            { MEANING(SETTING, CONCURRENT_THREADS); }
        'Memory:' s whole 'k' S 'page,' S 'physical' S @v size
                                                        { MEANING(MEMORY, NONE); }
        'Memory:' s @v size / eol                       { MEANING(MEMORY, NONE); }
        'CPUs:' s whole S 'total,' S @v whole S 'available'
                                                        { MEANING(CPUS, NONE); }
        "<" ("verbosegc" | "gc-start" | "gc-op" | "exclusive-start" | "af") " "
                                                        { FOUND(TOKEN_OPENJ9); }


        // Shenandoah's lines that have no GC id.
        'Trigger' (S group)? ":" S (('Explicit' | 'Implicit') S)? 'GC' S 'request' S
            "(" @n inner+ "()"? @m ")"                  { NAMED(TOKEN_TRIGGER); }
        'Trigger' (S group)? ":" S @n 'Metadata' S 'GC' S 'Threshold' @m
                                                        { NAMED(TOKEN_TRIGGER); }
        @v whole S 'of' S whole S 'ms' S "(" s number "%):" S '<average' S 'non-zero>'
                                                        { MEANING(STALL, PACING); }

        // Errors and warnings, where the log shares a stream with them.
        error = 'java.lang.OutOfMemoryError:' S;
        @v (error 'Java' S 'heap' S 'space' | "Out Of Memory " group)
                                                        { MEANING(NOTICE, OUT_OF_HEAP); }
        @v error 'GC' S 'overhead'                      { MEANING(NOTICE, OVERHEAD_LIMIT); }
        @v error 'Metaspace'                            { MEANING(NOTICE, OUT_OF_METASPACE); }
        @v error 'Compressed' S 'class'                 { MEANING(NOTICE, OUT_OF_CLASS_SPACE); }
        @v error 'PermGen'                              { MEANING(NOTICE, OUT_OF_PERM_GEN); }
        @v error ('Cannot' S 'reserve' S whole S 'bytes' S 'of' S)? 'Direct' S 'buffer'
                                                        { MEANING(NOTICE, OUT_OF_DIRECT_MEMORY); }
        @v ('CodeCache' | 'CodeHeap' S "'" [A-Za-z -]+ "'") S 'is' S 'full'
                                                        { MEANING(NOTICE, CODE_CACHE_FULL); }
        @v 'Retried' S 'waiting' S 'for' S 'GCLocker'   { MEANING(NOTICE, GC_LOCKER_GAVE_UP); }
        whole S 'messages' S 'dropped' S 'due' S 'to' S 'async'
                                                        { FOUND(TOKEN_DROPPED); }

        alpha+ | whole | "-"+ | [^\n]                   { SKIP(TOKEN_TEXT); }
    */
unified:
    take_gc_id(&lexer->token, start + strlen("GC("));
    lexer->token.is_old = w != NULL;
    return lex_unified(lexer, at);
}

/* The name in the prefix that `docker compose logs`, `kubectl logs --prefix`, stern, journald or
 * `aws logs tail` puts on a line. Other prefixes name nobody, and are passed over as text. */
static struct span lex_source(struct lexer *lexer) {
    LOCALS;
    /*!stags:re2c:source format = "const char *@@ = NULL;"; */
    /*!local:re2c:source
        id      = [A-Za-z0-9_.@/-]+;
        iso     = day "T" clock ("." whole)? zone;
        when    = alpha{3} " "+ whole " " clock ("." whole)? | iso;
        lead    = "\xEF\xBB\xBF"?;

        // Kubernetes ends a pod's name in a number, or in five characters without a vowel.
        piece   = [a-z0-9]+;
        label   = [a-z] piece? ("-" piece)*;
        pod     = label "-" (whole | [b-df-hj-np-tv-z0-9]{5})
                | label "-" [a-z]* digit piece? "-" piece;

        lead @n alpha id? @m " "+ "|"                   { goto named; }
        lead "[" @n "pod/" id @m "] "                   { goto named; }
        lead when " " id " " @n id "[" whole "]" @m ":" { goto named; }
        lead iso " " @n id "/" id @m " "                { goto named; }
        lead (label " ")? @n pod " " label @m / [ \r\n]  { goto named; }
        lead @n pod @m " " / (uptime ":" | "["? day | "[" number ('s' | 'ms') "]")
                                                        { goto named; }
        ""                                              { return (struct span){at, at}; }
    */
named:
    lexer->at = at;
    return (struct span){n, m};
}

/* A short cut for the indented lines that are most of a detailed log, exactly as JDK 7 and 8 spell
 * them. It finds nothing that the general rules would not. */
static inline enum token_kind lex_indented_line(struct lexer *lexer) {
    enum { MAX_HEAP_LINE = 128 };
    const char *end = lexer->line_end - (lexer->line_end[-1] == '\r');
    /* Another thread's output within a line about the heap would make it end otherwise. */
    bool is_whole = end - lexer->at < MAX_HEAP_LINE && (end[-1] == ')' || end[-1] == 'K');
    LOCALS;
    /*!stags:re2c:indented_line format = "const char *@@ = NULL;"; */
    /*!local:re2c:indented_line
        indent = ("   " | "      " | "         ") "[";
        label  = [A-Z] [A-Za-z ]*;

        indent @n label @m ": " @v fraction " ms]"      { PHASE_MS; }
        indent @n label @m "(ms): Min: " fraction ", Avg: " @v fraction ", Max: " @w fraction {
            found_phase(lexer, n, m, v, w, at);
            return end[-1] == ']' && end - at < 32 ? (lexer->at = end, TOKEN_PHASE_MS)
                                                   : pass_bracket(lexer, TOKEN_PHASE_MS);
        }
        indent ("GC Worker " [SET] | "Processed " | "Termination A")
                                                        { PASS(TOKEN_UNUSED); }

        "  " ("eden s" | "from s" | "to   s" | "object s" | "class s" | "region s" | " the s") {
            at = end;
            if (is_whole) SKIP(TOKEN_UNUSED);
            return TOKEN_TEXT;
        }
        " " @n ("garbage-first heap" | "PSYoungGen" | "ParOldGen"
            | ("def new" | "par new" | "tenured" | "concurrent mark-sweep") " generation") @m " " {
            return is_whole ? found(lexer, TOKEN_HEAP_SUMMARY, n, m, m, end) : TOKEN_TEXT;
        }
        " Metaspace       used " / whole "K" {
            return is_whole ? found(lexer, TOKEN_META_USED, at, at, at, end) : TOKEN_TEXT;
        }
        ""                                              { return TOKEN_TEXT; }
    */
}

/* A short cut for the two long lines about safepoints. */
static inline enum token_kind lex_stop(struct lexer *lexer) {
    static const char stopped[] = "Total time for which application threads were stopped: ";
    bool is_stopped = STARTS_WITH(lexer->at, lexer->line_end, stopped);
    LOCALS;
    if (is_stopped) at += strlen(stopped);
    /*!stags:re2c:stop format = "const char *@@ = NULL;"; */
    /*!local:re2c:stop
        @v fraction " seconds, Stopping threads took: " fraction " seconds" {
            return is_stopped ? found(lexer, TOKEN_STOPPED, v, v, v, at) : lex_text(lexer);
        }
        "Safepoint \"" @n [A-Za-z0-9_]+ @m "\", Time since last: " whole " ns, Reaching safepoint: "
            @v whole " ns, " ([A-Za-z ]+ ": " whole " ns, ")* "Total: " whole " ns" {
            return is_stopped ? lex_text(lexer) : found(lexer, TOKEN_SAFEPOINT, n, m, v, at);
        }
        ""                                              { return lex_text(lexer); }
    */
}

static inline enum token_kind lex(struct lexer *lexer) {
    const char *at = lexer->at;
    while (*at == ' ' || *at == ':' || *at == ']' || *at == '\r' || *at == '\t') at++;
    lexer->token.line = lexer->line;
    if (is_digit(*at)) at = take_stamps(&lexer->token, at, lexer->line_end);
    lexer->at = at + (*at == '[' || *at == '\n');
    if (*at == '[') return lex_bracket(lexer);
    if (*at == '\n') return TOKEN_NEWLINE;
    if (*at == ' ' || *at == ':' || *at == ']') return TOKEN_STAMP;
    return *at == 'T' || *at == 'S' ? lex_stop(lexer) : lex_text(lexer);
}

/* A short cut from the start of a unified line to its message. */
static inline enum token_kind lex_decorated_line(struct lexer *lexer) {
    const char *at = lexer->at = take_decorators(&lexer->token, lexer->at, lexer->line_end);
    if (!STARTS_WITH(at, lexer->line_end, "GC(") || !is_digit(at[3])) return TOKEN_STAMP;
    at = take_gc_id(&lexer->token, at + strlen("GC("));
    if (at[-1] != ')' || at[0] != ' ') return TOKEN_STAMP;
    bool has_generation = at[1] != '\n' && at[2] == ':' && strchr("YyO", at[1]);
    lexer->token.is_old = has_generation && at[1] == 'O';
    for (at += has_generation ? 3 : 1; *at == ' ';) at++;
    return *at > ' ' && *at <= '~' ? lex_unified(lexer, at) : TOKEN_STAMP;
}

static inline void forget_stamps(struct token *token) {
    token->date.at = token->uptime.at = token->epoch_ms.at = NULL;
    token->gc_id = ABSENT;
    token->is_unified = false;
}

static inline const char *find_line_end(const char *at) {
    return strchrnul(at, '\n'); /* the reader has taken out all NULs */
}

static inline void end_line(struct lexer *lexer) {
    lexer->unknown_lines += lexer->line_has_text && !lexer->line_is_known;
    lexer->at_line_start = true;
}

static inline void count_line(struct lexer *lexer) {
    lexer->lines_read++;
    lexer->line = lexer->origins ? lexer->origins++->line : lexer->line + 1;
}

/* Returns whether the line comes from another source than the one before. */
static bool changes_source(struct lexer *lexer) {
    struct span source = lex_source(lexer);
    size_t length = (size_t)least(source.end - source.at, sizeof lexer->source);
    name_id row_source = lexer->origins ? lexer->origins[-1].source : NAME_NONE;
    if (length == lexer->source_length && row_source == lexer->row_source &&
        (length == 0 || !memcmp(source.at, lexer->source, length)))
        return false;
    memcpy(lexer->source, source.at, lexer->source_length = length);
    lexer->row_source = lexer->token.term = row_source;
    lexer->token.name = source;
    lexer->source_hash = (uint64_t)row_source + (length ? hash_of_line(source.at, length, 0) : 0);
    return true;
}

static inline bool skips_repeat(struct lexer *lexer) {
    const char *text = lexer->at;
    size_t length = (size_t)(lexer->line_end - text);
    bool is_detail = *text == ' ' && text == lexer->line_start;
    if (!lexer->repeats || length <= 1 ||
        !is_repeat(lexer->repeats, hash_of_line(text, length, lexer->source_hash), !is_detail))
        return false;
    lexer->at = lexer->line_end + 1;
    return lexer->at_line_start = true;
}

/* Accounts for what a piece of a line turned out to be, and returns whether it is a token. */
static inline bool is_token(struct lexer *lexer, enum token_kind kind) {
    for (; lexer->at > lexer->line_end; count_line(lexer)) {
        lexer->line_end = find_line_end(lexer->line_end + 1);
        lexer->line_is_wrapped = true;
    }
    if (kind == TOKEN_STAMP) return false;
    *(kind == TOKEN_TEXT ? &lexer->line_has_text : &lexer->line_is_known) = true;
    if (kind >= TOKEN_TEXT) forget_stamps(&lexer->token);
    if (lexer->at == lexer->line_end) {
        lexer->at++;
        end_line(lexer);
    }
    return kind < TOKEN_TEXT;
}

/* Returns TOKEN_TEXT if there is nothing to say yet. */
static inline enum token_kind begin_line(struct lexer *lexer) {
    if (lexer->at >= lexer->stop) return TOKEN_END;
    lexer->at_line_start = lexer->line_is_known = lexer->line_has_text = false;
    lexer->line_is_wrapped = false;
    count_line(lexer);
    lexer->token.line = lexer->line;
    lexer->line_start = lexer->at;
    lexer->line_end = find_line_end(lexer->at);
    char first = *lexer->at;
    bool is_stamp = after_uptime(lexer->at) ||
                    (is_date_at(lexer->at, lexer->line_end) && lexer->at[DATE_BYTES] == ':');
    bool is_decorated = first == '[' && is_digit(lexer->at[1]);
    if (!(first == ' ' || is_stamp || is_decorated) || lexer->source_length > 0 || lexer->origins) {
        bool is_new = changes_source(lexer);
        skips_repeat(lexer);
        return is_new ? TOKEN_SOURCE : TOKEN_TEXT;
    }
    if (skips_repeat(lexer) || is_stamp) return TOKEN_TEXT;
    enum token_kind kind = is_decorated ? lex_decorated_line(lexer) : lex_indented_line(lexer);
    if (kind == TOKEN_TEXT && !is_decorated) return TOKEN_TEXT;
    return is_token(lexer, kind) ? kind : TOKEN_TEXT;
}

void lexer_resume(struct lexer *lexer, const char *text, const char *stop) {
    lexer->at = text;
    lexer->stop = stop;
    lexer->at_line_start = true;
}

/* Reads up to the next token, or to the end of the line. */
static inline enum token_kind lex_in_line(struct lexer *lexer) {
    while (!lexer->at_line_start) {
        enum token_kind kind = lex(lexer);
        if (kind == TOKEN_NEWLINE)
            end_line(lexer);
        else if (is_token(lexer, kind))
            return kind;
    }
    return TOKEN_NEWLINE;
}

static inline unsigned traits_of(const struct token *token, bool has_stamp) {
    switch (token->kind) {
    case TOKEN_STOPPED:
    case TOKEN_NOTICE: return LINE_CAN_RECUR | (has_stamp ? LINE_HAS_STAMP : 0);
    case TOKEN_SAFEPOINT:
    case TOKEN_PAUSE_START:
    case TOKEN_PAUSE_END:
        if (has_stamp) return LINE_HAS_STAMP | LINE_IS_UNIQUE;
        return token->gc_id != ABSENT ? 0 : LINE_CAN_RECUR;
    case TOKEN_STALL:
    case TOKEN_CMS_PHASE:
    case TOKEN_G1_PHASE:
    case TOKEN_OPEN_BARE:
    case TOKEN_OPEN_PAUSE: return has_stamp ? LINE_HAS_STAMP : LINE_CAN_RECUR;
    case TOKEN_OPEN_PART:
    case TOKEN_PHASE_SECS: return 0; /* a wrapped line may hold no more than the end of its stamp */
    default: return has_stamp ? LINE_HAS_STAMP : 0;
    }
}

/* The bytes of a stamp that change from one millisecond to the next. */
static inline uint64_t tick_of(const struct token *token, struct span stamp) {
    uint32_t halves[2];
    const char *end = stamp.end;
    if (stamp.at == token->date.at) end = stamp.at + strlen("2025-03-01T14:00:00.000");
    memcpy(&halves[0], end - 4, 4);
    memcpy(&halves[1], end - least(end - stamp.at, 8), 4);
    return (uint64_t)halves[0] << 32 | halves[1];
}

static inline void note_for_repeats(struct lexer *lexer) {
    const struct token *token = &lexer->token;
    struct span stamp = token->uptime.at ? token->uptime
                        : token->date.at ? token->date
                                         : token->epoch_ms;
    if (token->kind == TOKEN_USING || token->kind == TOKEN_BANNER)
        note_start_of_jvm(lexer->repeats);
    if (lexer->line_is_wrapped) return; /* only its first part was hashed */
    bool has_stamp = stamp.at && stamp.at >= lexer->line_start;
    unsigned traits = LINE_IS_GC | traits_of(token, has_stamp) |
                      (token->date.at || token->epoch_ms.at ? LINE_HAS_DATE : 0);
    note_line(lexer->repeats, traits, has_stamp ? tick_of(token, stamp) : 0);
}

const struct token *lexer_next(struct lexer *lexer) {
    forget_stamps(&lexer->token);
    do lexer->token.kind = lexer->at_line_start ? begin_line(lexer) : lex_in_line(lexer);
    while (lexer->token.kind >= TOKEN_TEXT);
    if (lexer->repeats && lexer->token.kind > TOKEN_SOURCE) note_for_repeats(lexer);
    return &lexer->token;
}
