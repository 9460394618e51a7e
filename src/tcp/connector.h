/* The thread that dials and accepts connections. It works while the rank computes, so a peer that does not
 * answer is at fault and can be timed out. It serves all of a device's interfaces, passes its results through
 * a queue for each index, and touches nothing else. */
#pragma once

#include "base/socket/address.h"
#include "tcp/wire.h"

struct vb_tcp_connector;

/* All that a dial needs to know of a peer. */
struct vb_tcp_target {
    struct vb_process process;
    unsigned index; /* of the interface */
    uint8_t secret[VB_SECRET_BYTES];
    struct vb_handshake handshake;
    struct vb_ip_ports candidates;
};

/* A socket whose handshake is complete, or the reason why a dial got none. */
struct vb_tcp_result {
    struct vb_link link;
    struct vb_process process;
    int socket;             /* -1 after a failure */
    bool dialed;            /* by this process */
    uint32_t epoch;         /* unless dialled */
    char host[VB_HOST_MAX]; /* unless dialled */
    char failure[VB_FAILURE_TEXT_MAX];
};

/* Listens, gives the address, and starts the thread. `job` outlives the connector. */
vb_status vb_tcp_connector_start(const struct vb_job *job, const struct vb_ip_interfaces *interfaces,
                                 struct vb_listen_address *address, struct vb_tcp_connector **connector);

/* Ends the thread and abandons the dials under way. Results may remain, and are to be collected before the
 * connector is freed. */
void vb_tcp_connector_stop(struct vb_tcp_connector *connector);
void vb_tcp_connector_free(struct vb_tcp_connector *connector);

/* Each dial gives one result. */
void vb_tcp_connector_dial(struct vb_tcp_connector *connector, const struct vb_tcp_target *target);

/* Ends an interface's dials to a process. Each may still give a result, or none. */
void vb_tcp_connector_cancel(struct vb_tcp_connector *connector, struct vb_process process, unsigned index);

/* The oldest result for an index, which the caller frees, or NULL. Costs one load when there is none. Results
 * wait for an interface that is not open yet. */
struct vb_tcp_result *vb_tcp_connector_collect(struct vb_tcp_connector *connector, unsigned index);

/* A descriptor of the connector's that is readable while an index has results, or -1. */
int vb_tcp_connector_descriptor(struct vb_tcp_connector *connector, unsigned index);
