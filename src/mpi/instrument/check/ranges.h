/* Disjoint ranges of addresses, in a tsearch tree. */
#pragma once

#include "base/compiler.h"

/* A buffer with more runs than this is checked only in its first ones. */
enum { VB_CHECKED_RUNS_MAX = 1024 };

/* The first member of whatever the tree holds. */
struct vb_address_range {
    uint64_t start, end;
};

/* Overlapping ranges are equal, so tfind gives one that overlaps its key, and tsearch adds none that would.
 */
static inline int vb_compare_ranges(const void *left, const void *right)
{
    const struct vb_address_range *a = left, *b = right;

    return a->end <= b->start ? -1 : a->start >= b->end;
}
