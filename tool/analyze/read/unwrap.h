/* Text copied from a terminal or a narrow page can be broken at a fixed column, even in the middle
 * of a number. The grammar accepts line breaks between words, so it is enough to move each such
 * break to the end of its word; line numbers stay as they are. */
#ifndef TENURE_ANALYZE_UNWRAP_H
#define TENURE_ANALYZE_UNWRAP_H

#include <stddef.h>

/* The column at which the sample was broken, or zero if it was not. */
size_t find_wrap_width(const char *sample, const char *end);

/* Mends the lines from `fresh` up to the newline at `last_break`, which stays where it is. The
 * lines from `text` to `fresh` have been mended before. */
void mend_wrapped_words(char *text, char *fresh, char *last_break, size_t width);

#endif
