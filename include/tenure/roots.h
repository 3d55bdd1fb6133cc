/* Roots and pins. Roots are written with plain C, and only outside blocking regions. Nothing here
 * collects. A function that needs memory returns NULL or false when the system has none. */
#ifndef TENURE_ROOTS_H
#define TENURE_ROOTS_H

#include <tenure/store.h>

/* ---- Frames: a function's own roots ---- */

/* Says that frame memory (tn_config.frame_bytes) has run out and aborts, as a full C stack does.
 * A runtime that recurses on its users' behalf asks tn_frame_room() first, and leaves 64 bytes for
 * the library's own calls. */
TN_API __attribute__((noreturn)) void tn_frame_overflow(tn_thread *t);

/* Zeroed slots of `kind`, TN_POINTER or TN_VALUE, that never move. `bytes` is a multiple of 8. */
TN_INLINE void *tn_frame_push(tn_thread *t, tn_kind kind, size_t bytes) {
    uintptr_t frame = t->frame_top[kind == TN_VALUE];
    if (TN_UNLIKELY(bytes > t->frame_end[kind == TN_VALUE] - frame)) tn_frame_overflow(t);
    /* Relaxed, here and below: a fiber that has left this thread may still compare its top. */
    __atomic_store_n(&t->frame_top[kind == TN_VALUE], frame + bytes, __ATOMIC_RELAXED);
    t->pushed_end[kind == TN_VALUE] = frame + bytes;
    return __builtin_memset((void *)frame, 0, bytes);
}

/* Drops `frame` and every later one of its kind. */
TN_INLINE void tn_frame_pop(tn_thread *t, tn_kind kind, void *frame) {
    __atomic_store_n(&t->frame_top[kind == TN_VALUE], (uintptr_t)frame, __ATOMIC_RELAXED);
}

TN_INLINE size_t tn_frame_room(tn_thread *t, tn_kind kind) {
    return t->frame_end[kind == TN_VALUE] - t->frame_top[kind == TN_VALUE];
}

/* Take a mark beside setjmp(), and unwind to it after longjmp(). C++ exceptions need neither. */
typedef struct tn_frame_mark {
    uintptr_t top[2];
} tn_frame_mark;

TN_API tn_frame_mark tn_frames_mark(tn_thread *t);
TN_API void tn_frames_unwind(tn_thread *t, tn_frame_mark mark);

/* TN_FRAME(t, f, node *left; node *right;) declares f->left and f->right, which are NULL at first
 * and roots until the scope ends. TN_FRAME holds only pointers, TN_VALUE_FRAME only tn_values. */
#define TN_FRAME(t, name, ...) TN_FRAME_(t, TN_POINTER, name, __VA_ARGS__)
#define TN_VALUE_FRAME(t, name, ...) TN_FRAME_(t, TN_VALUE, name, __VA_ARGS__)

typedef struct tn_frame_scope {
    tn_thread *thread;
    tn_kind kind;
    void *frame;
    size_t bytes;
} tn_frame_scope;

TN_API __attribute__((cold)) void *tn_frame_push_slow(tn_thread *t, tn_kind kind, size_t bytes);
TN_API __attribute__((cold)) void tn_frame_pop_slow(tn_thread *t, tn_kind kind, void *frame,
                                                    size_t bytes);

TN_INLINE void *tn_frame_scope_begin(tn_thread *t, tn_kind kind, size_t bytes) {
    uintptr_t frame = t->frame_top[kind == TN_VALUE];
    if (TN_UNLIKELY(bytes > t->frame_end[kind == TN_VALUE] - frame))
        return tn_frame_push_slow(t, kind, bytes);
    __atomic_store_n(&t->frame_top[kind == TN_VALUE], frame + bytes, __ATOMIC_RELAXED);
    return __builtin_memset((void *)frame, 0, bytes);
}

