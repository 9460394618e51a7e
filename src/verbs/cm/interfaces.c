/* Does under `state_lock` what the CM thread would, and wakes that thread to send what this has queued. */
#include "verbs/cm/interfaces.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/assert.h"
#include "base/clock.h"
#include "verbs/cm/channel.h"
#include "verbs/cm/requests.h"
#include "verbs/cm/table.h"

enum { PAUSE_MICROSECONDS = 200 };

static void unlock_and_wake(struct vb_cm *cm)
{
    pthread_mutex_unlock(&cm->state_lock);
    if (cm->running)
        eventfd_write(cm->wake_fd, 1);
}

vb_status vb_cm_add_interface(struct vb_cm *cm, struct vb_verbs_interface *interface)
{
    struct vb_cm_interface *owner = &cm->interfaces[interface->base.index];
    struct vb_cm_record *records = calloc(cm->job->size, sizeof *records);

    if (!records)
        return vb_fail_no_memory("the verbs transport");
    pthread_mutex_lock(&cm->state_lock);
    vb_assert(!owner->interface);
    *owner = (struct vb_cm_interface){.interface = interface, .records = records};
    unlock_and_wake(cm);
    return VB_OK;
}

struct vb_cm_connection *vb_cm_abandon(struct vb_cm *cm, unsigned index, struct vb_process process)
{
    pthread_mutex_lock(&cm->state_lock);
    vb_process_set_add(&cm->interfaces[index].dead, process);
    struct vb_cm_connection *connection = vb_cm_table_hold_existing(cm, index, process);
    if (!connection) { /* most ranks of a large job have none, and their CM threads sleep on */
        pthread_mutex_unlock(&cm->state_lock);
        return NULL;
    }
    vb_cm_channel_end(connection->main, false);
    for (unsigned rail = 0; rail < VB_RAILS_MAX; rail++)
        vb_cm_channel_end(connection->stripes[rail], false);
    vb_cm_forbid(connection);
    unlock_and_wake(cm);
    return connection;
}

/* The peer may count such a channel as established, and would take its loss for a failure. */
static bool has_half_open_channel(struct vb_cm *cm, const struct vb_cm_interface *owner)
{
    bool found = false;

    pthread_mutex_lock(&cm->state_lock);
    vb_list_for_each (link, &cm->handshakes) {
        const struct vb_cm_channel *channel = vb_container_of(link, struct vb_cm_channel, handshake_link);

        found |= channel->connection->owner == owner && channel->state == VB_HANDSHAKE_CONNECTED &&
                 !channel->is_ended;
    }
    pthread_mutex_unlock(&cm->state_lock);
    return found;
}

void vb_cm_stop_interface(struct vb_cm *cm, unsigned index)
{
    struct vb_cm_interface *owner = &cm->interfaces[index];

    pthread_mutex_lock(&cm->state_lock);
    vb_cm_serve_requests(cm);
    vb_cm_leave(owner);
    unlock_and_wake(cm);
    for (uint64_t deadline = vb_nanoseconds() + VB_SECOND;
         has_half_open_channel(cm, owner) && vb_nanoseconds() < deadline;)
        usleep(PAUSE_MICROSECONDS);
}

void vb_cm_remove_interface(struct vb_cm *cm, unsigned index)
{
    struct vb_cm_interface *owner = &cm->interfaces[index];

    pthread_mutex_lock(&cm->state_lock);
    vb_cm_table_clear(cm, owner);
    vb_cm_serve_requests(cm);
    vb_assert(owner->channel_count == 0);
    vb_process_set_clear(&owner->dead);
    free(owner->records);
    *owner = (struct vb_cm_interface){.has_left = true};
    unlock_and_wake(cm);
}
