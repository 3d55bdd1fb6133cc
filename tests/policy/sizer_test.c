/* The sizer and the pacer, on simulated programs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "simulation.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)
/* NOLINTBEGIN(bugprone-macro-parentheses): `s` is being declared. */
#define BOTH_WAYS(s, program)         \
    for (int way = 0; way < 2; way++) \
        for (struct simulation s = simulate(program, way); s.now_ns; s.now_ns = 0)
/* NOLINTEND(bugprone-macro-parentheses) */

static const size_t live_sizes[] = {TN_MB, 10 * TN_MB, 100 * TN_MB, TN_GB, 10 * TN_GB, 100 * TN_GB};

/* Replaces its data all the time. Its pauses have more to scan, the more there is. */
static struct program churning(size_t live_bytes) {
    return (struct program){live_bytes, 1, 0.3, 0, 20000 + live_bytes / 5000};
}

static void settle(struct simulation *s) {
    while (s->live_bytes < s->program.live_bytes) run_young_pause(s);
    run_markings(s, 4);
    watch(s);
}

static size_t about_twice(size_t live_bytes) { return live_bytes / 10 * 24 + 16 * TN_MB; }

TEST(a_steady_program_gets_one_size_of_about_twice_its_data) {
    for (size_t i = 0; i < TN_COUNT_OF(live_sizes); i++) {
        BOTH_WAYS(s, churning(live_sizes[i])) {
            settle(&s);
            run_markings(&s, 6);
            assert_int_equal(s.seen.target_turns, 0);
            assert_int_equal(s.seen.young_turns, 0);
            assert_in_range(s.seen.least_target, live_sizes[i] + live_sizes[i] / 2, SIZE_MAX);
            assert_in_range(s.seen.most_used_bytes, 0, about_twice(live_sizes[i]));
            assert_int_equal(s.seen.waited_ns, 0);
        }
    }
}

TEST(noisy_times_hardly_move_the_sizes) {
    for (size_t i = 0; i + 1 < TN_COUNT_OF(live_sizes); i++) {
        BOTH_WAYS(s, churning(live_sizes[i])) {
            s.noise = 0.4;
            s.program.transient_bytes = 256 * TN_KB;
            settle(&s);
            run_markings(&s, 30);
            assert_in_range(s.seen.target_turns + s.seen.young_turns, 0, 2);
            assert_in_range(s.seen.most_target, 0, s.seen.least_target / 4 * 5);
        }
    }
}

TEST(the_target_follows_a_step_up_and_a_step_down) {
    for (size_t i = 1; i + 1 < TN_COUNT_OF(live_sizes); i++) {
        size_t low = live_sizes[i - 1], high = live_sizes[i];
        BOTH_WAYS(s, churning(low)) {
            settle(&s);
            s.program = churning(high);
            while (s.live_bytes < high) run_young_pause(&s);
            run_markings(&s, 2);
            assert_int_equal(s.seen.target_turns, 0);
            assert_in_range(tn_target_bytes(s.sizes), high + high / 2, about_twice(high));

            s.program = churning(low);
            run_markings(&s, 2);
            run_for(&s, 3 * SECOND_NS);
            assert_in_range(tn_target_bytes(s.sizes), low, about_twice(low));
        }
    }
}

TEST(spikes_in_quick_succession_keep_their_memory) {
    BOTH_WAYS(s, churning(10 * TN_MB)) {
        for (int spike = 0; spike < 12; spike++) {
            if (spike == 4) watch(&s);
            s.program.live_bytes = 40 * TN_MB;
            run_for(&s, SECOND_NS / 3);
            s.program.live_bytes = 10 * TN_MB;
            run_for(&s, SECOND_NS / 8);
        }
        assert_in_range(s.seen.least_target, 70 * TN_MB, s.seen.most_target);
        assert_in_range(s.seen.most_target, 0, about_twice(40 * TN_MB));
        run_for(&s, 2 * SECOND_NS);
        assert_in_range(tn_target_bytes(s.sizes), 0, about_twice(10 * TN_MB));
    }
}