/* If the frame is not the thread's last, other stacks have been at work. */
TN_INLINE void tn_frame_scope_end(tn_frame_scope *scope) {
    const uintptr_t *top = &scope->thread->frame_top[scope->kind == TN_VALUE];
    if (TN_LIKELY(__atomic_load_n(top, __ATOMIC_RELAXED) == (uintptr_t)scope->frame + scope->bytes))
        tn_frame_pop(scope->thread, scope->kind, scope->frame);
    else
        tn_frame_pop_slow(scope->thread, scope->kind, scope->frame, scope->bytes);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations. */
#define TN_FRAME_(t, kind, name, ...)                                                \
    struct {                                                                         \
        __VA_ARGS__                                                                  \
    } *const name = (__typeof__(&*name))tn_frame_scope_begin(t, kind, sizeof *name); \
    __attribute__((cleanup(tn_frame_scope_end), unused))                             \
    tn_frame_scope tn_scope_##name = {t, kind, name, sizeof *name}
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- Handles: single roots that any attached thread may use ---- */

typedef struct tn_handle tn_handle;

/* A handle keeps the kind that it was made with. */
TN_API tn_handle *tn_handle_new(tn_thread *t, const void *object);
TN_API void *tn_handle_get(tn_thread *t, const tn_handle *handle);
TN_API void tn_handle_set(tn_thread *t, tn_handle *handle, const void *object);
TN_API tn_handle *tn_handle_new_value(tn_thread *t, tn_value value);
TN_API tn_value tn_handle_get_value(tn_thread *t, const tn_handle *handle);
TN_API void tn_handle_set_value(tn_thread *t, tn_handle *handle, tn_value value);
TN_API void tn_handle_free(tn_thread *t, tn_handle *handle);

/* ---- Roots in your own memory. `name` is copied, for the verifier and heap dumps ---- */

typedef struct tn_roots tn_roots;
typedef struct tn_visitor tn_visitor;

/* Calls tn_visit() for each of its slots. It runs inside collections, on any thread, and perhaps
 * several times in one: it must present the same slots each time, and read neither them nor the
 * objects that they refer to. Presenting a slot twice is harmless. It may call nothing else in the
 * library, nor take a lock that a thread holds across a call that may collect. */
typedef void tn_roots_fn(void *context, tn_visitor *visitor);

TN_API void tn_visit(tn_visitor *visitor, tn_kind kind, void *slots, size_t count);
/* The same for `count` payloads, `stride` bytes apart, of a kind from TN_UNION(). */
TN_API void tn_visit_unions(tn_visitor *visitor, tn_kind kind, void *payloads, size_t count,
                            size_t stride);

TN_API tn_roots *tn_roots_add_range(tn_thread *t, const char *name, tn_kind kind, void *slots,
                                    size_t count);
TN_API tn_roots *tn_roots_add_callback(tn_thread *t, const char *name, tn_roots_fn *callback,
                                       void *context);

/* Code roots: slots that rarely change, such as a JIT's constants. A pause skips them unless they
 * can point into what it collects. After writing one, call tn_roots_changed() before anything that
 * may collect. */
TN_API tn_roots *tn_roots_add_code(tn_thread *t, const char *name, tn_kind kind, void *slots,
                                   size_t count);
TN_API void tn_roots_changed(tn_thread *t, tn_roots *roots);

TN_API void tn_roots_remove(tn_thread *t, tn_roots *roots);

/* ---- Owned roots: slots that belong to an object, and are alive only while it is ---- */

/* Makes each instance of `type` an *owner*, of the slots that `callback` presents when the instance
 * is its context: a table's array or a coroutine's stack in malloc memory, or parts of the instance
 * that the type does not list. Call it before the first instance is made. It fails if `type` is
 * NULL, so it can wrap the definition. Owners cannot be cloned.
 *
 * The callback is a tn_roots_fn with rules of its own:
 *   - It also runs beside the program, and inside tn_touch().
 *   - It may read the owner's plain data and the memory that this leads to, a tag beside a slot
 *     for one; but no other heap object.
 *   - It presents each slot once, and none that is a field, a root or another owner's.
 *   - It may present weak slots: see tn_visit_weak().
 *   - It may wipe memory that the program will not read before writing it, as above a stack's top.
 *   - It may get an owner that is still all zero, or that is unreachable; never one that the
 *     collector has found dead, so a destructor may free the memory. */
TN_API bool tn_type_set_roots(tn_thread *t, const tn_type *type, tn_roots_fn *callback);

#define TN_TOUCHED (UINT64_C(3) << 35) /* in a header */

TN_API void tn_touch_slow(tn_thread *t, void *owner);

/* Call it *before* changing an owner's slots, or anything that its callback reads. From then until
 * the next call that may collect, change them with plain C, realloc() and free() included. Reading
 * needs no call. The next young pause scans all the slots of an owner that was touched. */
TN_INLINE void tn_touch(tn_thread *t, void *owner) {
    /* Acquire: pairs with the thread that touched it, which may have been reading its slots. */
    uint64_t header = __atomic_load_n(&((tn_header *)owner)->opaque, __ATOMIC_ACQUIRE);
    if (TN_UNLIKELY((header & TN_TOUCHED) != TN_TOUCHED) && !tn_is_new(t, owner))
        tn_touch_slow(t, owner);
}

/* A handle whose owner, which may be NULL, is *open*: it stays touched through collections, as a
 * running coroutine must. tn_handle_set() closes that owner and opens another, and tn_handle_free()
 * closes it. Several handles may hold one owner open. */
TN_API tn_handle *tn_open(tn_thread *t, void *owner);

/* ---- Pins: a pinned object stays alive and keeps its address. Pins are counted ---- */

TN_API bool tn_pin(tn_thread *t, const void *object);
/* Fails if the object is not pinned. */
TN_API bool tn_unpin(tn_thread *t, const void *object);

/* From now on the object keeps its address, but it dies like any other. There is no undoing it.
 * One that is young may cost each young pause time for as long as it lives, so prefer
 * tn_alloc_fixed(). */
TN_API void tn_fix(tn_thread *t, const void *object);

#endif
