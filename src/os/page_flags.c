/* Which pages exist, from /proc. mincore() would not do: it misses a page that is in swap. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "os/lock.h"
#include "os/memory.h"

/* No shift of the pattern overlaps it in more than one page. */
#define SAMPLE_PATTERN 0x0298U

static bool read_flags(int file, uintptr_t start, size_t pages, uint64_t *flags) {
    off_t offset = (off_t)(start / tn_os_page_bytes() * sizeof *flags);
    return pread(file, flags, pages * sizeof *flags, offset) == (ssize_t)(pages * sizeof *flags);
}

/* An emulator may answer for other addresses than the program's, even for those a page away. So the
 * answers are believed only if they show a pattern of pages that we have touched. */
static bool answers_truly(int file, uintptr_t sample) {
    size_t page_bytes = tn_os_page_bytes();
    uint64_t flags[TN_SAMPLE_PAGES];
    for (size_t page = 0; page < TN_SAMPLE_PAGES; page++)
        if (SAMPLE_PATTERN >> page & 1) *(volatile char *)(sample + page * page_bytes) = 1;
    if (!read_flags(file, sample, TN_SAMPLE_PAGES, flags)) return false;
    for (size_t page = 0; page < TN_SAMPLE_PAGES; page++)
        if (tn_os_page_is_touched(flags[page]) != (SAMPLE_PATTERN >> page & 1)) return false;
    return true;
}

bool tn_os_read_page_flags(uintptr_t sample, uintptr_t start, size_t pages, uint64_t *flags) {
    TN_DEFER_CANCELLATION;
    int host_errno = errno, file = open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    bool is_read =
        file >= 0 && answers_truly(file, sample) && read_flags(file, start, pages, flags);
    if (file >= 0) close(file);
    errno = host_errno;
    return is_read;
}
