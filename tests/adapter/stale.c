/* MRs whose process no longer has the pages that were pinned. Using one there is a misuse. Under the breaks
 * `invalidation` and `fork` it goes through instead, as on an HCA, to a copy that stands for the old pages.
 * All this runs inside munmap, so it calls neither malloc nor the entry points of remap.c. */
#include "model.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct loss {
    uint64_t made_before, start, end;
};

/* Past MAX_HOLES, a loss goes unnoticed: merging holes could mark valid pages as stale. */
static void add_hole(struct region *region, void *context)
{
    const struct loss *loss = context;
    if (region->serial > loss->made_before)
        return;
    for (struct hole *hole = region->holes; hole < region->holes + MAX_HOLES; hole++) {
        if (hole->end && (loss->end < hole->start || loss->start > hole->end))
            continue;
        hole->start = hole->end ? MIN(loss->start, hole->start) : loss->start;
        atomic_thread_fence(memory_order_release); /* Checks read holes without the table's lock. */
        hole->end = MAX(loss->end, hole->end);
        return;
    }
}

void region_lose(struct region *region, uint64_t start, uint64_t end)
{
    add_hole(region, &(struct loss){UINT64_MAX, start, end});
}

void regions_lose(uint64_t made_before, uintptr_t start, size_t length)
{
    struct loss loss = {made_before, page_above(start), page_above(start + length)};
    regions_visit(loss.start, loss.end, add_hole, &loss);
}

static void copy_pages(struct region *region, void *unused)
{
    uint64_t start = page_below(region->start), bytes = page_above(region->end) - start;
    (void)unused;
    if (region->holes[0].end)
        return;
    if (!region->old_pages)
        region->old_pages =
            syscall(SYS_mmap, 0L, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    process_vm_readv(self->pid, &(struct iovec){(void *)region->old_pages, bytes}, 1,
                     &(struct iovec){(void *)start, bytes}, 1, 0);
}

bool regions_keep_pages(uintptr_t start, size_t length)
{
    return regions_visit(start, start + length, copy_pages, NULL);
}

void region_drop_old_pages(const struct region *region)
{
    if (region->old_pages)
        syscall(SYS_munmap, region->old_pages, page_above(region->end) - page_below(region->start));
}

const struct hole *region_hole(const struct region *region, uint64_t start, uint64_t length)
{
    for (const struct hole *hole = region->holes; hole < region->holes + MAX_HOLES; hole++)
        if (start < hole->end && start + length > hole->start)
            return hole;
    return NULL;
}

uint64_t pinned_address(const struct region *region, uint64_t start, uint64_t length)
{
    if (region->gpu_pages)
        return region->gpu_pages + (start - region->start);
    return region_hole(region, start, length) && region->old_pages
               ? region->old_pages + (start - page_below(region->start))
               : start;
}
