/* What the flags come to, as named choices. Some of HotSpot's policies apply only when their flags
 * are given. That is settled here, once, and `tenure flags` shows it; a collector reads the modes,
 * and never asks what was typed. */
#ifndef TN_FLAGS_MODES_H
#define TN_FLAGS_MODES_H

#include "policy/sizer.h"

enum tn_mode_id {
#define MODE(member, ...) TN_MODE_##member,
#include "flags/modes.def"
    TN_MODE_COUNT
};

/* How G1 bounds its young generation under HotSpot's sizing. A size of 0 leaves it to the share. */
struct tn_g1_young_rule {
    size_t least_bytes, most_bytes;
    bool is_by_ratio; /* NewRatio fixes it */
};

struct tn_modes {
#define MODE(member, ...) bool member;
#include "flags/modes.def"
    const char *reasons[TN_MODE_COUNT];

    struct tn_sizing_rules sizing;
    /* What HotSpot's policies may shrink each generation to. */
    size_t least_young_bytes, least_old_bytes;
    struct tn_g1_young_rule g1_young;
    size_t pretenured_bytes;     /* an object of this size is born old; SIZE_MAX for none */
    unsigned refinement_threads; /* the most that G1 may use */
    unsigned workers;            /* in a pause */
    /* VerifyEmbedding decides how often each stress mode collects. */
    bool paces_young_stress, paces_full_stress;
};

#endif
