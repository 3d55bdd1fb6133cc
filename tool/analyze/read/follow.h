/* Reads logs that are still being written, through each kind of rotation: by renaming, by copying
 * and truncating, and JDK 8's, which moves on to another name. */
#ifndef TENURE_ANALYZE_FOLLOW_H
#define TENURE_ANALYZE_FOLLOW_H

#include "model/log.h"

/* The paths are files, folders, pipes or "-". Returns NULL, after a message, if one is wrong. */
struct follower *follower_create(struct gc_log *log, char *const *paths, size_t path_count);

/* Reads what is new, and returns whether there was anything. The log must have no runs. */
bool follower_read(struct follower *follower);

/* Whether there were only pipes, and all have been closed. */
bool follower_has_ended(const struct follower *follower);

/* Also frees the follower. */
void follower_finish(struct follower *follower);

#endif
