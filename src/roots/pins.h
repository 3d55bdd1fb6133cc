/* Pin counts, in a hash table by address, which is stable for as long as it is a key. */
#ifndef TN_ROOTS_PINS_H
#define TN_ROOTS_PINS_H

#include "object/header.h"
#include "os/probe.h"

struct tn_pin {
    tn_ref object; /* 0 in an empty entry */
    size_t count;
};

struct tn_pins {
    struct tn_probes *probes;
    tn_mutex lock;
    struct tn_pin *entries; /* open addressing; at most half full */
    size_t capacity, used;
};

void tn_pins_init(struct tn_pins *pins, struct tn_probes *probes);
void tn_pins_destroy(struct tn_pins *pins);

/* Fails for lack of memory. */
bool tn_pins_add(struct tn_pins *pins, tn_ref object);
/* Fails if the object has no pin. */
bool tn_pins_remove(struct tn_pins *pins, tn_ref object);

#endif
