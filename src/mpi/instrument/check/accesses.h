/* A set of one-sided accesses to one target that nothing orders, in which any two that conflict are an error.
 */
#pragma once

#include "mpi/instrument/check/ranges.h"
#include "mpi/instrument/check/warning.h"

enum vb_access_kind { VB_ACCESS_GET, VB_ACCESS_PUT, VB_ACCESS_ATOMIC_READ, VB_ACCESS_ATOMIC_UPDATE };

struct vb_window_access {
    struct vb_address_range range; /* in the target's window */
    enum vb_access_kind kind;
    int origin;
    struct vb_call_place place;
};

/* Starts zeroed. */
struct vb_window_accesses {
    void *tree;
    size_t count;
};

/* Warns if it conflicts with one that is there. The ranks are those of the window. */
void vb_window_accesses_add(struct vb_window_accesses *set, struct vb_window_access access, int target);
void vb_window_accesses_clear(struct vb_window_accesses *set);
