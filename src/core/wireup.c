/* Which transport joins which pair. Both ends decide alike, from their two addresses. */
#include "core/wireup.h"

#include <stdio.h>
#include <string.h>

#include "base/message.h"
#include "base/settings.h"
#include "config.h"
#include "core/deaths.h"
#include "core/foreign.h"
#include "pmi/pmi.h"
#include "shm/shm.h"
#include "tcp/tcp.h"
#include "transport/self.h"
#ifdef HAVE_VERBS
#include "verbs/verbs.h"
#endif

static const struct {
    const char *name;
    const struct vb_transport *transport; /* NULL if it was not built */
} known[VB_TRANSPORTS] = {
    [VB_TRANSPORT_SHM] = {"shm", &vb_shm_transport},
#ifdef HAVE_VERBS
    [VB_TRANSPORT_VERBS] = {"verbs", &vb_verbs_transport},
#else
    [VB_TRANSPORT_VERBS] = {"verbs", NULL},
#endif
    [VB_TRANSPORT_TCP] = {"tcp", &vb_tcp_transport},
};

static struct {
    struct vb_device *devices[VB_INTERFACES_MAX]; /* in the order of opening */
    unsigned device_count;
    unsigned
        job_device_count; /* those that reach this job's ranks; any later one is for other jobs, or self */
    struct vb_device *self;
    struct vb_transport_address addresses[VB_TRANSPORTS];
    bool networks_tried, fallback_said;
    struct vb_task warning;
    bool reported[VB_TRANSPORTS];
    uint64_t agreement;
    const char *agreed_on;
} wireup;

void vb_runtime_require_agreement(uint64_t digest, const char *what)
{
    wireup.agreement = digest;
    wireup.agreed_on = what;
}

static bool is_allowed(enum vb_transport_id id)
{
    return vb_settings.transports >> id & 1;
}

static bool is_open(enum vb_transport_id id)
{
    return wireup.addresses[id].open;
}

static void mark_closed(enum vb_transport_id id, const char *reason)
{
    struct vb_transport_address *address = &wireup.addresses[id];

    snprintf(address->text, sizeof address->text, "%s", reason);
    address->length = strlen(address->text) + 1;
    address->open = false;
}

static vb_status open_device_and_interface(struct vb_worker *worker, const struct vb_transport *transport,
                                           struct vb_transport_address *address)
{
    struct vb_device *device;
    struct vb_interface *interface;
    vb_status status = transport->open_device(worker->job, &device);

    if (status != VB_OK)
        return status;
    status = vb_worker_open_interface(worker, device, address->text, &address->length, &interface);
    if (status == VB_OK)
        wireup.devices[wireup.device_count++] = device;
    else
        transport->close_device(device);
    address->open = status == VB_OK;
    return status;
}

/* A transport that cannot work here is no failure: the reason takes the place of its address. */
static vb_status open_transport(struct vb_worker *worker, enum vb_transport_id id)
{
    vb_status status = VB_ERR_UNSUPPORTED;

    if (is_open(id))
        return VB_OK;
    struct vb_failure earlier = vb_failure_save();
    if (!is_allowed(id))
        vb_describe_failure(status, "VERBENA_TRANSPORTS does not allow it");
    else if (!known[id].transport)
        vb_describe_failure(status, "the library was built without it");
    else
        status = open_device_and_interface(worker, known[id].transport, &wireup.addresses[id]);
    if (status == VB_ERR_UNSUPPORTED)
        mark_closed(id, vb_failure_text());
    else if (status != VB_OK)
        return status;
    vb_failure_restore(&earlier);
    return VB_OK;
}

static void make_own_address(void)
{
    vb_peer_set_own_address(vb_peer_address_make(wireup.addresses, wireup.agreement));
}

vb_status vb_runtime_open_networks(void)
{
    if (wireup.networks_tried)
        return VB_OK;
    vb_status status = open_transport(vb_default_worker(), VB_TRANSPORT_VERBS);
    if (status == VB_OK)
        status = open_transport(vb_default_worker(), VB_TRANSPORT_TCP);
    wireup.networks_tried = status == VB_OK;
    make_own_address();
    return status;
}

static void say_fallback(const char *reason)
{
    if (!wireup.fallback_said)
        vb_say("warning: using TCP between nodes, which is slow, because verbs is unusable: %s. "
               "VERBENA_TRANSPORTS=shm,tcp silences this; VERBENA_TRANSPORTS=shm,verbs makes it an error.",
               reason);
    wireup.fallback_said = true;
}

/* Said by rank 0, and by one rank of each node that lacks what rank 0 has. Rank 0 may be late, so this is a
 * task. */
