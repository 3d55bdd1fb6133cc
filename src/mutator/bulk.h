#ifndef TN_MUTATOR_BULK_H
#define TN_MUTATOR_BULK_H

#include "mutator/mutator.h"

/* Copies all but the header of `from` into `to`, a new object of the same type and length. */
void tn_copy_body(struct tn_mutator *m, tn_ref to, tn_ref from);

#endif
