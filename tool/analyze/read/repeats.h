/* Recognises lines that a log shipper delivered twice: one after the other, or as a stretch that is
 * sent again.
 *
 * A line with a time stamp cannot be printed again once the clock has moved on, so its second
 * coming is a repeat, and so are the lines after it for as long as they match those after the
 * first. */
#ifndef TENURE_ANALYZE_REPEATS_H
#define TENURE_ANALYZE_REPEATS_H

#include <string.h>

#include "support.h"

enum { REMEMBERED_LINES = 1 << 14 };

/* What is known of a line. Short stops, and records without stamps, can happen to be alike. */
enum line_trait {
    LINE_IS_GC = 1,
    LINE_CAN_RECUR = 2,
    LINE_HAS_STAMP = 4,
    LINE_HAS_DATE = 8,
    LINE_IS_UNIQUE = 16, /* even within its millisecond */
    LINE_WAS_DOUBLED = 32,
};

/* All zeroes is the start of a file. Lines are numbered from 1, without the repeats. */
struct repeats {
    uint64_t hashes[REMEMBERED_LINES]; /* by number, in a ring */
    uint8_t traits[REMEMBERED_LINES];  /* the same */
    struct {
        uint16_t hash_top, number_bottom;
    } stamped[REMEMBERED_LINES]; /* by hash */
    uint64_t count;
    uint64_t resent;   /* the line that comes next if a stretch is being sent again, or zero */
    uint64_t jvm_from; /* an uptime is unique only since the latest JVM started */
    uint64_t tick, tick_from; /* a hash of the latest stamp, and the first line that has it */
    bool is_doubling;         /* the last line of GC but one came twice */
    int64_t found;
};

static inline uint64_t hash_of_piece(const void *sixteen_bytes, uint64_t key) {
    __extension__ typedef unsigned __int128 product;
    uint64_t words[2];
    memcpy(words, sixteen_bytes, sizeof words);
    product mixed = (product)(words[0] ^ 0x9E3779B97F4A7C15) * (words[1] ^ key);
    return (uint64_t)mixed ^ (uint64_t)(mixed >> 64);
}

/* Each piece has a key of its own instead of the hash so far, so that none waits for another. */
static inline uint64_t hash_of_line(const char *at, size_t length, uint64_t seed) {
    enum { PIECE = 16 };
    uint64_t key = (seed + length) ^ 0xC2B2AE3D27D4EB4F, hash = 0;
    if (length < PIECE) return hash_of_piece(memcpy((char[PIECE]){0}, at, length), key);
    const char *last = at + length - PIECE; /* which overlaps the one before */
    for (; at < last; at += PIECE, key += 0x165667B19E3779F9) hash += hash_of_piece(at, key);
    return hash + hash_of_piece(last, key);
}

/* Zero unless the line must be a repeat of the one with this number. */
static inline uint64_t number_of_original(const struct repeats *repeats, uint64_t hash) {
    if (repeats->stamped[hash % REMEMBERED_LINES].hash_top != hash >> 48) return 0;
    uint64_t age = (repeats->count - repeats->stamped[hash % REMEMBERED_LINES].number_bottom) %
                   REMEMBERED_LINES;
    uint64_t number = repeats->count - age;
    if (repeats->hashes[number % REMEMBERED_LINES] != hash) return 0;
    unsigned traits = repeats->traits[number % REMEMBERED_LINES];
    bool is_past =
        traits & LINE_IS_UNIQUE || (traits & LINE_HAS_STAMP && number < repeats->tick_from);
    return is_past && (traits & LINE_HAS_DATE || number > repeats->jvm_from) ? number : 0;
}

static inline bool doubles_last_line(struct repeats *repeats, uint64_t hash) {
    uint8_t *traits = &repeats->traits[repeats->count % REMEMBERED_LINES];
    if (!(*traits & LINE_IS_GC)) return false;
    bool is_double =
        hash == repeats->hashes[repeats->count % REMEMBERED_LINES] &&
        (!(*traits & LINE_CAN_RECUR) || (repeats->is_doubling && !(*traits & LINE_WAS_DOUBLED)));
    if (is_double) *traits |= LINE_WAS_DOUBLED;
    repeats->is_doubling = *traits & LINE_WAS_DOUBLED;
    return is_double;
}

/* Takes the next line. The functions below are about the last one that was no repeat. */
static inline bool is_repeat(struct repeats *repeats, uint64_t hash, bool may_have_stamp) {
    uint64_t first = repeats->resent;
    if (!first || first > repeats->count || repeats->hashes[first % REMEMBERED_LINES] != hash)
        first = may_have_stamp ? number_of_original(repeats, hash) : 0;
    repeats->resent = first ? first + 1 : 0;
    if (doubles_last_line(repeats, hash) || first) {
        repeats->found++;
        return true;
    }
    repeats->hashes[++repeats->count % REMEMBERED_LINES] = hash;
    repeats->traits[repeats->count % REMEMBERED_LINES] = 0;
    return false;
}

/* `tick` stands for the line's stamp, if the traits say that it has one. */
static inline void note_line(struct repeats *repeats, unsigned traits, uint64_t tick) {
    repeats->traits[repeats->count % REMEMBERED_LINES] |= traits;
    if (!(traits & LINE_HAS_STAMP)) return;
    uint64_t hash = repeats->hashes[repeats->count % REMEMBERED_LINES];
    repeats->stamped[hash % REMEMBERED_LINES].hash_top = (uint16_t)(hash >> 48);
    repeats->stamped[hash % REMEMBERED_LINES].number_bottom = (uint16_t)repeats->count;
    if (tick != repeats->tick) repeats->tick_from = repeats->count;
    repeats->tick = tick;
}

static inline void note_start_of_jvm(struct repeats *repeats) {
    repeats->jvm_from = repeats->count;
}

#endif