static bool warn_if_rank_0_has_verbs(struct vb_task *task)
{
    struct vb_modex_value storage;
    const struct vb_peer_address *address = vb_peer_address_try(0, &storage);

    if (!address && vb_is_dead(0))
        return false;
    if (!address)
        vb_task_schedule(vb_default_worker(), task);
    else if (vb_runtime.job.self.rank == 0 || vb_peer_address_has(address, VB_TRANSPORT_VERBS))
        say_fallback(wireup.addresses[VB_TRANSPORT_VERBS].text);
    return address;
}

static void warn_if_without_verbs(const struct vb_job *job)
{
    wireup.warning.run = warn_if_rank_0_has_verbs;
    if (is_allowed(VB_TRANSPORT_VERBS) && !is_open(VB_TRANSPORT_VERBS) && is_open(VB_TRANSPORT_TCP) &&
        job->local_rank == 0)
        warn_if_rank_0_has_verbs(&wireup.warning);
}

void vb_wireup_finish_warning(struct vb_worker *worker)
{
    vb_wait_until(vb_for_system(worker), !wireup.warning.scheduled);
}

vb_status vb_wireup_start(struct vb_worker *worker)
{
    const struct vb_job *job = worker->job;

    mark_closed(VB_TRANSPORT_VERBS, "a job on one node does not open it");
    mark_closed(VB_TRANSPORT_TCP, "a job on one node does not open it");
    vb_status status = open_transport(worker, VB_TRANSPORT_SHM);
    if (status != VB_OK)
        return status;
    if (job->node_count > 1 || (job->size > 1 && !is_open(VB_TRANSPORT_SHM)))
        status = vb_runtime_open_networks();
    else
        make_own_address();
    if (status != VB_OK)
        return status;
    wireup.job_device_count = wireup.device_count;

    const void *address;
    size_t length;
    status = vb_peer_export(job->self.rank, &address, &length);
    if (status == VB_OK)
        status = vb_pmi_modex_put(address, length);
    if (status == VB_OK)
        warn_if_without_verbs(job);
    return status;
}

/* Only the default worker's addresses are published. */
static vb_status open_further_interface(struct vb_worker *worker, struct vb_device *device,
                                        struct vb_interface **interface)
{
    struct vb_transport_address unused;

    return vb_worker_open_interface(worker, device, unused.text, &unused.length, interface);
}

vb_status vb_wireup_add_worker(struct vb_worker *worker)
{
    struct vb_interface *interface;
    vb_status status = VB_OK;

    for (unsigned i = 0; i < wireup.job_device_count && status == VB_OK; i++)
        status = open_further_interface(worker, wireup.devices[i], &interface);
    return status;
}

unsigned vb_wireup_workers_advised(void)
{
    size_t count = VB_WORKERS_MAX;

    for (unsigned i = 0; i < wireup.job_device_count; i++)
        if (wireup.devices[i]->workers_advised)
            count = vb_min(count, wireup.devices[i]->workers_advised);
    return (unsigned)count;
}

void vb_wireup_close(void)
{
    for (unsigned index = VB_WORKERS_MAX; index-- > 0;)
        if (vb_worker_at(index))
            vb_worker_close_interfaces(vb_worker_at(index));
    while (wireup.device_count) {
        struct vb_device *device = wireup.devices[--wireup.device_count];
        device->transport->close_device(device);
    }
    for (unsigned id = 0; id < VB_TRANSPORTS; id++)
        wireup.addresses[id].open = false;
}

static struct vb_interface *interface_of(const struct vb_worker *worker, enum vb_transport_id id)
{
    for (unsigned i = 0; i < worker->interface_count; i++)
        if (worker->interfaces[i]->transport == known[id].transport)
            return worker->interfaces[i];
    return NULL;
}

static vb_status try_transport(const struct vb_worker *worker, enum vb_transport_id id,
                               const struct vb_peer_address *address, struct vb_endpoint **endpoint)
{
    const struct vb_job *job = &vb_runtime.job;
    const char *host = vb_peer_address_host(address);
    struct vb_connect_params params = {
        .process = {address->job, address->rank},
        .host = host,
        .same_node =
            address->job == job->self.job ? address->node == job->node : strcmp(host, job->host) == 0,
        .secret = address->secret,
        .address = vb_peer_address_part(address, id),
        .address_length = address->lengths[id],
    };

    if (!is_open(id))
        return vb_fail(VB_ERR_UNSUPPORTED, "%s", wireup.addresses[id].text);
    if (!vb_peer_address_has(address, id))
        return vb_fail(VB_ERR_UNSUPPORTED, "on %s, %s", host, (const char *)params.address);
    vb_status status = known[id].transport->connect(interface_of(worker, id), &params, endpoint);
    if (status == VB_ERR_UNSUPPORTED && id == VB_TRANSPORT_VERBS && is_open(VB_TRANSPORT_TCP))
        say_fallback(vb_failure_text());
    return status;
}

