/* Deciding where everything goes. This reads the mark bitmap, and only a header for each move. */
#include "space/marks.h"
#include "space/offsets.h"
#include "trace/compact.h"

/* A move of this size is still in the cache when its references are updated. */
#define MOVE_BYTES (128 * TN_KB)
/* When the system has no memory for a plan with many pins, each pin holds this much in place. */
#define COARSE_BYTES (8 * MOVE_BYTES)

static uintptr_t card_start(uintptr_t address) { return tn_align_down(address, TN_CARD_BYTES); }

static size_t card_index(const struct tn_compactor *c, uintptr_t address) {
    return (address - c->memory->model.start) >> TN_CARD_SHIFT;
}

struct plan_size {
    size_t moves, gaps;
};

/* A move ends after `move_bytes`, with its area, on either side of an obstacle, or where the free
 * extent that it goes to does. Each area and each obstacle makes one free extent. */
static struct plan_size plan_size(const struct tn_compactor *c, size_t move_bytes,
                                  size_t obstacles) {
    size_t gaps = c->max_areas + obstacles;
    return (struct plan_size){
        c->memory->model.bytes / move_bytes + c->max_areas + 2 * obstacles + gaps, gaps};
}

static struct plan_size coarse_plan_size(const struct tn_compactor *c) {
    return plan_size(c, COARSE_BYTES, c->memory->model.bytes / COARSE_BYTES + c->max_areas);
}

static size_t plan_bytes(struct plan_size size) {
    return size.moves * sizeof(struct tn_move) + size.gaps * sizeof(struct tn_gap);
}

bool tn_compactor_init(struct tn_compactor *c, const struct tn_memory *memory, size_t max_areas) {
    struct tn_probes *probes = memory->probes;
    c->memory = memory;
    c->max_areas = max_areas;
    if (!tn_os_map(probes, &c->area_mapping, max_areas * sizeof *c->areas) ||
        !tn_os_map(probes, &c->pin_mapping, (memory->model.bytes >> TN_CARD_SHIFT) / 8 + TN_WORD) ||
        !tn_os_map(
            probes, &c->plan,
            tn_max(plan_bytes(plan_size(c, MOVE_BYTES, 0)), plan_bytes(coarse_plan_size(c)))))
        return false;
    c->areas = (struct tn_area *)c->area_mapping.start;
    c->pinned_cards = (uint64_t *)c->pin_mapping.start;
    return true;
}

void tn_compactor_destroy(struct tn_compactor *c) {
    tn_os_release(&c->area_mapping);
    tn_os_release(&c->pin_mapping);
    tn_os_release(&c->plan);
}

void tn_compactor_begin(struct tn_compactor *c) {
    if (c->pinned_card_count)
        tn_os_zero(c->pin_mapping.start, c->pin_mapping.start + c->pin_mapping.bytes);
    c->pinned_card_count = c->area_count = c->move_count = c->gap_count = 0;
}

void tn_compactor_pin(struct tn_compactor *c, tn_ref object) {
    size_t card = card_index(c, object);
    uint64_t *word = &c->pinned_cards[card / 64], bit = tn_bit(card);
    if (!(tn_load_relaxed(word) & bit) && !(tn_fetch_or(word, bit) & bit))
        tn_fetch_add(&c->pinned_card_count, 1);
}

void tn_compactor_add(struct tn_compactor *c, struct tn_area area) {
    TN_CHECK(c->area_count < c->max_areas);
    c->areas[c->area_count++] = area;
}

/* The destination never passes the source, so a unit always fits at last: where it is. */
struct planner {
    struct tn_compactor *c;
    bool is_coarse;
    size_t area; /* the destination */
    uintptr_t top;
    size_t obstacle;   /* no move before this one stays in the destination's way */
    size_t overlapped; /* the moves before this one start below the destination's top */
};

static const struct tn_move *next_obstacle(struct planner *p) {
    struct tn_compactor *c = p->c;
    while (p->obstacle < c->move_count &&
           (!c->moves[p->obstacle].stays || c->moves[p->obstacle].area < p->area))
        p->obstacle++;
    bool in_area = p->obstacle < c->move_count && c->moves[p->obstacle].area == p->area;
    return in_area ? &c->moves[p->obstacle] : NULL;
}

static size_t room(struct planner *p) {
    const struct tn_move *obstacle = next_obstacle(p);
    if (p->c->areas[p->area].stays) return 0;
    return (obstacle ? obstacle->from.start : p->c->areas[p->area].end) - p->top;
}

/* Leaves the rest of the free extent as a gap. Returns false after the last one. */
static bool next_free_extent(struct planner *p) {
    struct tn_compactor *c = p->c;
    const struct tn_move *obstacle = next_obstacle(p);
    size_t bytes = room(p);
    if (bytes) c->gaps[c->gap_count++] = (struct tn_gap){{p->top, p->top + bytes}, p->area};
    if (obstacle) {
        p->top = obstacle->from.end;
        p->obstacle++;
        return true;
    }
    if (++p->area == c->area_count) return false;
    p->top = c->areas[p->area].start;
    return true;
}

/* Where the units of the cards below `cut` end: there, or with the object that straddles it. */
static uintptr_t end_of_units(const struct tn_memory *memory, const struct tn_area *area,
                              uintptr_t cut) {
    if (cut >= area->top) return area->top;
    if (!tn_is_marked(memory, cut)) return cut;
    tn_ref object = tn_offsets_lookup(memory, cut);
    return object == cut ? cut : tn_object_end(&memory->model, object);
}

