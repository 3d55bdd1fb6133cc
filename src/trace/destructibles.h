/* Objects whose types have destructors. Each has a weak handle.
 *
 * When one has died, and all else that refers to it has been cleared, its own references are set to
 * zero and it is traced. That keeps its plain data, and brings nothing else back to life. Its
 * handle is then *due*: in a list, linked through the word beside each slot, whose last element
 * points at itself. Until the program takes it from there, each collection finds it dead and keeps
 * it again. Nothing here needs memory. */
#ifndef TN_TRACE_DESTRUCTIBLES_H
#define TN_TRACE_DESTRUCTIBLES_H

#include "trace/references.h"

/* The last step of tn_process_references(). */
void tn_keep_dead_destructibles(struct tn_tracer *tracer, struct tn_root_set *roots,
                                bool only_fresh);

/* For the only thread of a heap that is ending, while it runs. */
void tn_make_all_destructibles_due(struct tn_root_set *roots);

/* From any running thread: forgets an object that is due, and returns it; or returns 0. */
tn_ref tn_take_due_destructible(struct tn_root_set *roots);

#endif