TEST(a_slow_leak_raises_the_target_and_never_lowers_it) {
    BOTH_WAYS(s, churning(50 * TN_MB)) {
        settle(&s);
        for (; s.program.live_bytes < 500 * TN_MB;
             s.program.live_bytes += s.program.live_bytes / 50) {
            run_markings(&s, 1);
            assert_in_range(tn_target_bytes(s.sizes), s.live_bytes + s.live_bytes / 2,
                            about_twice(s.live_bytes));
        }
        assert_int_equal(s.seen.target_turns, 0);
    }
}

/* Four times the rate buys twice the room. */
TEST(room_goes_with_the_root_of_the_promotion_rate) {
    size_t room[2];
    for (int i = 0; i < 2; i++) {
        struct simulation s = simulate(churning(TN_GB), false);
        settle(&s);
        s.program.lasting_share = i ? 0.016 : 0.004;
        run_markings(&s, 4);
        assert_int_equal(s.sizes.reason, TN_SIZED_BY_RATES);
        room[i] = s.sizes.old_bytes - TN_GB;
    }
    assert_in_range(room[1], room[0] / 10 * 15, room[0] / 10 * 25);
}

static size_t young_for(double lasting_share, size_t transient_bytes, uint64_t fixed_ns) {
    struct simulation s = simulate(churning(TN_GB), false);
    settle(&s);
    s.program = (struct program){TN_GB, 2, lasting_share, transient_bytes, fixed_ns};
    run_for(&s, 5 * SECOND_NS);
    watch(&s);
    run_for(&s, 5 * SECOND_NS);
    assert_int_equal(s.seen.young_turns, 0);
    return s.sizes.young_bytes;
}

TEST(young_grows_only_where_that_saves_work) {
    assert_int_equal(young_for(0, 0, 10000), TN_FIRST_YOUNG_BYTES);
    assert_int_equal(young_for(0.5, 0, 10000), TN_FIRST_YOUNG_BYTES);
    assert_in_range(young_for(0, 2 * TN_MB, 10000), 64 * TN_MB, 256 * TN_MB);
    assert_in_range(young_for(0, 0, 1000000), 64 * TN_MB, 256 * TN_MB);
}

TEST(costly_roots_get_a_young_generation_without_live_data) {
    struct simulation s = simulate((struct program){0, 2, 0, 0, 2000000}, false);
    run_for(&s, SECOND_NS);
    assert_in_range(s.sizes.young_bytes, 24 * TN_MB, 64 * TN_MB);
}

TEST(dropped_data_is_found_though_nothing_is_promoted) {
    BOTH_WAYS(s, churning(240 * TN_MB)) {
        while (s.live_bytes < 240 * TN_MB) run_young_pause(&s);
        s.program = (struct program){0, 2, 0, 0, 10000};
        run_for(&s, 5 * SECOND_NS / 2);
        assert_in_range(tn_old_bytes_to_keep(&s.rules, &s.history, s.sizes) + s.sizes.young_bytes,
                        0, 16 * TN_MB);
    }
}

TEST(looking_at_data_that_stays_costs_little) {
    BOTH_WAYS(s, churning(TN_GB)) {
        settle(&s);
        s.program.lasting_share = 0;
        run_markings(&s, 5);
        watch(&s);
        run_markings(&s, 3);
        assert_in_range(s.seen.marking_ns, 0, (s.now_ns - s.seen.start_ns) / 60);
    }
}

TEST(a_program_that_outruns_the_marker_waits_and_stays_bounded) {
    struct simulation s = simulate((struct program){100 * TN_MB, 10, 1, 0, 20000}, true);
    settle(&s);
    run_markings(&s, 20);
    assert_true(s.seen.waited_ns > 0);
    assert_in_range(s.seen.most_used_bytes, s.seen.most_target, 350 * TN_MB);
}

