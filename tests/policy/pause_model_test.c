/* G1's pause model, on a machine whose costs are known. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "policy/pause_model.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define MS ((uint64_t)1000000)
#define EDEN_REGIONS ((size_t)100)
#define CARDS_IN_REGION (TN_MB / 512)

/* A pause takes 1 ms, 100 ns for a card, and 1 ns for a byte. Regions have 1 MB. */
static struct tn_pause_model trained(uint64_t goal_ms, size_t surviving_percent) {
    struct tn_pause_model model = tn_pause_model_new(goal_ms, 50, TN_MB);
    size_t alive = EDEN_REGIONS * TN_MB / 100 * surviving_percent, cards = 1000;
    struct tn_pause_sample sample = {.eden_regions = EDEN_REGIONS,
                                     .eden_bytes = EDEN_REGIONS * TN_MB,
                                     .newborn_bytes = alive,
                                     .copied_bytes = alive,
                                     .dirty_cards = cards,
                                     .scanned_cards = cards,
                                     .regions = EDEN_REGIONS,
                                     .cards_ns = 100 * cards,
                                     .tracing_ns = alive,
                                     .pause_ns = MS + 100 * cards + alive};
    for (int i = 0; i < 30; i++) tn_pause_model_learn(&model, &sample);
    return model;
}

static const struct tn_eden_limits roomy = {.young = {5, 10000, false}, .room = 100000};

TEST(eden_is_as_large_as_the_goal_allows) {
    struct tn_pause_model model = trained(100, 10);
    size_t eden = tn_size_eden(&model, &roomy);
    assert_in_range(tn_predict_young_ns(&model, eden, 0, false), 79 * MS, 80 * MS);
    assert_in_range(eden, 740, 755);
}

TEST(eden_leaves_room_for_its_survivors) {
    struct tn_pause_model model = trained(1000, 50);
    struct tn_eden_limits limits = roomy;
    limits.room = 151;
    assert_int_equal(tn_size_eden(&model, &limits), 100);
}

TEST(the_least_size_gives_way_to_the_goal_unless_it_binds) {
    struct tn_pause_model model = trained(3, 100);
    struct tn_eden_limits limits = roomy;
    assert_int_equal(tn_size_eden(&model, &limits), 1);
    limits.young.least_binds = true;
    assert_int_equal(tn_size_eden(&model, &limits), 5);
}

TEST(regions_that_share_their_cards_go_together) {
    struct tn_pause_model model = trained(200, 10);
    size_t old_cards = 300 * CARDS_IN_REGION;
    assert_true(tn_are_better_together(&model, 50, 50 * old_cards, old_cards));
    assert_false(tn_are_better_together(&model, 50, 2 * old_cards, old_cards));
    assert_false(tn_are_better_together(&model, 250, 10 * old_cards, old_cards));
    /* All the cards take 61 ms. */
    assert_in_range(tn_copying_ns_beside_all_cards(&model, 150 * MS, old_cards), 88 * MS, 89 * MS);
    assert_in_range(tn_copying_ns_beside_all_cards(&model, 5 * MS, old_cards), 61 * MS, 62 * MS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eden_is_as_large_as_the_goal_allows),
        cmocka_unit_test(eden_leaves_room_for_its_survivors),
        cmocka_unit_test(the_least_size_gives_way_to_the_goal_unless_it_binds),
        cmocka_unit_test(regions_that_share_their_cards_go_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
