/* Opens and closes the device and its interfaces, and holds the transport's table of operations. */
#include "verbs/verbs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/assert.h"
#include "base/settings.h"
#include "verbs/channel/completion.h"
#include "verbs/channel/error.h"
#include "verbs/channel/setup.h"
#include "verbs/cm/interfaces.h"
#include "verbs/cm/rail_choice.h"
#include "verbs/cm/table.h"
#include "verbs/cm/thread.h"
#include "verbs/connection/disconnect.h"
#include "verbs/connection/eviction.h"
#include "verbs/connection/keepalive.h"
#include "verbs/connection/lifecycle.h"
#include "verbs/connection/release.h"
#include "verbs/data/arm.h"
#include "verbs/data/control.h"
#include "verbs/data/cq.h"
#include "verbs/data/receive.h"
#include "verbs/data/send.h"
#include "verbs/data/stripe.h"
#include "verbs/mr/cache.h"
#include "verbs/rails.h"

enum { POLLS_PER_CLOCK_READING = 256 };

_Static_assert(sizeof(struct vb_verbs_address) <= VB_ADDRESS_MAX, "the address must fit the modex");

struct vb_verbs_device {
    struct vb_device base;
    struct vb_hca hcas[VB_RAILS_MAX];
    unsigned hca_count;
    size_t lockable;
    struct vb_budget budget; /* what the first interface starts from */
    bool budget_shrunk;
    const struct vb_verbs_interface *first;
    struct vb_budget further_budget; /* of each other interface */
    unsigned further_affordable;     /* how many of those fit into locked memory */
    atomic_bool has_warned;
    struct vb_mr_cache cache;
    struct vb_cm cm;
};

static struct vb_verbs_device *device_of(struct vb_device *device)
{
    return vb_container_of(device, struct vb_verbs_device, base);
}

static void close_device(struct vb_device *base)
{
    struct vb_verbs_device *device = device_of(base);

    vb_assert(!device->cm.interfaces->interface);
    vb_mr_cache_close(&device->cache);
    if (device->cm.hcas)
        vb_cm_destroy(&device->cm);
    for (unsigned i = 0; i < device->hca_count; i++)
        vb_hca_close(&device->hcas[i]);
    free(device);
}

/* With several HCAs, that includes the fewest buffers on a rail that takes over. */
static size_t bytes_kept_for(const struct vb_verbs_device *device, const struct vb_budget *budget)
{
    return vb_budget_bytes(budget) + budget->queue_bytes +
           (device->hca_count > 1 ? (size_t)budget->send_buffers * VB_RECORD_MAX : 0);
}

/* Nothing evicts from the MR cache for the rings and QPs of later connections, so it gets only what the first
 * interface leaves. Memory is charged against the limit once for each HCA that it is registered with. Further
 * interfaces may take up to half of that back. */
static void plan_from(struct vb_verbs_device *device, const struct vb_budget *first)
{
    const struct vb_job *job = device->base.job;
    size_t left =
        device->lockable - vb_min(device->lockable, bytes_kept_for(device, first) + device->lockable / 16);

    vb_mr_cache_set_capacity(&device->cache, left / device->hca_count);
    device->further_budget = vb_budget_for_further_interface(first, device->hca_count, job->size);
    device->further_affordable =
        (unsigned)vb_min(VB_WORKERS_MAX - 1, left / 2 / bytes_kept_for(device, &device->further_budget));
    device->base.workers_advised =
        (unsigned)vb_min(1 + device->further_affordable,
                         vb_budget_interfaces(first, device->hca_count, job->size, job->local_size));
}

static vb_status open_device(const struct vb_job *job, struct vb_device **opened)
{
    struct vb_verbs_device *device = calloc(1, sizeof *device);

    if (!device)
        return vb_fail_no_memory("the verbs transport");
    device->lockable = vb_lockable_bytes();
    /* Before Linux 5.12, a fork can take pinned pages away from the parent unless the child is denied them.
     */
    if (ibv_is_fork_initialized() == IBV_FORK_DISABLED)
        ibv_fork_init();
    vb_status status = vb_verbs_open_hcas(job, device->hcas, &device->hca_count);
    if (status == VB_OK)
        status = vb_mr_cache_open(&device->cache, device->hcas, device->hca_count, job->self.rank == 0);
    if (status == VB_OK)
        status = vb_cm_init(&device->cm, job, device->hcas, device->hca_count, &device->cache);
    if (status != VB_OK) {
        close_device(&device->base);
        return status;
    }
    device->budget = vb_budget_wanted();
    device->budget_shrunk = vb_budget_shrink(&device->budget, device->lockable);
    vb_budget_let_srq_grow(&device->budget, device->lockable);
    for (unsigned i = 0; i < device->hca_count; i++)
        vb_budget_share_qps(&device->budget, device->hcas[i].max_qp, job->local_size);
    vb_budget_plan_queues(&device->budget, device->lockable, device->hca_count, job->size);
    device->base = (struct vb_device){
        .transport = &vb_verbs_transport,
        .job = job,
        .limits = {.max_payload = VB_RECORD_PAYLOAD_MAX,
                   .eager_limit = vb_settings.verbs_eager_limit,
                   .unregistered_limit = VB_RECORD_PAYLOAD_MAX,
                   .ordered_limit = vb_verbs_ordered_limit(device->hcas, device->hca_count)},
    };
    plan_from(device, &device->budget);
    *opened = &device->base;
    return VB_OK;
}

