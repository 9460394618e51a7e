/* Addresses on InfiniBand and RoCE, and the path between two of them. Nothing here touches a device. */
#pragma once

#include <infiniband/verbs.h>

#include "base/status.h"

/* From the most preferred to the least. */
enum vb_network { VB_INFINIBAND, VB_ROCE_V2_IPV4, VB_ROCE_V2_IPV6, VB_ROCE_V1 };

enum { VB_PKEY_FULL_MEMBER = 0x8000, VB_PKEY_PARTITION = 0x7fff, VB_PORT_TEXT_MAX = 56 };

/* What a peer must know of a port. It travels as it is. */
struct vb_port_address {
    uint8_t gid[16];
    uint16_t lid;
    uint16_t pkey;   /* the value, since its index differs between hosts */
    uint8_t network; /* enum vb_network */
    uint8_t mtu;     /* enum ibv_mtu */
    uint8_t read_depth;
    uint8_t needs_global_route;
};

/* A port of this machine. */
struct vb_port {
    char device[IBV_SYSFS_NAME_MAX];
    uint8_t number, gid_index;
    uint16_t pkey_index;
    struct vb_port_address address;
    enum ibv_port_state state;
    bool ethernet;
    unsigned nearness; /* to this rank's CPUs; the more the nearer */
    double gigabits;
    uint32_t max_message;
    char problem[160]; /* why it cannot be used; empty if it can */
};

/* All that a queue pair needs to reach its other end. */
struct vb_path {
    struct ibv_ah_attr route;
    enum ibv_mtu mtu;
    uint16_t pkey_index;
    uint8_t reads_out, reads_in;
    uint32_t peer_queue_pair, send_sequence, receive_sequence;
};

enum vb_network vb_gid_network(const struct ibv_gid_entry *entry);

/* The position of the best entry, or -1 if none can be used. */
int vb_gid_choose(const struct ibv_gid_entry *entries, int count);

/* The index of a partition in a table in host order, or -1. If `wanted` is 0, the best one's. */
int vb_pkey_choose(const uint16_t *table, int count, uint16_t wanted);

/* Whether two ports belong to one subnet, as far as their addresses tell. */
bool vb_same_subnet(const struct vb_port_address *a, const struct vb_port_address *b);

/* VB_ERR_UNSUPPORTED, with the reason described, if two ports cannot talk. Both come to one verdict. */
vb_status vb_check_reach(const struct vb_port_address *here, const struct vb_port_address *there);

/* Leaves the queue pair's number and the sequence numbers to the caller. */
struct vb_path vb_path_between(const struct vb_port *here, const struct vb_port_address *there,
                               int service_level, int traffic_class);

/* "LID 12" or "GID 192.0.2.1". Returns `text`. */
const char *vb_port_address_text(const struct vb_port_address *address, char text[VB_PORT_TEXT_MAX]);

const char *vb_network_name(enum vb_network network);
