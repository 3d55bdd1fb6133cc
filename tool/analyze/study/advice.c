#include "study/advice.h"

#include <stdlib.h>

#include "study/remedies.h"

/* Remedies are chosen for all findings before any is put into words, since a later one can push a
 * flag further than an earlier one did. */
struct offer {
    const struct remedy *remedy;
    enum finding_id finding;
    bool is_taken[MAX_CHANGES];
};

typedef VECTOR(struct offer) offer_list;

static bool propose(struct plan *plan, const struct situation *now,
                    const struct change_of_flag *change) {
    if (change->flag == NO_FLAG || !target_has_flag(&plan->target, change->flag)) return false;
    int64_t value = change->work_out ? change->work_out(now) : change->value;
    return plan_propose(plan, change->flag, change->direction, value);
}

static bool try_remedy(struct plan *plan, const struct situation *now, struct offer *offer) {
    const struct remedy *remedy = offer->remedy;
    if (!is_for(remedy->collectors, plan->jvm->collector) ||
        (remedy->applies && !remedy->applies(now)))
        return false;
    if (remedy->changes[0].flag == NO_FLAG) return true;
    for (int i = 0; i < MAX_CHANGES; i++) {
        offer->is_taken[i] = propose(plan, now, &remedy->changes[i]);
        if (!offer->is_taken[0]) return false;
    }
    return true;
}

static void answer(offer_list *offers, struct plan *plan, const struct situation *now,
                   enum finding_id finding, enum cause cause) {
    size_t before = offers->count;
    for (const struct remedy *remedy = remedies; remedy < remedies + remedy_count; remedy++) {
        struct offer offer = {.remedy = remedy, .finding = finding};
        if (remedy->cause == cause && !(remedy->is_fallback && offers->count > before) &&
            try_remedy(plan, now, &offer))
            PUSH(*offers, offer);
    }
}

static void put_into_words(struct advice *advice, const struct offer *offer) {
    struct step *step = &advice->steps[offer->finding];
    char *flags = NULL;
    for (int i = 0; i < MAX_CHANGES; i++) {
        enum flag flag = offer->remedy->changes[i].flag;
        if (!offer->is_taken[i] || step->sets[flag]) continue;
        step->sets[flag] = true;
        text_append(&flags, " ", "%s", flag_text(flag, advice->plan.of[flag].value).text);
    }
    if (flags)
        text_append(&step->text, " ", "%s (%s).", offer->remedy->text, flags);
    else if (!offer->is_taken[0])
        text_append(&step->text, " ", "%s.", offer->remedy->text);
    free(flags);
}

static void offer_smaller_heap(struct advice *advice, const struct situation *now) {
    int64_t limit = plan_current(&advice->plan, FLAG_MAX_HEAP);
    if (!plan_propose(&advice->plan, FLAG_MAX_HEAP, DOWN, smaller_heap(now))) return;
    advice->summary = text_of("The heap has room to spare: for the load of these %s, %s would do "
                              "instead of %s.",
                              DURATION(now->summary->seconds * 1e3),
                              SIZE((double)advice->plan.of[FLAG_MAX_HEAP].value / 1024),
                              SIZE((double)limit / 1024));
}

void advice_make(struct advice *advice, const struct summary *summary,
                 const struct findings *findings) {
    *advice = (struct advice){0};
    if (summary->runs.count == 0) return;
    plan_start(&advice->plan, &summary->runs.at[0].run->jvm, summary->log->names);
    struct situation now = {summary, &advice->plan};
    offer_list offers = {0};
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->in_order[i];
        for (size_t j = 0; j < finding->cause_count; j++)
            answer(&offers, &advice->plan, &now, finding->id, finding->causes[j]);
    }
    if (findings->count == 0) offer_smaller_heap(advice, &now);
    advice->flags = plan_finish(&advice->plan);
    for (size_t i = 0; i < offers.count; i++) put_into_words(advice, &offers.at[i]);
    free(offers.at);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->in_order[i];
        if (finding->root == finding->id && !advice->steps[finding->id].text)
            advice->steps[finding->id].text =
                text_of("%s", "The flags that would help are set already, or would undo other "
                              "advice here. What is left is to allocate or keep less.");
    }
}

void advice_destroy(struct advice *advice) {
    for (enum finding_id id = 0; id < FINDING_COUNT; id++) free(advice->steps[id].text);
    for (size_t i = 0; i < advice->flags.count; i++) free(advice->flags.at[i]);
    free(advice->flags.at);
    free(advice->summary);
}
