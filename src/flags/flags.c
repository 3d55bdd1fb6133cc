/* From a configuration to final flags, and the public view of them. */
#include <stdlib.h>
#include <string.h>

#include "flags/steps.h"

static bool check_against_config(const struct tn_flags *flags, const tn_config *config,
                                 tn_error *error) {
    if (!config->compressed_references || flags->UseCompressedOops) return true;
    return TN_REFUSE(error, "this program uses compressed references, so %s",
                     flags->MaxHeapSize > tn_largest_compressed_heap(flags)
                         ? "its heap must be under 32G"
                         : "it cannot run with -XX:-UseCompressedOops");
}

bool tn_flags_from_config(struct tn_flags *flags, const tn_config *config, tn_error *error) {
    *flags = tn_flag_defaults;
    flags->needs_compression = config->compressed_references;
    if (tn_flags_gather_words(flags, config, error) && tn_flags_parse(flags, error) &&
        tn_flags_derive(flags, error) && check_against_config(flags, config, error))
        return true;
    tn_flags_destroy(flags);
    return false;
}

bool tn_flags_configure(struct tn_flags *flags, const tn_config *config, tn_error *error) {
    if (!tn_flags_from_config(flags, config, error)) return false;
    for (size_t i = 0; i < flags->warning_count; i++) tn_warn("%s", flags->warnings[i]);
    tn_flags_print(flags, config);
    return true;
}

void tn_flags_destroy(struct tn_flags *flags) {
    for (size_t i = 0; i < flags->warning_count; i++) free(flags->warnings[i]);
    for (size_t i = 0; i < TN_FLAG_SOURCES; i++) free(flags->words[i]);
    free(flags->warnings);
    free(flags->xlog);
    *flags = tn_flag_defaults;
}

const char *tn_flags_warning(const tn_flags *flags, size_t index) {
    return index < flags->warning_count ? flags->warnings[index] : NULL;
}

static bool hand_out(tn_flag whole, tn_flag *flag) {
    whole.size = flag->size;
    memcpy(flag, &whole, tn_min(flag->size, sizeof whole));
    return true;
}

bool tn_flags_at(const tn_flags *flags, size_t index, tn_flag *flag) {
    return index < TN_FLAG_COUNT && hand_out(tn_flag_read(flags, index), flag);
}

bool tn_flags_mode_at(const tn_flags *flags, size_t index, tn_flag *mode) {
    return index < TN_MODE_COUNT && hand_out(tn_mode_read(flags, index), mode);
}

bool tn_flags_find(const tn_flags *flags, const char *name, tn_flag *flag) {
    return tn_flags_at(flags, tn_flag_lookup(name, strlen(name)), flag);
}
