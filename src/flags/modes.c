#include <float.h>

#include "flags/steps.h"

#define SPACE_ALIGNMENT (64 * TN_KB)

#define SET(f, member, value, why) \
    ((void)((f)->modes.member = (value)), (void)((f)->modes.reasons[TN_MODE_##member] = (why)))

/* A reason, or NULL if it does not hold. */
#define IF_GIVEN(f, name) (TN_FLAG_GIVEN(f, name) ? #name " is given" : NULL)
#define FIRST_OF(...) \
    first_of((const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

static const char *first_of(const char *const *reasons, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (reasons[i]) return reasons[i];
    return NULL;
}

static const char *or_else(const char *reason, const char *otherwise) {
    return reason ? reason : otherwise;
}

static void choose_sizing(struct tn_flags *f) {
    bool has_threads = f->collector != TN_SERIAL || f->UseParNewGC;
    const char *why = or_else(
        FIRST_OF(f->reason[TN_FLAG_FollowLiveData], IF_GIVEN(f, FollowLiveData)), "the default");
    SET(f, follows_live_data, f->FollowLiveData, why);
    SET(f, watches_for_idleness, f->FollowLiveData && has_threads,
        has_threads ? "follows FollowLiveData" : "Serial has no threads");
}

static void choose_cycle_start(struct tn_flags *f) {
    const char *threshold = FIRST_OF(
        f->CMSInitiatingOccupancyFraction >= 0 ? "CMSInitiatingOccupancyFraction is set" : NULL,
        f->UseCMSInitiatingOccupancyOnly ? "UseCMSInitiatingOccupancyOnly is on" : NULL,
        IF_GIVEN(f, CMSTriggerRatio), IF_GIVEN(f, CMSBootstrapOccupancy));
    if (f->collector == TN_G1)
        SET(f, paces_marking, f->G1UseAdaptiveIHOP, "follows G1UseAdaptiveIHOP");
    else
        SET(f, paces_marking, f->FollowLiveData && !threshold,
            or_else(threshold, "follows FollowLiveData"));

    const char *threads = FIRST_OF(IF_GIVEN(f, ConcGCThreads), IF_GIVEN(f, CMSConcurrentMTEnabled),
                                   f->CMSIncrementalMode ? "CMSIncrementalMode is on" : NULL);
    SET(f, hurries_marking, !threads, or_else(threads, "ConcGCThreads is not given"));

    /* Under FollowLiveData old cannot fill without a pause, so an idle program need not be woken.
     */
    if (f->CMSWaitDuration <= 0)
        SET(f, polls_occupancy, false, "CMSWaitDuration is not positive");
    else
        SET(f, polls_occupancy, !f->FollowLiveData || TN_FLAG_GIVEN(f, CMSWaitDuration),
            or_else(IF_GIVEN(f, CMSWaitDuration), "follows FollowLiveData"));
}

/* A user who has said how objects are to age gets no short cut. */
static void choose_tenuring(struct tn_flags *f) {
    const char *ages = FIRST_OF(f->NeverTenure ? "NeverTenure is on" : NULL,
                                IF_GIVEN(f, MaxTenuringThreshold), IF_GIVEN(f, SurvivorRatio),
                                f->collector == TN_G1 ? IF_GIVEN(f, TargetSurvivorRatio)
                                                      : IF_GIVEN(f, MinSurvivorRatio));
    SET(f, cuts_tenuring_short, !ages, or_else(ages, "no age or survivor size is given"));
    /* Garbage that is promoted on a guess must not trip a threshold that the user has given. */
    const char *threshold =
        f->modes.paces_marking ? NULL : IF_GIVEN(f, InitiatingHeapOccupancyPercent);
    SET(f, guesses_survival, !ages && !threshold,
        FIRST_OF(ages, threshold, "no age, survivor size or threshold is given"));
    bool pretenures =
        f->collector != TN_PARALLEL && f->collector != TN_G1 && f->PretenureSizeThreshold;
    f->modes.pretenured_bytes = pretenures ? f->PretenureSizeThreshold : SIZE_MAX;
}

static void choose_g1_young(struct tn_flags *f) {
    bool has_least = TN_FLAG_GIVEN(f, NewSize), has_most = TN_FLAG_GIVEN(f, MaxNewSize);
    f->modes.g1_young = (struct tn_g1_young_rule){
        has_least ? tn_max(f->NewSize, 1) : 0, has_most ? f->MaxNewSize : 0,
        TN_FLAG_GIVEN(f, NewRatio) && !has_least && !has_most};
    const char *floor =
        FIRST_OF(IF_GIVEN(f, NewSize), f->modes.g1_young.is_by_ratio ? IF_GIVEN(f, NewRatio) : NULL,
                 IF_GIVEN(f, G1NewSizePercent));
    const char *spread = FIRST_OF(IF_GIVEN(f, G1MixedGCCountTarget),
                                  IF_GIVEN(f, G1OldCSetRegionThresholdPercent), floor);
    SET(f, keeps_young_floor, floor, or_else(floor, "no least young size is given"));
    SET(f, spreads_mixed_pauses, spread, or_else(spread, "nothing about them is given"));
    SET(f, keeps_mixed_count, TN_FLAG_GIVEN(f, G1MixedGCCountTarget),
        or_else(IF_GIVEN(f, G1MixedGCCountTarget), "G1MixedGCCountTarget is not given"));
}

static void choose_g1_pauses(struct tn_flags *f) {
    const char *mixed =
        FIRST_OF(IF_GIVEN(f, G1MixedGCCountTarget), IF_GIVEN(f, G1OldCSetRegionThresholdPercent),
                 IF_GIVEN(f, G1MixedGCLiveThresholdPercent), IF_GIVEN(f, G1HeapWastePercent));
    SET(f, fills_holes, !mixed, or_else(mixed, "nothing about mixed pauses is given"));
    SET(f, keeps_pause_interval, TN_FLAG_GIVEN(f, GCPauseIntervalMillis),
        or_else(IF_GIVEN(f, GCPauseIntervalMillis), "GCPauseIntervalMillis is not given"));
}

/* Of an initial size that was not given, the share that MinHeapSize is of the initial heap. */
static size_t least_part_of(const struct tn_flags *f, size_t bytes, bool is_given) {
    double share = is_given ? 1 : (double)f->MinHeapSize / (double)f->InitialHeapSize;
    return tn_align_up((size_t)((double)bytes * share), SPACE_ALIGNMENT);
}

static struct tn_sizing_rules sizing_rules(const struct tn_flags *f) {
    bool is_g1 = f->collector == TN_G1;
    bool has_least = TN_FLAG_GIVEN(f, NewSize), has_most = TN_FLAG_GIVEN(f, MaxNewSize);
    /* G1 meets its pause goal by a model of its own. */
    bool has_goal = f->collector == TN_PARALLEL && TN_FLAG_GIVEN(f, MaxGCPauseMillis);
    size_t least_young = is_g1 ? 2 * f->G1HeapRegionSize : 0;
    struct tn_sizing_rules rules = {
        .floor_bytes = f->MinHeapSize,
        .soft_max_bytes = f->SoftMaxHeapSize ? f->SoftMaxHeapSize : SIZE_MAX,
        .ceiling_bytes = f->MaxHeapSize,
        .least_young_bytes = tn_min(has_least ? f->NewSize : least_young, f->MaxNewSize),
        .most_young_bytes = f->MaxNewSize,
        .least_old_bytes = !is_g1 && TN_FLAG_GIVEN(f, OldSize) ? f->OldSize : 0,
        .most_young_share = 1,
        .headroom_share = (double)f->HeapHeadroomPercent / 100,
        .young_pause_goal_ns = has_goal ? (double)f->MaxGCPauseMillis * TN_NS_PER_MS : FLT_MAX,
    };
    if (is_g1 && !has_least && TN_FLAG_GIVEN(f, G1NewSizePercent))
        rules.least_young_share = (double)f->G1NewSizePercent / 100;
    if (is_g1 && !has_most && TN_FLAG_GIVEN(f, G1MaxNewSizePercent))
        rules.most_young_share = (double)f->G1MaxNewSizePercent / 100;
    if (is_g1 ? f->modes.g1_young.is_by_ratio : TN_FLAG_GIVEN(f, NewRatio))
        rules.least_young_share = rules.most_young_share = 1 / ((double)f->NewRatio + 1);
    return rules;
}

static void choose_stress(struct tn_flags *f) {
    bool is_paced = f->VerifyEmbedding && f->ScavengeALot;
    f->modes.paces_young_stress = is_paced && !TN_FLAG_GIVEN(f, ScavengeALotInterval);
    f->modes.paces_full_stress = is_paced && f->FullGCALot && !TN_FLAG_GIVEN(f, FullGCALot) &&
                                 !TN_FLAG_GIVEN(f, FullGCALotInterval);
}

void tn_flags_choose_modes(struct tn_flags *f) {
    choose_stress(f);
    choose_sizing(f);
    choose_cycle_start(f);
    choose_tenuring(f);
    choose_g1_young(f);
    choose_g1_pauses(f);
    f->modes.sizing = sizing_rules(f);
    f->modes.least_young_bytes = least_part_of(f, f->NewSize, TN_FLAG_GIVEN(f, NewSize));
    f->modes.least_old_bytes = least_part_of(f, f->OldSize, TN_FLAG_GIVEN(f, OldSize));
    /* HotSpot's default would take every core from the program. */
    size_t refiners = f->G1ConcRefinementThreads;
    f->modes.refinement_threads =
        (unsigned)(TN_FLAG_GIVEN(f, G1ConcRefinementThreads) ? refiners : tn_max(refiners / 2, 1));
    bool is_serial = (f->collector == TN_SERIAL || f->collector == TN_CMS) && !f->UseParNewGC;
    f->modes.workers = is_serial ? 1 : (unsigned)tn_max(f->ParallelGCThreads, 1);
}
