/* A graph with something of everything, for tests that disturb a collection and then ask whether
 * anything was lost. */
#ifndef TEST_SCENE_H
#define TEST_SCENE_H

#include "internal/probes.h"

#define SCENE_LISTS 400
#define SCENE_LIST_LENGTH 4

/* Every member is a root: put it in a TN_FRAME. */
struct scene {
    vector *lists; /* each list is also the key of an ephemeron in `other` */
    tn_queue *queue;
    node *pinned;
};

/* Leaves old objects, alive and dead, a dead type, young objects that only old ones refer to, and a
 * finalizable object that has just died. */
void build_scene(struct fixture *f, struct scene *scene);
/* Replaces every `stride`th list with a young one. */
void renew_lists(struct fixture *f, struct scene *scene, size_t stride);
void check_scene(struct fixture *f, const struct scene *scene);
/* Collects in every way, and checks also that what was dead has gone. */
void check_scene_to_the_end(struct fixture *f, const struct scene *scene);

#endif
