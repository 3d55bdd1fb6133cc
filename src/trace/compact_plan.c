/* Deciding where everything goes. This reads the mark bitmap, and only a header for each move. */
#include "space/cards.h"
#include "space/marks.h"
#include "space/offsets.h"
#include "trace/compact.h"

/* A move of this size is still in the cache when its references are updated. */
#define BLOCK_BYTES (128 * TN_KB)
/* When the system has no memory for a plan with many pins, each pin holds this much in place. */
#define COARSE_BYTES (8 * BLOCK_BYTES)
#define LIGHT_UNITS_PER_WORKER 32

static uintptr_t card_start(uintptr_t address) { return tn_align_down(address, TN_CARD_BYTES); }

static size_t card_index(const struct tn_compactor *c, uintptr_t address) {
    return (address - c->memory->model.start) >> TN_CARD_SHIFT;
}

struct plan_size {
    size_t block_bytes, blocks, moves, gaps;
};

/* A move ends with its block, on either side of an obstacle, or where the free
 * extent that it goes to does. Each area and each obstacle makes one free extent. */
static struct plan_size plan_size(const struct tn_compactor *c, size_t block_bytes,
                                  size_t obstacles) {
    size_t gaps = c->max_areas + obstacles;
    size_t blocks = c->memory->model.bytes / block_bytes + c->max_areas;
    return (struct plan_size){block_bytes, blocks, blocks + 2 * obstacles + gaps, gaps};
}

static struct plan_size coarse_plan_size(const struct tn_compactor *c) {
    return plan_size(c, COARSE_BYTES, c->memory->model.bytes / COARSE_BYTES + c->max_areas);
}

static size_t plan_bytes(struct plan_size size) {
    return size.blocks * sizeof(struct tn_block) + size.moves * sizeof(struct tn_move) +
           size.gaps * sizeof(struct tn_gap);
}

bool tn_compactor_init(struct tn_compactor *c, const struct tn_memory *memory, size_t max_areas) {
    struct tn_probes *probes = memory->probes;
    c->memory = memory;
    c->max_areas = max_areas;
    size_t bitmap_bytes =
        tn_align_up((memory->model.bytes >> TN_CARD_SHIFT) / 8 + TN_WORD, tn_os_page_bytes());
    if (!tn_os_map(probes, &c->area_mapping, max_areas * sizeof *c->areas) ||
        !tn_os_map(probes, &c->pin_mapping, 2 * bitmap_bytes) ||
        !tn_os_map(
            probes, &c->plan,
            tn_max(plan_bytes(plan_size(c, BLOCK_BYTES, 0)), plan_bytes(coarse_plan_size(c)))))
        return false;
    c->areas = (struct tn_area *)c->area_mapping.start;
    c->pinned_cards = (uint64_t *)c->pin_mapping.start;
    c->fixed_cards = c->pinned_cards + bitmap_bytes / TN_WORD;
    return true;
}

void tn_compactor_destroy(struct tn_compactor *c) {
    tn_os_release(&c->area_mapping);
    tn_os_release(&c->pin_mapping);
    tn_os_release(&c->plan);
}

void tn_compactor_begin(struct tn_compactor *c) {
    if (c->pinned_card_count) tn_os_zero((uintptr_t)c->pinned_cards, (uintptr_t)c->fixed_cards);
    c->pinned_card_count = c->area_count = c->block_count = c->move_count = c->gap_count = 0;
    c->last_whole_move = NULL;
}

void tn_compactor_pin(struct tn_compactor *c, tn_ref object) {
    size_t card = card_index(c, object);
    uint64_t *word = &c->pinned_cards[card / 64], bit = tn_bit(card);
    if (!(tn_load_relaxed(word) & bit) && !(tn_fetch_or(word, bit) & bit))
        tn_fetch_add(&c->pinned_card_count, 1);
}

void tn_compactor_note_fixed(struct tn_compactor *c, tn_ref object) {
    size_t card = card_index(c, object);
    if (!tn_load_relaxed(&c->has_fixed)) tn_store_relaxed(&c->has_fixed, true);
    if (!tn_bits_test(c->fixed_cards, card)) tn_fetch_or(&c->fixed_cards[card / 64], tn_bit(card));
}

/* Of the marked objects that start in `card`. */
static bool has_fixed_object(const struct tn_memory *memory, struct tn_extent card) {
    tn_ref object = card.start;
    if (tn_is_marked(memory, object)) object = tn_offsets_lookup(memory, object);
    for (; (object = tn_next_marked(memory, object, card.end)) < card.end;
         object = tn_min(tn_object_end(&memory->model, object), card.end))
        if (object >= card.start && tn_header_stays(tn_header_load(object))) return true;
    return false;
}

