/* The table of processes, and their addresses. It holds nothing for a rank of this job: the modex keeps those
 * addresses, once for the node. */
#include "core/peer_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/assert.h"
#include "base/clock.h"
#include "base/message.h"
#include "core/deaths.h"
#include "core/foreign.h"
#include "core/peer_address.h"

enum { LOCALITY_BITS = 9, AWAIT_INTERVAL = 50 * VB_MICROSECOND, AWAIT_INTERVAL_MAX = 10 * VB_MILLISECOND };

/* A process of another job. */
struct foreign_process {
    struct vb_entry entry; /* keyed by job and rank */
    struct vb_foreign lifetime;
    struct vb_peer_address *address; /* NULL until it has been imported */
};

static struct {
    struct vb_peer_address *own_address;
    struct foreign_process **slots; /* by index, less the job's size; NULL where vacant */
    uint32_t capacity;
    uint32_t first_vacancy; /* no slot below this one is vacant */
    struct vb_queue foreign_processes;
    /* Every new communicator asks where its local ranks run, so the latest answers are kept. */
    struct cached_locality {
        bool is_valid;
        uint32_t rank;
        struct vb_peer_locality locality;
    } localities[1 << LOCALITY_BITS];
} table;

static struct foreign_process *foreign_at(uint32_t index)
{
    return table.slots[index - vb_runtime.job.size];
}

/* Moves `first_vacancy` to a slot that is vacant. */
static bool make_room_for_one(void)
{
    while (table.first_vacancy < table.capacity && table.slots[table.first_vacancy])
        table.first_vacancy++;
    if (table.first_vacancy == table.capacity) {
        uint32_t capacity = 2 * table.capacity + 1;
        struct foreign_process **slots =
            reallocarray(table.slots, capacity, sizeof(struct foreign_process *));

        if (!slots)
            return false;
        table.slots = slots;
        while (table.capacity < capacity)
            slots[table.capacity++] = NULL;
    }
    return vb_worker_add_indices(vb_default_worker(), vb_runtime.job.size + table.first_vacancy + 1) == VB_OK;
}

bool vb_peer_find(struct vb_process process, uint32_t *index)
{
    if (process.job == vb_runtime.job.self.job) {
        *index = process.rank;
        return process.rank < vb_runtime.job.size;
    }
    const struct foreign_process *foreign = (struct foreign_process *)vb_queue_find(
        &table.foreign_processes, (struct vb_header){process.job, process.rank});
    if (foreign)
        *index = foreign->lifetime.index;
    return foreign;
}

vb_status vb_peer_index_of(struct vb_process process, uint32_t *index)
{
    if (vb_peer_find(process, index))
        return VB_OK;
    if (process.job == vb_runtime.job.self.job)
        return vb_fail(VB_ERR_OTHER, "this job has no rank %u", process.rank);
    struct foreign_process *foreign = make_room_for_one() ? calloc(1, sizeof *foreign) : NULL;
    if (!foreign)
        return vb_fail_no_memory("a process of another job");
    *index = foreign->lifetime.index = vb_runtime.job.size + table.first_vacancy;
    table.slots[table.first_vacancy] = foreign;
    vb_queue_append(&table.foreign_processes, &foreign->entry, (struct vb_header){process.job, process.rank});
    return VB_OK;
}

struct vb_foreign *vb_peer_foreign(uint32_t index)
{
    return &foreign_at(index)->lifetime;
}

void vb_peer_forget(uint32_t index)
{
    struct foreign_process *foreign = foreign_at(index);
    uint32_t slot = index - vb_runtime.job.size;

    vb_queue_remove(&table.foreign_processes, &foreign->entry);
    free(foreign->address);
    free(foreign);
    table.slots[slot] = NULL;
    table.first_vacancy = (uint32_t)vb_min(table.first_vacancy, slot);
}

struct vb_process vb_peer_process(uint32_t index)
{
    if (index < vb_runtime.job.size)
        return (struct vb_process){vb_runtime.job.self.job, index};
    struct vb_header key = foreign_at(index)->entry.key;
    return (struct vb_process){key.context, (uint32_t)key.label};
}

void vb_peer_set_own_address(struct vb_peer_address *address)
{
    free(table.own_address);
    table.own_address = address;
}

static vb_status try_address(uint32_t index, struct vb_modex_value *storage,
                             const struct vb_peer_address **address)
{
    if (index == vb_runtime.job.self.rank) {
        *address = table.own_address;
        return VB_OK;
    }
    if (index >= vb_runtime.job.size) {
        *address = foreign_at(index)->address;
        return *address ? VB_OK
                        : vb_fail(VB_ERR_OTHER, "it belongs to another job, which has not sent its address");
    }
    vb_status status = vb_pmi_modex_try_get(index, storage);
    *address = status == VB_OK && storage->length ? (const struct vb_peer_address *)storage->bytes : NULL;
    return *address ? vb_peer_address_check(storage) : status;
}

