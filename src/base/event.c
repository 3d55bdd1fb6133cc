#include "base/event.h"

const char *tn_cause_name(enum tn_cause cause) {
    static const char *const names[] = {
        [TN_CAUSE_ALLOCATION_FAILURE] = "Allocation Failure",
        [TN_CAUSE_SYSTEM_GC] = "System.gc()",
        [TN_CAUSE_ERGONOMICS] = "Ergonomics",
        [TN_CAUSE_METADATA_THRESHOLD] = "Metadata GC Threshold",
        [TN_CAUSE_LAST_DITCH] = "Last ditch collection",
        [TN_CAUSE_SCAVENGE_A_LOT] = "ScavengeAlot",
        [TN_CAUSE_FULL_GC_A_LOT] = "FullGCAlot",
        [TN_CAUSE_HEAP_DUMP] = "Heap Dump Initiated GC",
        [TN_CAUSE_HEAP_INSPECTION] = "Heap Inspection Initiated GC",
        [TN_CAUSE_PERIODIC] = "Periodic Collection",
        [TN_CAUSE_EXTERNAL_MEMORY] = "External Memory",
        [TN_CAUSE_G1_EVACUATION] = "G1 Evacuation Pause",
        [TN_CAUSE_G1_HUMONGOUS] = "G1 Humongous Allocation",
        [TN_CAUSE_G1_PERIODIC] = "G1 Periodic Collection",
        [TN_CAUSE_CMS_INITIAL_MARK] = "CMS Initial Mark",
        [TN_CAUSE_CMS_REMARK] = "CMS Final Remark",
        [TN_CAUSE_NONE] = "No GC",
    };
    return names[cause];
}

const char *tn_phase_name(enum tn_concurrent_phase phase) {
    static const char *const names[] = {
        [TN_PHASE_ROOT_REGION_SCAN] = "root-region-scan",
        [TN_PHASE_MARK] = "mark",
        [TN_PHASE_REBUILD] = "rebuild",
        [TN_PHASE_CLEANUP] = "cleanup",
        [TN_PHASE_PRECLEAN] = "preclean",
        [TN_PHASE_ABORTABLE_PRECLEAN] = "abortable-preclean",
        [TN_PHASE_SWEEP] = "sweep",
        [TN_PHASE_RESET] = "reset",
    };
    return names[phase];
}
