#include "roots/compiled.h"

#include "roots/source.h"
#include "sched/phase.h"

#define SLOTS_PER_THREAD 256 /* a guess */
#define THREADS_PER_WORKER 16
/* Above these, AArch64 may sign a return address. */
#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1)

struct frame_record {
    uintptr_t frame_pointer, return_address; /* the caller's */
};

struct frame {
    const struct tn_site *site;
    uintptr_t stack_pointer, frame_pointer;
};

typedef void frame_fn(const struct frame *frame, void *context);

static uint64_t *address_of(const struct frame *frame, tn_stack_place place) {
    uintptr_t origin = place.from_frame_pointer ? frame->frame_pointer : frame->stack_pointer;
    return (uint64_t *)(origin + (uintptr_t)(intptr_t)place.offset);
}

/* ---- Walking ---- */

/* The caller's stack pointer. A frame pointer that is not where the maps say would skip frames. */
static uintptr_t end_of(const struct frame *frame) {
    size_t bytes = frame->site->frame_bytes;
    uintptr_t record_end = frame->frame_pointer + sizeof(struct frame_record);
    uintptr_t end = bytes ? frame->stack_pointer + bytes : record_end;
    if (frame->frame_pointer % TN_WORD || frame->frame_pointer < frame->stack_pointer ||
        (TN_RECORD_ENDS_FRAME ? record_end != end : record_end > end))
        tn_fatal("stack maps \"%s\": the frame that resumes at %p has no frame pointer, or is not "
                 "of the %zu bytes that its map says. Give llc --frame-pointer=all%s.",
                 frame->site->maps->name, (void *)frame->site->return_address, bytes,
                 TN_RECORD_ENDS_FRAME ? " and --no-x86-call-frame-opt" : "");
    return end;
}

/* The stack under an anchor that is out of date may be anything, to a sanitizer too. */
TN_UNSANITIZED static struct frame_record record_at(uintptr_t address) {
    const volatile uintptr_t *words = (const volatile uintptr_t *)address;
    return (struct frame_record){words[0], words[1] & ADDRESS_BITS};
}

static void walk_from(const struct tn_root_set *set, const tn_anchor *anchor, frame_fn *visit,
                      void *context) {
    struct frame frame = {tn_site_at(&set->sites, (uintptr_t)anchor->return_address),
                          (uintptr_t)anchor->stack_pointer, 0};
    if (!frame.site) return;
    struct frame_record record = record_at((uintptr_t)anchor->frame_record);
    if (record.return_address != frame.site->return_address)
        tn_fatal("stack maps \"%s\": the call that returns to %p is over, but its "
                 "TN_FROM_COMPILED() is not; call tn_frames_unwind() after longjmp()",
                 frame.site->maps->name, anchor->return_address);
    while (frame.site) {
        frame.frame_pointer = record.frame_pointer;
        uintptr_t end = end_of(&frame);
        visit(&frame, context);
        record = record_at(frame.frame_pointer);
        frame = (struct frame){tn_site_at(&set->sites, record.return_address), end, 0};
    }
}

/* Where one function with an anchor is inlined into another, both lead to the same frames. */
static void each_frame(const struct tn_root_set *set, struct tn_extent frames, frame_fn *visit,
                       void *context) {
    const void *walked = NULL;
    for (uintptr_t at = frames.start; at + sizeof(tn_anchor) <= frames.end; at += TN_WORD) {
        const tn_anchor *anchor = (const tn_anchor *)at;
        /* Relaxed: other workers are updating the slots around the anchors. */
        if (tn_load_relaxed(&anchor->mark) != TN_ANCHOR_MARK || anchor->stack_pointer == walked)
            continue;
        walked = anchor->stack_pointer;
        walk_from(set, anchor, visit, context);
    }
}

/* ---- References ---- */

