/* Flags pasted from a `java` command or from the head of a GC log. */
#ifndef TENURE_TOOL_FLAGS_PASTED_H
#define TENURE_TOOL_FLAGS_PASTED_H

#include <stdbool.h>
#include <stddef.h>

struct word_list {
    const char **words;
    size_t count;
};

bool is_pasted_line(struct word_list line);

/* Adds each word to one of two lists, which have room for them all. */
void sort_pasted_line(struct word_list line, struct word_list *known, struct word_list *ignored);

#endif
