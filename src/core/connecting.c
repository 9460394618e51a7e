/* Makes a peer without waiting for its address. Until that has come the peer has no endpoint, and what is
 * sent to it stays in its backlog. A task tries the addresses again whenever the modex has changed. The
 * modex belongs to no worker, so all this runs under the library's lock too. */
#include "core/connecting.h"

#include <stdlib.h>

#include "base/message.h"
#include "core/deaths.h"
#include "core/wireup.h"
#include "core/worker/backlog.h"
#include "core/worker/failure.h"
#include "pmi/pmi.h"

struct waiting_peer {
    struct vb_link link;
    struct vb_peer *peer; /* of this job, so it is never freed */
};

static void connect_or_fail(struct vb_peer *peer, const struct vb_peer_address *address)
{
    if (vb_is_dead(peer->index))
        vb_peer_fail(peer, "it has died");
    else if (address)
        vb_wireup_connect(peer, address);
}

/* Returns whether the peer need wait no longer. It may also have got its endpoint because the other side has
 * connected first. */
static bool try_to_connect(struct vb_peer *peer)
{
    struct vb_modex_value storage;

    if (!peer->is_connected && !peer->error)
        connect_or_fail(peer, vb_is_dead(peer->index) ? NULL : vb_peer_address_try(peer->index, &storage));
    return peer->is_connected || peer->error;
}

static bool retry_all(struct vb_task *task)
{
    struct vb_worker *worker = vb_container_of(task, struct vb_worker, connecting.task);
    struct vb_connecting *waiting = &worker->connecting;
    struct vb_lock *nested = vb_lock_nest();
    uint64_t version = vb_pmi_modex_poll();
    bool connected = false;

    if (version != waiting->modex_version) {
        waiting->modex_version = version;
        vb_list_for_each (link, &waiting->peers) {
            struct waiting_peer *entry = vb_container_of(link, struct waiting_peer, link);

            if (try_to_connect(entry->peer)) {
                vb_list_remove(&waiting->peers, link);
                free(entry);
                connected = true;
            }
        }
    }
    vb_lock_unnest(nested);
    if (!vb_list_is_empty(&waiting->peers))
        vb_task_schedule(worker, task);
    return connected;
}

/* With VERBENA_INJECT_AGAIN, an address that is here seems at random to come only with the next progress. */
static bool inject_delay(struct vb_peer *peer)
{
    if (peer->index >= peer->worker->job->size || !vb_inject_again(peer->worker))
        return false;
    peer->worker->connecting.modex_version--;
    return true;
}

static void wait_for_address(struct vb_peer *peer)
{
    struct vb_connecting *waiting = &peer->worker->connecting;
    struct waiting_peer *entry = vb_allocate_or_die(sizeof *entry, "a peer");

    entry->peer = peer;
    vb_list_append(&waiting->peers, &entry->link);
    waiting->task.run = retry_all;
    waiting->task.suits_background = true;
    vb_task_schedule(peer->worker, &waiting->task);
}

void vb_connecting_request(struct vb_peer *peer)
{
    struct vb_lock *nested = vb_lock_nest();

    if (inject_delay(peer) || !try_to_connect(peer))
        wait_for_address(peer);
    vb_lock_unnest(nested);
}

struct vb_peer *vb_connecting_start(struct vb_worker *worker, uint32_t index)
{
    struct vb_peer *peer = vb_peer_new(worker, index);
    struct vb_lock *nested = vb_lock_nest();

    if (index == worker->job->self.rank)
        vb_wireup_connect_to_self(peer);
    else
        vb_connecting_request(peer);
    if (!peer->is_connected)
        peer->shares_memory = vb_wireup_expects_shm(index);
    vb_lock_unnest(nested);
    return peer;
}

void vb_connecting_finish(struct vb_peer *peer)
{
    struct vb_lock *nested = vb_lock_nest();
    struct vb_modex_value storage;

    connect_or_fail(peer, vb_peer_address_await(peer->index, &storage));
    vb_lock_unnest(nested);
}
