/* A peer address: the bytes that a process puts in the modex, to tell others who it is and how to reach it.
 */
#pragma once

#include "core/peer_table.h"
#include "pmi/pmi.h"

/* The transports in order of preference, as in VERBENA_TRANSPORTS. */
enum vb_transport_id { VB_TRANSPORT_SHM, VB_TRANSPORT_VERBS, VB_TRANSPORT_TCP, VB_TRANSPORTS };

/* `parts` holds, for each transport, its address or else the terminated reason why it has none; then the
 * host's terminated name. */
struct vb_peer_address {
    uint32_t version;
    uint32_t node;
    uint64_t job;
    uint64_t agreement; /* see vb_runtime_require_agreement */
    uint32_t rank;
    int32_t numa, cache;
    uint8_t oversubscribed : 1, announces_switch : 1;
    uint8_t open_transports; /* a mask */
    uint16_t lengths[VB_TRANSPORTS + 1];
    uint8_t secret[VB_SECRET_BYTES];
    char parts[];
};

/* One transport's part: its address if it is open, and otherwise the reason. */
struct vb_transport_address {
    bool open;
    size_t length;
    char text[VB_ADDRESS_MAX];
};

/* This process's address; the caller frees it. */
struct vb_peer_address *vb_peer_address_make(const struct vb_transport_address parts[VB_TRANSPORTS],
                                             uint64_t agreement);

/* Checks that bytes from elsewhere are an address. */
vb_status vb_peer_address_check(const struct vb_modex_value *value);

size_t vb_peer_address_size(const struct vb_peer_address *address);
const char *vb_peer_address_part(const struct vb_peer_address *address, enum vb_transport_id id);

static inline const char *vb_peer_address_host(const struct vb_peer_address *address)
{
    return vb_peer_address_part(address, VB_TRANSPORTS);
}

static inline bool vb_peer_address_has(const struct vb_peer_address *address, enum vb_transport_id id)
{
    return address->open_transports >> id & 1;
}

/* A peer's address, for use until the next progress; or NULL, if it is still being fetched. It may lie in
 * `storage`. If the address cannot be had, the peer is lost (core/deaths.h). */
const struct vb_peer_address *vb_peer_address_try(uint32_t index, struct vb_modex_value *storage);

/* The same, but this blocks until it has come, and makes no progress meanwhile. NULL: the peer has died. */
const struct vb_peer_address *vb_peer_address_await(uint32_t index, struct vb_modex_value *storage);

/* Makes this the process's own address, and takes it over. */
void vb_peer_set_own_address(struct vb_peer_address *address);