void tn_compactor_pin_fixed(struct tn_compactor *c, struct tn_extent occupied) {
    size_t end = card_index(c, tn_align_up(occupied.end, TN_CARD_BYTES));
    for (size_t card = card_index(c, occupied.start);
         (card = tn_bits_find(c->fixed_cards, card, end, true)) < end; card++) {
        uintptr_t start = c->memory->model.start + (card << TN_CARD_SHIFT);
        if (has_fixed_object(
                c->memory, (struct tn_extent){start, tn_min(start + TN_CARD_BYTES, occupied.end)}))
            tn_compactor_pin(c, start);
        else
            c->fixed_cards[card / 64] &= ~tn_bit(card);
    }
}

void tn_compactor_add(struct tn_compactor *c, struct tn_area area) {
    TN_CHECK(c->area_count < c->max_areas);
    c->areas[c->area_count++] = area;
}

/* ---- Surveying ---- */

/* Where the units of the cards below `cut` end: there, or with the object that straddles it. */
static uintptr_t end_of_units(const struct tn_memory *memory, const struct tn_area *area,
                              uintptr_t cut) {
    if (cut >= area->top) return area->top;
    if (!tn_is_marked(memory, cut)) return cut;
    tn_ref object = tn_offsets_lookup(memory, cut);
    return object == cut ? cut : tn_object_end(&memory->model, object);
}

static void add_blocks(struct tn_compactor *c, size_t index, size_t block_bytes) {
    const struct tn_area *area = &c->areas[index];
    for (uintptr_t start = area->start; start < area->top; start += block_bytes)
        c->blocks[c->block_count++] = (struct tn_block){
            .cards = {start, tn_min(start + block_bytes, area->top)}, .area = index};
}

/* It also cleans the block's cards, which the moves dirty anew. */
static void survey_block(void *context, size_t index, unsigned worker) {
    (void)worker;
    const struct tn_compactor *c = context;
    struct tn_block *block = &c->blocks[index];
    const struct tn_area *area = &c->areas[block->area];
    struct tn_extent cards = block->cards;
    tn_cards_clear(c->memory->cards, cards);
    uintptr_t start =
        cards.start == area->start ? cards.start : end_of_units(c->memory, area, cards.start);
    start = tn_next_marked(c->memory, start, cards.end);
    if (start >= cards.end) return;
    block->units = (struct tn_extent){start, end_of_units(c->memory, area, cards.end)};
    block->bytes = tn_marked_bytes(c->memory, start, cards.end) + (block->units.end - cards.end);
}

/* ---- Placing. By Invariant [slide], a unit always fits at last: where it is. ---- */

