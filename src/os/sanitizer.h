/* What the sanitizers offer to a collector. The functions are weak, and NULL in a program without
 * the sanitizer, so that one build of the library serves every program. */
#ifndef TN_OS_SANITIZER_H
#define TN_OS_SANITIZER_H

#include "base/compiler.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the sanitizers' names. */
TN_IF_LINKED void *__asan_get_current_fake_stack(void);
TN_IF_LINKED void *__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **start,
                                                void **end);
TN_IF_LINKED void __lsan_register_root_region(const void *start, size_t bytes);
TN_IF_LINKED void __lsan_unregister_root_region(const void *start, size_t bytes);
TN_IF_LINKED void *__get_unsafe_stack_ptr(void);
TN_IF_LINKED void *__get_unsafe_stack_top(void);
/* NOLINTEND(bugprone-reserved-identifier) */

/* Tells LeakSanitizer that the program may keep its pointers to malloc blocks in this mapping. */
static inline void tn_os_leak_roots_add(uintptr_t start, size_t bytes) {
    if (__lsan_register_root_region && bytes) __lsan_register_root_region((void *)start, bytes);
}

/* The range is exactly one that was added. */
static inline void tn_os_leak_roots_remove(uintptr_t start, size_t bytes) {
    if (__lsan_unregister_root_region && bytes) __lsan_unregister_root_region((void *)start, bytes);
}

#endif
