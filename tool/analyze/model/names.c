#include "model/names.h"

#include <stdlib.h>
#include <string.h>

#define SERIAL .collector = COLLECTOR_SERIAL
#define PARALLEL .collector = COLLECTOR_PARALLEL
#define CMS .collector = COLLECTOR_CMS
#define G1 .collector = COLLECTOR_G1
#define SHENANDOAH .collector = COLLECTOR_SHENANDOAH
#define ZGC .collector = COLLECTOR_ZGC
#define QUALIFIER .role = TERM_QUALIFIER
#define OUTER .role = TERM_OUTER
#define BY_TOOL .flags = (CAUSED_BY_REQUEST | CAUSED_BY_TOOL)
#define NO_METASPACE .flags = (CAUSED_BY_METASPACE | AT_LIMIT)

static const struct term vocabulary[] = {
    [NAME_NONE] = {.text = ""},
    [NAME_OVERFLOW] = {.text = "(further names)"},
    [NAME_CUT_OFF] = {.text = "a pause starts here, but its duration is missing"},
    [NAME_NO_OPENING] = {.text = "a pause ends here, but its start is missing"},
    [NAME_IMPOSSIBLE_TIME] = {.text = "a pause ends here with an impossible duration"},
    [NAME_LINE_TOO_LONG] = {.text = "the line is over 1 MB long, and was skipped"},
    [NAME_DAMAGED_FILE] =
        {.text = "the rest of the file is damaged or missing, or its checksum is wrong"},
    [NAME_BAD_JSON] = {.text = "a row starts here, but its JSON is damaged or cut off"},
    [NAME_OTHER] = {"Other", OUTER},
    [NAME_OTHER_UNLISTED] = {.text = "Other (unlisted)"},
    [NAME_CMS_FINAL_REMARK] = {"CMS Final Remark", .kind = KIND_REMARK, CMS},
    [NAME_PARALLEL_TIME] = {"Parallel Time", .role = TERM_SUM},
    [NAME_ALLOCATION_STALL] = {"Allocation Stall", ZGC},
    [NAME_RELOCATION_STALL] = {"Relocation Stall", ZGC},
    [NAME_PACING] = {"Allocation pacing", SHENANDOAH},
    [NAME_OUT_OF_HEAP] = {"OutOfMemoryError: Java heap space", .flags = AT_LIMIT},
    [NAME_OVERHEAD_LIMIT] = {"OutOfMemoryError: GC overhead limit exceeded", .flags = AT_LIMIT},
    [NAME_OUT_OF_METASPACE] = {"OutOfMemoryError: Metaspace", NO_METASPACE},
    [NAME_OUT_OF_CLASS_SPACE] = {"OutOfMemoryError: Compressed class space", NO_METASPACE},
    [NAME_OUT_OF_PERM_GEN] = {"OutOfMemoryError: PermGen space", NO_METASPACE, .until = 7},
    [NAME_OUT_OF_DIRECT_MEMORY] = {"OutOfMemoryError: Direct buffer memory",
                                   .flags = CAUSED_BY_DIRECT_MEMORY | AT_LIMIT},
    [NAME_CODE_CACHE_FULL] = {"CodeCache is full", .flags = CAUSED_BY_CODE_CACHE | AT_LIMIT},
    [NAME_GC_LOCKER_GAVE_UP] = {"Retried waiting for GCLocker too often",
                                .flags = CAUSED_BY_GC_LOCKER | AT_LIMIT, .until = 24},
    [NAME_MAX_HEAP_SIZE] = {.text = "MaxHeapSize"},
    [NAME_INITIAL_HEAP_SIZE] = {.text = "InitialHeapSize"},
    [NAME_MAX_NEW_SIZE] = {.text = "MaxNewSize"},
    [NAME_MAX_METASPACE_SIZE] = {.text = "MaxMetaspaceSize"},
    [NAME_MAX_PERM_SIZE] = {.text = "MaxPermSize"},
    [NAME_REGION_SIZE] = {.text = "G1HeapRegionSize"},
    [NAME_PAUSE_GOAL] = {.text = "MaxGCPauseMillis"},
    [NAME_PARALLEL_THREADS] = {.text = "ParallelGCThreads"},
    [NAME_CONCURRENT_THREADS] = {.text = "ConcGCThreads"},

    /* Titles of pauses. */
    {"GC", .kind = KIND_YOUNG},
    {"Full GC", .kind = KIND_FULL},
    {"GC pause", .kind = KIND_YOUNG, G1},
    {"GC remark", .kind = KIND_REMARK, G1},
    {"GC cleanup", .kind = KIND_CLEANUP, G1},
    {"CMS-initial-mark", .kind = KIND_INITIAL_MARK, .space = SPACE_OLD, CMS},
    {"CMS-remark", .kind = KIND_REMARK, .space = SPACE_OLD, CMS},
    {"YG occupancy", .kind = KIND_REMARK, .space = SPACE_YOUNG, CMS},
    {"Young", .kind = KIND_YOUNG, QUALIFIER},
    {"Mixed", .kind = KIND_MIXED, G1, QUALIFIER},
    {"Full", .kind = KIND_FULL},
    {"Initial Mark", .kind = KIND_INITIAL_MARK, CMS, .is_guess = true},
    {"Remark", .kind = KIND_REMARK},
    {"Cleanup", .kind = KIND_CLEANUP, G1},
    {"Degenerated GC", .kind = KIND_DEGENERATED, SHENANDOAH},
    {"Init Mark", .kind = KIND_INIT_MARK, SHENANDOAH},
    {"Final Mark", .kind = KIND_FINAL_MARK, SHENANDOAH},
    {"Init Update Refs", .kind = KIND_INIT_UPDATE_REFS, SHENANDOAH},
    {"Final Update Refs", .kind = KIND_FINAL_UPDATE_REFS, SHENANDOAH},
    {"Final Roots", .kind = KIND_FINAL_ROOTS, SHENANDOAH},
    {"Mark Start", .kind = KIND_MARK_START, ZGC},
    {"Mark End", .kind = KIND_MARK_END, ZGC},
    {"Relocate Start", .kind = KIND_RELOCATE_START, ZGC},

    /* Qualifiers. */
    {"Normal", G1, QUALIFIER},
    {"Prepare Mixed", G1, QUALIFIER},
    {"partial", .kind = KIND_MIXED, G1, QUALIFIER},
    {"initial-mark", .kind = KIND_YOUNG_INITIAL_MARK, G1, QUALIFIER},
    {"Concurrent Start", .kind = KIND_YOUNG_INITIAL_MARK, G1, QUALIFIER},
    {"to-space exhausted", .flags = EVACUATION_FAILED, G1, QUALIFIER},
    {"to-space overflow", .flags = EVACUATION_FAILED, G1, QUALIFIER},
    {"Evacuation Failure", .flags = EVACUATION_FAILED, G1, QUALIFIER},
    {"Evacuation Failure: Allocation", .flags = EVACUATION_FAILED, G1, QUALIFIER},
    {"Evacuation Failure: Allocation / Pinned", .flags = EVACUATION_FAILED, G1, QUALIFIER},
    {"Evacuation Failure: Pinned", G1, QUALIFIER}, /* no lack of space: JNI holds the region */
    {"promotion failed", .flags = PROMOTION_FAILED, QUALIFIER},
    {"concurrent mode failure", .flags = CONCURRENT_MODE_FAILED, CMS, QUALIFIER},
    {"concurrent mode interrupted", .flags = CAUSED_BY_REQUEST, CMS, QUALIFIER},

    /* Causes. */
    {.text = "Allocation Failure"},
    {"GCLocker Initiated GC", .flags = CAUSED_BY_GC_LOCKER, .until = 24},
    {"Ergonomics", PARALLEL, .is_guess = true},
    {"CMS Initial Mark", .kind = KIND_INITIAL_MARK, CMS},
    {"G1 Evacuation Pause", G1},
    {"G1 Compaction Pause", G1, .since = 17},
    {"G1 Preventive Collection", G1},
    {"G1 Periodic Collection", .flags = CAUSED_BY_TIMER, G1, .since = 12},
    {"G1 Humongous Allocation", .flags = CAUSED_BY_HUMONGOUS, G1},
    {"System", .flags = CAUSED_BY_REQUEST},
    {"System.gc()", .flags = CAUSED_BY_REQUEST},
    {"Diagnostic Command", BY_TOOL},
    {"Heap Dump Initiated GC", BY_TOOL},
    {"Heap Inspection Initiated GC", BY_TOOL},
    {"JvmtiEnv ForceGarbageCollection", BY_TOOL},
    {"Metadata GC Threshold", .flags = CAUSED_BY_METASPACE},
    {"Metadata GC Clear Soft References", NO_METASPACE},
    {"Last ditch collection", NO_METASPACE},
    {"Permanent Generation Full", NO_METASPACE, .until = 7},
    {"CodeCache GC Threshold", .flags = CAUSED_BY_CODE_CACHE, .since = 20},
    {"CodeCache GC Aggressive", .flags = CAUSED_BY_CODE_CACHE | AT_LIMIT, .since = 20},

    /* Generations. */
    {"DefNew", .space = SPACE_YOUNG, SERIAL, .is_guess = true, OUTER},
    {"def new generation", SERIAL, .is_guess = true},
    {"ParNew", .space = SPACE_YOUNG, CMS, .is_guess = true, OUTER},
    {"ASParNew", .space = SPACE_YOUNG, CMS, .is_guess = true},
    {"par new generation", CMS, .is_guess = true},
    {"PSYoungGen", .space = SPACE_YOUNG, PARALLEL},
    {"Tenured", .space = SPACE_OLD, SERIAL, OUTER},
    {"tenured generation", SERIAL},
    {"CMS", .space = SPACE_OLD, CMS, OUTER},
    {"ASCMS", .space = SPACE_OLD, CMS},
    {"concurrent mark-sweep generation", CMS},
    {"PSOldGen", .space = SPACE_OLD, PARALLEL},
    {"ParOldGen", .space = SPACE_OLD, PARALLEL},
    {"garbage-first heap", G1},
    {"Eden regions", .space = SPACE_YOUNG, G1},
    {"Survivor regions", .space = SPACE_YOUNG, G1},
    {"Old regions", .space = SPACE_OLD, G1},
    {"Archive regions", .space = SPACE_OLD, G1},
    {"Humongous regions", .space = SPACE_HUMONGOUS, G1},
    {"Metaspace", .space = SPACE_META},
    {"Perm", .space = SPACE_META, .flags = HAS_PERM_GEN, .until = 7},
    {"PSPermGen", .space = SPACE_META, .flags = HAS_PERM_GEN, PARALLEL, .until = 7},
    {"CMS Perm", .space = SPACE_META, .flags = HAS_PERM_GEN, CMS, .until = 7},

    /* Collectors, as a log's first lines name them. */
    {"Serial", SERIAL},
    {"Parallel", PARALLEL},
    {"Concurrent Mark Sweep", CMS},
    {"G1", G1},
    {"Shenandoah", SHENANDOAH},
    {"The Z Garbage Collector", ZGC},
    {"UseSerialGC", SERIAL, .is_guess = true},
    {"UseParallelGC", PARALLEL, .is_guess = true},
    {"UseParallelOldGC", PARALLEL, .is_guess = true},
    {"UseConcMarkSweepGC", CMS},
    {"UseG1GC", G1, .is_guess = true},
    {"UseShenandoahGC", SHENANDOAH, .is_guess = true},
    {"UseZGC", ZGC, .is_guess = true},

    /* Concurrent phases. */
    {"CMS-concurrent-mark", CMS},
    {"CMS-concurrent-preclean", CMS},
    {"CMS-concurrent-abortable-preclean", CMS},
    {"CMS-concurrent-sweep", .flags = ENDS_SWEEP, CMS},
    {"CMS-concurrent-reset", .flags = ENDS_CYCLE, CMS},
    {"Concurrent Sweep", .flags = ENDS_SWEEP, CMS},
    {"Concurrent Reset", .flags = ENDS_CYCLE},
    {"concurrent-root-region-scan", G1},
    {"concurrent-mark", G1},
    {"concurrent-cleanup", G1},
    {"concurrent-mark-abort", .flags = ABORTS_CYCLE, G1},
    {"Concurrent Mark Abort", .flags = ABORTS_CYCLE, G1},
    {"Concurrent Undo Cycle", .flags = ENDS_CYCLE, G1},
    {"Concurrent Cycle", G1, .role = TERM_SUM},
    {"Concurrent Mark Cycle", G1, .role = TERM_SUM},
    {"Garbage Collection", .flags = LEAVES_LIVE_DATA, ZGC, .role = TERM_SUM},
    {"Major Collection", .flags = LEAVES_LIVE_DATA, ZGC, .role = TERM_SUM, .since = 21},
    {"Minor Collection", ZGC, .role = TERM_SUM, .since = 21},

    /* Phases of pauses. */
    {"Pre Evacuate Collection Set", OUTER},
    {"Evacuate Collection Set", OUTER},
    {"Post Evacuate Collection Set", OUTER},
    {"Post Evacuate Cleanup 1", OUTER},
    {"Post Evacuate Cleanup 2", OUTER},
    {"Termination", .role = TERM_WAITING},
    {"GC Worker Other", .role = TERM_WAITING},
    {"GC Worker Total", .role = TERM_SUM},
    {"GC Worker Start", .role = TERM_SUM},
    {"GC Worker End", .role = TERM_SUM},
    {"Total", .role = TERM_SUM},
    {.text = "Ext Root Scanning"},
    {.text = "Update RS"},
    {.text = "Scan RS"},
    {.text = "Code Root Scanning"},
    {.text = "Object Copy"},
    {.text = "Code Root Fixup"},
    {.text = "Code Root Migration"},
    {.text = "Code Root Purge"},
    {.text = "Clear CT"},
    {.text = "Choose CSet"},
    {.text = "Ref Proc"},
    {.text = "Ref Enq"},
    {.text = "Redirty Cards"},
    {.text = "Humongous Register"},
    {.text = "Humongous Reclaim"},
    {.text = "Free CSet"},
    {.text = "GC ref-proc"},
};

