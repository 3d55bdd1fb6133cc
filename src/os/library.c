#include "os/library.h"

#include <dlfcn.h>
#include <sys/auxv.h>

/* Weak, so that nobody has to link them in. A program that lacks them unloads nothing. */
#pragma weak dladdr
#pragma weak dlopen

void tn_os_stay_loaded(void) {
    static const char ours = 0;
    Dl_info library, program;
    if (!dladdr || !dlopen || !dladdr(&ours, &library)) return;
    if (!dladdr((void *)getauxval(AT_PHDR), &program) || program.dli_fbase != library.dli_fbase)
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
