/* G1's decisions, for simulated programs on a machine whose costs are known. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "policy/pacer.h"
#include "policy/pause_model.h"
#include "policy/reclaim.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define MS ((uint64_t)1000000)
#define CARDS_IN_REGION (TN_MB / 512)

/* A program and its machine. A card takes 100 ns, and regions have 1 MB. */
struct program {
    uint64_t fixed_ns;
    double byte_ns;
    double survival;
    double allocation_rate;
    unsigned noise_percent; /* by up to which a pause is longer */
};

static const struct program ordinary = {MS, 1, 0.1, 1, 0};
static const struct tn_eden_limits roomy = {.young = {5, 10000, false}, .room = 100000};

struct outcome {
    struct tn_eden_size eden; /* the last */
    uint64_t longest_ns, paused_ns, running_ns;
    unsigned late;
};

static uint64_t pause_with(struct tn_pause_model *model, const struct program *program,
                           size_t eden_bytes) {
    static uint64_t random = 1;
    random = random * 6364136223846793005U + 1442695040888963407U;
    double noise = 1 + (double)(random >> 40) / (1 << 24) * program->noise_percent / 100;
    size_t alive = (size_t)((double)eden_bytes * program->survival),
           cards = eden_bytes / TN_MB * 10;
    struct tn_pause_sample sample = {.eden_bytes = eden_bytes,
                                     .newborn_bytes = alive,
                                     .copied_bytes = alive,
                                     .dirty_cards = cards,
                                     .scanned_cards = cards,
                                     .cards_ns = 100 * cards,
                                     .tracing_ns =
                                         (uint64_t)((double)alive * program->byte_ns * noise),
                                     .regions = tn_divide_up(eden_bytes, TN_MB)};
    sample.pause_ns = program->fixed_ns + sample.cards_ns + sample.tracing_ns;
    tn_pause_model_learn(model, &sample);
    return sample.pause_ns;
}

static struct outcome run(struct tn_pause_model *model, const struct program *program,
                          unsigned pauses) {
    struct tn_eden_limits limits = roomy;
    struct outcome outcome = {0};
    limits.allocation_rate = program->allocation_rate;
    while (pauses--) {
        outcome.eden = tn_size_eden(model, &limits);
        uint64_t ns = pause_with(model, program, outcome.eden.bytes);
        outcome.longest_ns = tn_max(outcome.longest_ns, ns);
        outcome.paused_ns += ns;
        outcome.running_ns += (uint64_t)((double)outcome.eden.bytes / program->allocation_rate);
        outcome.late += (double)ns > model->goal_ns;
    }
    return outcome;
}

static struct tn_pause_model trained(uint64_t goal_ms, struct program program) {
    struct tn_pause_model model = tn_pause_model_new(goal_ms, 50, TN_MB);
    run(&model, &program, 1500);
    return model;
}

TEST(eden_is_as_large_as_the_goal_allows) {
    struct tn_pause_model model = trained(100, (struct program){MS, 1, 0.5, 1, 0});
    struct tn_eden_size eden = tn_size_eden(&model, &roomy);
    assert_in_range(tn_predict_young_ns(&model, eden.bytes, 0, false), 79 * MS, 80 * MS);
    assert_in_range(eden.bytes, 149 * TN_MB, 151 * TN_MB);
    assert_false(eden.gives_up_goal);
}

TEST(eden_leaves_room_for_its_survivors) {
    struct tn_pause_model model = trained(1000, (struct program){MS, 1, 0.5, 1, 0});
    struct tn_eden_limits limits = roomy;
    limits.room = 151;
    assert_int_equal(tn_size_eden(&model, &limits).bytes, 100 * TN_MB);
}

TEST(eden_is_less_than_a_region_for_the_goal_unless_the_least_size_binds) {
    struct tn_pause_model model = trained(1, (struct program){MS / 10, 1, 1, 1, 0});
    struct tn_eden_limits limits = roomy;
    assert_in_range(tn_size_eden(&model, &limits).bytes, 512 * TN_KB, 704 * TN_KB);
    limits.young.least_binds = true;
    assert_int_equal(tn_size_eden(&model, &limits).bytes, 5 * TN_MB);
}

TEST(a_sudden_full_survival_stays_within_twice_the_goal) {
    for (uint64_t goal_ms = 1; goal_ms <= 1000; goal_ms *= 10) {
        struct program program = {MS / 10, 0.7, 0, 1, 0};
        struct tn_pause_model model = trained(goal_ms, program);
        program.survival = 1;
        struct outcome outcome = run(&model, &program, 50);
        assert_in_range(outcome.longest_ns, goal_ms * MS, 2 * goal_ms * MS);
        assert_int_equal(outcome.late, 1);
    }
}