struct planner {
    struct tn_compactor *c;
    bool is_coarse;
    size_t area; /* the destination */
    uintptr_t top;
    size_t obstacle;   /* no move before this one stays in the destination's way */
    size_t passed;     /* the moves before this one end below the destination's top */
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

/* Whether the destination has passed an address in the source of `move`. */
static bool is_behind(const struct planner *p, const struct tn_move *move, uintptr_t address) {
    return move->area < p->area || (move->area == p->area && address < p->top);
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
    TN_CHECK(p->area < move->area ||
             (p->area == move->area && p->top <= move->from.start)); /* Invariant [slide] */
    move->to = p->top;
    while (p->passed < c->move_count &&
           is_behind(p, &c->moves[p->passed], c->moves[p->passed].from.end - 1))
        p->passed++;
    p->top += move->bytes;
    while (p->overlapped < c->move_count &&
           is_behind(p, &c->moves[p->overlapped], c->moves[p->overlapped].from.start))
        p->overlapped++;
    move->first_awaited = p->passed;
    move->end_awaited = p->overlapped;
    c->areas[p->area].planned_bytes += move->bytes;
}

static uintptr_t next_pinned_card(const struct tn_compactor *c, uintptr_t start, uintptr_t end) {
    if (!c->pinned_card_count) return end;
    size_t card = tn_bits_find(c->pinned_cards, card_index(c, start), card_index(c, end), true);
    return c->memory->model.start + (card << TN_CARD_SHIFT);
}

bool tn_compactor_has_pinned(const struct tn_compactor *c, struct tn_extent range) {
    return next_pinned_card(c, range.start, range.end) < range.end;
}

static void place_whole(struct tn_compactor *c, struct tn_move move) {
    move.to = c->areas[move.area].whole_to;
    move.first_awaited = c->last_whole_move ? (size_t)(c->last_whole_move - c->moves) : 0;
    move.end_awaited = c->move_count;
    c->areas[move.area].planned_bytes = move.bytes;
    c->last_whole_move = &c->moves[c->move_count];
    c->moves[c->move_count++] = move;
}

/* Plans the first part of `rest`, as far as the next pin or the end of a free extent. */
static struct tn_move place_part(struct planner *p, struct tn_move rest) {
    struct tn_compactor *c = p->c;
    struct tn_area *area = &c->areas[rest.area];
    struct tn_move move = rest;
    uintptr_t card = card_start(move.from.start), pin = next_pinned_card(c, card, move.cut);
    move.stays = area->stays || (p->is_coarse ? pin < move.cut : pin == card);
    if (pin < move.cut && !p->is_coarse)
        cut_move(c, &move, pin == card ? card + TN_CARD_BYTES : pin);
    area->has_pinned |= move.stays;
    if (move.stays) {
        move.to = move.from.start;
        area->planned_bytes += move.bytes;
    } else {
        place(p, &move);
    }
    return c->moves[c->move_count++] = move;
}

static void place_block(struct planner *p, const struct tn_block *block) {
    struct tn_move rest = {.from = block->units,
                           .cut = tn_align_up(block->cards.end, TN_CARD_BYTES),
                           .bytes = block->bytes,
                           .area = block->area};
    if (p->c->areas[block->area].whole_to) {
        place_whole(p->c, rest);
        return;
    }
    while (rest.bytes) {
        struct tn_move part = place_part(p, rest);
        rest.bytes -= part.bytes;
        rest.from.start = tn_next_marked(p->c->memory, part.from.end, rest.from.end);
    }
}

static void place_blocks(void *context, unsigned job) {
    (void)job;
    struct planner *p = context;
    for (size_t i = 0; i < p->c->block_count; i++)
        if (p->c->blocks[i].bytes) place_block(p, &p->c->blocks[i]);
    while (next_free_extent(p)) continue;
}

/* ---- Forwarding ---- */

/* It also cleans the cards that start in the destination, which may lie above every block. */
static void forward_move(void *context, size_t index, unsigned worker) {
    (void)worker;
    const struct tn_compactor *c = context;
    const struct tn_move *move = &c->moves[index];
    uint64_t *table = c->memory->forwarding;
    const uint64_t *marks = c->memory->marks;
    uintptr_t first = card_start(move->from.start);
    /* The words before its first object belong to the move before it. */
    uintptr_t to = move->to - tn_marked_bytes(c->memory, first, move->from.start);
    for (size_t card = first >> TN_CARD_SHIFT; card < move->cut >> TN_CARD_SHIFT; card++) {
        table[card] = move->stays ? TN_UNIT_STAYS : to;
        to += tn_popcount(marks[card]) * TN_WORD;
    }
    tn_cards_clear(c->memory->cards, (struct tn_extent){tn_align_up(move->to, TN_CARD_BYTES),
                                                        move->to + move->bytes});
}

/* ---- The plan ---- */

/* Returns the size of a block: COARSE_BYTES if there is no room for more. */
static size_t make_room_for_plan(struct tn_compactor *c) {
    struct plan_size size = plan_size(c, BLOCK_BYTES, c->pinned_card_count);
    bool fits = plan_bytes(size) <= c->plan.bytes;
    bool has_grown = !fits && tn_os_map(c->memory->probes, &c->plan_with_pins, plan_bytes(size));
    if (!fits && !has_grown) size = coarse_plan_size(c);
    c->blocks = (struct tn_block *)(has_grown ? c->plan_with_pins.start : c->plan.start);
    c->moves = (struct tn_move *)(c->blocks + size.blocks);
    c->gaps = (struct tn_gap *)(c->moves + size.moves);
    return size.block_bytes;
}

void tn_compactor_run_light_phase(struct tn_compactor *c, const char *name, size_t units,
                                  tn_unit_fn *run) {
    tn_run_phase(c->pool,
                 (struct tn_phase){name, units, run, c, .units_per_worker = LIGHT_UNITS_PER_WORKER,
                                   .max_workers = c->workers});
}

void tn_compactor_plan(struct tn_compactor *c, struct tn_workers *pool, unsigned workers) {
    c->pool = pool;
    c->workers = workers;
    size_t block_bytes = make_room_for_plan(c);
    struct planner p = {.c = c, .is_coarse = block_bytes == COARSE_BYTES, .top = c->areas[0].start};
    for (size_t index = 0; index < c->area_count; index++) add_blocks(c, index, block_bytes);
    tn_compactor_run_light_phase(c, "survey", c->block_count, survey_block);
    tn_workers_run(pool, "place", 1, place_blocks, &p);
    tn_compactor_run_light_phase(c, "forward", c->move_count, forward_move);
}