static struct vb_endpoint *connect_to_other(const struct vb_worker *worker,
                                            const struct vb_peer_address *address)
{
    char reasons[VB_TRANSPORTS * (VB_FAILURE_TEXT_MAX + 16)];
    struct vb_endpoint *endpoint = NULL;
    vb_status status = VB_ERR_UNSUPPORTED;
    size_t used = 0;
    struct vb_failure earlier = vb_failure_save();

    if (address->agreement != wireup.agreement)
        vb_fatal("rank %u on %s was given different %s. They must be the same on all ranks", address->rank,
                 vb_peer_address_host(address), wireup.agreed_on ? wireup.agreed_on : "settings");
    for (unsigned id = 0; id < VB_TRANSPORTS && status == VB_ERR_UNSUPPORTED; id++) {
        status = try_transport(worker, id, address, &endpoint);
        used += (size_t)snprintf(reasons + used, sizeof reasons - used, "\n  %s: %s", known[id].name,
                                 vb_failure_text());
        vb_failure_clear();
    }
    if (status != VB_OK)
        vb_fatal("no transport reaches rank %u on %s:%s", address->rank, vb_peer_address_host(address),
                 reasons);
    vb_failure_restore(&earlier);
    return endpoint;
}

/* Opened on first use, so that a rank which never sends to itself does not poll it. */
void vb_wireup_connect_to_self(struct vb_peer *peer)
{
    struct vb_interface *interface;
    struct vb_endpoint *endpoint;

    if (!wireup.self && vb_self_transport.open_device(peer->worker->job, &wireup.self) == VB_OK)
        wireup.devices[wireup.device_count++] = wireup.self;
    if (!wireup.self || open_further_interface(peer->worker, wireup.self, &interface) != VB_OK ||
        vb_self_transport.connect(interface, NULL, &endpoint) != VB_OK)
        vb_fatal("%s", vb_failure_text());
    vb_peer_attach(peer, endpoint);
}

/* Reports the first peer on each transport, if the user has asked for that. */
static void report_use(const struct vb_endpoint *endpoint, uint32_t index)
{
    const struct vb_transport *transport = endpoint->transport;
    char path[256] = "";

    for (unsigned id = 0; id < VB_TRANSPORTS && vb_settings.report & VB_REPORT_TRANSPORTS; id++) {
        if (known[id].transport != transport || wireup.reported[id])
            continue;
        wireup.reported[id] = true;
        if (transport->describe)
            transport->describe(endpoint, path, sizeof path);
        vb_say("transport %s%s%s%s, first used for rank %u on %s", transport->name, *path ? " (" : "", path,
               *path ? ")" : "", endpoint->process.rank, vb_peer_host(index));
    }
}

void vb_wireup_connect(struct vb_peer *peer, const struct vb_peer_address *address)
{
    struct vb_endpoint *endpoint = connect_to_other(peer->worker, address);

    report_use(endpoint, peer->index);
    if (!peer->is_connected) /* a failure that the transport reports at once goes through `accept` */
        vb_peer_attach(peer, endpoint);
}

bool vb_wireup_expects_shm(uint32_t rank)
{
    return is_open(VB_TRANSPORT_SHM) && vb_pmi_node_of(rank) == vb_runtime.job.node;
}

static struct vb_peer *accept_endpoint(struct vb_endpoint *endpoint)
{
    struct vb_worker *worker = endpoint->interface->worker;
    uint32_t index;

    if (vb_peer_index_of(endpoint->process, &index) != VB_OK)
        vb_fatal("cannot accept a connection: %s", vb_failure_text());
    /* A second endpoint of one peer is never closed, so the reference that is taken here stays. */
    vb_foreign_retain(index);
    struct vb_peer *peer = worker->peers[index] ? worker->peers[index] : vb_peer_new(worker, index);
    if (peer->is_connected)
        return endpoint->peer = peer;
    report_use(endpoint, index);
    vb_peer_attach(peer, endpoint);
    vb_foreign_release(index); /* has the connection closed if nothing else refers to the peer */
    return peer;
}

struct vb_peer *vb_wireup_accept(struct vb_endpoint *endpoint)
{
    struct vb_lock *nested = vb_lock_nest();
    struct vb_peer *peer = accept_endpoint(endpoint);

    vb_lock_unnest(nested);
    return peer;
}
