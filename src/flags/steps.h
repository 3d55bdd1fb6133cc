/* The steps from a configuration to final flags, in their order. Private to src/flags. */
#ifndef TN_FLAGS_STEPS_H
#define TN_FLAGS_STEPS_H

#include "base/check.h"
#include "flags/table.h"
#include "os/limits.h"

/* words.c: fills in flags->words. */
bool tn_flags_gather_words(struct tn_flags *flags, const tn_config *config, tn_error *error);
/* Says that `error` comes from TENURE_OPTIONS, and returns false. */
bool tn_flags_blame_environment(tn_error *error);

/* parse.c: sets the flags that those words give. */
bool tn_flags_parse(struct tn_flags *flags, tn_error *error);

/* foreign.c: how many of the words at the start of this list are one option of a JVM's other parts;
 * 0 if none are. */
size_t tn_foreign_words(char *const *words);

/* ergonomics.c: checks them, and derives the rest. */
bool tn_flags_derive(struct tn_flags *f, tn_error *error);

/* follow.c: whether sizes follow the live data. The first step comes before the heap is sized, and
 * the second after. */
void tn_flags_choose_sizing(struct tn_flags *f);
void tn_flags_settle_sizing(struct tn_flags *f);

/* sizing.c: the part of that which sizes the heap and its generations. */
bool tn_flags_need_memory_size(const struct tn_flags *f);
size_t tn_largest_compressed_heap(const struct tn_flags *f);
bool tn_flags_size_heap(struct tn_flags *f, size_t machine_bytes, tn_error *error);

/* modes.c: the last of those steps. */
void tn_flags_choose_modes(struct tn_flags *f);

/* print.c: PrintCommandLineFlags and PrintFlagsFinal. */
void tn_flags_print(const struct tn_flags *flags, const tn_config *config);

#endif