static void free_interface(struct vb_verbs_interface *interface)
{
    vb_verbs_interface_cleanup(interface);
    free(interface);
}

static void close_interface(struct vb_interface *base)
{
    struct vb_verbs_interface *interface = vb_verbs_interface_of(base);
    struct vb_cm *cm = &device_of(base->device)->cm;

    if (base->index == 0) {
        vb_cm_stop(cm);
        vb_verbs_disconnect_all(interface);
        vb_cm_close(cm);
    } else {
        vb_cm_stop_interface(cm, base->index);
        vb_verbs_disconnect_all(interface);
        vb_cm_remove_interface(cm, base->index);
    }
    free_interface(interface);
}

static vb_status open_first(struct vb_verbs_device *device, struct vb_verbs_interface *interface)
{
    bool shrunk = device->budget_shrunk;
    char advice[VB_MEMLOCK_ADVICE_MAX];

    interface->budget = device->budget;
    vb_status status = vb_verbs_interface_setup(interface, device->hcas, device->hca_count, &shrunk);
    if (status == VB_OK)
        status = vb_cm_start(&device->cm, interface);
    if (status != VB_OK) {
        close_interface(&interface->base);
        return status;
    }
    device->first = interface;
    plan_from(device, &interface->budget); /* it may have shrunk */
    if (shrunk && device->base.job->local_rank == 0)
        vb_say("warning: RDMA runs slowly, on fewer buffers, because %s", vb_memlock_advice(advice));
    return VB_OK;
}

/* Peers may call for more interfaces than locked memory is enough for. Those get the fewest buffers. */
static vb_status open_further(struct vb_verbs_device *device, struct vb_verbs_interface *interface)
{
    interface->budget = device->further_budget;
    if (interface->base.index > device->further_affordable)
        vb_budget_minimise(&interface->budget, device->hca_count, device->base.job->size);
    vb_mr_cache_reduce_capacity(&device->cache,
                                bytes_kept_for(device, &interface->budget) / device->hca_count);
    vb_verbs_interface_setup_like(interface, device->first);
    vb_status status = vb_cm_add_interface(&device->cm, interface);
    if (status != VB_OK)
        free_interface(interface);
    return status;
}

static vb_status open_interface(const struct vb_interface *base, void *address, size_t *length,
                                struct vb_interface **opened)
{
    struct vb_verbs_device *device = device_of(base->device);
    struct vb_verbs_interface *interface =
        aligned_alloc(_Alignof(struct vb_verbs_interface), sizeof *interface);

    if (!interface)
        return vb_fail_no_memory("the verbs transport");
    *interface = (struct vb_verbs_interface){.base = *base, .has_warned = &device->has_warned};
    vb_status status = (base->index == 0 ? open_first : open_further)(device, interface);
    if (status != VB_OK)
        return status;
    if (base->index == 0) {
        memcpy(address, &device->cm.address, sizeof device->cm.address);
        *length = sizeof device->cm.address;
    }
    *opened = &interface->base;
    return VB_OK;
}

static vb_status connect_to(struct vb_interface *interface, const struct vb_connect_params *peer,
                            struct vb_endpoint **endpoint)
{
    struct vb_cm *cm = &device_of(interface->device)->cm;
    struct vb_verbs_address address = {0};

    if (peer->address_length == sizeof address)
        memcpy(&address, peer->address, sizeof address);
    if (address.version != VB_VERBS_WIRE_VERSION)
        return vb_fail(VB_ERR_UNSUPPORTED, "the peer runs a release of Verbena with another verbs protocol");
    if (address.method != cm->address.method)
        return vb_fail(VB_ERR_UNSUPPORTED, "the two ranks differ in VERBENA_VERBS_CONNECT");
    vb_status status = vb_rails_check(&cm->address, &address);
    if (status != VB_OK)
        return status;
    struct vb_cm_connection *connection = vb_cm_table_hold(cm, interface->index, peer, &address);
    vb_verbs_set_unconnected(&connection->endpoint, !connection->endpoint.channel);
    connection->endpoint.is_for_dead_process = vb_process_set_has(&connection->owner->dead, peer->process);
    if (connection->endpoint.is_for_dead_process)
        vb_verbs_schedule(&connection->endpoint);
    else
        vb_cm_table_request(connection, VB_CM_OPEN_IF_FREE);
    *endpoint = &connection->endpoint.base;
    return VB_OK;
}