TEST(a_goal_out_of_reach_leaves_the_program_half_of_the_time) {
    struct program program = {8 * MS, 1, 0, 2, 0};
    struct tn_pause_model model = trained(5, program);
    struct outcome outcome = run(&model, &program, 100);
    assert_true(outcome.eden.gives_up_goal);
    assert_in_range(100 * outcome.paused_ns / (outcome.paused_ns + outcome.running_ns), 45, 53);
}

/* Pauses that came back to back would make requests wait longer than a looser goal does. */
TEST(a_tighter_goal_never_brings_longer_pauses_or_a_collapse) {
    struct program server = {MS * 6 / 10, 2, 0.25, 0.2, 0};
    uint64_t longest_ns = UINT64_MAX;
    for (uint64_t goal_ms = 256; goal_ms; goal_ms /= 2) {
        struct tn_pause_model model = trained(goal_ms, server);
        struct outcome outcome = run(&model, &server, 100);
        assert_true(outcome.longest_ns <= longest_ns);
        assert_true(2 * (100 * server.fixed_ns) <= outcome.paused_ns + outcome.running_ns);
        longest_ns = outcome.longest_ns;
    }
}

TEST(noise_lowers_the_aim_until_few_pauses_are_late) {
    struct program noisy = {MS / 10, 1, 0.8, 1, 150};
    struct tn_pause_model model = trained(2, noisy);
    assert_in_range(run(&model, &noisy, 10000).late, 0, 100);
    assert_true(model.aim_ns < 0.75 * model.goal_ns);
}

TEST(the_gap_after_a_pause_follows_its_share_of_the_goal) {
    struct tn_pause_model model = tn_pause_model_new(10, 50, TN_MB);
    assert_int_equal(tn_gap_after_pause_ns(&model, 4 * MS, 100 * MS), 45 * MS);
    assert_int_equal(tn_gap_after_pause_ns(&model, 50 * MS, 100 * MS), 90 * MS);
}

TEST(refinement_that_cleans_nothing_rests_for_a_while) {
    struct tn_pause_model model = trained(100, ordinary);
    assert_true(tn_bytes_between_refinements(&model, 10) < SIZE_MAX);
    tn_pause_model_learn(&model, &(struct tn_pause_sample){.refined_cards = 1000});
    assert_true(tn_bytes_between_refinements(&model, 10) == SIZE_MAX);
    run(&model, &ordinary, 50);
    assert_true(tn_bytes_between_refinements(&model, 10) < SIZE_MAX);
}

/* Returns how many pauses in a row would trace nothing. */
static unsigned guesses(struct tn_pause_model *model, size_t eden_bytes, size_t old_bytes,
                        size_t free_bytes) {
    unsigned count = 0;
    for (; tn_may_skip_tracing(model, eden_bytes, old_bytes, free_bytes); count++)
        tn_pause_model_learn(model, &(struct tn_pause_sample){.untraced_bytes = eden_bytes});
    return count;
}

TEST(tracing_is_skipped_more_often_the_longer_all_has_survived) {
    struct tn_pause_model model = trained(100, ordinary);
    struct program building = {MS, 1, 1, 1, 0};
    assert_int_equal(guesses(&model, 10 * TN_MB, TN_GB, TN_GB), 0);
    for (const unsigned *expected = (unsigned[]){1, 3, 7, 8, 8, 0}; *expected; expected++) {
        pause_with(&model, &building, 10 * TN_MB);
        assert_int_equal(guesses(&model, 10 * TN_MB, TN_GB, TN_GB), *expected);
    }
    pause_with(&model, &building, 10 * TN_MB);
    assert_int_equal(guesses(&model, 10 * TN_MB, 45 * TN_MB, TN_GB), 2);
    pause_with(&model, &building, 10 * TN_MB);
    assert_int_equal(guesses(&model, 10 * TN_MB, TN_GB, 25 * TN_MB), 1);
    pause_with(&model, &ordinary, 10 * TN_MB);
    assert_int_equal(guesses(&model, 10 * TN_MB, TN_GB, TN_GB), 0);
}

