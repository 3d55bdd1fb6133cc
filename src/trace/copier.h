/* What one worker of an evacuation does: shared by copier.c, the copy_*.c and evacuate.c. */
#ifndef TN_TRACE_COPIER_H
#define TN_TRACE_COPIER_H

#include "trace/evacuate.h"

void tn_copier_open_buffers(struct tn_copier *w);
/* Returns a buffer with room for `bytes`, in old if survivor space has none; or NULL. */
struct tn_copy_buffer *tn_copier_refill(struct tn_copier *w, enum tn_destination destination,
                                        size_t bytes);
void tn_copier_retire_buffers(struct tn_copier *w);

/* Step 1, for one table. Returns the number of runs of cards. */
size_t tn_copier_scan_cards(struct tn_copier *w, uint8_t *table, struct tn_extent range);

/* Each of these may push tasks. */
void tn_copier_pin(struct tn_copier *w, tn_ref object);
void tn_copier_scan_object(struct tn_copier *w, tn_ref object);
void tn_copier_evacuate(struct tn_copier *w, tn_slot slot);

/* Whether an old owner on a card that is being scanned has roots to evacuate. */
bool tn_copier_needs_owned(const struct tn_copier *w, tn_ref owner);
/* Step 2, between clusters, for an owner at its final address. */
void tn_copier_evacuate_owned(struct tn_copier *w, tn_ref owner);
/* The evacuator's tn_tracer.update_owner. */
void tn_copier_update_owned(struct tn_tracer *tracer, tn_ref owner);

/* Runs tasks until the worker has none, and returns true; or until it has run `budget`. */
bool tn_copier_drain(struct tn_copier *w, size_t budget);

/* A tn_survivor_fn for an evacuator. */
tn_ref tn_evacuated_address(void *evacuator, tn_ref object);

#endif
