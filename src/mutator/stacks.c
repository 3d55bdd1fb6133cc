/* Conservative scanning of C stacks. */
#include "mutator/roots.h"

struct scan {
    const struct tn_model *model;
    bool compressed;
    const struct tn_mutator *mutator;
    tn_stack_word_fn *visit;
    void *context;
};

static void offer(const struct scan *scan, uintptr_t address, bool exact) {
    /* Inclusive: a pointer just past the last object is still a pointer to it. */
    if (address - scan->model->start <= scan->model->bytes)
        scan->visit(scan->context, scan->mutator, address, exact);
}

static void offer_word(const struct scan *scan, uintptr_t word) {
    offer(scan, word, false);
    uintptr_t decoded = tn_decode_value(&scan->model->encoding, word);
    if (decoded != tn_align_down(word, TN_WORD)) offer(scan, decoded, false);
    if (!scan->compressed) return;
    offer(scan, scan->model->compressed_base + (word & UINT32_MAX) * TN_WORD, true);
    offer(scan, scan->model->compressed_base + (word >> 32) * TN_WORD, true);
}

/* A stack has padding that a sanitizer guards, and plain data that a blocked thread may be
 * writing. Neither holds a pointer that counts. */
__attribute__((no_sanitize("address", "thread"))) static void
scan_view(const struct scan *scan, const struct tn_stack_view *view) {
    for (const volatile uintptr_t *word = view->low; word < view->high; word++)
        offer_word(scan, *word);
}

void tn_stacks_walk(struct tn_root_set *set, tn_stack_word_fn *visit, void *context) {
    if (!set->world->conservative) return;
    TN_EACH_THREAD (m, set->world) {
        struct scan scan = {&set->memory->model, set->world->compressed, m, visit, context};
        for (const struct tn_stack_view *view = m->stack_view; view; view = view->outer)
            scan_view(&scan, view);
        for (const struct tn_blocking *blocking = &m->blocking; blocking;
             blocking = blocking->outer)
            scan_view(&scan, &blocking->copy);
    }
}