static struct simulation run_by(struct tn_sizing_rules (*change)(struct tn_sizing_rules),
                                size_t live_bytes) {
    struct simulation s = simulate(churning(live_bytes), false);
    s.rules = change(s.rules);
    settle(&s);
    run_markings(&s, 3);
    return s;
}

#define RULE(name, statement)                                          \
    static struct tn_sizing_rules name(struct tn_sizing_rules rules) { \
        statement;                                                     \
        return rules;                                                  \
    }
RULE(floor_1g, rules.floor_bytes = TN_GB)
RULE(ceiling_128m, rules.ceiling_bytes = 128 * TN_MB)
RULE(soft_max_128m, rules.soft_max_bytes = 128 * TN_MB)
RULE(young_48m, rules.least_young_bytes = rules.most_young_bytes = 48 * TN_MB)
RULE(young_quarter, rules.least_young_share = rules.most_young_share = 0.25)
RULE(headroom_30, rules.headroom_share = 0.3)

TEST(the_sizes_that_are_given_bind) {
    struct simulation s = run_by(floor_1g, 10 * TN_MB);
    assert_in_range(s.seen.least_target, TN_GB, TN_GB + 64 * TN_MB);
    assert_int_equal(s.sizes.reason, TN_SIZED_BY_FLOOR);
    s = run_by(ceiling_128m, 100 * TN_MB);
    assert_in_range(s.seen.most_target, 120 * TN_MB, 128 * TN_MB);
    assert_int_equal(s.sizes.reason, TN_SIZED_BY_CEILING);
    s = run_by(young_48m, TN_MB);
    assert_int_equal(s.seen.least_young, 48 * TN_MB);
    assert_int_equal(s.seen.most_young, 48 * TN_MB);
    s = run_by(young_quarter, 100 * TN_MB);
    assert_in_range(tn_target_bytes(s.sizes), s.sizes.young_bytes / 10 * 39,
                    s.sizes.young_bytes / 10 * 41);
    assert_in_range(run_by(headroom_30, TN_GB).seen.most_target, TN_GB / 10 * 12, TN_GB / 10 * 14);
}

TEST(the_soft_maximum_gives_way_only_to_live_data) {
    struct simulation s = run_by(soft_max_128m, 100 * TN_MB);
    assert_in_range(s.seen.most_target, 120 * TN_MB, 128 * TN_MB);
    assert_int_equal(s.sizes.reason, TN_SIZED_BY_SOFT_MAX);
    assert_in_range(run_by(soft_max_128m, 400 * TN_MB).seen.most_target, 440 * TN_MB, 460 * TN_MB);
}

TEST(a_pause_goal_bounds_the_young_generation) {
    struct simulation s = simulate((struct program){TN_GB, 2, 0.1, 0, 1000000}, false);
    s.rules.young_pause_goal_ns = 2e6;
    settle(&s);
    run_markings(&s, 1);
    assert_in_range(s.seen.most_young, 8 * TN_MB, 20 * TN_MB);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_program_gets_one_size_of_about_twice_its_data),
        cmocka_unit_test(noisy_times_hardly_move_the_sizes),
        cmocka_unit_test(the_target_follows_a_step_up_and_a_step_down),
        cmocka_unit_test(spikes_in_quick_succession_keep_their_memory),
        cmocka_unit_test(a_slow_leak_raises_the_target_and_never_lowers_it),
        cmocka_unit_test(room_goes_with_the_root_of_the_promotion_rate),
        cmocka_unit_test(young_grows_only_where_that_saves_work),
        cmocka_unit_test(costly_roots_get_a_young_generation_without_live_data),
        cmocka_unit_test(dropped_data_is_found_though_nothing_is_promoted),
        cmocka_unit_test(looking_at_data_that_stays_costs_little),
        cmocka_unit_test(a_program_that_outruns_the_marker_waits_and_stays_bounded),
        cmocka_unit_test(the_sizes_that_are_given_bind),
        cmocka_unit_test(the_soft_maximum_gives_way_only_to_live_data),
        cmocka_unit_test(a_pause_goal_bounds_the_young_generation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
