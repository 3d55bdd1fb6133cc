/* The policies that Serial shares with CMS. */
#ifndef TN_COLLECTOR_SERIAL_H
#define TN_COLLECTOR_SERIAL_H

#include "collector/generations/generations.h"

struct tn_geometry tn_serial_geometry(const struct tn_flags *flags);
bool tn_serial_init(struct tn_collector *gc);

/* Pretenured, or too large for eden. */
bool tn_is_born_old(const struct tn_generations *g, size_t bytes);
bool tn_is_pretenured(const struct tn_generations *g, size_t bytes);

/* A young collection, if the promotion guarantee holds. Returns false if old must be collected. */
bool tn_try_scavenge(struct tn_generations *g, struct tn_pause_record *pause);

/* After a full collection: by the sizer, or else by Min- and MaxHeapFreeRatio with young following.
 */
void tn_resize_generations(struct tn_generations *g, struct tn_pause_record *pause);

/* After a collection: eden, old, growth, and last a full collection that clears soft references. */
bool tn_allocate_after_collection(struct tn_generations *g, struct tn_request *request);

#endif