/* The card of the first unit from `start` on that does not fit in `bytes`. */
static uintptr_t first_unit_beyond(const struct tn_memory *memory, const struct tn_area *area,
                                   uintptr_t start, size_t bytes) {
    uintptr_t word = tn_bits_select(memory->marks, start / TN_WORD, bytes / TN_WORD) * TN_WORD;
    uintptr_t card = card_start(word);
    bool in_straddler = word < end_of_units(memory, area, card);
    return in_straddler ? card_start(tn_offsets_lookup(memory, card)) : card;
}

static void cut_move(const struct tn_compactor *c, struct tn_move *move, uintptr_t cut) {
    move->cut = cut;
    move->from.end = end_of_units(c->memory, &c->areas[move->area], cut);
    move->bytes = tn_marked_bytes(c->memory, move->from.start, move->from.end);
}

/* Gives the move a destination, cutting it short if only a part fits. */
static void place(struct planner *p, struct tn_move *move) {
    struct tn_compactor *c = p->c;
    while (move->bytes > room(p)) {
        uintptr_t cut =
            first_unit_beyond(c->memory, &c->areas[move->area], move->from.start, room(p));
        if (cut > move->from.start)
            cut_move(c, move, cut);
        else
            TN_CHECK(next_free_extent(p));
    }
    move->to = p->top;
    p->top += move->bytes;
    c->areas[p->area].planned_bytes += move->bytes;
    for (; p->overlapped < c->move_count; p->overlapped++) {
        const struct tn_move *earlier = &c->moves[p->overlapped];
        if (earlier->area > p->area || (earlier->area == p->area && earlier->from.start >= p->top))
            break;
    }
    move->waits_for = p->overlapped;
}

static uintptr_t next_pinned_card(const struct tn_compactor *c, uintptr_t start, uintptr_t end) {
    if (!c->pinned_card_count) return end;
    size_t card = tn_bits_find(c->pinned_cards, card_index(c, start), card_index(c, end), true);
    return c->memory->model.start + (card << TN_CARD_SHIFT);
}

bool tn_compactor_has_pinned(const struct tn_compactor *c, struct tn_extent range) {
    return next_pinned_card(c, range.start, range.end) < range.end;
}

static void plan_whole_move(struct tn_compactor *c, size_t index) {
    struct tn_area *area = &c->areas[index];
    struct tn_move move = {
        .from.start = area->start, .to = area->whole_to, .area = index, .waits_for = c->move_count};
    cut_move(c, &move, area->start + TN_CARD_BYTES);
    area->planned_bytes = move.bytes;
    c->moves[c->move_count++] = move;
}

static void plan_area(struct planner *p, size_t index) {
    struct tn_compactor *c = p->c;
    struct tn_area *area = &c->areas[index];
    uintptr_t last_cut = tn_align_up(area->top, TN_CARD_BYTES);
    for (uintptr_t start = area->start;
         (start = tn_next_marked(c->memory, start, area->top)) < area->top;) {
        struct tn_move move = {.from.start = start, .to = start, .area = index};
        uintptr_t card = card_start(start);
        uintptr_t limit = tn_min(card + (p->is_coarse ? COARSE_BYTES : MOVE_BYTES), last_cut);
        uintptr_t cut = next_pinned_card(c, card, limit);
        move.stays = area->stays || (p->is_coarse ? cut < limit : cut == card);
        if (move.stays) cut = p->is_coarse ? limit : card + TN_CARD_BYTES;
        cut_move(c, &move, cut);
        area->has_pinned |= move.stays;
        if (move.stays)
            area->planned_bytes += move.bytes;
        else
            place(p, &move);
        c->moves[c->move_count++] = move;
        start = move.from.end;
    }
}

static void fill_forwarding_table(void *context, unsigned job) {
    (void)job;
    struct tn_compactor *c = context;
    uint64_t *table = c->memory->forwarding;
    const uint64_t *marks = c->memory->marks;
    for (size_t index; (index = tn_fetch_add(&c->claim, 1)) < c->move_count;) {
        const struct tn_move *move = &c->moves[index];
        uintptr_t first = card_start(move->from.start);
        /* The words before its first object belong to the move before it. */
        uintptr_t to = move->to - tn_marked_bytes(c->memory, first, move->from.start);
        for (size_t card = first >> TN_CARD_SHIFT; card < move->cut >> TN_CARD_SHIFT; card++) {
            table[card] = move->stays ? TN_UNIT_STAYS : to;
            to += tn_popcount(marks[card]) * TN_WORD;
        }
    }
}

/* Returns false if there is room only for a coarse plan. */
static bool make_room_for_plan(struct tn_compactor *c) {
    struct plan_size size = plan_size(c, MOVE_BYTES, c->pinned_card_count);
    bool fits = plan_bytes(size) <= c->plan.bytes;
    bool has_grown = !fits && tn_os_map(c->memory->probes, &c->plan_with_pins, plan_bytes(size));
    if (!fits && !has_grown) size = coarse_plan_size(c);
    c->moves = (struct tn_move *)(has_grown ? c->plan_with_pins.start : c->plan.start);
    c->gaps = (struct tn_gap *)(c->moves + size.moves);
    return fits || has_grown;
}

void tn_compactor_plan(struct tn_compactor *c, struct tn_workers *pool, unsigned workers) {
    struct planner p = {.c = c, .is_coarse = !make_room_for_plan(c), .top = c->areas[0].start};
    for (size_t index = 0; index < c->area_count; index++) {
        if (c->areas[index].whole_to)
            plan_whole_move(c, index);
        else
            plan_area(&p, index);
    }
    while (next_free_extent(&p)) continue;
    c->claim = 0;
    tn_workers_run(pool, "forward", workers, fill_forwarding_table, c);
}
