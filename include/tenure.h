/* Tenure: HotSpot's garbage collectors as a C library.
 *
 * The one rule: a call marked "May collect" can move every object. A pointer that you hold across
 * such a call must be in a root (roots.h), and be read again from there afterwards. Calls without
 * that mark never collect, in this release or a later one. */
#ifndef TENURE_H
#define TENURE_H

#include <tenure/alloc.h>
#include <tenure/base.h>
#include <tenure/fiber.h>
#include <tenure/flags.h>
#include <tenure/heap.h>
#include <tenure/insight.h>
#include <tenure/roots.h>
#include <tenure/stack_maps.h>
#include <tenure/store.h>
#include <tenure/thread.h>
#include <tenure/type.h>
#include <tenure/weak.h>

#endif
