/* An intrusive, circular, doubly linked list. */
#ifndef TN_BASE_LIST_H
#define TN_BASE_LIST_H

#include "base/compiler.h"

/* Both the head and the links. A link that is in no list points at itself. */
struct tn_list {
    struct tn_list *next, *previous;
};

static inline void tn_list_init(struct tn_list *list) { list->next = list->previous = list; }
static inline bool tn_list_is_empty(const struct tn_list *list) { return list->next == list; }

static inline void tn_list_append(struct tn_list *list, struct tn_list *link) {
    *link = (struct tn_list){list, list->previous};
    list->previous->next = link;
    list->previous = link;
}

static inline void tn_list_remove(struct tn_list *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    tn_list_init(link);
}

/* The body may remove `item`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared. */
#define TN_EACH(T, item, list, member)                                        \
    for (T *item = TN_CONTAINER_OF((list)->next, T, member), *item##_next;    \
         &item->member != (list) &&                                           \
         (item##_next = TN_CONTAINER_OF(item->member.next, T, member), true); \
         item = item##_next)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
