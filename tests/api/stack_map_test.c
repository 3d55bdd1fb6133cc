/* Stack maps as a JIT would give them, on frames that the test lays out by hand. tests/llvm has the
 * frames of real code. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/context.h"
#include "support/objects.h"
#include "support/process.h"

#define SITES 24
#define WORDS 10 /* of a frame, below its record */
#define TAG 5

/* ---- Random code ---- */

enum role { NUMBER, POINTER, VALUE, DERIVED };

struct code {
    char instructions[SITES]; /* for their addresses */
    struct word {
        enum role role;
        int base, distance; /* of a derived pointer */
    } words[SITES][WORDS];
    tn_stack_maps *maps;
};

struct frame {
    uintptr_t words[WORDS];
    struct frame_record {
        const void *frame_pointer, *return_address;
    } record;
};

static unsigned roll(unsigned *dice, unsigned sides) { return (unsigned)rand_r(dice) / 8 % sides; }

static tn_stack_place place_of(int site, int word) {
    bool from_frame_pointer = (site + word / 4) % 2;
    return (tn_stack_place){(word - (from_frame_pointer ? WORDS : 0)) * 8, from_frame_pointer};
}

/* A base is named again with each pointer that is derived from it, and some slots twice. */
static void compile(tn_thread *t, struct code *code, unsigned *dice) {
    tn_stack_slot slots[SITES][2 * WORDS];
    tn_call_site sites[SITES];
    for (int site = 0; site < SITES; site++) {
        struct word *words = code->words[site];
        size_t count = 0;
        for (int i = 0; i < WORDS; i++) {
            int base = (int)roll(dice, (unsigned)i + 1);
            bool has_base = base < i && (words[base].role == POINTER || words[base].role == VALUE);
            words[i] = (struct word){roll(dice, 3 + has_base), i, 0};
            if (words[i].role == DERIVED)
                words[i] = (struct word){DERIVED, base, (int)roll(dice, 4000) - 2000};
            for (unsigned n = words[i].role ? 1 + roll(dice, 2) : 0; n; n--)
                slots[site][count++] =
                    (tn_stack_slot){place_of(site, i), place_of(site, words[i].base),
                                    words[words[i].base].role == VALUE ? TN_VALUE : TN_POINTER};
        }
        sites[site] =
            (tn_call_site){&code->instructions[site], sizeof(struct frame), slots[site], count};
    }
    REQUIRE((code->maps = tn_stack_maps_add(t, "jit", sites, SITES)));
}

/* ---- Running it ---- */

#define RUN_FRAMES 4

/* Compiled frames between two of C, the latest first. Each reference is a list, or null. */
struct run {
    struct code code;
    struct frame_record callee;
    struct frame frames[RUN_FRAMES];
    size_t count;
    int sites[RUN_FRAMES];
    size_t lengths[RUN_FRAMES][WORDS];
    uintptr_t numbers[RUN_FRAMES][WORDS];
};

struct runner {
    struct fixture *f;
    tn_thread *t;
    unsigned dice;
    int steps_left;
    struct context context, home;
    bool is_fiber, has_ended;
};

static node *list_at(const struct run *run, size_t frame, int word) {
    return (node *)(run->frames[frame].words[word] & ~(uintptr_t)TAG);
}

static void put_list(struct run *run, size_t frame, int word, node *list, size_t length) {
    const struct word *words = run->code.words[run->sites[frame]];
    uintptr_t *slots = run->frames[frame].words;
    if (words[word].role == DERIVED) return;
    slots[word] = (uintptr_t)list | (words[word].role == VALUE && list ? TAG : 0);
    run->lengths[frame][word] = length;
    run->numbers[frame][word] = slots[word];
    for (int i = 0; i < WORDS; i++)
        if (words[i].role == DERIVED)
            slots[i] = slots[words[i].base] + (uintptr_t)words[i].distance;
}

static void check_run(const struct run *run) {
    for (size_t frame = 0; frame < run->count; frame++) {
        const uintptr_t *slots = run->frames[frame].words;
        for (int i = 0; i < WORDS; i++) {
            struct word word = run->code.words[run->sites[frame]][i];
            if (word.role == NUMBER)
                REQUIRE(slots[i] == run->numbers[frame][i]);
            else if (word.role == DERIVED)
                REQUIRE(slots[i] == slots[word.base] + (uintptr_t)word.distance);
            else
                REQUIRE(is_list(list_at(run, frame, i), run->lengths[frame][i]));
        }
    }
}

