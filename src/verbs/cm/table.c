/* Allocates connections, and keeps them by process. */
#include "verbs/cm/table.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/message.h"

static int compare_processes(const void *left, const void *right)
{
    const struct vb_process *a = left, *b = right;

    if (a->job != b->job)
        return a->job < b->job ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static struct vb_cm_connection *connection_at(const void *node)
{
    return vb_container_of(*(struct vb_process *const *)node, struct vb_cm_connection, endpoint.base.process);
}

static struct vb_cm_connection *find(const struct vb_cm_interface *owner, struct vb_process process)
{
    void *node = tfind(&process, &owner->connections, compare_processes);

    return node ? connection_at(node) : NULL;
}

/* NULL for a process of another job, or an interface that is not open. */
static struct vb_cm_record *record_of(const struct vb_cm *cm, const struct vb_cm_interface *owner,
                                      struct vb_process process)
{
    bool has_record = owner->records && process.job == cm->job->self.job && process.rank < cm->job->size;

    return has_record ? &owner->records[process.rank] : NULL;
}

/* The record of an earlier connection, or that of a first one. */
static struct vb_cm_record take_record(struct vb_cm *cm, const struct vb_cm_interface *owner,
                                       struct vb_process process)
{
    struct vb_cm_record *kept = record_of(cm, owner, process);

    if (!kept || !kept->id)
        return (struct vb_cm_record){.id = cm->last_endpoint_id = cm->last_endpoint_id % UINT16_MAX + 1};
    struct vb_cm_record record = *kept;
    kept->id = 0;
    return record;
}

/* With librdmacm, the end that accepted a connection does not know the other's secret, and could not open the
 * next one if the other had forgotten it. */
static struct vb_cm_connection *create(struct vb_cm *cm, struct vb_cm_interface *owner,
                                       const struct vb_connect_params *peer,
                                       const struct vb_verbs_address *address)
{
    struct vb_cm_connection *connection = malloc(sizeof *connection);
    struct vb_cm_record record = take_record(cm, owner, peer->process);

    if (!connection)
        vb_fatal("out of memory for a connection to rank %u on %s", peer->process.rank, peer->host);
    *connection = (struct vb_cm_connection){
        .endpoint = {.base = vb_endpoint_on(&owner->interface->base, peer->process),
                     .departures = record.departures,
                     .arrivals = record.arrivals,
                     .peer_ports = connection->address.ports},
        .cm = cm,
        .owner = owner,
        .address = *address,
        .id = record.id,
        .peer_id = record.peer_id,
        .newest_peer_channel = record.newest_peer_channel,
        .arrivals = record.arrivals,
        .is_releasable = record_of(cm, owner, peer->process) && cm->address.method == VB_CONNECT_DATAGRAM &&
                         owner->interface->base.upcalls->release,
    };
    snprintf(connection->endpoint.host, sizeof connection->endpoint.host, "%s", peer->host);
    memcpy(connection->secret, peer->secret, VB_SECRET_BYTES);
    if (!tsearch(&connection->endpoint.base.process, &owner->connections, compare_processes))
        vb_fatal("out of memory for the table of connections");
    vb_count_from_any_thread(verbs_endpoints, 1);
    return connection;
}

static struct vb_cm_connection *enter(struct vb_cm *cm, struct vb_cm_interface *owner,
                                      const struct vb_connect_params *peer,
                                      const struct vb_verbs_address *address, bool holds)
{
    pthread_mutex_lock(&cm->lock);
    struct vb_cm_connection *connection = find(owner, peer->process);
    if (!connection)
        connection = create(cm, owner, peer, address);
    if (holds)
        connection->is_held = true;
    pthread_mutex_unlock(&cm->lock);
    return connection;
}

struct vb_cm_connection *vb_cm_table_enter(struct vb_cm *cm, unsigned index,
                                           const struct vb_connect_params *peer,
                                           const struct vb_verbs_address *address)
{
    return enter(cm, &cm->interfaces[index], peer, address, false);
}

struct vb_cm_connection *vb_cm_table_hold(struct vb_cm *cm, unsigned index,
                                          const struct vb_connect_params *peer,
                                          const struct vb_verbs_address *address)
{
    return enter(cm, &cm->interfaces[index], peer, address, true);
}

struct vb_cm_connection *vb_cm_table_hold_existing(struct vb_cm *cm, unsigned index,
                                                   struct vb_process process)
{
    pthread_mutex_lock(&cm->lock);
    struct vb_cm_connection *connection = find(&cm->interfaces[index], process);
    if (connection)
        connection->is_held = true;
    pthread_mutex_unlock(&cm->lock);
    return connection;
}

struct vb_cm_connection *vb_cm_table_find(struct vb_cm *cm, unsigned index, struct vb_process process)
{
    pthread_mutex_lock(&cm->lock);
    struct vb_cm_connection *connection = find(&cm->interfaces[index], process);
    pthread_mutex_unlock(&cm->lock);
    return connection;
}

uint16_t vb_cm_table_endpoint_id(struct vb_cm *cm, unsigned index, struct vb_process process)
{
    pthread_mutex_lock(&cm->lock);
    const struct vb_cm_connection *connection = find(&cm->interfaces[index], process);
    const struct vb_cm_record *record = record_of(cm, &cm->interfaces[index], process);
    uint16_t id = connection ? connection->id : record ? record->id : 0;
    pthread_mutex_unlock(&cm->lock);
    return id;
}

bool vb_cm_table_remove_released(struct vb_cm_connection *connection)
{
    const struct vb_verbs_endpoint *endpoint = &connection->endpoint;
    struct vb_cm *cm = connection->cm;

    pthread_mutex_lock(&cm->lock);
    bool is_released = !connection->is_held && !connection->requests;
    if (is_released) {
        tdelete(&endpoint->base.process, &connection->owner->connections, compare_processes);
        connection->owner->records[endpoint->base.process.rank] =
            (struct vb_cm_record){connection->id, connection->peer_id, endpoint->departures,
                                  endpoint->arrivals, connection->newest_peer_channel};
    }
    pthread_mutex_unlock(&cm->lock);
    return is_released;
}

static void add_requests(struct vb_cm_connection *connection, unsigned requests)
{
    struct vb_cm *cm = connection->cm;

    if (requests & VB_CM_DESTROY)
        tdelete(&connection->endpoint.base.process, &connection->owner->connections, compare_processes);
    if (requests & VB_CM_RELEASE)
        connection->is_held = false;
    if (!connection->requests)
        vb_list_append(&cm->requested, &connection->request_link);
    connection->requests |= requests;
}

void vb_cm_table_request(struct vb_cm_connection *connection, unsigned requests)
{
    struct vb_cm *cm = connection->cm;

    pthread_mutex_lock(&cm->lock);
    add_requests(connection, requests);
    pthread_mutex_unlock(&cm->lock);
    eventfd_write(cm->wake_fd, 1);
}

void vb_cm_table_retire(struct vb_cm_channel *channel, bool must_notify)
{
    struct vb_cm *cm = channel->connection->cm;

    pthread_mutex_lock(&cm->lock);
    channel->connection->is_held = true;
    channel->retirement.must_notify = must_notify;
    channel->retirement.arrivals = channel->channel.endpoint->arrivals;
    vb_list_append(&cm->retired_channels, &channel->retirement.link);
    pthread_mutex_unlock(&cm->lock);
    eventfd_write(cm->wake_fd, 1);
}

bool vb_cm_table_next_work(struct vb_cm *cm, struct vb_cm_work *work)
{
    struct vb_link *link;

    *work = (struct vb_cm_work){0};
    pthread_mutex_lock(&cm->lock);
    if ((link = vb_list_pop(&cm->retired_channels))) {
        work->retired = vb_container_of(link, struct vb_cm_channel, retirement.link);
    } else if ((link = vb_list_pop(&cm->requested))) {
        work->connection = vb_container_of(link, struct vb_cm_connection, request_link);
        work->requests = work->connection->requests;
        work->connection->requests = 0;
    }
    pthread_mutex_unlock(&cm->lock);
    return link;
}

struct visitor {
    void (*visit)(struct vb_cm_connection *);
};

static void visit_node(const void *node, VISIT order, void *visitor)
{
    if (order == postorder || order == leaf)
        ((const struct visitor *)visitor)->visit(connection_at(node));
}

void vb_cm_table_visit(const struct vb_cm_interface *owner, void (*visit)(struct vb_cm_connection *))
{
    twalk_r(owner->connections, visit_node, &(struct visitor){visit});
}

void vb_cm_table_clear(struct vb_cm *cm, const struct vb_cm_interface *owner)
{
    pthread_mutex_lock(&cm->lock);
    while (owner->connections)
        add_requests(connection_at(owner->connections), VB_CM_DESTROY);
    pthread_mutex_unlock(&cm->lock);
}
