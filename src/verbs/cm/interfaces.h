/* What a worker does to the CM on its own thread: it adds and removes its interface, and abandons peers. */
#pragma once

#include "verbs/cm/cm.h"

/* From now on the CM makes channels for it. */
vb_status vb_cm_add_interface(struct vb_cm *cm, struct vb_verbs_interface *interface);

/* From now on no QP of the interface is connected to this dead process, and nothing is sent to it. Returns
 * the connection, which the worker then holds, or NULL if there is none. */
struct vb_cm_connection *vb_cm_abandon(struct vb_cm *cm, unsigned index, struct vb_process process);

/* For an interface that closes while the CM thread goes on. It gets no more channels, and its handshakes get
 * up to a second to end. */
void vb_cm_stop_interface(struct vb_cm *cm, unsigned index);

/* Destroys its connections, which the worker no longer needs. */
void vb_cm_remove_interface(struct vb_cm *cm, unsigned index);
