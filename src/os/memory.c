#include "os/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static size_t page_bytes(void) { return (size_t)sysconf(_SC_PAGESIZE); }

bool tn_os_reserve(struct tn_probes *probes, struct tn_mapping *mapping, size_t bytes,
                   size_t alignment) {
    if (bytes > SIZE_MAX / 4 || tn_fault(probes, TN_FAULT_MALLOC)) return false;
    bytes = tn_align_up(tn_max(bytes, 1), page_bytes());
    size_t slack = alignment > page_bytes() ? alignment : 0;
    void *mapped = mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) return false;
    uintptr_t start = (uintptr_t)mapped;
    if (slack) {
        start = tn_align_up(start, alignment);
        size_t before = start - (uintptr_t)mapped;
        if (before) munmap(mapped, before);
        munmap((void *)(start + bytes), slack - before);
    }
    *mapping = (struct tn_mapping){start, bytes};
    return true;
}

void tn_os_release(struct tn_mapping *mapping) {
    if (mapping->bytes) munmap((void *)mapping->start, mapping->bytes);
    *mapping = (struct tn_mapping){0};
}

static bool advise(uintptr_t start, uintptr_t end, int advice) {
    start = tn_align_up(start, page_bytes());
    end = tn_align_down(end, page_bytes());
    return start < end && madvise((void *)start, end - start, advice) == 0;
}

void tn_os_uncommit(uintptr_t start, uintptr_t end) { advise(start, end, MADV_DONTNEED); }

void tn_os_zero(uintptr_t start, uintptr_t end) {
    if ((start | end) % page_bytes() || !advise(start, end, MADV_DONTNEED))
        memset((void *)start, 0, end - start);
}

void tn_os_use_huge_pages(uintptr_t start, uintptr_t end, bool use) {
    advise(start, end, use ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void tn_os_populate(uintptr_t start, uintptr_t end) { advise(start, end, MADV_POPULATE_WRITE); }

void tn_os_touch(uintptr_t start, uintptr_t end) {
    for (size_t page = page_bytes(); start < end; start += page) *(volatile char *)start = 0;
}

/* Weak, so that a library built without the sanitizer serves a program built with it. */
/* NOLINTBEGIN(bugprone-reserved-identifier): these are the sanitizer's names. */
__attribute__((weak, visibility("default"))) void
__asan_poison_memory_region(void const volatile *start, size_t bytes);
__attribute__((weak, visibility("default"))) void
__asan_unpoison_memory_region(void const volatile *start, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier) */

void tn_os_set_accessible(uintptr_t start, uintptr_t end, bool accessible) {
    if (!__asan_poison_memory_region || start >= end) return;
    if (accessible)
        __asan_unpoison_memory_region((void *)start, end - start);
    else
        __asan_poison_memory_region((void *)start, end - start);
}
