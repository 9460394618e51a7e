/* A set of processes, in which a transport remembers those that it has abandoned. A zeroed one is empty. */
#pragma once

#include "base/job.h"

struct vb_process_set {
    void *tree; /* tsearch's */
};

/* Returns whether the process is new to the set. */
bool vb_process_set_add(struct vb_process_set *set, struct vb_process process);
bool vb_process_set_has(const struct vb_process_set *set, struct vb_process process);
void vb_process_set_clear(struct vb_process_set *set);
