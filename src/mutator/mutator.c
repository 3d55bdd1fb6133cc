#include <stdarg.h>
#include <stdio.h>

#include "mutator/world.h"

const tn_error *tn_last_error(tn_thread *t) { return &tn_mutator_of(t)->error; }

bool tn_misuse(struct tn_mutator *m, const char *format, ...) {
    char text[sizeof m->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    tn_warn("misuse by thread \"%s\": %s", m->name, text);
    return tn_fail(&m->error, TN_ERROR_MISUSE, "%s", text);
}

bool tn_refuse_caller(struct tn_mutator *m, const char *action) {
    tn_world_check_not_lost(m->world);
    if (tn_os_is_own_id(m->id)) return tn_misuse(m, "%s inside a blocking region", action);
    return tn_misuse(m, "%s with the tn_thread of another thread", action);
}

void tn_satb_flush(struct tn_mutator *m) {
    if (m->satb_count) m->world->hooks.shade(m->world->hooks.context, m->satb, m->satb_count);
    m->satb_count = 0;
}

void tn_satb_enqueue(struct tn_mutator *m, tn_ref object) {
    if (!m->world->marking) return; /* the barrier is on only for the verifier */
    /* Young objects count as marked, and most that are overwritten are young. */
    if (!tn_in_heap(&m->memory->model, object) || tn_attributes_at(m->memory, object) & TN_YOUNG)
        return;
    m->satb[m->satb_count++] = object;
    if (m->satb_count == TN_SATB_ENTRIES) tn_satb_flush(m);
}

struct tn_extent tn_tlab_retire(struct tn_mutator *m) {
    struct tn_extent unused = {m->fast.alloc_top, m->tlab_end};
    m->fast.alloc_top = m->fast.alloc_end = m->tlab_end = 0;
    m->fast.tlab_start = m->fast.tlab_bytes = 0;
    return unused;
}
