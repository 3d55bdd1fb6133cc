/* A program and a collector reduced to rates, which feed the real sizer and pacer. */
#ifndef TEST_SIMULATION_H
#define TEST_SIMULATION_H

#include "policy/pacer.h"
#include "policy/sizer.h"

#define SECOND_NS (1000 * TN_NS_PER_MS)

struct program {
    size_t live_bytes;      /* that it builds up to, from what it promotes */
    double allocation_rate; /* bytes a nanosecond */
    double lasting_share;   /* of what it allocates: outlives any young generation */
    size_t transient_bytes; /* alive at any moment, and dead by the next pause */
    uint64_t fixed_ns;      /* of a young pause */
};

/* Since the last call of watch(). */
struct observations {
    size_t most_used_bytes, least_target, most_target, least_young, most_young;
    unsigned markings, young_pauses;
    unsigned target_turns, young_turns; /* from growing to shrinking, or back */
    uint64_t start_ns, marking_ns, waited_ns;
};

struct simulation {
    struct program program;
    struct tn_sizing_rules rules;
    bool is_concurrent;
    double noise; /* each measured time is off by up to this share */

    struct tn_history history;
    struct tn_sizes sizes;
    struct observations seen;

    uint64_t now_ns, dice;
    size_t live_bytes, old_bytes, aged_bytes;
    double aged_share;
    int target_direction, young_direction;
    struct {
        bool is_active;
        size_t live_bytes, old_bytes;
        uint64_t work_ns, done_ns;
    } cycle;
};

struct simulation simulate(struct program program, bool is_concurrent);
void watch(struct simulation *s);
void run_young_pause(struct simulation *s);
void run_markings(struct simulation *s, unsigned count);
void run_for(struct simulation *s, uint64_t ns);

#endif