static tn_anchor lay_out(struct run *run, unsigned *dice) {
    run->count = 1 + roll(dice, RUN_FRAMES);
    struct frame_record *record = &run->callee;
    for (size_t i = 0; i < run->count; record = &run->frames[i++].record) {
        run->sites[i] = (int)roll(dice, SITES);
        *record =
            (struct frame_record){&run->frames[i].record, &run->code.instructions[run->sites[i]]};
        for (int word = 0; word < WORDS; word++) put_list(run, i, word, NULL, 0);
    }
    *record = (struct frame_record){NULL, dice}; /* into C, which has no frame pointer */
    return (tn_anchor){TN_ANCHOR_MARK, run->callee.return_address, run->frames, &run->callee};
}

/* Leaves a frame with the only reference to what a marker has yet to find. */
static void cut_head(tn_thread *t, struct run *run, size_t frame, int word) {
    node *head = list_at(run, frame, word);
    enum role role = run->code.words[run->sites[frame]][word].role;
    if ((role != POINTER && role != VALUE) || !head) return;
    put_list(run, frame, word, head->next, run->lengths[frame][word] - 1);
    TN_SET(t, head, next, NULL);
}

static void call_code(struct runner *r, int depth);

/* NOLINTNEXTLINE(misc-no-recursion) */
static void step(struct runner *r, struct run *run, int depth) {
    static const tn_collection kinds[] = {TN_COLLECT_YOUNG, TN_COLLECT_YOUNG, TN_COLLECT_FULL,
                                          TN_COLLECT_CONCURRENT};
    size_t frame = roll(&r->dice, (unsigned)run->count), length = roll(&r->dice, 20);
    int word = (int)roll(&r->dice, WORDS);
    unsigned choice = roll(&r->dice, 64);
    if (choice < 32) {
        put_list(run, frame, word, new_list(r->f, r->t, length), length);
    } else if (choice < 52) {
        cut_head(r->t, run, frame, word);
    } else if (choice < 54) {
        if (depth < 6) call_code(r, depth + 1);
    } else if (choice < 58) {
        churn(r->f, r->t, 32 * KB);
    } else if (choice < 59) {
        tn_collect(r->t, kinds[roll(&r->dice, COUNT_OF(kinds))]);
    } else if (choice < 60) {
        nap(r->t, 1);
    } else if (r->is_fiber) {
        r->t = tn_fiber_switch(r->t, NULL, swap_contexts, FROM_TO(&r->context, &r->home));
    }
    check_run(run);
}

/* Each call has code of its own, so maps come and go while other threads' frames are walked. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void call_code(struct runner *r, int depth) {
    struct run *run = calloc(1, sizeof *run);
    compile(r->t, &run->code, &r->dice);
    {
        TN_FRAME(r->t, from, tn_anchor anchor;);
        from->anchor = lay_out(run, &r->dice);
        for (int i = 0; i < 40 && r->steps_left-- > 0; i++) step(r, run, depth);
    }
    tn_stack_maps_remove(r->t, run->code.maps);
    free(run);
}

static void run_to_end(void *runner) {
    struct runner *r = runner;
    while (r->steps_left > 0) call_code(r, 0);
    r->has_ended = true;
    if (r->is_fiber) tn_fiber_switch(r->t, NULL, swap_contexts, FROM_TO(&r->context, &r->home));
}

#define STEPS (SANITIZED ? 500 : 1500)

static void run_on_thread(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)context;
    run_to_end(&(struct runner){f, t, (unsigned)index + 10 * f->collector, .steps_left = STEPS});
}

static void run_on_fibers(struct fixture *f, tn_thread *t, size_t index, void *context) {
    (void)context;
    struct runner runners[3];
    TN_FRAME(t, r, tn_fiber *fibers[COUNT_OF(runners)];);
    for (unsigned i = 0; i < COUNT_OF(runners); i++) {
        runners[i] = (struct runner){f, t, 100 * i + (unsigned)index, STEPS / 2, .is_fiber = true};
        make_context(&runners[i].context, 256 * KB, run_to_end, &runners[i]);
        r->fibers[i] = tn_fiber_new(t, runners[i].context.stack, 256 * KB, 0);
    }
    for (size_t turn = 0, ended = 0; ended < COUNT_OF(runners); turn++) {
        struct runner *next = &runners[turn % COUNT_OF(runners)];
        if (next->has_ended) continue;
        tn_fiber *const *fiber = &r->fibers[next - runners];
        tn_fiber_switch(t, *fiber, swap_contexts, FROM_TO(&next->home, &next->context));
        if (!next->has_ended) continue;
        REQUIRE(tn_fiber_end(t, *fiber));
        free_context(&next->context);
        ended++;
    }
}

static void run_crew(struct fixture *f, thread_fn *run) {
    /* The stress mode is there for its poison, and for the cycles that it starts. */
    const char *checks = f->collector & (CMS | G1) ? VERIFY "-XX:+VerifyDuringGC" : VERIFY;
    for (int way = 0; way < 3; way++, stop(f)) {
        char flags[200];
        snprintf(flags, sizeof flags, "-Xms8m -Xmx8m -XX:MaxTenuringThreshold=2 %s %s",
                 way ? checks : "", way ? "-XX:+ScavengeALot -XX:ScavengeALotInterval=500" : "");
        start_with(f, flags,
                   (tn_config){.encoding = tn_encoding_low_tags(1 << TAG),
                               .conservative_stacks = way == 2});
        join_crew(start_crew(f, 3, run, NULL));
        assert_true(stats_of(f->t).full_collections > 0);
    }
}

