/* Reliable queue pairs: making one, and joining it to its other end. */
#pragma once

#include "verbs/adapter.h"

/* `owner` comes back with the queue pair's asynchronous events. */
vb_status vb_queue_pair_create(const struct vb_adapter *adapter, void *owner, struct ibv_qp **queue_pair);

/* Takes a new queue pair all the way to ready-to-send. */
vb_status vb_queue_pair_join(const struct vb_adapter *adapter, struct ibv_qp *queue_pair,
                             const struct vb_path *path);