static vb_status await_address(uint32_t index, struct vb_modex_value *storage,
                               const struct vb_peer_address **address)
{
    vb_status status;

    for (size_t interval = AWAIT_INTERVAL;
         (status = try_address(index, storage, address)) == VB_OK && !*address && !vb_is_dead(index);
         interval = vb_min(interval + interval / 8, AWAIT_INTERVAL_MAX))
        nanosleep(&(struct timespec){.tv_nsec = (long)interval}, NULL);
    return status;
}

static const struct vb_peer_address *lose_for_lack_of_address(uint32_t index)
{
    char cause[VB_FAILURE_TEXT_MAX + 64];

    snprintf(cause, sizeof cause, "cannot find rank %u: %s", vb_peer_process(index).rank, vb_failure_text());
    vb_lose_process(index, cause);
    return NULL;
}

const struct vb_peer_address *vb_peer_address_try(uint32_t index, struct vb_modex_value *storage)
{
    const struct vb_peer_address *address;

    return try_address(index, storage, &address) == VB_OK ? address : lose_for_lack_of_address(index);
}

const struct vb_peer_address *vb_peer_address_await(uint32_t index, struct vb_modex_value *storage)
{
    const struct vb_peer_address *address;

    return await_address(index, storage, &address) == VB_OK ? address : lose_for_lack_of_address(index);
}

vb_status vb_peer_export(VB_UNUSED uint32_t index, const void **address, size_t *length)
{
    vb_assert(index == vb_runtime.job.self.rank);
    *address = table.own_address;
    *length = vb_peer_address_size(table.own_address);
    return VB_OK;
}

/* A process gets a second address when it opens its networks late; that one has all the transports of the
 * first. The ranks of its own job have no use for it, since they are all on its node. */
vb_status vb_peer_import(const void *bytes, size_t length, uint32_t *index)
{
    struct vb_modex_value value = {.length = length <= sizeof value.bytes ? length : 0};
    const struct vb_peer_address *address = (const struct vb_peer_address *)value.bytes;

    memcpy(value.bytes, bytes, value.length);
    vb_status status = vb_peer_address_check(&value);
    if (status == VB_OK)
        status = vb_peer_index_of((struct vb_process){address->job, address->rank}, index);
    if (status != VB_OK || *index < vb_runtime.job.size)
        return status;
    struct foreign_process *foreign = foreign_at(*index);
    if (!foreign->address || address->open_transports & ~foreign->address->open_transports) {
        free(foreign->address);
        foreign->address = memcpy(vb_allocate_or_die(length, "a peer's address"), bytes, length);
    }
    return VB_OK;
}

static uint32_t node_of_foreign(uint32_t index)
{
    struct vb_modex_value unused;
    const struct vb_peer_address *address = vb_peer_address_await(index, &unused);

    return address ? address->node : 0;
}

uint64_t vb_peer_node(uint32_t index)
{
    return vb_peer_process(index).job +
           (index < vb_runtime.job.size ? vb_pmi_node_of(index) : node_of_foreign(index));
}

/* The wait is for a peer, and not just for its address, so that a stall report names it. */
static struct vb_peer_locality fetch_locality(uint32_t index)
{
    struct vb_modex_value storage;
    const struct vb_peer_address *address = vb_peer_address_try(index, &storage);

    if (!address) {
        const struct vb_peer *peer = vb_peer_at(vb_default_worker(), index);

        vb_wait_until(vb_for_system(peer->worker), peer->is_connected || peer->is_released || peer->error);
        address = vb_peer_address_await(index, &storage);
    }
    if (!address) {
        vb_deaths_review();
        return (struct vb_peer_locality){0};
    }
    return (struct vb_peer_locality){address->numa, address->cache, address->oversubscribed,
                                     address->announces_switch};
}

struct vb_peer_locality vb_peer_locality_of(uint32_t index)
{
    struct cached_locality *cached = &table.localities[index * 0x9e3779b9U >> (32 - LOCALITY_BITS)];

    if (cached->is_valid && cached->rank == index)
        return cached->locality;
    struct vb_peer_locality locality = fetch_locality(index);
    if (index < vb_runtime.job.size) /* any other index may name another process later */
        *cached = (struct cached_locality){true, index, locality};
    return locality;
}

/* A process of another job can connect to us before its address has come. */
const char *vb_peer_host(uint32_t index)
{
    static struct vb_modex_value storage;
    const struct vb_peer_address *address;

    return await_address(index, &storage, &address) == VB_OK && address ? vb_peer_address_host(address)
                                                                        : "an unknown host";
}
