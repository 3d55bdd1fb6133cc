/* Resolving flags without making a heap. It refuses what creating one would refuse. */
#include <stdlib.h>

#include "base/check.h"
#include "flags/flags.h"
#include "os/lock.h"
#include "report/xlog.h"

static bool check_unified_logs(const struct tn_flags *flags, tn_error *error) {
    struct tn_xlog *logs = NULL;
    bool ok = tn_xlog_apply_all(&logs, flags, error);
    tn_xlog_free(logs);
    return ok;
}

tn_flags *tn_flags_resolve(const tn_config *config, tn_error *error) {
    TN_DEFER_CANCELLATION;
    if (!config || config->size < sizeof *config) {
        tn_fail(error, TN_ERROR_FLAGS, "the configuration's size must be set to sizeof(tn_config)");
        return NULL;
    }
    tn_flags *flags = malloc(sizeof *flags);
    if (!flags) {
        tn_fail(error, TN_ERROR_SYSTEM, "no memory to read the flags");
        return NULL;
    }
    if (tn_flags_from_config(flags, config, error) && check_unified_logs(flags, error))
        return flags;
    tn_flags_free(flags);
    return NULL;
}

void tn_flags_free(tn_flags *flags) {
    if (flags) tn_flags_destroy(flags);
    free(flags);
}
