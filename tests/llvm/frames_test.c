/* The frames of code that LLVM has compiled: shapes.ll and varying.ll. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/context.h"
#include "support/objects.h"
#include "support/process.h"

#define VALUE 77

extern const char maps_start[] __asm__("__start_llvm_stackmaps");
extern const char maps_end[] __asm__("__stop_llvm_stackmaps");

typedef void callback_fn(struct fixture *f);
typedef long shape_fn(struct fixture *f, callback_fn *callback, node *object);
shape_fn plain, exterior, vector_of_two, other_records, stack_arguments, large_frame, varying;

static shape_fn *const shapes[] = {
    plain,   exterior, vector_of_two, other_records, stack_arguments, large_frame,
#ifdef __x86_64__
    varying,
#endif
};

void escape(void *memory);
void escape(void *memory) { (void)memory; }

void with_ten_arguments(struct fixture *f, callback_fn *callback, long a, long b, long c, long d,
                        long e, long g, long h, long i);
void with_ten_arguments(struct fixture *f, callback_fn *callback, long a, long b, long c, long d,
                        long e, long g, long h, long i) {
    TN_FROM_COMPILED(f->t);
    REQUIRE(a + b + c + d + e + g + h + i == 36);
    callback(f);
}

static void start_compiled(struct fixture *f) {
    tn_thread *t = start(f, VERIFY "-XX:+ScavengeALot -XX:ScavengeALotInterval=5000");
    if (!tn_stack_maps_add_llvm(t, "shapes", TN_POINTER, maps_start,
                                (uintptr_t)maps_end - (uintptr_t)maps_start))
        fail_msg("%s", tn_last_error(t)->message);
}

static void run_shapes(struct fixture *f, callback_fn *callback) {
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        REQUIRE(shapes[i](f, callback, new_node(f, f->t, VALUE)) == VALUE);
}

static void collect(struct fixture *f) {
    TN_FROM_COMPILED(f->t);
    tn_collect(f->t, TN_COLLECT_YOUNG);
    tn_collect(f->t, TN_COLLECT_CONCURRENT);
    tn_collect(f->t, TN_COLLECT_FULL);
}

static void every_shape_keeps_its_object(struct fixture *f) {
    start_compiled(f);
    run_shapes(f, collect);
}

static void collect_as_another(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)f, (void)index, (void)context;
    tn_collect(t, TN_COLLECT_FULL);
}

static void block(struct fixture *f) {
    TN_FROM_COMPILED(f->t);
    join_crew(start_crew(f, 1, collect_as_another, NULL));
}

static void call_back(struct fixture *f) {
    TN_FROM_COMPILED(f->t);
    REQUIRE(exterior(f, block, new_node(f, f->t, VALUE)) == VALUE);
}

static void a_blocked_thread_may_have_c_between_its_frames(struct fixture *f) {
    start_compiled(f);
    run_shapes(f, call_back);
}

/* ---- Leaving frames ---- */

static jmp_buf handler;

static void jump_out(struct fixture *f) {
    TN_FROM_COMPILED(f->t);
    longjmp(handler, 1);
}

static void catch_and_collect(struct fixture *f) {
    TN_FROM_COMPILED(f->t);
    tn_frame_mark mark = tn_frames_mark(f->t);
    if (!setjmp(handler)) exterior(f, jump_out, new_node(f, f->t, 0));
    tn_frames_unwind(f->t, mark);
    tn_collect(f->t, TN_COLLECT_FULL);
}

static void longjmp_may_skip_frames(struct fixture *f) {
    start_compiled(f);
    run_shapes(f, catch_and_collect);
}

static struct context home, away;
static bool has_finished;

static void park(struct fixture *f) {
    TN_FROM_COMPILED(f->t);
    tn_collect(f->t, TN_COLLECT_YOUNG);
    tn_fiber_switch(f->t, NULL, swap_contexts, FROM_TO(&away, &home));
}

static void run_fiber(void *f) {
    run_shapes(f, park);
    has_finished = true;
    park(f);
}

static void resume_until_finished(struct fixture *f) {
    TN_FROM_COMPILED(f->t);
    TN_FRAME(f->t, r, tn_fiber *fiber;);
    home = (struct context){0};
    make_context(&away, MB, run_fiber, f);
    r->fiber = tn_fiber_new(f->t, away.stack, MB, 0);
    for (has_finished = false; !has_finished; collect(f))
        tn_fiber_switch(f->t, r->fiber, swap_contexts, FROM_TO(&home, &away));
    REQUIRE(tn_fiber_end(f->t, r->fiber));
    free_context(&away);
}

static void a_fiber_may_park_its_frames(struct fixture *f) {
    start_compiled(f);
    assert_int_equal(exterior(f, resume_until_finished, new_node(f, f->t, VALUE)), VALUE);
}

/* ---- Dumps and mistakes ---- */

static tn_weak_handle *watched;

static void find_root_in_dump(struct fixture *f) {
    TN_FROM_COMPILED(f->t);
    char path[64];
    snprintf(path, sizeof path, "frames-%d.hprof", (int)getpid());
    assert_true(tn_heap_dump(f->t, path));
    static char dump[64 * KB];
    FILE *file = fopen(path, "rb");
    size_t size = fread(dump, 1, sizeof dump, file);
    fclose(file);
    unlink(path);
    char root[1 + 8 + 4] = {3, [12] = 1}; /* ROOT JAVA FRAME, of the first thread */
    uint64_t id = __builtin_bswap64((uintptr_t)tn_weak_handle_get(f->t, watched));
    memcpy(root + 1, &id, sizeof id);
    assert_non_null(memmem(dump, size, root, sizeof root));
}

static void a_dump_has_the_roots_of_frames(struct fixture *f) {
    start_compiled(f);
    node *object = new_node(f, f->t, VALUE);
    watched = tn_weak_handle_new(f->t, object);
    assert_int_equal(exterior(f, find_root_in_dump, object), VALUE);
}

static void allocate_without_anchor(struct fixture *f) { new_list(f, f->t, 6000); }

static void forget_an_anchor(struct fixture *f) {
    start_compiled(f);
    plain(f, allocate_without_anchor, new_node(f, f->t, VALUE));
}

static void allocate(struct fixture *f) {
    TN_FROM_COMPILED(f->t);
    new_list(f, f->t, 6000);
}

static void a_missing_anchor_is_named(struct fixture *f) {
    struct outcome outcome = run_in_child(f, forget_an_anchor);
    assert_contains(outcome.errors, "missing anchor");
    assert_int_equal(outcome.signal, SIGABRT);
    start_compiled(f);
    run_shapes(f, allocate);
}

SUITE(TEST(every_shape_keeps_its_object), TEST(a_blocked_thread_may_have_c_between_its_frames),
      TEST(longjmp_may_skip_frames), TEST(a_fiber_may_park_its_frames),
      TEST(a_dump_has_the_roots_of_frames), TEST(a_missing_anchor_is_named))
