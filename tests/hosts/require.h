/* The hosts are whole programs, as a user would write them, so they use no test framework. */
#ifndef TENURE_TESTS_HOSTS_REQUIRE_H
#define TENURE_TESTS_HOSTS_REQUIRE_H

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) \
    ((condition)           \
         ? (void)0         \
         : (fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition), abort()))

#endif
