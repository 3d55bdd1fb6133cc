#include "trace/order.h"

#include "base/bits.h"

#define CARDS_AROUND 6

_Static_assert(TN_CLUSTER_BYTES == 64 * TN_CARD_BYTES, "a word has a bit for each card of a block");

/* A large cluster is walked to and fro, which the processor cannot foresee. */
void tn_fetch_around(struct tn_task_order *order, tn_ref object) {
    uintptr_t block = tn_align_down(object, TN_CLUSTER_BYTES);
    size_t card = (object - block) / TN_CARD_BYTES;
    uint64_t around = tn_bits_mask(tn_saturating_sub(card, CARDS_AROUND), card + CARDS_AROUND + 1);
    for (uint64_t left = around & ~order->fetched_cards; left; left &= left - 1)
        tn_prefetch_range(block + (size_t)__builtin_ctzll(left) * TN_CARD_BYTES, TN_CARD_BYTES);
    order->fetched_cards |= around;
}