/* The CM goes first. So when `failed` is called, even a QP that the worker has yet to attach is in the error
 * state. Later polls flush the QPs, end the operations and free the channels. */
static void abandon(struct vb_interface *interface, struct vb_process process)
{
    struct vb_cm_connection *connection =
        vb_cm_abandon(&device_of(interface->device)->cm, interface->index, process);

    if (connection)
        vb_verbs_peer_is_dead(&connection->endpoint);
}

static void describe(const struct vb_endpoint *endpoint, char *text, size_t size)
{
    const struct vb_verbs_device *device = device_of(endpoint->interface->device);
    char ports[VB_RAILS_MAX * (IBV_SYSFS_NAME_MAX + 16)], *end = ports;

    for (unsigned i = 0; i < device->hca_count; i++)
        end += sprintf(end, "%s%s:%u", i ? " and " : "", device->hcas[i].port.device,
                       device->hcas[i].port.number);
    snprintf(text, size, "%s, %s, %s rings, %s handshake%s", ports,
             vb_network_name(device->hcas->port.address.network),
             vb_verbs_interface_of(endpoint->interface)->may_poll_rings ? "polled" : "immediate",
             device->cm.address.method == VB_CONNECT_RDMACM ? "rdmacm" : "datagram",
             vb_mr_cache_obstacle() ? ", no registration cache" : "");
}

static unsigned poll_interface(struct vb_interface *base)
{
    struct vb_verbs_interface *interface = vb_verbs_interface_of(base);
    unsigned count = vb_cq_poll(interface);

    count += vb_verbs_deliver_packets(interface);
    if (vb_unlikely(interface->channels_wanted))
        vb_eviction_run(interface);
    if (vb_unlikely(!vb_list_is_empty(&interface->scheduled)))
        count += vb_lifecycle_advance(interface);
    if (vb_verbs_upcalls_are_due(interface))
        count += vb_verbs_make_upcalls(interface);
    if (vb_unlikely(!vb_list_is_empty(&interface->control_pending)))
        count += vb_control_retry(interface);
    if (vb_unlikely(vb_release_is_due(interface)))
        vb_release_oldest(interface);
    if (vb_unlikely(++interface->polls % POLLS_PER_CLOCK_READING == 0))
        vb_keepalive_check(interface);
    return count;
}

static struct vb_mr *register_memory(struct vb_device *device, const void *address, size_t length,
                                     unsigned access)
{
    return vb_mr_cache_acquire(&device_of(device)->cache, address, length, access);
}

static void release_memory(struct vb_device *device, struct vb_mr *mr)
{
    vb_mr_cache_release(&device_of(device)->cache, mr);
}

static void adopt_memory(struct vb_device *device, void *address, size_t length, bool internal)
{
    vb_mr_cache_adopt(&device_of(device)->cache, address, length, internal);
}

static void disown_memory(struct vb_device *device, void *address, size_t length)
{
    vb_mr_cache_disown(&device_of(device)->cache, address, length);
}

static bool rdma_is_preferred(VB_UNUSED struct vb_endpoint *endpoint, size_t length)
{
    return length > VB_RECORD_PAYLOAD_MAX;
}

static const struct vb_rdma_ops rdma_ops = {
    .register_memory = register_memory,
    .release_memory = release_memory,
    .locate = vb_mr_locate,
    .adopt_memory = adopt_memory,
    .disown_memory = disown_memory,
    .is_preferred = rdma_is_preferred,
    .post = vb_verbs_rdma,
};

const struct vb_transport vb_verbs_transport = {
    .name = "verbs",
    .open_device = open_device,
    .close_device = close_device,
    .open_interface = open_interface,
    .close_interface = close_interface,
    .poll = poll_interface,
    .drained = vb_verbs_drained,
    .arm = vb_verbs_arm,
    .connect = connect_to,
    .describe = describe,
    .abandon = abandon,
    .has_left = vb_verbs_has_left,
    .has_delivered = vb_verbs_has_delivered,
    .disconnect = vb_verbs_disconnect,
    .send = vb_verbs_send,
    .reserve = vb_verbs_reserve,
    .commit = vb_verbs_commit,
    .peek = vb_verbs_peek,
    .consume = vb_verbs_consume,
    .rdma = &rdma_ops,
};