static void visit_references(const struct frame *frame, void *context) {
    struct tn_visitor *visitor = context;
    const struct tn_site *site = frame->site;
    visitor->site = site;
    for (size_t first = 0, count; first < site->reference_count; first += count) {
        const tn_stack_slot *run = &site->slots[first];
        uint64_t *slots = address_of(frame, run->place);
        for (count = 1; first + count < site->reference_count && run[count].kind == run->kind &&
                        address_of(frame, run[count].place) == slots + count;)
            count++;
        tn_visit(visitor, run->kind, slots, count);
    }
    visitor->site = NULL;
}

void tn_compiled_visit(const struct tn_root_set *set, struct tn_extent frames,
                       struct tn_visitor *visitor) {
    each_frame(set, frames, visit_references, visitor);
}

static const struct tn_mutator *thread_at(const struct tn_root_set *set, size_t index) {
    return TN_ROSTER_AT(struct tn_thread_roots, &set->threads.roster, index)->mutator;
}

static struct tn_extent own_frames(const struct tn_mutator *m) {
    return (struct tn_extent){m->own_frames.bottom[0],
                              m->roots->fiber ? m->own_frames.top[0] : m->fast.frame_top[0]};
}

static struct tn_root_load load(struct tn_root_set *set, unsigned table, bool only_fresh) {
    (void)table, (void)only_fresh;
    size_t count = set->sites.site_count ? set->threads.roster.count : 0;
    return (struct tn_root_load){count, count * SLOTS_PER_THREAD};
}

/* The frames on a fiber's stack belong to the fiber. */
static void scan(struct tn_root_set *set, unsigned table, bool only_fresh, size_t chunk,
                 struct tn_visitor *visitor) {
    (void)table, (void)only_fresh;
    visitor->thread = thread_at(set, chunk);
    visitor->name = visitor->thread->name;
    tn_compiled_visit(set, own_frames(visitor->thread), visitor);
}

const struct tn_root_source tn_compiled_source = {
    TN_ROOT_FRAME, "compiled frame", TN_ROOTS_STRONG, 0, 0, load, scan};

/* ---- Derived pointers ---- */

struct conversion {
    const struct tn_root_set *set;
    enum tn_derived_form form;
};

static void convert_frame(const struct frame *frame, void *context) {
    const struct conversion *conversion = context;
    const struct tn_model *model = &conversion->set->memory->model;
    const tn_stack_slot *slots = frame->site->slots + frame->site->reference_count;
    for (size_t i = 0; i < frame->site->derived_count; i++) {
        tn_ref base =
            tn_slot_load(model, tn_slot_at(address_of(frame, slots[i].base), slots[i].kind));
        if (tn_in_heap(model, base))
            *address_of(frame, slots[i].place) +=
                conversion->form == TN_DERIVED_ADDRESSES ? base : -base;
    }
}

void tn_compiled_convert(const struct tn_root_set *set, struct tn_extent frames,
                         enum tn_derived_form form) {
    each_frame(set, frames, convert_frame, &(struct conversion){set, form});
}

static void convert_thread(void *context, size_t index, unsigned worker) {
    (void)worker;
    const struct conversion *conversion = context;
    const struct tn_mutator *m = thread_at(conversion->set, index);
    each_frame(conversion->set, own_frames(m), convert_frame, context);
    if (m->roots->fiber)
        each_frame(conversion->set,
                   (struct tn_extent){m->current_frames->bottom[0], m->fast.frame_top[0]},
                   convert_frame, context);
}

static void convert_threads(struct tn_root_set *set, enum tn_derived_form form) {
    TN_CHECK_STOPPED(set->world);
    if (!tn_has_derived_pointers(set)) return;
    tn_run_phase(set->pool, (struct tn_phase){"derived pointers", set->threads.roster.count,
                                              convert_thread, &(struct conversion){set, form},
                                              .units_per_worker = THREADS_PER_WORKER});
}

void tn_compiled_begin_pause(struct tn_root_set *set) {
    tn_site_index_trim(&set->sites);
    convert_threads(set, TN_DERIVED_DISTANCES);
}

void tn_compiled_end_pause(struct tn_root_set *set) { convert_threads(set, TN_DERIVED_ADDRESSES); }
