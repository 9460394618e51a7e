/* Attaches and detaches the memory of dynamic windows, and caches what the other ranks have attached. */
#include "mpi/one_sided/dynamic.h"

#include <search.h>
#include <stdlib.h>

#include "base/message.h"
#include "mpi/bodies.h"
#include "mpi/one_sided/control.h"
#include "mpi/one_sided/failure.h"
#include "mpi/one_sided/targets.h"

/* The search tree of this rank's own target holds these. The trees of the other targets hold only the first
 * member. */
struct attachment {
    struct vb_attached_region region;
    struct vb_region registration;
    struct vb_list users; /* the origins that have cached the region */
};

struct user {
    struct vb_link link;
    int origin;
};

/* Regions that overlap compare equal, so a search for one byte finds the region that holds it. */
static int compare(const void *left, const void *right)
{
    const struct vb_attached_region *a = left, *b = right;

    return a->start + a->key.length <= b->start ? -1 : b->start + b->key.length <= a->start;
}

static void *search(const struct vb_target *target, uint64_t address, size_t length)
{
    void **found =
        tfind(&(struct vb_attached_region){address, {.length = length}}, &target->regions, compare);

    return found ? *found : NULL;
}

bool vb_dynamic_find_cached(const struct vb_target *target, uint64_t address,
                            struct vb_attached_region *found)
{
    const struct vb_attached_region *region = search(target, address, 1);

    if (region)
        *found = *region;
    return region;
}

bool vb_dynamic_find(struct vb_win *win, struct vb_target *target, uint64_t address,
                     struct vb_attached_region *found)
{
    if (vb_dynamic_find_cached(target, address, found))
        return true;
    if (target->local || win->error)
        return false;
    vb_win_send_request(win, target, VB_WIN_PACKET_LOOK_UP, address);
    return vb_target_await(win, target, win->fragments_issued) == VB_OK &&
           vb_dynamic_find_cached(target, address, found);
}

bool vb_dynamic_covers(struct vb_win *win, struct vb_target *target, uint64_t address, size_t length)
{
    struct vb_attached_region region;

    for (uint64_t next = address; next - address < length; next = region.start + region.key.length)
        if (!vb_dynamic_find(win, target, next, &region))
            return false;
    return true;
}

bool vb_dynamic_contains(struct vb_region *region, uint64_t address, size_t length)
{
    struct vb_win *win = vb_container_of(region, struct vb_win, region);

    return vb_dynamic_covers(win, win->self, address, length);
}

void vb_dynamic_on_look_up(struct vb_win *win, int origin, uint64_t address)
{
    struct attachment *attachment = search(win->self, address, 1);

    if (!attachment)
        return;
    struct user *user = vb_allocate_or_die(sizeof *user, "a dynamic window");
    user->origin = origin;
    vb_list_append(&attachment->users, &user->link);
    vb_win_send(win, origin, VB_WIN_PACKET_REGION, &attachment->region, sizeof attachment->region);
}

/* The region may be cached already, if two threads looked it up at once. */
void vb_dynamic_on_region(struct vb_target *target, const struct vb_attached_region *region)
{
    if (search(target, region->start, 1))
        return;
    struct vb_attached_region *copy = vb_allocate_or_die(sizeof *copy, "a dynamic window");
    *copy = *region;
    if (!tsearch(copy, &target->regions, compare))
        vb_fatal("out of memory for a dynamic window");
}

void vb_dynamic_on_invalidate(struct vb_target *target, uint64_t address)
{
    struct vb_attached_region *region = search(target, address, 1);

    if (region)
        tdelete(region, &target->regions, compare);
    free(region);
}

static void free_attachment(void *item)
{
    struct attachment *attachment = item;

    for (struct vb_link *user; (user = vb_list_pop(&attachment->users));)
        free(user);
    vb_region_deregister(&attachment->registration);
    free(attachment);
}

void vb_dynamic_release(struct vb_win *win)
{
    for (const struct vb_target *target = win->targets; target; target = target->next)
        tdestroy(target->regions, target == win->self ? free_attachment : free);
}

static vb_status require_dynamic(const struct vb_win *win)
{
    return win->flavor == MPI_WIN_FLAVOR_DYNAMIC
               ? VB_OK
               : vb_fail(MPI_ERR_RMA_FLAVOR, "the window was not made by MPI_Win_create_dynamic");
}

vb_status vb_mpi_win_attach(struct vb_win *win, void *base, MPI_Aint size)
{
    struct vb_target *self = win->self;
    vb_status status = require_dynamic(win);

    if (status != VB_OK)
        return status;
    if (size < 0)
        return vb_fail(MPI_ERR_SIZE, "size is negative (%td)", (ptrdiff_t)size);
    if (size == 0) {
        win->empty_attachments++;
        return VB_OK;
    }
    if (!base)
        return vb_fail(MPI_ERR_BASE, "base is NULL, but size is %td", (ptrdiff_t)size);
    if (search(self, (uintptr_t)base, (size_t)size))
        return vb_fail(MPI_ERR_RMA_ATTACH, "the %td bytes at %p overlap memory that is attached already",
                       (ptrdiff_t)size, base);

    struct attachment *attachment = calloc(1, sizeof *attachment);
    if (!attachment)
        return vb_fail_no_memory("a dynamic window");
    vb_region_register(win->worker, &attachment->registration, base, (size_t)size, VB_WIN_ACCESS);
    attachment->region = (struct vb_attached_region){(uintptr_t)base, attachment->registration.key};
    if (tsearch(attachment, &self->regions, compare))
        return VB_OK;
    free_attachment(attachment);
    return vb_fail_no_memory("a dynamic window");
}

/* An origin that has died can no longer reach the memory, so a failure is no error here. */
static void invalidate_caches(struct vb_win *win, const struct attachment *attachment)
{
    vb_list_for_each (link, &attachment->users)
        vb_win_send_request(win, vb_target_of(win, ((struct user *)link)->origin), VB_WIN_PACKET_INVALIDATE,
                            attachment->region.start);
    uint64_t last = win->fragments_issued;
    vb_list_for_each (link, &attachment->users)
        vb_wait_until(vb_for_operations(win->worker),
                      vb_target_has_reached(vb_target_of(win, ((struct user *)link)->origin), last));
}

/* In a failed window the program cannot have ended the other ranks' accesses. */
vb_status vb_mpi_win_detach(struct vb_win *win, const void *base)
{
    struct vb_target *self = win->self;
    uint64_t address = (uintptr_t)base;
    vb_status status = require_dynamic(win);

    if (status != VB_OK)
        return status;
    struct attachment *attachment = search(self, address, 1);
    if (!attachment || attachment->region.start != address) {
        if (win->empty_attachments == 0)
            return vb_fail(MPI_ERR_BASE, "no memory was attached at %p", base);
        win->empty_attachments--;
        return VB_OK;
    }
    tdelete(attachment, &self->regions, compare);
    if (!win->error)
        invalidate_caches(win, attachment);
    if (win->error)
        vb_win_leave(win);
    free_attachment(attachment);
    return VB_OK;
}
