/* Takes numbers, sizes and dates out of text that the grammar has already matched.
 *
 * Each take_ function passes over whatever precedes its field, and advances the span beyond it.
 * Either decimal mark is read. A missing field gives ABSENT. */
#ifndef TENURE_ANALYZE_FIELDS_H
#define TENURE_ANALYZE_FIELDS_H

#include "model/event.h"
#include "read/lexer.h"

/* Larger values are cut down to this, so that adding a few of them cannot overflow. */
#define MAX_FIELD INT64_C(1000000000000000)

/* The next number, times `scale`. */
int64_t take_number(struct span *text, double scale);

/* From the last number of a text that has one, to its end. */
struct span last_number_in(struct span text);

/* The next number that has a unit from B to T. */
int64_t take_size_kb(struct span *text);

/* 1K->2K, 1K->2K(3K) or 1K(3K)->2K(3K). */
struct change take_change(struct span *text);

/* 1K(3K), as a change in which nothing changed. */
struct change take_occupancy(struct span *text);

struct stamp stamp_before(const struct token *token);

#endif
