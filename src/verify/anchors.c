/* Finding a missing TN_FROM_COMPILED(). The collector cannot see frames that no anchor leads to, so
 * this asks the system's unwinder where compiled code has called other code. */
#include "os/callers.h"
#include "roots/compiled.h"
#include "verify/verifier.h"

struct check {
    const struct tn_root_set *set;
    const struct tn_mutator *mutator;
    uintptr_t unsearched_end; /* of its frames: anchors come in the order of the calls */
    bool callee_has_maps;
};

static bool find_anchor(struct check *check, uintptr_t stack_pointer) {
    for (uintptr_t bottom = check->mutator->own_frames.bottom[0];
         check->unsearched_end >= bottom + sizeof(tn_anchor); check->unsearched_end -= TN_WORD) {
        const tn_anchor *anchor = (const tn_anchor *)check->unsearched_end - 1;
        if (anchor->mark == TN_ANCHOR_MARK && (uintptr_t)anchor->stack_pointer == stack_pointer)
            return true;
    }
    return false;
}

static void check_call(void *context, uintptr_t return_address, uintptr_t stack_pointer) {
    struct check *check = context;
    const struct tn_site *site = tn_site_at(&check->set->sites, return_address);
    if (site && !check->callee_has_maps && !find_anchor(check, stack_pointer))
        tn_fatal("VerifyBeforeGC: missing anchor: thread \"%s\" may collect inside the call that "
                 "returns to %p, in maps \"%s\". The function called must begin with "
                 "TN_FROM_COMPILED(), or have maps of its own.",
                 check->mutator->name, (void *)return_address, site->maps->name);
    check->callee_has_maps = site;
}

/* The unwinder might run off the end of a stack that the program has made. */
void tn_verify_anchors(struct tn_collector *gc, struct tn_mutator *m) {
    if (tn_has_compiled_code(&gc->roots) && !m->roots->fiber &&
        (m->stack.high || tn_os_stack_find(&m->stack)) &&
        tn_os_stack_holds(&m->stack, __builtin_frame_address(0)))
        tn_os_each_caller(check_call, &(struct check){&gc->roots, m, m->fast.frame_top[0], false});
}
