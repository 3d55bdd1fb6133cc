/* Broken invariants, warnings and errors. */
#ifndef TN_BASE_CHECK_H
#define TN_BASE_CHECK_H

#include "base/compiler.h"

/* Prints "tenure: fatal: ..." on standard error and aborts. */
__attribute__((noreturn, cold)) TN_PRINTF(1) void tn_fatal(const char *format, ...);

/* Prints "tenure: warning: ..." on standard error. */
TN_PRINTF(1) void tn_warn(const char *format, ...);

/* Fills in `error`, which may be NULL. Returns false, for `return tn_fail(...)`. */
TN_PRINTF(3) bool tn_fail(tn_error *error, tn_status status, const char *format, ...);

/* In every build, so never on a per-slot path. */
#define TN_CHECK(condition) \
    (TN_LIKELY(condition) ? (void)0 : tn_fatal("%s: broken invariant: %s", __func__, #condition))

#ifdef NDEBUG
#define TN_ASSERT(condition) ((void)sizeof(condition))
#else
#define TN_ASSERT(condition) TN_CHECK(condition)
#endif

#endif
