/* Finding the dirty cards of a large heap without reading all the clean ones.
 *
 * The barrier writes one byte and keeps no summary. But the kernel keeps one: a page of the card
 * table that has not been written since it was discarded is all clean. So a page that stays clean
 * for some pauses is discarded, and each pause asks which pages exist. Where the kernel does not
 * say, or the table is small, every card is read.
 *
 * A survey lasts for one evacuation, and cuts what is to be scanned into *pieces* of a megabyte. */
#ifndef TN_SPACE_CARD_SURVEY_H
#define TN_SPACE_CARD_SURVEY_H

#include "space/memory.h"

struct tn_card_survey {
    const struct tn_memory *memory;
    size_t least_bytes;        /* of heap, for which to ask the kernel */
    size_t pieces_per_page;    /* of the table */
    struct tn_mapping mapping; /* the sample for tn_os_read_page_flags(), and these three */
    uint64_t *page_flags;
    uint32_t *pieces;      /* those that may have a dirty card, by their number in the heap */
    uint8_t *clean_pauses; /* by piece: for how many in a row it has had none */

    struct tn_extent extent;
    const uint8_t *extra_cards;
    bool is_listed; /* otherwise all the pieces of `extent` are scanned */
    size_t piece_count;
};

bool tn_card_survey_init(struct tn_card_survey *survey, const struct tn_memory *memory,
                         bool may_ask);
void tn_card_survey_destroy(struct tn_card_survey *survey);

/* At a safepoint. `extra_cards` is a second table whose cards count too, or NULL. Returns the
 * number of pieces. */
size_t tn_card_survey_begin(struct tn_card_survey *survey, struct tn_extent extent,
                            const uint8_t *extra_cards);
struct tn_extent tn_card_survey_piece(const struct tn_card_survey *survey, size_t index);
/* For a piece, or its part that holds old objects: what is left to scan of it, which is nothing if
 * it is clean. Workers may call this at once for different pieces. */
struct tn_extent tn_card_survey_narrow(struct tn_card_survey *survey, struct tn_extent piece);
/* After the evacuation has dirtied the cards that it needs. */
void tn_card_survey_end(struct tn_card_survey *survey);

#endif
