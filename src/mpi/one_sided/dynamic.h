/* The memory of dynamic windows. An origin looks up each region at its target on first use, and caches its
 * address range and rkey. The target invalidates those caches before it detaches the region. So the origin
 * can check ranges itself, and data moves by RDMA. */
#pragma once

#include "mpi/one_sided/window.h"

struct vb_attached_region {
    uint64_t start;
    struct vb_rkey key;
};

/* For another rank's memory, these may have to send a look-up and wait for the reply. If that fails, they
 * return false with the window's `error` set. */
bool vb_dynamic_find(struct vb_win *win, struct vb_target *target, uint64_t address,
                     struct vb_attached_region *found);
bool vb_dynamic_covers(struct vb_win *win, struct vb_target *target, uint64_t address, size_t length);

/* The same among the regions that are known here, with no wait. */
bool vb_dynamic_find_cached(const struct vb_target *target, uint64_t address,
                            struct vb_attached_region *found);

/* The `contains` function of the window's own region, which stands for all its attached memory: updates name
 * that region, with addresses as offsets. */
bool vb_dynamic_contains(struct vb_region *region, uint64_t address, size_t length);

void vb_dynamic_release(struct vb_win *win);

void vb_dynamic_on_look_up(struct vb_win *win, int origin, uint64_t address);
void vb_dynamic_on_region(struct vb_target *target, const struct vb_attached_region *region);
void vb_dynamic_on_invalidate(struct vb_target *target, uint64_t address);
