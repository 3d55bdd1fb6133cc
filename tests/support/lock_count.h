/* Counts of the locks that the library has taken. See cmake/count_locks.cmake. */
#ifndef TESTS_SUPPORT_LOCK_COUNT_H
#define TESTS_SUPPORT_LOCK_COUNT_H

#include <stdint.h>

uint64_t locks_taken_by_caller(void);
uint64_t locks_taken(void);
/* Of the one mutex that was taken most often. */
uint64_t locks_taken_of_busiest(void);
/* Starts the last two anew. */
void forget_locks_taken(void);

#endif
