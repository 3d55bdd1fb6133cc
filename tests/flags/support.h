#ifndef TENURE_TESTS_FLAGS_SUPPORT_H
#define TENURE_TESTS_FLAGS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "flags/flags.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

static inline tn_flags *accepted(const char *options) {
    tn_error error;
    tn_flags *flags = tn_flags_resolve(&(tn_config){sizeof(tn_config), .options = options}, &error);
    if (flags) return flags;
    fail_msg("%s: %s", options, error.message);
    abort();
}

#endif
