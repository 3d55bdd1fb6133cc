/* The age at which survivors are promoted. */
#include "collector/collector.h"

unsigned tn_max_tenuring_threshold(const struct tn_flags *flags) {
    if (flags->AlwaysTenure) return 0;
    return flags->NeverTenure ? TN_AGES : (unsigned)flags->MaxTenuringThreshold;
}

unsigned tn_next_tenuring_threshold(const struct tn_flags *flags, size_t survivor_capacity,
                                    struct tn_tenuring_record *record) {
    record->computed = true;
    record->desired_bytes = survivor_capacity * flags->TargetSurvivorRatio / 100;
    record->threshold = record->max_threshold = tn_max_tenuring_threshold(flags);
    size_t total = 0;
    for (unsigned age = 1; age < record->threshold && !flags->NeverTenure; age++)
        if ((total += record->bytes_by_age[age]) > record->desired_bytes) record->threshold = age;
    return record->threshold;
}
