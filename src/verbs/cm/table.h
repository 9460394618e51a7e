/* Each interface's table of connections by peer, which its worker and the CM thread share, and the queues by
 * which the workers ask the thread for something. cm->lock guards them all. */
#pragma once

#include "verbs/cm/cm.h"

/* Finds the connection of an open interface to a peer, or creates it from `peer` and `address`. */
struct vb_cm_connection *vb_cm_table_enter(struct vb_cm *cm, unsigned index,
                                           const struct vb_connect_params *peer,
                                           const struct vb_verbs_address *address);

/* The same for the worker, which holds the connection until it asks for VB_CM_RELEASE. Retiring a channel
 * holds it too. */
struct vb_cm_connection *vb_cm_table_hold(struct vb_cm *cm, unsigned index,
                                          const struct vb_connect_params *peer,
                                          const struct vb_verbs_address *address);

/* NULL if there is none. */
struct vb_cm_connection *vb_cm_table_hold_existing(struct vb_cm *cm, unsigned index,
                                                   struct vb_process process);

/* Replaces a connection by its record, unless the worker holds it or has asked for something. */
bool vb_cm_table_remove_released(struct vb_cm_connection *connection);

/* This end's id for its endpoint to a process, even if only a record is left. 0 if there has been none. */
uint16_t vb_cm_table_endpoint_id(struct vb_cm *cm, unsigned index, struct vb_process process);

/* NULL if there is none. */
struct vb_cm_connection *vb_cm_table_find(struct vb_cm *cm, unsigned index, struct vb_process process);

/* For the worker; both wake the thread. `requests` are bits of enum vb_cm_request. With VB_CM_DESTROY the
 * connection leaves the table at once, so that the peer may have a new one. */
void vb_cm_table_request(struct vb_cm_connection *connection, unsigned requests);
void vb_cm_table_retire(struct vb_cm_channel *channel, bool must_notify);

/* For the CM thread: what the worker has asked for. A request comes after the channels that the worker had
 * retired before it. Returns false when nothing is left, and otherwise sets one of the two pointers. */
struct vb_cm_work {
    struct vb_cm_channel *retired;
    struct vb_cm_connection *connection;
    unsigned requests;
};
bool vb_cm_table_next_work(struct vb_cm *cm, struct vb_cm_work *work);

/* For an interface whose worker is closing it, under `state_lock`. */
void vb_cm_table_visit(const struct vb_cm_interface *owner, void (*visit)(struct vb_cm_connection *));

/* Asks for every connection of such an interface to be destroyed. */
void vb_cm_table_clear(struct vb_cm *cm, const struct vb_cm_interface *owner);
