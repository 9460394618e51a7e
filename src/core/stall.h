/* Says what this rank waits for, when a job seems to hang. */
#pragma once

#include "core/group.h"

/* The communicator that a context id belongs to. */
struct vb_context_view {
    const char *name;
    struct vb_group *peers; /* those that a point-to-point rank names */
};

/* Communicators belong to a higher layer, which lends this look-up. It returns false for an unknown id. */
void vb_stall_set_finder(bool (*find)(uint64_t context, struct vb_context_view *view));

VB_COLD void vb_stall_report(unsigned seconds);