enum { SLOTS = 2 * MAX_NAMES, RECENT_BITS = 10 };

struct names {
    name_id count;
    struct name {
        size_t length;
        char text[MAX_NAME_BYTES + 1];
        char key[MAX_NAME_BYTES + 1]; /* in lower case, without spaces */
    } all[MAX_NAMES];
    name_id slots[SLOTS];             /* open addressing by key; NAME_NONE is free */
    name_id recent[1 << RECENT_BITS]; /* by exact spelling, which nearly every look-up has */
};

static bool is_space_at(const char *at, const char *end) {
    bool is_no_break = at[0] == '\xC2' && at + 1 < end && at[1] == '\xA0';
    return is_no_break || *at == ' ' || (*at >= '\t' && *at <= '\r');
}

/* Fills in a zeroed name, and returns the hash of its key. */
static uint32_t spell(struct name *name, const char *at, const char *end) {
    uint32_t hash = 0;
    size_t key_length = 0;
    for (bool after_space = false; at < end && name->length < MAX_NAME_BYTES - 1; at++) {
        if (is_space_at(at, end)) {
            at += *at == '\xC2';
            after_space = name->length > 0;
            continue;
        }
        if (after_space) name->text[name->length++] = ' ';
        after_space = false;
        name->text[name->length++] = *at;
        char lower = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
        name->key[key_length++] = lower;
        hash = (hash ^ (unsigned char)lower) * 16777619;
    }
    return hash;
}

