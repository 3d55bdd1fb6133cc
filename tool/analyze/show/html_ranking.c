/* Ranks a log's events, so that a page without room for everything keeps what matters. */
#include <stdlib.h>
#include <string.h>

#include "show/html_parts.h"

struct contender {
    int64_t ns;
    uint32_t index;
    enum event_type type;
};

static int by_type_and_length(const void *left, const void *right) {
    const struct contender *a = left, *b = right;
    if (a->type != b->type) return order_of(a->type, b->type);
    return a->ns != b->ns ? order_of(b->ns, a->ns) : order_of(a->index, b->index);
}

static int by_place(const void *left, const void *right) {
    const struct place *a = left, *b = right;
    return a->line != b->line ? order_of(a->line, b->line) : strcmp(a->file, b->file);
}

/* Any object with a file and a line cites that line, however deep it lies. */
static void find_citations(struct ranking *ranking, json_object *node) {
    if (json_object_is_type(node, json_type_array))
        for (size_t i = 0; i < json_object_array_length(node); i++)
            find_citations(ranking, json_object_array_get_idx(node, i));
    if (!json_object_is_type(node, json_type_object)) return;
    const char *file = json_object_get_string(json_object_object_get(node, "file"));
    int64_t line = json_object_get_int64(json_object_object_get(node, "line"));
    if (file && line > 0) PUSH(ranking->cited, (struct place){file, line});
    json_object_iter member;
    json_object_object_foreachC(node, member) find_citations(ranking, member.val);
}

static bool is_cited(const struct ranking *ranking, const struct entry *entry) {
    struct place place = entry_place(entry);
    return ranking->cited.count > 0 &&
           bsearch(&place, ranking->cited.at, ranking->cited.count, sizeof place, by_place);
}

void ranking_make(struct ranking *ranking, const struct summary *summary, json_object *report) {
    *ranking = (struct ranking){.summary = summary};
    static const char *const citers[] = {"findings", "runs", "unreadable", "missing"};
    for (size_t i = 0; i < COUNT_OF(citers); i++)
        find_citations(ranking, json_object_object_get(report, citers[i]));
    if (ranking->cited.count > 0)
        qsort(ranking->cited.at, ranking->cited.count, sizeof *ranking->cited.at, by_place);

    VECTOR(struct contender) contenders = {0};
    struct replay replay;
    replay_start(&replay, summary->log, &summary->range);
    for (const struct entry *entry; (entry = replay_next(&replay));) {
        /* A safepoint that is long only for the pause in it tells nothing new. */
        int64_t ns =
            entry->event.type == EVENT_SAFEPOINT ? entry->lost_us * 1000 : entry->event.duration_ns;
        if (!is_cited(ranking, entry))
            PUSH(contenders,
                 (struct contender){ns, (uint32_t)ranking->ranks.count, entry->event.type});
        PUSH(ranking->ranks, 0);
    }
    if (contenders.count > 0)
        qsort(contenders.at, contenders.count, sizeof *contenders.at, by_type_and_length);
    for (size_t first = 0, end = 0; first < contenders.count; first = end) {
        while (end < contenders.count && contenders.at[end].type == contenders.at[first].type)
            end++;
        for (size_t i = first; i < end; i++)
            if (i - first >= ALWAYS_KEPT)
                ranking->ranks.at[contenders.at[i].index] =
                    (float)(i - first) / (float)(end - first);
    }
    free(contenders.at);
}

void ranking_destroy(struct ranking *ranking) {
    free(ranking->ranks.at);
    free(ranking->cited.at);
}

int64_t file_number(const struct gc_log *log, const char *file, int64_t guess) {
    while (log->files.at[guess] != file) guess = (guess + 1) % (int64_t)log->files.count;
    return guess;
}

void walk_start(struct walk *walk, const struct ranking *ranking, double minor_share) {
    *walk = (struct walk){.ranking = ranking, .minor_share = minor_share, .row = -1};
    replay_start(&walk->replay, ranking->summary->log, &ranking->summary->range);
}

static bool is_minor(const struct event *event) {
    return (event->type == EVENT_SAFEPOINT || event->type == EVENT_CONCURRENT) &&
           !is_known(&event->sizes[SPACE_HEAP]);
}

const struct entry *walk_next(struct walk *walk) {
    for (const struct entry *entry; (entry = replay_next(&walk->replay));) {
        walk->rank = walk->ranking->ranks.at[walk->replayed++];
        if (entry->event.type == EVENT_UNREADABLE || entry->event.type == EVENT_NOTICE) continue;
        if (is_minor(&entry->event) && walk->rank > walk->minor_share) {
            walk->has_skipped = true;
            walk->skipped_lost_us += entry->lost_us;
            continue;
        }
        walk->row++;
        walk->file = file_number(walk->ranking->summary->log, entry->file, walk->file);
        return entry;
    }
    return NULL;
}
