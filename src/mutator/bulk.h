#ifndef TN_MUTATOR_BULK_H
#define TN_MUTATOR_BULK_H

#include "mutator/mutator.h"

/* Copies all but the header of `from` into `to`, a new object of the same type and length.
 * Both are roots, since a long copy may collect. */
void tn_copy_body(struct tn_mutator *m, const tn_ref *to, const tn_ref *from);

#endif
