#include "study/advice.h"

#include <string.h>

static const char REFERENCES[] = "Process references in parallel with -XX:+ParallelRefProcEnabled, "
                                 "and use fewer finalizers and weak references.";
static const char CARDS[] = "Old objects point to many young ones. Try a larger "
                            "-XX:G1HeapRegionSize, or -XX:G1RSetUpdatingPauseTimePercent=5.";
static const char UNLOADING[] = "Class unloading is slow: look for code that keeps making class "
                                "loaders or interning strings (-verbose:class).";

static const struct {
    const char *word, *advice;
} by_phase[] = {
    {"Ref Proc", REFERENCES},
    {"ref-proc", REFERENCES},
    {"Reference", REFERENCES},
    {"weak refs", REFERENCES},
    {"Update RS", CARDS},
    {"Scan RS", CARDS},
    {"Heap Roots", CARDS},
    {"unloading", UNLOADING},
    {"scrub s", UNLOADING},
    {"Rescan", "The remark rescans the young generation; empty it first with "
               "-XX:+CMSScavengeBeforeRemark."},
    {"Termination", "Workers wait for each other. Set -XX:ParallelGCThreads to the cores that the "
                    "process really gets, and break up very long linked lists."},
};

static const char *advice_for_full(enum collector collector) {
    switch (collector) {
    case COLLECTOR_CMS:
    case COLLECTOR_G1:
    case COLLECTOR_SHENANDOAH:
        return "This collector should not need full collections: raise -Xmx, so that its cycles "
               "have the room to finish.";
    default:
        return "A full collection takes as long as there is live data. For shorter pauses, use a "
               "concurrent collector (-XX:+UseG1GC).";
    }
}

const char *advice_for_long_pause(enum collector collector, const struct event *pause,
                                  const char *phase) {
    if (pause->flags & CAUSED_BY_REQUEST && pause->kind == KIND_FULL)
        return "The longest pause was asked for: see the finding explicit-gc.";
    for (size_t i = 0; i < COUNT_OF(by_phase); i++)
        if (strcasestr(phase, by_phase[i].word)) return by_phase[i].advice;
    if (pause->flags & EVACUATION_FAILED)
        return "The longest pause ran out of regions: see the finding evacuation-failure.";
    if (pause->kind == KIND_FULL || pause->kind == KIND_DEGENERATED)
        return advice_for_full(collector);
    if (collector == COLLECTOR_CMS && pause->kind == KIND_INITIAL_MARK)
        return "Mark the roots in parallel with -XX:+CMSParallelInitialMarkEnabled.";
    if (collector == COLLECTOR_CMS && pause->kind == KIND_REMARK)
        return "Empty the young generation before each remark with -XX:+CMSScavengeBeforeRemark.";
    if (pause->kind == KIND_MIXED)
        return "Spread old regions over more pauses with -XX:G1MixedGCCountTarget=16.";
    if (collector == COLLECTOR_G1)
        return "Copy less in each pause: lower -XX:MaxGCPauseMillis, and do not fix the young "
               "generation's size with -Xmn.";
    if (collector > COLLECTOR_G1)
        return "These pauses do little work, so look for a shortage of CPUs, or for very many "
               "threads (-Xlog:gc*,safepoint).";
    return "Copy less in each pause with a smaller young generation (-Xmn), or share the work "
           "among more threads (-XX:ParallelGCThreads).";
}

const char *advice_for_throughput(enum collector collector, bool is_mostly_full) {
    if (is_mostly_full)
        return "Most of the time goes to full collections: raise -Xmx to about three times the "
               "live data.";
    if (collector == COLLECTOR_G1)
        return "Let the young generation grow: raise -Xmx or -XX:MaxGCPauseMillis. Or allocate "
               "less.";
    if (collector > COLLECTOR_G1) return "Raise -Xmx, or allocate less.";
    return "Collect less often with a larger young generation (-Xmn), or allocate less.";
}

const char *advice_for_lateness(enum collector collector, bool is_fragmented) {
    if (is_fragmented)
        return "CMS does not compact. Raise -Xmx, promote less (-Xmn), or use -XX:+UseG1GC.";
    if (collector == COLLECTOR_CMS)
        return "Start cycles sooner, with -XX:CMSInitiatingOccupancyFraction=60 "
               "-XX:+UseCMSInitiatingOccupancyOnly, or raise -Xmx.";
    return "Give the collector more room (-Xmx) or more threads (-XX:ConcGCThreads).";
}

const char *advice_for_promotion(enum collector collector) {
    if (collector == COLLECTOR_G1)
        return "Let objects die young: raise -XX:MaxGCPauseMillis or -Xmx so that the young "
               "generation can grow, or try -XX:SurvivorRatio=4.";
    if (collector == COLLECTOR_PARALLEL)
        return "Let objects die young: enlarge the young generation (-Xmn), or its survivor "
               "spaces (-XX:InitialSurvivorRatio=4).";
    return "Let objects die young: enlarge the young generation (-Xmn), or its survivor spaces "
           "(-XX:SurvivorRatio=4 -XX:TargetSurvivorRatio=90).";
}
