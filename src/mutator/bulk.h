#ifndef TN_MUTATOR_BULK_H
#define TN_MUTATOR_BULK_H

#include "mutator/mutator.h"

/* Copies the fields of `from` into `to`, a new object of the same type, and the elements that both
 * have. Both are roots, since a long copy may collect. */
void tn_copy_body(struct tn_mutator *m, const tn_ref *to, const tn_ref *from);

#endif
