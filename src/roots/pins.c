#include "roots/pins.h"

#include <stdlib.h>

#define SMALLEST_CAPACITY 16

void tn_pins_init(struct tn_pins *pins, struct tn_probes *probes) {
    *pins = (struct tn_pins){.probes = probes};
    tn_mutex_init(&pins->lock);
}

void tn_pins_destroy(struct tn_pins *pins) { free(pins->entries); }

/* The object's entry, or the empty one where it would go. */
static struct tn_pin *find(const struct tn_pins *pins, tn_ref object) {
    size_t index = tn_hash_index(object, pins->capacity);
    while (pins->entries[index].object && pins->entries[index].object != object)
        index = (index + 1) & (pins->capacity - 1);
    return &pins->entries[index];
}

static bool resize(struct tn_pins *pins, size_t capacity) {
    struct tn_pin *old = pins->entries,
                  *entries = tn_calloc(pins->probes, capacity, sizeof *entries);
    if (!entries) return false;
    size_t old_capacity = pins->capacity;
    pins->entries = entries;
    pins->capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].object) *find(pins, old[i].object) = old[i];
    free(old);
    return true;
}

bool tn_pins_add(struct tn_pins *pins, tn_ref object) {
    tn_lock(&pins->lock);
    bool has_room = 2 * pins->used < pins->capacity ||
                    resize(pins, tn_max(2 * pins->capacity, SMALLEST_CAPACITY));
    if (has_room) {
        struct tn_pin *pin = find(pins, object);
        pins->used += !pin->object;
        *pin = (struct tn_pin){object, pin->count + 1};
    }
    tn_unlock(&pins->lock);
    return has_room;
}

/* The entries after it may have been displaced by it, so they are placed again. */
static void erase(struct tn_pins *pins, struct tn_pin *pin) {
    *pin = (struct tn_pin){0};
    pins->used--;
    size_t mask = pins->capacity - 1;
    for (size_t i = (size_t)(pin - pins->entries + 1) & mask; pins->entries[i].object;
         i = (i + 1) & mask) {
        struct tn_pin displaced = pins->entries[i];
        pins->entries[i] = (struct tn_pin){0};
        *find(pins, displaced.object) = displaced;
    }
    /* Every pause reads the whole table. */
    if (pins->capacity > SMALLEST_CAPACITY && pins->used < pins->capacity / 16)
        resize(pins, pins->capacity / 2);
}

bool tn_pins_remove(struct tn_pins *pins, tn_ref object) {
    tn_lock(&pins->lock);
    struct tn_pin *pin = pins->used ? find(pins, object) : NULL;
    bool pinned = pin && pin->object;
    if (pinned && --pin->count == 0) erase(pins, pin);
    tn_unlock(&pins->lock);
    return pinned;
}
