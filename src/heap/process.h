/* What the heaps of a process share, and the library's only mutable globals: the list of heaps, for
 * fork(), and a count of the program's threads that have used one, for the end of the process. */
#ifndef TN_HEAP_PROCESS_H
#define TN_HEAP_PROCESS_H

#include "heap/heap.h"

/* When the heap is whole, and before it is taken apart. The first fails if the process has no
 * thread-specific key or memory left. */
bool tn_process_add_heap(tn_heap *heap);
void tn_process_remove_heap(tn_heap *heap);

/* On the attachment's thread, while it is in no world. They keep m->siblings. */
bool tn_process_add_attachment(struct tn_mutator *m);
void tn_process_remove_attachment(struct tn_mutator *m);

#endif
