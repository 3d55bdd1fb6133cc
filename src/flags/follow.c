/* Choosing between Tenure's sizing and HotSpot's, and saying which flags the choice leaves idle. */
#include "flags/steps.h"

/* Whoever gives one of these has asked for HotSpot's policies. */
static const struct {
    enum tn_flag_id id;
    const char *reason;
} hotspot_policies[] = {
    {TN_FLAG_MinHeapFreeRatio, "MinHeapFreeRatio is given, so sizing is HotSpot's"},
    {TN_FLAG_MaxHeapFreeRatio, "MaxHeapFreeRatio is given, so sizing is HotSpot's"},
    {TN_FLAG_GCTimeRatio, "GCTimeRatio is given, so sizing is HotSpot's"},
    {TN_FLAG_UseAdaptiveSizePolicy, "UseAdaptiveSizePolicy is given, so sizing is HotSpot's"},
};

void tn_flags_choose_sizing(struct tn_flags *f) {
    for (size_t i = 0; i < TN_COUNT_OF(hotspot_policies); i++)
        if (f->given[hotspot_policies[i].id])
            TN_PREFER(f, FollowLiveData, false, hotspot_policies[i].reason);
}

static void warn_if_given(struct tn_flags *f, enum tn_flag_id id, const char *circumstance) {
    if (f->given[id] && tn_flag_read(f, id).has_effect)
        tn_flags_warn(f, "%s has no effect %s", tn_flag_specs[id].name, circumstance);
}

static void choose_marking_trigger(struct tn_flags *f) {
    if (f->collector == TN_G1 && f->FollowLiveData) {
        if (!TN_FLAG_GIVEN(f, InitiatingHeapOccupancyPercent))
            TN_PREFER(f, G1UseAdaptiveIHOP, true, "follows FollowLiveData");
        else if (f->G1UseAdaptiveIHOP)
            warn_if_given(f, TN_FLAG_InitiatingHeapOccupancyPercent,
                          "with G1UseAdaptiveIHOP and FollowLiveData");
    }
}

void tn_flags_settle_sizing(struct tn_flags *f) {
    choose_marking_trigger(f);
    if (f->FollowLiveData) {
        if (f->collector == TN_SERIAL || f->collector == TN_PARALLEL)
            TN_PREFER(f, HeapHeadroomPercent, 160, "each marking stops the program");
        /* UseAdaptiveSizePolicy, the last, still moves the tenuring threshold. */
        for (size_t i = 0; i + 1 < TN_COUNT_OF(hotspot_policies); i++)
            warn_if_given(f, hotspot_policies[i].id, "with FollowLiveData");
        return;
    }
    const char *circumstance =
        f->MinHeapSize == f->MaxHeapSize ? "in a heap of a fixed size" : "without FollowLiveData";
    warn_if_given(f, TN_FLAG_HeapHeadroomPercent, circumstance);
    warn_if_given(f, TN_FLAG_SoftMaxHeapSize, circumstance);
    if (f->PrintAdaptiveSizePolicy) warn_if_given(f, TN_FLAG_PrintAdaptiveSizePolicy, circumstance);
}
