#include "space/card_survey.h"

#include "space/cards.h"

#define PIECE_BYTES TN_MB
/* Asking costs about as much as reading the cards of a tenth of this. */
#define LEAST_HEAP_TO_ASK TN_GB
/* Writing to a discarded page costs about as much as reading it this often. */
#define PAUSES_BEFORE_DISCARDING 8

bool tn_card_survey_init(struct tn_card_survey *survey, const struct tn_memory *memory,
                         bool may_ask) {
    size_t pieces = tn_divide_up(memory->model.bytes, PIECE_BYTES) + 1;
    size_t sample_bytes = TN_SAMPLE_PAGES * tn_os_page_bytes();
    *survey = (struct tn_card_survey){.memory = memory,
                                      .least_bytes = may_ask ? LEAST_HEAP_TO_ASK : SIZE_MAX,
                                      .pieces_per_page =
                                          tn_os_page_bytes() * TN_CARD_BYTES / PIECE_BYTES};
    if (!tn_os_map(memory->probes, &survey->mapping,
                   sample_bytes + pieces * (2 * sizeof(uint64_t) + sizeof(uint32_t) + 1)))
        return false;
    survey->page_flags = (uint64_t *)(survey->mapping.start + sample_bytes);
    survey->pieces = (uint32_t *)(survey->page_flags + 2 * pieces);
    survey->clean_pauses = (uint8_t *)(survey->pieces + pieces);
    return true;
}

void tn_card_survey_destroy(struct tn_card_survey *survey) { tn_os_release(&survey->mapping); }

static size_t piece_of(const struct tn_card_survey *survey, uintptr_t address) {
    return (address - survey->memory->model.start) / PIECE_BYTES;
}

static uintptr_t start_of(const struct tn_card_survey *survey, size_t piece) {
    return survey->memory->model.start + piece * PIECE_BYTES;
}

static uintptr_t page_for(const struct tn_card_survey *survey, const uint8_t *table, size_t page) {
    return (uintptr_t)&table[start_of(survey, page * survey->pieces_per_page) >> TN_CARD_SHIFT];
}

static bool list_touched_pieces(struct tn_card_survey *survey, size_t first, size_t end) {
    size_t first_page = first / survey->pieces_per_page;
    size_t pages = tn_divide_up(end, survey->pieces_per_page) - first_page;
    uint64_t *flags = survey->page_flags,
             *extra_flags = survey->extra_cards ? flags + pages : flags;
    if (!tn_os_read_page_flags(survey->mapping.start,
                               page_for(survey, survey->memory->cards, first_page), pages, flags) ||
        (survey->extra_cards &&
         !tn_os_read_page_flags(survey->mapping.start,
                                page_for(survey, survey->extra_cards, first_page), pages,
                                extra_flags)))
        return false;
    survey->piece_count = 0;
    for (size_t page = 0; page < pages; page++) {
        if (!tn_os_page_is_touched(flags[page] | extra_flags[page])) continue;
        size_t piece = (first_page + page) * survey->pieces_per_page;
        size_t page_end = tn_min(piece + survey->pieces_per_page, end);
        for (piece = tn_max(piece, first); piece < page_end; piece++)
            survey->pieces[survey->piece_count++] = (uint32_t)piece;
    }
    return true;
}

size_t tn_card_survey_begin(struct tn_card_survey *survey, struct tn_extent extent,
                            const uint8_t *extra_cards) {
    size_t first = piece_of(survey, extent.start),
           end = piece_of(survey, extent.end + PIECE_BYTES - 1);
    survey->extent = extent;
    survey->extra_cards = extra_cards;
    survey->piece_count = extent.start < extent.end ? end - first : 0;
    survey->is_listed =
        tn_extent_bytes(extent) >= survey->least_bytes && list_touched_pieces(survey, first, end);
    return survey->piece_count;
}

struct tn_extent tn_card_survey_piece(const struct tn_card_survey *survey, size_t index) {
    size_t piece =
        survey->is_listed ? survey->pieces[index] : piece_of(survey, survey->extent.start) + index;
    return (struct tn_extent){tn_max(start_of(survey, piece), survey->extent.start),
                              tn_min(start_of(survey, piece + 1), survey->extent.end)};
}

struct tn_extent tn_card_survey_narrow(struct tn_card_survey *survey, struct tn_extent piece) {
    if (!survey->is_listed) return piece;
    uint8_t *clean_pauses = &survey->clean_pauses[piece_of(survey, piece.start)];
    uintptr_t start = tn_cards_first_unclean(survey->memory->cards, piece);
    if (survey->extra_cards)
        start = tn_cards_first_unclean(survey->extra_cards, (struct tn_extent){piece.start, start});
    *clean_pauses = start == piece.end ? tn_min(*clean_pauses + 1, PAUSES_BEFORE_DISCARDING) : 0;
    return (struct tn_extent){start, piece.end};
}

static bool is_to_be_discarded(struct tn_card_survey *survey, size_t page) {
    size_t first = page * survey->pieces_per_page, end = first + survey->pieces_per_page;
    struct tn_extent heap = {start_of(survey, first), start_of(survey, end)};
    if (heap.start < survey->extent.start || heap.end > survey->extent.end) return false;
    for (size_t piece = first; piece < end; piece++)
        if (survey->clean_pauses[piece] < PAUSES_BEFORE_DISCARDING) return false;
    for (size_t piece = first; piece < end; piece++) survey->clean_pauses[piece] = 0;
    return tn_cards_first_unclean(survey->memory->cards, heap) == heap.end &&
           (!survey->extra_cards || tn_cards_first_unclean(survey->extra_cards, heap) == heap.end);
}

static void discard(const struct tn_card_survey *survey, size_t first_page, size_t end_page) {
    const uint8_t *tables[] = {survey->memory->cards, survey->extra_cards};
    for (size_t i = 0; i < TN_COUNT_OF(tables) && tables[i]; i++)
        tn_os_discard(page_for(survey, tables[i], first_page),
                      page_for(survey, tables[i], end_page));
}

void tn_card_survey_end(struct tn_card_survey *survey) {
    size_t first_page = 0, end_page = 0; /* a run that is yet to be discarded */
    for (size_t i = 0; survey->is_listed && i < survey->piece_count; i++) {
        size_t page = survey->pieces[i] / survey->pieces_per_page;
        if (survey->pieces[i] % survey->pieces_per_page || !is_to_be_discarded(survey, page))
            continue;
        if (page != end_page) {
            discard(survey, first_page, end_page);
            first_page = page;
        }
        end_page = page + 1;
    }
    discard(survey, first_page, end_page);
}
