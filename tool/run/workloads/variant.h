/* What differs between the four builds of a workload. CONSERVATIVE and COMPRESSED are 0 or 1.
 *
 *   ROOTS(m, f, ...)   declares pointers that live across a call that may collect
 *   ref                a reference inside an object: read with load(), written with SET or INIT
 *   PROGRAM(name)      the name that this build exports */
#ifndef TENURE_TOOL_RUN_VARIANT_H
#define TENURE_TOOL_RUN_VARIANT_H

#include "mutator.h"

#if CONSERVATIVE
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations. */
#define ROOTS(m, name, ...) \
    struct {                \
        __VA_ARGS__         \
    } name[1] = {0}
/* NOLINTEND(bugprone-macro-parentheses) */
#else
#define ROOTS(m, name, ...) TN_FRAME((m)->thread, name, __VA_ARGS__)
#endif

#if COMPRESSED
typedef tn_compressed ref;
#define REF_KIND TN_COMPRESSED
#define SET(m, object, member, target) TN_SET32((m)->thread, object, member, target)
#define INIT(m, object, member, target) TN_INIT32((m)->thread, object, member, target)
static inline void *load(const mutator *m, ref reference) {
    return tn_expand(m->thread, reference);
}
#else
typedef void *ref;
#define REF_KIND TN_POINTER
#define SET(m, object, member, target) TN_SET((m)->thread, object, member, target)
#define INIT(m, object, member, target) TN_INIT((m)->thread, object, member, target)
static inline void *load(const mutator *m, ref reference) {
    (void)m;
    return reference;
}
#endif

/* load() of a reference that is never null. */
static inline void *present(const mutator *m, ref reference) {
    if (!reference) __builtin_unreachable();
    return load(m, reference);
}

#define REF_FIELD(T, member) TN_FIELD(T, member, REF_KIND)

#define PROGRAM(name) PROGRAM_EXPANDED(name, CONSERVATIVE, COMPRESSED)
#define PROGRAM_EXPANDED(name, conservative, compressed) \
    PROGRAM_PASTED(name, conservative, compressed)
#define PROGRAM_PASTED(name, conservative, compressed) name##_program_##conservative##compressed

#endif
