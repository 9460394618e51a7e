/* Memory regions: the limit on locked memory, keys, and the checks on every access. */
#include "model.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LOCAL_KEY = 0, REMOTE_KEY = 1 };

/* regions_visit runs inside munmap, whose caller may hold any lock, malloc's included. So the MR table has a
 * spin lock of its own. */
static atomic_flag table_lock;
static _Atomic uint64_t made;
static int table_end;

static void lock_table(void)
{
    while (atomic_flag_test_and_set(&table_lock))
        sched_yield();
}

/* rdmavt keeps its queues in the kernel's own memory. */
static bool is_pinned(enum count kind)
{
    return kind != COUNT_queue_bytes || traits.pins_queues;
}

/* As in the kernel, root has no limit, and overlapping regions and the queues are each charged in full. */
bool pin(uint64_t bytes, enum count kind)
{
    struct rlimit limit;
    if (!is_pinned(kind))
        return true;
    fork_note_pinning();
    getrlimit(RLIMIT_MEMLOCK, &limit);
    uint64_t most = traits.memlock >= 0 ? (uint64_t)traits.memlock : geteuid() ? limit.rlim_cur : UINT64_MAX;
    if (counted(COUNT_pinned_bytes) + counted(COUNT_queue_bytes) + page_above(bytes) > most) {
        errno = ENOMEM;
        return false;
    }
    count(kind, (int64_t)page_above(bytes));
    return true;
}

void unpin(uint64_t bytes, enum count kind)
{
    if (is_pinned(kind))
        count(kind, -(int64_t)page_above(bytes));
}

/* A key is a function of the lowest free entry, so that a stale one soon names another region. */
static uint32_t key_of(const struct host *host, uint32_t index, int kind)
{
    return (index + 1) << 8 | (host->index * 2 + kind) % 256;
}

/* Only host memory counts as locked, and matters to a fork. */
static int enter_region(struct ibv_pd *pd, struct region region)
{
    uint64_t first = page_below(region.start), last = page_above(region.end);
    int index = 0;
    while (index < MAX_REGIONS && self->regions[index].serial)
        index++;
    errno = ENOMEM;
    if (index == MAX_REGIONS || faults_refuse_registration() ||
        (!region.gpu_pages && !pin(last - first, COUNT_pinned_bytes)))
        return -1;
    host_lock(self);
    lock_table();
    region.serial = ++made;
    self->regions[index] = region;
    table_end = MAX(table_end, index + 1);
    atomic_flag_clear(&table_lock);
    host_unlock(self);
    if (!region.gpu_pages)
        fork_deny_pages(first, last);
    domain_of(pd)->users++;
    charge_registration(region.end - region.start);
    return index;
}

bool region_create(struct ibv_mr *mr, struct ibv_pd *pd, uint64_t start, size_t length, unsigned access,
                   uint64_t gpu_pages)
{
    model_lock();
    int index = enter_region(pd, (struct region){.start = start,
                                                 .end = start + length,
                                                 .domain = pd->handle,
                                                 .access = access,
                                                 .gpu_pages = gpu_pages});
    model_unlock();
    if (index < 0)
        return false;
    *mr = (struct ibv_mr){.context = pd->context,
                          .pd = pd,
                          .addr = (void *)start,
                          .length = length,
                          .handle = index,
                          .lkey = key_of(self, index, LOCAL_KEY),
                          .rkey = key_of(self, index, REMOTE_KEY)};
    return true;
}

void check_registration(size_t length, unsigned access)
{
    REQUIRE(length > 0, "ibv_reg_mr: the region is empty");
    REQUIRE(access & IBV_ACCESS_LOCAL_WRITE ||
                !(access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)),
            "ibv_reg_mr: remote writes and atomics need IBV_ACCESS_LOCAL_WRITE");
    REQUIRE(!(access & IBV_ACCESS_ON_DEMAND), "ibv_reg_mr: the device has no on-demand paging");
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length, uint64_t iova,
                                unsigned access)
{
    uint64_t start = (uintptr_t)address;
    check_registration(length, access);
    REQUIRE(iova == start, "ibv_reg_mr: the model has no regions at other addresses than their own");
    if (is_gpu_memory(start))
        return register_peer_memory(pd, start, length, access);
    if (madvise((void *)page_below(start), page_above(start + length) - page_below(start),
                access & IBV_ACCESS_LOCAL_WRITE ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) != 0) {
        errno = EFAULT;
        return NULL;
    }
    struct ibv_mr *mr = allocate(sizeof *mr);
    if (region_create(mr, pd, start, length, access, 0))
        return mr;
    free(mr);
    return NULL;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access)
{
    return ibv_reg_mr_iova2(pd, address, length, (uintptr_t)address, access);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
    struct region *region = &self->regions[mr->handle];
    bool on_gpu = region->gpu_pages;
    model_lock();
    host_lock(self);
    lock_table();
    region->serial = 0;
    atomic_flag_clear(&table_lock);
    host_unlock(self);
    if (on_gpu) {
        release_gpu_pages(mr);
    } else {
        unpin(page_above(region->end) - page_below(region->start), COUNT_pinned_bytes);
        region_drop_old_pages(region);
        fork_allow_pages(page_below(region->start), page_above(region->end));
    }
    domain_of(mr->pd)->users--;
    model_unlock();
    free(mr);
    return 0;
}

