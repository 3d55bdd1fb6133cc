#include "os/callers.h"

#ifdef TN_HAS_UNWINDER
#include <unwind.h>

struct walk {
    tn_caller_fn *visit;
    void *context;
};

static _Unwind_Reason_Code step(struct _Unwind_Context *frame, void *argument) {
    const struct walk *walk = argument;
    walk->visit(walk->context, _Unwind_GetIP(frame), _Unwind_GetCFA(frame));
    return _URC_NO_REASON;
}

void tn_os_each_caller(tn_caller_fn *visit, void *context) {
    _Unwind_Backtrace(step, &(struct walk){visit, context});
}
#else
void tn_os_each_caller(tn_caller_fn *visit, void *context) { (void)visit, (void)context; }
#endif
