/* Each byte remembers only its first access, so a conflict that is only with a later one is missed. */
#include "mpi/instrument/check/accesses.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

enum { ACCESSES_MAX = 128 * 1024 }; /* in all sets; later ones are compared, but not kept */

static size_t total;

static bool writes(enum vb_access_kind kind)
{
    return kind == VB_ACCESS_PUT || kind == VB_ACCESS_ATOMIC_UPDATE;
}

static bool is_atomic(enum vb_access_kind kind)
{
    return kind == VB_ACCESS_ATOMIC_READ || kind == VB_ACCESS_ATOMIC_UPDATE;
}

static bool conflict(enum vb_access_kind a, enum vb_access_kind b)
{
    return (writes(a) || writes(b)) && !(is_atomic(a) && is_atomic(b));
}

/* Of the accesses that overlap this range, the lowest. */
static const struct vb_window_access *first_overlap(struct vb_window_accesses *set,
                                                    struct vb_address_range range)
{
    const struct vb_window_access *first = NULL;

    for (struct vb_window_access **found;
         range.start < range.end && (found = tfind(&range, &set->tree, vb_compare_ranges));) {
        first = *found;
        range.end = first->range.start;
    }
    return first;
}

static void keep(struct vb_window_accesses *set, struct vb_window_access access, uint64_t end)
{
    struct vb_window_access *kept;

    access.range.end = end;
    if (access.range.start >= end || total == ACCESSES_MAX || !(kept = malloc(sizeof *kept)))
        return;
    *kept = access;
    if (!tsearch(kept, &set->tree, vb_compare_ranges)) {
        free(kept);
        return;
    }
    set->count++;
    total++;
}

void vb_window_accesses_add(struct vb_window_accesses *set, struct vb_window_access access, int target)
{
    for (const struct vb_window_access *other; (other = first_overlap(set, access.range));) {
        if (conflict(access.kind, other->kind)) {
            vb_check_warn(access.place,
                          "of rank %d conflicts with %s of rank %d: both access byte %" PRIu64
                          " of rank %d's "
                          "window, with no synchronisation between them, so the result is undefined",
                          access.origin, vb_place_text(other->place).text, other->origin,
                          (uint64_t)vb_max(access.range.start, other->range.start), target);
            return;
        }
        keep(set, access, other->range.start);
        access.range.start = other->range.end;
    }
    keep(set, access, access.range.end);
}

void vb_window_accesses_clear(struct vb_window_accesses *set)
{
    total -= set->count;
    tdestroy(set->tree, free);
    *set = (struct vb_window_accesses){0};
}
