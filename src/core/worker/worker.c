/* Sets a worker up, and takes the upcalls of its interfaces. */
#include "core/worker/worker.h"

#include <stdlib.h>
#include <string.h>

#include "base/assert.h"
#include "core/worker/failure.h"

vb_status vb_worker_add_indices(struct vb_worker *worker, uint32_t count)
{
    if (count > worker->peer_capacity) {
        size_t capacity = vb_max(count, 2 * (size_t)worker->peer_capacity);
        /* calloc leaves the pages of a large table untouched until their peers are used. */
        struct vb_peer **peers = calloc(capacity, sizeof(struct vb_peer *));

        if (!peers)
            return vb_fail_no_memory("the table of peers");
        if (worker->peers)
            memcpy(peers, worker->peers, worker->peer_count * sizeof(struct vb_peer *));
        free(worker->peers);
        worker->peers = peers;
        worker->peer_capacity = (uint32_t)capacity;
    }
    worker->peer_count = (uint32_t)vb_max(worker->peer_count, count);
    return VB_OK;
}

vb_status vb_worker_init(struct vb_worker *worker, const struct vb_job *job,
                         const struct vb_worker_hooks *hooks)
{
    worker->job = job;
    worker->hooks = hooks;
    worker->spin_count = 1;
    worker->random_state = job->self.rank + 1;
    worker->eager_limit = SIZE_MAX;
    worker->failures.is_watching = job->outlives_ranks;
    worker->requests.worker = worker->messages.worker = (uint8_t)worker->index;
    return vb_worker_add_indices(worker, job->size);
}

vb_status vb_worker_init_like(struct vb_worker *worker, const struct vb_worker *first)
{
    vb_status status = vb_worker_init(worker, first->job, first->hooks);

    memcpy(worker->handlers, first->handlers, sizeof worker->handlers);
    worker->on_unexpected_match = first->on_unexpected_match;
    worker->observed_progress = first->observed_progress;
    worker->spin_count = first->spin_count;
    if (vb_worker_has_closures(first))
        vb_worker_expect_closures(worker);
    return status;
}

static struct vb_peer *peer_of(struct vb_endpoint *endpoint)
{
    return endpoint->peer ? endpoint->peer : endpoint->interface->worker->hooks->accept(endpoint);
}

VB_COLD VB_NOINLINE static void deliver_unusual(struct vb_endpoint *endpoint, const struct vb_packet *packet)
{
    const struct vb_worker *worker = endpoint->interface->worker;

    if (packet->kind >= VB_PACKET_KINDS_USED || !worker->handlers[packet->kind])
        vb_fatal(
            "rank %u sent a packet of unknown kind %u. Do all ranks use the same version of the library?",
            endpoint->process.rank, packet->kind);
    worker->handlers[packet->kind](peer_of(endpoint), packet);
}

static void deliver(struct vb_endpoint *endpoint, const struct vb_packet *packet)
{
    struct vb_peer *peer = endpoint->peer;

    if (vb_likely(peer && packet->kind < VB_PACKET_KINDS_USED && peer->worker->handlers[packet->kind]))
        peer->worker->handlers[packet->kind](peer, packet);
    else
        deliver_unusual(endpoint, packet);
}

static void immediate(struct vb_endpoint *endpoint, uint32_t data)
{
    struct vb_peer *peer = peer_of(endpoint);
    struct vb_id *id = vb_id_find_by_index(&peer->worker->ids, peer, data);

    id->written(id, peer);
}

static bool is_needed(struct vb_endpoint *endpoint)
{
    return endpoint->interface->worker->hooks->is_needed(endpoint);
}

static bool is_awaited(struct vb_endpoint *endpoint)
{
    return endpoint->peer && endpoint->interface->worker->hooks->is_awaited(endpoint->peer);
}

static void failed(struct vb_endpoint *endpoint, const char *cause)
{
    vb_peer_fail(peer_of(endpoint), cause);
}

static bool release(struct vb_endpoint *endpoint)
{
    if (endpoint->peer && endpoint->peer->endpoint == endpoint && !vb_peer_release(endpoint->peer))
        return false;
    endpoint->peer = NULL;
    return true;
}

static const struct vb_upcalls upcalls = {deliver, immediate, is_needed, is_awaited, failed, release};

vb_status vb_worker_open_interface(struct vb_worker *worker, struct vb_device *device, void *address,
                                   size_t *length, struct vb_interface **interface)
{
    struct vb_interface base = {device->transport, device,       &upcalls, worker,
                                &worker->counters, worker->index};
    vb_status status = device->transport->open_interface(&base, address, length, interface);

    if (status != VB_OK)
        return status;
    vb_assert(worker->interface_count < VB_INTERFACES_MAX);
    worker->interfaces[worker->interface_count++] = *interface;
    worker->eager_limit = vb_min(worker->eager_limit, device->limits.eager_limit);
    if (device->transport->rdma)
        worker->hca = device;
    return VB_OK;
}

void vb_worker_close_interfaces(struct vb_worker *worker)
{
    while (worker->interface_count) {
        struct vb_interface *interface = worker->interfaces[--worker->interface_count];
        interface->transport->close_interface(interface);
    }
    worker->hca = NULL;
}

bool vb_worker_is_drained(struct vb_worker *worker)
{
    for (unsigned i = 0; i < worker->interface_count; i++)
        if (!worker->interfaces[i]->transport->drained(worker->interfaces[i]))
            return false;
    return vb_list_is_empty(&worker->backlogged_peers);
}
