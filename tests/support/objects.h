/* The objects that most tests need. Any attached thread may call these. Those that allocate may
 * collect, and abort if the heap is full. */
#ifndef TEST_OBJECTS_H
#define TEST_OBJECTS_H

#include "support/fixture.h"

typedef struct node {
    tn_header header;
    struct node *next;
    void *other;
    long value;
} node;

typedef struct bytes {
    tn_array array;
    unsigned char items[];
} bytes;

typedef struct vector {
    tn_array array;
    void *items[];
} vector;

void define_test_types(struct fixture *f);

node *new_node(struct fixture *f, tn_thread *t, long value);
bytes *new_bytes(struct fixture *f, tn_thread *t, size_t length);
vector *new_vector(struct fixture *f, tn_thread *t, size_t length);

/* Nodes with the values length - 1 down to 0. */
node *new_list(struct fixture *f, tn_thread *t, size_t length);
bool is_list(const node *head, size_t length);

/* About `size` bytes in arrays of 16 KB, filled with ones, that hang from one vector. */
vector *new_ballast(struct fixture *f, tn_thread *t, size_t size);

/* Allocates and drops `size` bytes, and leaves them dirty. */
void churn(struct fixture *f, tn_thread *t, size_t size);

/* Adds 1 KB to the list in the root `head` until allocation fails; returns the bytes added. */
size_t fill_heap(struct fixture *f, tn_thread *t, node **head);

/* A type like `node` in a new loader of `owner`, which is in a root. NULL if metaspace is full. */
const tn_type *define_in_new_loader(tn_thread *t, void *owner);

/* Every kind of collection, with allocation over what each has freed. Afterwards all that could
 * move has moved, and all that was dead is gone. */
void collect_every_way(struct fixture *f, tn_thread *t);

#endif
