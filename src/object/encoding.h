#ifndef TN_OBJECT_ENCODING_H
#define TN_OBJECT_ENCODING_H

#include <tenure/heap.h>

/* Checks the embedder's encoding, and spells out the default if it is all zero. */
bool tn_encoding_resolve(tn_encoding *encoding, tn_error *error);

#endif