static void random_frames_on_threads(struct fixture *f) { run_crew(f, run_on_thread); }
static void random_frames_on_fibers(struct fixture *f) { run_crew(f, run_on_fibers); }

/* ---- One frame ---- */

static const char code[2];
static const tn_stack_slot first_word = {{0, false}, {0, false}, TN_POINTER};
static struct {
    struct frame_record callee;
    struct frame frame;
} stack;

static tn_anchor *enter_frame(tn_thread *t, void *reference) {
    REQUIRE(
        tn_stack_maps_add(t, "jit", &(tn_call_site){code, sizeof stack.frame, &first_word, 1}, 1));
    stack.frame.words[0] = (uintptr_t)reference;
    stack.callee = (struct frame_record){&stack.frame.record, code};
    tn_anchor *anchor = tn_frame_push(t, TN_POINTER, sizeof *anchor);
    *anchor = (tn_anchor){TN_ANCHOR_MARK, code, &stack.frame, &stack.callee};
    return anchor;
}

static void a_frame_is_a_root_while_its_anchor_lasts(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    node *list = new_list(f, t, 3);
    tn_weak_handle *weak = tn_weak_handle_new(t, list);
    tn_anchor *anchor = enter_frame(t, list);
    collect_every_way(f, t);
    assert_int_not_equal(stack.frame.words[0], (uintptr_t)list);
    assert_int_equal(stack.frame.words[0], (uintptr_t)tn_weak_handle_get(t, weak));
    tn_frame_pop(t, TN_POINTER, anchor);
    collect_every_way(f, t);
    assert_null(tn_weak_handle_get(t, weak));
}

static void assert_fatal(struct fixture *f, void (*run)(struct fixture *), const char *words) {
    struct outcome outcome = run_in_child(f, run);
    assert_contains(outcome.errors, words);
    assert_int_equal(outcome.signal, SIGABRT);
}

static void hold_interior_pointer(struct fixture *f) {
    tn_thread *t = start(f, VERIFY);
    enter_frame(t, &new_node(f, t, 0)->value);
    tn_collect(t, TN_COLLECT_YOUNG);
}

static void outlive_the_call(struct fixture *f) {
    enter_frame(start(f, ""), NULL);
    stack.callee.return_address = f;
    tn_collect(f->t, TN_COLLECT_YOUNG);
}

static void lose_the_frame_pointer(struct fixture *f) {
    enter_frame(start(f, ""), NULL);
    stack.callee.frame_pointer = &stack + 1;
    tn_collect(f->t, TN_COLLECT_YOUNG);
}

static void mistakes_are_named(struct fixture *f) {
    assert_fatal(f, hold_interior_pointer, "of the compiled frame that resumes at");
    assert_fatal(f, outlive_the_call, "call tn_frames_unwind() after longjmp()");
    assert_fatal(f, lose_the_frame_pointer, "has no frame pointer");
}

