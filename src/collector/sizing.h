/* Joins a collector to the sizer and the pacer of policy/: its pauses become their samples, and
 * their answers become its sizes. Every heap keeps the history; one with FollowLiveData obeys it.
 *
 * All of this changes only at safepoints, but for the two members that say otherwise. */
#ifndef TN_COLLECTOR_SIZING_H
#define TN_COLLECTOR_SIZING_H

#include "base/atomic.h"
#include "base/event.h"
#include "flags/flags.h"
#include "policy/pacer.h"
#include "policy/sizer.h"

struct tn_collector;
struct tn_mutator;

struct tn_sizing {
    struct tn_sizing_rules rules;
    struct tn_history history;
    struct tn_sizes sizes;
    uint64_t allocated_bytes; /* as of the last young pause */
    /* Objects born old and external memory do not fill eden, so they would never bring a pause
     * about. This counts them since the last one. Relaxed: it is only a trigger. */
    size_t bypassed_bytes;
    /* The longest that a thread has waited for a cycle since then. Relaxed: a safepoint reads it.
     */
    uint64_t waited_ns;
    uint64_t total_waited_ns;
    bool must_wait; /* for the cycle, before the next young pause, whatever the target says */
    /* In old. What finalizers and destructors release, such as files, is not part of any size. */
    bool may_hold_finalizable;
};

void tn_sizing_init(struct tn_sizing *sizing, const struct tn_flags *flags);
/* 0 for none. */
void tn_sizing_set_soft_max(struct tn_sizing *sizing, size_t bytes);

/* After a pause's evacuation, with the bytes that are then in old. */
void tn_sizing_note_evacuation(struct tn_collector *gc, struct tn_pause_record *pause,
                               size_t old_bytes);
/* After a full collection. */
void tn_sizing_note_full(struct tn_collector *gc, struct tn_pause_record *pause);
/* In the pause of a concurrent cycle that frees what it found dead. */
void tn_sizing_note_cycle(struct tn_collector *gc, struct tn_pause_record *pause, size_t old_bytes);

/* From a running thread, once a cycle has marked: what old will be allowed when it has ended. */
size_t tn_sizing_old_bytes_after_cycle(const struct tn_collector *gc);

/* Whether the heap holds enough for a marking to be worth its cost, were it all dead. */
bool tn_has_memory_at_stake(struct tn_collector *gc);
/* As of the last young pause. Never due without FollowLiveData. */
enum tn_marking_need tn_sizing_marking_need(struct tn_collector *gc);

/* From a mutator that is about to ask for a young pause: waits for a cycle that has fallen behind.
 * Returns whether it did. May collect. */
bool tn_sizing_let_cycle_catch_up(struct tn_collector *gc, struct tn_mutator *m);

static inline size_t tn_sizing_old_bytes_to_keep(const struct tn_sizing *sizing) {
    return tn_old_bytes_to_keep(&sizing->rules, &sizing->history, sizing->sizes);
}

/* A threshold that the user gives is a percentage of a capacity. Were that only the target, the
 * live data alone could pass it, and one cycle would follow another. This capacity keeps them
 * apart. */
size_t tn_capacity_for_threshold(const struct tn_sizing *sizing, size_t percent);

/* Whether a space that is to have `wanted` bytes is enough larger to be worth shrinking. */
static inline bool tn_is_worth_shrinking(size_t capacity, size_t wanted) {
    return capacity > wanted + wanted / 16;
}

/* After a marking for one of these, no memory need be kept for the program's past needs. */
static inline bool tn_is_final(enum tn_cause cause) {
    return cause == TN_CAUSE_SYSTEM_GC || cause == TN_CAUSE_PERIODIC ||
           cause == TN_CAUSE_G1_PERIODIC;
}

/* A pause for one of these is to prepare a marking. Marking takes young objects as alive, so that
 * pause leaves none. */
static inline bool tn_promotes_everything(const struct tn_flags *flags, enum tn_cause cause) {
    return flags->modes.follows_live_data &&
           (cause == TN_CAUSE_PERIODIC || cause == TN_CAUSE_METADATA_THRESHOLD);
}

/* From any running thread. */
static inline void tn_sizing_note_bypass(struct tn_sizing *sizing, size_t bytes) {
    tn_fetch_add(&sizing->bypassed_bytes, bytes);
}

static inline bool tn_bypass_calls_for_pause(const struct tn_sizing *sizing,
                                             const struct tn_flags *flags) {
    return flags->modes.follows_live_data &&
           tn_load_relaxed(&sizing->bypassed_bytes) >= sizing->sizes.young_bytes;
}

#endif