TEST(regions_that_share_their_cards_go_together) {
    struct tn_pause_model model = trained(200, ordinary);
    size_t old_cards = 300 * CARDS_IN_REGION;
    assert_true(tn_are_better_together(&model, 50, 50 * old_cards, old_cards));
    assert_false(tn_are_better_together(&model, 50, 2 * old_cards, old_cards));
    assert_true(tn_are_better_together(&model, 250, 10 * old_cards, old_cards));
    assert_false(tn_are_better_together(&model, 2500, 100 * old_cards, 10 * old_cards));
    /* All the cards take 61 ms. */
    assert_in_range(tn_copying_ns_beside_all_cards(&model, 150 * MS, old_cards), 88 * MS, 89 * MS);
    assert_in_range(tn_copying_ns_beside_all_cards(&model, 5 * MS, old_cards), 61 * MS, 62 * MS);
}

/* ---- Holes or mixed pauses ---- */

static struct tn_old_survey survey(size_t garbage_mb, struct tn_hole_use last) {
    return (struct tn_old_survey){
        200 * TN_MB, garbage_mb * TN_MB, 400 * TN_MB, 20 * TN_MB, last, 0};
}

/* As in a graph that is rewired at random: every region is partly alive. */
TEST(garbage_that_promotion_will_fill_brings_no_mixed_pause) {
    struct tn_hole_use all_used = {150 * TN_MB, 50 * TN_MB, 0};
    for (size_t mb = 0; mb <= 220; mb += 20) {
        struct tn_old_survey old = survey(mb, all_used);
        assert_int_equal(tn_garbage_to_leave(&old), old.garbage_bytes);
    }
}

TEST(garbage_past_the_target_is_evacuated_with_some_to_spare) {
    struct tn_old_survey old = survey(300, (struct tn_hole_use){0});
    assert_int_equal(tn_garbage_to_leave(&old), 100 * TN_MB);
}

TEST(holes_that_nothing_fits_are_evacuated) {
    struct tn_old_survey old = survey(150, (struct tn_hole_use){0, 30 * TN_MB, 150 * TN_MB});
    assert_int_equal(tn_garbage_to_leave(&old), old.waste_bytes);
    assert_true(tn_holes_fall_short(380 * TN_MB, 350 * TN_MB, 150 * TN_MB, 360 * TN_MB));
    assert_false(tn_holes_fall_short(380 * TN_MB, 375 * TN_MB, 150 * TN_MB, 360 * TN_MB));
    assert_false(tn_holes_fall_short(340 * TN_MB, 300 * TN_MB, 100 * TN_MB, 360 * TN_MB));
}

TEST(a_little_garbage_beside_much_that_is_new_waits_for_the_next_marking) {
    struct tn_old_survey old = survey(50, (struct tn_hole_use){0, 30 * TN_MB, 50 * TN_MB});
    assert_int_equal(tn_garbage_to_leave(&old), old.waste_bytes);
    old.floating_bytes = 120 * TN_MB;
    assert_int_equal(tn_garbage_to_leave(&old), old.garbage_bytes);
}

TEST(a_heap_runs_out_only_if_the_cycle_has_seen_it_fill) {
    assert_false(tn_is_running_out(30, 100, 20));
    assert_true(tn_is_running_out(19, 100, 20));
    assert_false(tn_is_running_out(8, 10, 20));
    assert_true(tn_is_running_out(4, 10, 20));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eden_is_as_large_as_the_goal_allows),
        cmocka_unit_test(eden_leaves_room_for_its_survivors),
        cmocka_unit_test(eden_is_less_than_a_region_for_the_goal_unless_the_least_size_binds),
        cmocka_unit_test(a_sudden_full_survival_stays_within_twice_the_goal),
        cmocka_unit_test(a_goal_out_of_reach_leaves_the_program_half_of_the_time),
        cmocka_unit_test(a_tighter_goal_never_brings_longer_pauses_or_a_collapse),
        cmocka_unit_test(noise_lowers_the_aim_until_few_pauses_are_late),
        cmocka_unit_test(the_gap_after_a_pause_follows_its_share_of_the_goal),
        cmocka_unit_test(refinement_that_cleans_nothing_rests_for_a_while),
        cmocka_unit_test(tracing_is_skipped_more_often_the_longer_all_has_survived),
        cmocka_unit_test(regions_that_share_their_cards_go_together),
        cmocka_unit_test(garbage_that_promotion_will_fill_brings_no_mixed_pause),
        cmocka_unit_test(garbage_past_the_target_is_evacuated_with_some_to_spare),
        cmocka_unit_test(holes_that_nothing_fits_are_evacuated),
        cmocka_unit_test(a_little_garbage_beside_much_that_is_new_waits_for_the_next_marking),
        cmocka_unit_test(a_heap_runs_out_only_if_the_cycle_has_seen_it_fill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
