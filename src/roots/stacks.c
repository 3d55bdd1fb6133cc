/* Conservative scanning of C stacks: a word that may be a reference holds its object in place.
 *
 * Any word may be stale, or a number. So it counts only if it leads into an allocated object that
 * no finished marking has found dead, and it is never written. */
#include "roots/source.h"

static void each_locals(const struct tn_mutator *m,
                        void (*visit)(void *context, const struct tn_locals *), void *context) {
    visit(context, &m->aside);
    if (!m->world->conservative) return;
    for (const struct tn_stack_view *view = m->stack_view; view; view = view->outer)
        visit(context, &view->locals);
    for (const struct tn_blocking *blocking = &m->blocking; blocking; blocking = blocking->outer)
        visit(context, &blocking->copy);
}

static size_t words_between(const volatile uintptr_t *low, const uintptr_t *high) {
    return ((uintptr_t)high - (uintptr_t)low) / TN_WORD;
}

static void count_words(void *words, const struct tn_locals *locals) {
    *(size_t *)words += words_between(locals->low, locals->high);
}

size_t tn_stack_words(const struct tn_mutator *m) {
    size_t words = 0;
    each_locals(m, count_words, &words);
    return words;
}

struct scan {
    struct tn_root_set *set;
    struct tn_thread_chunk chunk;
    struct tn_root_batch batch;
};

/* Note [guard]: a pointer may rest just past an array that has none. */
static void offer_array_before(struct scan *scan, uintptr_t address, bool starts_object) {
    tn_ref array = scan->set->object_at(scan->set, address - 1);
    if (!array) return;
    const tn_type *type = &tn_layout_of(&scan->set->memory->model, array)->type;
    if (type->element_size && !tn_guard_bytes(type, tn_header_load(array)) &&
        (tn_tail_length(tn_layout_of_type(type), array) || !starts_object))
        tn_batch_add(&scan->batch, array);
}

/* `exact` if the address can only mean the start of an object. */
static void offer(struct scan *scan, uintptr_t address, bool exact) {
    const struct tn_model *model = &scan->set->memory->model;
    /* Inclusive: a pointer just past the last object is still a pointer to it. */
    if (address - model->start > model->bytes) return;
    tn_ref object = scan->set->object_at(scan->set, address);
    if (object && (!exact || object == address)) tn_batch_add(&scan->batch, object);
    if (!exact && address % TN_WORD == 0 && (!object || object == address))
        offer_array_before(scan, address, object);
}

static void offer_word(struct scan *scan, uintptr_t word) {
    const struct tn_model *model = &scan->set->memory->model;
    offer(scan, word, false);
    uintptr_t decoded = tn_decode_value(&model->encoding, word);
    if (decoded != tn_align_down(word, TN_WORD)) offer(scan, decoded, false);
    if (!scan->set->world->compressed) return;
    offer(scan, model->compressed_base + (word & UINT32_MAX) * TN_WORD, true);
    offer(scan, model->compressed_base + (word >> 32) * TN_WORD, true);
}

TN_UNSANITIZED static void offer_range(void *context, const volatile uintptr_t *low,
                                       const uintptr_t *high) {
    struct scan *scan = context;
    size_t words = words_between(low, high), end = tn_share_end(scan->chunk, words);
    for (size_t i = tn_share_start(scan->chunk, words); i < end; i++) offer_word(scan, low[i]);
}

static void offer_locals(void *scan, const struct tn_locals *locals) {
    tn_os_each_range(locals, offer_range, scan);
}

void tn_scan_locals(struct tn_root_set *set, const struct tn_locals *locals,
                    struct tn_visitor *visitor) {
    struct scan scan = {set, {.count = 1}, {.visitor = visitor}};
    offer_locals(&scan, locals);
    tn_batch_flush(&scan.batch);
}

static void scan_stack(struct tn_root_set *set, unsigned part, bool only_fresh, size_t chunk,
                       struct tn_visitor *visitor) {
    (void)only_fresh;
    struct scan scan = {set, tn_threads_chunk(set, part, chunk, visitor), {.visitor = visitor}};
    each_locals(scan.chunk.mutator, offer_locals, &scan);
    tn_batch_flush(&scan.batch);
}

const struct tn_root_source tn_stack_source = {TN_ROOT_STACK,   "stack",         TN_ROOTS_STACKS, 0,
                                               TN_THREAD_STACK, tn_threads_load, scan_stack};
