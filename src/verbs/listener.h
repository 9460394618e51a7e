/* The IP address at which librdmacm reaches a port. */
#pragma once

#include <rdma/rdma_cma.h>

#include "verbs/adapter.h"

/* Listens on an address of the adapter's port, and writes it into `address`. */
vb_status vb_listener_open(struct rdma_event_channel *channel, const struct vb_adapter *adapter,
                           struct vb_verbs_address *address, struct rdma_cm_id **listener);

union vb_socket_address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
};

/* Where a process listens. A link-local address takes its scope from our own listener. */
union vb_socket_address vb_listener_address(const struct vb_verbs_address *address, struct rdma_cm_id *own);