uint64_t regions_made(void)
{
    return made;
}

bool regions_visit(uint64_t start, uint64_t end, void (*visit)(struct region *, void *), void *context)
{
    bool any = false;
    if (!self || start >= end)
        return false;
    lock_table();
    for (struct region *region = self->regions; region < self->regions + table_end; region++) {
        if (!region->serial || region->gpu_pages || start >= region->end || end <= region->start)
            continue;
        any = true;
        if (visit)
            visit(region, context);
    }
    atomic_flag_clear(&table_lock);
    return any;
}

static const struct region *region_of(const struct host *host, uint32_t key, int kind)
{
    uint32_t index = (key >> 8) - 1;
    bool exists = index < MAX_REGIONS && key == key_of(host, index, kind) && host->regions[index].serial;
    return exists ? &host->regions[index] : NULL;
}

const struct region *local_region(const struct host *host, uint32_t lkey)
{
    return region_of(host, lkey, LOCAL_KEY);
}

static bool contains(const struct region *region, uint64_t start, uint64_t length)
{
    return start >= region->start && start <= region->end && length <= region->end - start;
}

static const struct region *check(struct host *host, uint32_t domain, uint32_t key, int kind, uint64_t start,
                                  uint64_t length, unsigned access)
{
    const char *name = kind == LOCAL_KEY ? "lkey" : "rkey";
    const struct region *region = region_of(host, key, kind);
    REQUIRE(region, "%s %#x names no region of rank %d", name, key, host->rank);
    REQUIRE(region->domain == domain, "%s %#x of rank %d belongs to another protection domain", name, key,
            host->rank);
    REQUIRE(contains(region, start, length),
            "%lu bytes at %#lx are outside %s %#x of rank %d, which is %#lx to %#lx", length, start, name,
            key, host->rank, region->start, region->end);
    REQUIRE((region->access & access) == access, "%s %#x of rank %d lacks access flag %#x", name, key,
            host->rank, access);
    const struct hole *hole = region_hole(region, start, length);
    REQUIRE(!hole || region->old_pages,
            "%s %#x of rank %d is stale: %#lx to %#lx was unmapped, dropped or made copy-on-write by a fork "
            "after it was registered, so an HCA would use the old pages",
            name, key, host->rank, hole->start, hole->end);
    return region;
}

void check_list(struct host *host, uint32_t domain, const struct ibv_sge *list, int count, unsigned access)
{
    for (int i = 0; i < count; i++) {
        REQUIRE(list[i].length > 0, "an SGE is empty, which an HCA reads as 2 GiB");
        check(host, domain, list[i].lkey, LOCAL_KEY, list[i].addr, list[i].length, access);
    }
}

const struct region *check_remote(struct host *host, uint32_t domain, uint32_t key, uint64_t address,
                                  uint64_t length, unsigned access)
{
    return check(host, domain, key, REMOTE_KEY, address, length, access);
}

bool rkey_covers(const struct host *host, uint32_t key, uint64_t address, uint64_t length)
{
    const struct region *region = region_of(host, key, REMOTE_KEY);
    return region && contains(region, address, length);
}

bool redirect_to_pinned(const struct host *host, struct ibv_sge *list, int count)
{
    bool any = false;
    for (struct ibv_sge *entry = list; entry < list + count; entry++) {
        uint64_t pinned = pinned_address(local_region(host, entry->lkey), entry->addr, entry->length);
        any |= pinned != entry->addr;
        entry->addr = pinned;
    }
    return any;
}
