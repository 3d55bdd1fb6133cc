/* A program that has come to rest is left in peace. */
#include "support/objects.h"

/* Longer than the idle thread waits between its looks. */
static bool is_left_alone(tn_thread *t) {
    uint64_t pauses = stats_of(t).pauses;
    nap(t, 700);
    return stats_of(t).pauses == pauses;
}

static void cycles_end_though_live_data_is_over_the_threshold(struct fixture *f) {
    tn_thread *t =
        start(f, f->collector == CMS
                     ? "-XX:+FollowLiveData -Xms4m -Xmx64m -XX:CMSInitiatingOccupancyFraction=10"
                     : "-XX:+FollowLiveData -Xms4m -Xmx64m -XX:InitiatingHeapOccupancyPercent=10");
    TN_FRAME(t, r, vector *ballast;);
    r->ballast = new_ballast(f, t, 30 * MB);
    AWAIT(t, count_caused_by(f, "Periodic Collection"));
    for (int looks = 0; !is_left_alone(t); looks++) assert_in_range(looks, 0, 60);
}

SUITE(TEST_ON(CMS | G1, cycles_end_though_live_data_is_over_the_threshold))
