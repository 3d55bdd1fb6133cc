/* Precise roots in the frames of compiled code, from LLVM's statepoints or a JIT's own maps.
 *
 * A map says, for each call that may collect, where the calling frame has its references. The
 * collector finds those frames from *anchors*, which mark where compiled code has called other
 * code. Compiled functions keep a frame pointer, and no reference in a register across a call. */
#ifndef TENURE_STACK_MAPS_H
#define TENURE_STACK_MAPS_H

#include <tenure/roots.h>

/* ---- Maps. Add them before their code runs. Nothing here collects ---- */

typedef struct tn_stack_maps tn_stack_maps;

/* Reads the loaded, relocated contents of a .llvm_stackmaps section, of version 3, which may be
 * several objects' joined. Its references are all of `kind`, TN_POINTER or TN_VALUE. All that is
 * needed is copied. Returns NULL if the section is malformed or cannot be served. */
TN_API tn_stack_maps *tn_stack_maps_add_llvm(tn_thread *t, const char *name, tn_kind kind,
                                             const void *section, size_t bytes);

/* An aligned word of a frame, by its distance from a register during the call. */
typedef struct tn_stack_place {
    int32_t offset;
    bool from_frame_pointer; /* otherwise from the stack pointer, before the call pushes anything */
} tn_stack_place;

/* With `place` the same as `base`, a reference. Otherwise a *derived* pointer, at any distance from
 * the reference in `base`, and moved by as much as that is. */
typedef struct tn_stack_slot {
    tn_stack_place place, base;
    tn_kind kind; /* of the reference */
} tn_stack_slot;

typedef struct tn_call_site {
    const void *return_address;
    /* From the stack pointer at this call to the one at its caller's. On x86-64 it may be 0, for a
     * size that varies. */
    size_t frame_bytes;
    const tn_stack_slot *slots;
    size_t slot_count;
} tn_call_site;

/* The same from a table, which has every call that may collect, even one with no slots. */
TN_API tn_stack_maps *tn_stack_maps_add(tn_thread *t, const char *name, const tn_call_site *sites,
                                        size_t count);

/* Once no stack has a frame of that code: end the parked fibers that do. `maps` may be NULL. */
TN_API void tn_stack_maps_remove(tn_thread *t, tn_stack_maps *maps);

/* ---- Anchors ---- */

/* A frame of pointers (roots.h) with these contents. Generated code may push one itself. */
typedef struct tn_anchor {
    uint64_t mark; /* TN_ANCHOR_MARK */
    const void *return_address;
    const void *stack_pointer; /* the caller's, at the call */
    const void *frame_record;  /* the callee's: the caller's frame pointer, then `return_address` */
} tn_anchor;

#define TN_ANCHOR_MARK UINT64_C(0xa9c40ba5e0f57ac8)

/* Opens each function without maps that compiled code calls and that may collect, block, switch
 * fibers or call compiled code. So compiled code reaches the library's own such calls through a
 * function of yours. It does no harm when the caller is C. */
#define TN_FROM_COMPILED(t)                                                            \
    TN_FRAME(t, tn_from_, tn_anchor anchor;);                                          \
    if (TN_UNLIKELY((t)->frame_top[0] != (uintptr_t)(tn_from_ + 1))) /* it is loose */ \
        tn_frame_overflow(t);                                                          \
    tn_from_->anchor.mark = TN_ANCHOR_MARK;                                            \
    tn_from_->anchor.return_address = __builtin_return_address(0);                     \
    tn_from_->anchor.stack_pointer = TN_CALLER_STACK_POINTER_();                       \
    tn_from_->anchor.frame_record = __builtin_frame_address(0)

#if defined(__clang__) && defined(__aarch64__)
#define TN_CALLER_STACK_POINTER_ __builtin_sponentry /* from Clang 15 */
#else
#define TN_CALLER_STACK_POINTER_ __builtin_dwarf_cfa
#endif

#endif
