/* Conservative scanning of C stacks. */
#include "roots/roots.h"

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

TN_UNSANITIZED static void offer_range(void *scan, const volatile uintptr_t *word,
                                       const uintptr_t *end) {
    for (; word < end; word++) offer_word(scan, *word);
}

void tn_stacks_walk(struct tn_root_set *set, tn_stack_word_fn *visit, void *context) {
    TN_EACH_THREAD (m, set->world) {
        struct scan scan = {&set->memory->model, set->world->compressed, m, visit, context};
        tn_os_each_range(&m->aside, offer_range, &scan);
        if (!set->world->conservative) continue;
        for (const struct tn_stack_view *view = m->stack_view; view; view = view->outer)
            tn_os_each_range(&view->locals, offer_range, &scan);
        for (const struct tn_blocking *blocking = &m->blocking; blocking;
             blocking = blocking->outer)
            tn_os_each_range(&blocking->copy, offer_range, &scan);
    }
}
