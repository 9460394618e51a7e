/* The shared-memory transport's table of operations, its device and its interfaces. */
#include "shm/endpoint.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/message.h"
#include "base/secret.h"
#include "base/settings.h"
#include "shm/wakeup.h"

enum {
    /* A long data area is faster: by the time the writer comes round, the lines have left the reader's cache.
     * The rings into one rank share a budget, of which only the part that is used takes memory. Ranks that
     * share a CPU share its caches too, and are faster with the shortest. */
    DATA_BUDGET = 4 * VB_MIB,
    DATA_MIN = 128 * VB_KIB,
    DATA_MAX = VB_MIB,
    BUSY_AFTER = 32, /* packets after which a writer takes a dedicated ring, if there are too few for all */
    FOREIGN_SLOTS = 1024, /* for writers of other jobs */
};

static vb_status open_device(const struct vb_job *job, struct vb_device **device)
{
    struct vb_shm_device *shm = calloc(1, sizeof *shm);

    if (!shm)
        return vb_fail_no_memory("the shared-memory transport");
    *device = &shm->base;
    shm->base = (struct vb_device){
        .transport = &vb_shm_transport,
        .job = job,
        .limits = {.max_payload = VB_RING_PAYLOAD_MAX,
                   .eager_limit = vb_settings.shm_eager_limit,
                   .unregistered_limit = SIZE_MAX},
    };
    vb_shm_permit_cma();
    return VB_OK;
}

static void close_device(struct vb_device *device)
{
    free(vb_container_of(device, struct vb_shm_device, base));
}

/* There is one ring more than there are local peers, for a parent or a client from another job. */
static struct vb_receive_segment choose_layout(const struct vb_job *job)
{
    uint32_t cap = (uint32_t)vb_settings.shm_rings, local_peers = job->local_size - 1;
    struct vb_receive_segment layout = {
        .ring_count = (uint32_t)vb_min(cap, local_peers + 1),
        .ring_data_size = DATA_MAX,
        .grant_after = local_peers <= cap ? 0 : BUSY_AFTER,
        .slot_count = job->outlives_ranks ? job->local_size + FOREIGN_SLOTS : 0,
        .pid = getpid(),
        .ring_grant_round = 1,
    };

    while (layout.ring_data_size > DATA_MIN &&
           (job->oversubscribed || layout.ring_count * layout.ring_data_size > DATA_BUDGET))
        layout.ring_data_size /= 2;
    layout.bounce_buffer_count = layout.ring_data_size / (DATA_MAX / VB_BOUNCE_BUFFERS_MAX);
    return layout;
}

/* Lets the peers find an interface's segment. */
static void publish(const struct vb_shm_interface *interface, void *address, size_t *length)
{
    struct vb_shm_device *device = vb_container_of(interface->base.device, struct vb_shm_device, base);
    unsigned index = interface->base.index;

    if (index == 0) {
        device->first_segment = interface->segment.base;
        *length = sizeof interface->segment.name;
        memcpy(address, &interface->segment.name, *length);
    } else {
        device->first_segment->others[index] = interface->segment.name;
        atomic_fetch_or_explicit(&device->first_segment->others_opened, 1U << index, memory_order_release);
    }
}

static vb_status open_interface(const struct vb_interface *base, void *address, size_t *length,
                                struct vb_interface **opened)
{
    struct vb_receive_segment layout = choose_layout(base->device->job);
    struct vb_segment segment;
    vb_status status = vb_segment_create(vb_receive_segment_size(&layout), &segment);

    if (status != VB_OK)
        return status;
    vb_shm_publish_token(&layout, base->device->job);
    vb_random_bytes(&layout.wakeup_name, sizeof layout.wakeup_name);
    memcpy(segment.base, &layout, sizeof layout);

    struct vb_shm_interface *interface = vb_allocate_or_die(sizeof *interface, "the shared-memory transport");
    interface->base = *base;
    interface->segment = segment;
    interface->shared = vb_receive_segment_shared_ring(segment.base);
    interface->ring_owners = vb_allocate_or_die(layout.ring_count * sizeof(void *), "the list of rings");
    interface->wakeup_socket = -1;
    publish(interface, address, length);
    *opened = &interface->base;
    return VB_OK;
}

static void close_interface(struct vb_interface *base)
{
    struct vb_shm_interface *interface = vb_shm_interface(base);

    vb_list_for_each (link, &interface->endpoints)
        vb_shm_endpoint_free(vb_container_of(link, struct vb_shm_endpoint, link));
    vb_segment_detach(&interface->segment);
    if (interface->wakeup_socket >= 0)
        close(interface->wakeup_socket);
    vb_process_set_clear(&interface->dead);
    free(interface->ring_owners);
    free(interface->writers);
    free(interface->discarded);
    free(interface);
}

/* The peer's segment is mapped only at the first send: a peer that we only receive from may have left by now.
 */
static vb_status connect_peer(struct vb_interface *interface, const struct vb_connect_params *params,
                              struct vb_endpoint **endpoint)
{
    if (!params->same_node)
        return vb_fail(VB_ERR_UNSUPPORTED, "they are on different nodes");
    *endpoint = &vb_shm_endpoint_for(vb_shm_interface(interface), params->process, params->address,
                                     interface->index ? VB_SHM_UNLOCATED : VB_SHM_UNATTACHED)
                     ->base;
    return VB_OK;
}

/* A packet that was sent is in its receiver's memory already. */
static bool drained(VB_UNUSED struct vb_interface *interface)
{
    return true;
}

static bool has_delivered(VB_UNUSED struct vb_endpoint *endpoint)
{
    return true;
}

static bool disconnect(struct vb_endpoint *endpoint)
{
    vb_shm_endpoint_free(vb_shm_endpoint(endpoint));
    return true;
}

const struct vb_transport vb_shm_transport = {
    .name = "shm",
    .open_device = open_device,
    .close_device = close_device,
    .open_interface = open_interface,
    .close_interface = close_interface,
    .poll = vb_shm_poll,
    .drained = drained,
    .arm = vb_shm_arm,
    .wake = vb_shm_wake,
    .connect = connect_peer,
    .abandon = vb_shm_abandon,
    .has_left = vb_shm_has_left,
    .has_delivered = has_delivered,
    .disconnect = disconnect,
    .send = vb_shm_send,
    .reserve = vb_shm_reserve,
    .commit = vb_shm_commit,
    .cma = &vb_shm_cma_ops,
};