static void malformed_sites_are_refused(struct fixture *f) {
    static const tn_stack_slot slots[] = {{{4, false}, {4, false}, TN_POINTER},
                                          {{0, false}, {-8, false}, TN_POINTER},
                                          {{-40, true}, {-8, true}, TN_POINTER},
                                          {{1 << 20, false}, {0, false}, TN_POINTER},
                                          {{0, false}, {0, false}, TN_COMPRESSED}};
    static const struct {
        tn_call_site site;
        const char *fault;
    } cases[] = {
        {{NULL, 32, NULL, 0}, "no return address"},   {{code, 36, NULL, 0}, "whole number"},
        {{code, 8, NULL, 0}, "frame pointer"},        {{code, 32, NULL, 1}, "NULL for its slots"},
        {{code, 32, slots, 1 << 20}, "65535"},        {{code, 32, &slots[0], 1}, "misaligned"},
        {{code, 32, &slots[1], 1}, "outside"},        {{code, 32, &slots[2], 1}, "outside"},
        {{code, 32, &slots[3], 1}, "outside"},        {{code, 32, &slots[4], 1}, "TN_VALUE"},
        {{code + 1, 32, NULL, 0}, "\"jit\" already"},
    };
    tn_thread *t = start(f, "");
    tn_call_site sites[2] = {{code + 1, 32, NULL, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sites[1] = cases[i].site;
        assert_null(tn_stack_maps_add(t, "jit", sites, 2));
        assert_last_error(t, TN_ERROR_INVALID, cases[i].fault);
    }
    assert_null(tn_stack_maps_add(t, "jit", NULL, 1));
    assert_non_null(tn_stack_maps_add(t, "jit", sites, 1)); /* no refusal has left a part behind */
}

/* ---- LLVM's format ---- */

#ifdef __x86_64__
#define SP 7
#else
#define SP 31
#endif

static const struct section {
    uint32_t version, functions, constants, records;
    uint64_t address, stack_size, own_records, id;
    uint32_t offset;
    uint16_t unused, location_count;
    struct {
        uint16_t type, size;
        uint32_t dwarf_register;
        int32_t offset;
    } locations[6];
    uint16_t padding[1], live_count, more_padding[2];
} sample = {
    3,      1,
    0,      1,
    0x1000, 48,
    1,      7,
    20,     0,
    6,      {{4, 8, 0, 0}, {4, 8, 0, 0}, {4, 8, 0, 1}, {1, 8, 3, 0}, {3, 8, SP, 8}, {3, 8, SP, 16}},
    {0},    0,
    {0}};

static void malformed_sections_are_refused(struct fixture *f) {
#define CASE(member, value, fault) \
    { offsetof(struct section, member), sizeof sample.member, value, fault }
    static const struct {
        size_t offset, bytes;
        uint64_t value;
        const char *fault;
    } cases[] = {
        CASE(version, 2, "version 3"),
        CASE(functions, UINT32_MAX, "cut short"),
        CASE(constants, UINT32_MAX, "cut short"),
        CASE(records, 2, "belong to no function"),
        CASE(own_records, UINT64_MAX, "more records"),
        CASE(address, 0, "relocated"),
        CASE(stack_size, UINT64_MAX - 7, "over 1 GB"),
        CASE(stack_size, 0, "frame pointer"),
        CASE(location_count, 5, "without a derived"),
        CASE(live_count, 100, "cut short"),
        CASE(locations[2].offset, UINT32_MAX, "deoptimisation"),
        CASE(locations[4].type, 1, "in a register"),
        CASE(locations[4].type, 9, "unknown type"),
        CASE(locations[5].type, 2, "address of an alloca"),
        CASE(locations[4].size, 4, "64-bit"),
        CASE(locations[5].dwarf_register, 3, "neither"),
        CASE(locations[5].offset, INT32_MAX - 7, "outside its frame"),
    };
    tn_thread *t = start(f, "");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct section section = sample;
        memcpy((char *)&section + cases[i].offset, &cases[i].value, cases[i].bytes);
        assert_null(tn_stack_maps_add_llvm(t, "bad", TN_POINTER, &section, sizeof section));
        assert_last_error(t, TN_ERROR_INVALID, cases[i].fault);
    }
    for (size_t size = 0; size < sizeof sample; size++) {
        void *part = memcpy(malloc(size + !size), &sample, size);
        assert_null(tn_stack_maps_add_llvm(t, "part", TN_POINTER, part, size));
        assert_last_error(t, TN_ERROR_INVALID, size ? "cut short" : "empty");
        free(part);
    }
    struct {
        struct section first;
        uint64_t padding;
        struct section second;
    } joined = {sample, 0, sample};
    assert_null(tn_stack_maps_add_llvm(t, "joined", TN_POINTER, &joined, sizeof joined));
    assert_last_error(t, TN_ERROR_INVALID, "returns to 0x1014 is in maps \"joined\" already");
    joined.second.offset++;
    assert_non_null(tn_stack_maps_add_llvm(t, "joined", TN_POINTER, &joined, sizeof joined));
}

SUITE(TEST(random_frames_on_threads), TEST(random_frames_on_fibers),
      TEST(a_frame_is_a_root_while_its_anchor_lasts), TEST(mistakes_are_named),
      TEST_ON(G1, malformed_sites_are_refused), TEST_ON(G1, malformed_sections_are_refused))