static name_id find_or_add(struct names *names, const char *start, const char *end) {
    struct name name = {0};
    size_t slot = spell(&name, start, end) % SLOTS;
    if (name.length == 0) return NAME_NONE;
    for (; names->slots[slot] != NAME_NONE; slot = (slot + 1) % SLOTS)
        if (!strcmp(names->all[names->slots[slot]].key, name.key)) return names->slots[slot];
    if (names->count == MAX_NAMES) return NAME_OVERFLOW;
    make_printable(name.text);
    names->all[names->count] = name;
    return names->slots[slot] = names->count++;
}

name_id names_intern(struct names *names, const char *start, const char *end) {
    while (end > start && end[-1] == ' ') end--;
    size_t length = (size_t)(end - start);
    if (length == 0) return NAME_NONE;
    uint32_t sample = (uint32_t)length << 24 | (uint32_t)(unsigned char)start[0] << 16 |
                      (uint32_t)(unsigned char)start[length / 2] << 8 | (unsigned char)end[-1];
    name_id *recent = &names->recent[sample * 2654435761U >> (32 - RECENT_BITS)];
    const struct name *guess = &names->all[*recent];
    if (guess->length != length || memcmp(guess->text, start, length) != 0)
        *recent = find_or_add(names, start, end);
    return *recent;
}

struct names *names_create(void) {
    struct names *names = must_have(calloc(1, sizeof *names));
    names->count = NAME_NONE + 1;
    for (size_t i = NAME_NONE + 1; i < COUNT_OF(vocabulary); i++) {
        const char *text = vocabulary[i].text;
        if (find_or_add(names, text, text + strlen(text)) != (name_id)i) abort(); /* a duplicate */
    }
    return names;
}

void names_destroy(struct names *names) { free(names); }

name_id names_count(const struct names *names) { return names->count; }

const char *names_text(const struct names *names, name_id name) { return names->all[name].text; }

const struct term *name_meaning(name_id name) {
    return &vocabulary[(size_t)name < COUNT_OF(vocabulary) ? name : NAME_NONE];
}
