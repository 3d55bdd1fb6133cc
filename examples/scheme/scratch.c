/* Memory outside the heap, for the compiler and the code that it makes. */
#include <stdlib.h>

#include "compiler.h"

struct block {
    struct block *next;
    value data[];
};

void *allocate_in(scheme *s, struct block **blocks, size_t bytes) {
    struct block *block = allocated(s, calloc(1, sizeof *block + bytes));
    block->next = *blocks;
    *blocks = block;
    return block->data;
}

void free_blocks(struct block **blocks) {
    for (struct block *block; (block = *blocks); free(block)) *blocks = block->next;
}

value scratch_pair(struct compiler *c, value first, value rest) {
    struct pair *pair = SCRATCH(c, struct pair, 1);
    pair->car = first;
    pair->cdr = rest;
    return tagged(pair, PAIR);
}
